"""SHACL shapes as axioms: one for each constraint, which says that the shape's targets meet it.

A constraint that no rule can say becomes an `UNSUPPORTED` class, which is left out and listed.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

from domiknows_lite.ontology.model import MAX_NESTING
from domiknows_lite.owl import rdf_words as words
from domiknows_lite.owl import terms as t
from domiknows_lite.owl.facts import is_named
from domiknows_lite.owl.terms import RDF, TYPE, OwlDocument, RdfLiteral, Term
from domiknows_lite.util.errors import InputError, Source

SH = "http://www.w3.org/ns/shacl#"

_MAX_REUSE = 20
_MAX_EXCLUSIVE = 20
_TARGETS = ("targetClass", "targetSubjectsOf", "targetObjectsOf", "targetNode", "target")
_NO_CONSTRAINT = {"path", "name", "description", "order", "group", "message", "defaultValue", "severity", "deactivated"}
_NO_CONSTRAINT |= {"ignoredProperties", "flags", "qualifiedValueShape", "qualifiedValueShapesDisjoint", *_TARGETS}
_NO_CONSTRAINT |= {"prefixes", "declare"}
_ON_LITERALS = {"datatype", "languageIn", "uniqueLang", "minInclusive", "maxInclusive", "minExclusive", "maxExclusive"}
_ON_LITERALS |= {"lessThan", "lessThanOrEquals", "pattern", "minLength", "maxLength"}
_COUNTS = {"minCount": "Min", "maxCount": "Max", "qualifiedMinCount": "Min", "qualifiedMaxCount": "Max"}
_OTHER_PROPERTIES = (t.DATA_PROPERTY, t.ANNOTATION_PROPERTY)
_PAIRS = {"equals": t.SAME_VALUES, "disjoint": t.DISJOINT_VALUES}


def read_shapes(documents: Sequence[OwlDocument], declared: set[tuple[str, str]]) -> None:
    """Add the axioms of the documents' shapes, and take SHACL's own triples out of them."""
    if not any(key.startswith(SH) for document in documents for _, key, _ in document.triples):
        return
    about: dict[Any, dict[str, list[Any]]] = defaultdict(dict)
    homes: dict[str, OwlDocument] = {}
    for number, document in enumerate(documents):
        kept = []
        for triple in dict.fromkeys(document.triples):
            subject, key, value = triple
            # A blank node's name means nothing outside its file.
            node, own = (f"{n}@{number}" if isinstance(n, str) and n[:2] == "_:" else n for n in (subject, value))
            about[node].setdefault(key.removeprefix(SH), []).append(own)
            if key.startswith(SH):
                homes.setdefault(str(node), document)
            elif not (key == TYPE and isinstance(value, str) and value.startswith(SH)):
                kept.append(triple)
        document.triples = kept
    shapes = _Shapes(about, declared, documents[0])
    for shape, document in homes.items():
        shapes.add(shape, document)
    held = {value for facts in about.values() for values in facts.values() for value in values}
    for shape, document in homes.items():
        is_shape = "path" in about[shape] or SH + "NodeShape" in about[shape].get(TYPE, ())
        if is_shape and shape not in shapes.reached and (is_named(shape) or shape not in held):
            document.skipped.append((("Shape", shape), "no SHACL target leads to it"))


class _Shapes:
    def __init__(
        self, about: dict[Any, dict[str, list[Any]]], declared: set[tuple[str, str]], first: OwlDocument
    ) -> None:
        self.about, self.declared, self.document = about, declared, first
        self.reached: set[str] = set()
        self._open: list[str] = []
        self._steps_left = (
            _MAX_REUSE * sum(len(values) for facts in about.values() for values in facts.values()) + 10_000
        )
        self._on_data = {path for facts in about.values() if self._wants_data(facts) for path in facts.get("path", ())}

    def _wants_data(self, facts: dict[str, list[Any]]) -> bool:
        members = [self.about.get(member, {}) for key in facts.get("or", ()) for member in self._list(key)]
        if members and all("datatype" in member for member in members):
            return True
        if any(isinstance(value, RdfLiteral) for key in facts.get("in", ()) for value in self._list(key)):
            return True
        return bool(facts.keys() & _ON_LITERALS) or SH + "Literal" in facts.get("nodeKind", ())

    def add(self, shape: str, document: OwlDocument) -> None:
        self.document = document
        for target in list(self._targets(shape)):
            document.axioms += [("SubClassOf", target, constraint) for constraint in self._constraints(shape, 0)]

    def _targets(self, shape: str) -> Iterator[Term]:
        facts = self.about[shape]
        if (t.CLASS, shape) in self.declared:
            yield shape
        yield from map(self._class, facts.get("targetClass", ()))
        for key in ("targetSubjectsOf", "targetObjectsOf"):
            for path in facts.get(key, ()):
                if role := self._role(path):
                    yield (t.SOME, role if key == "targetSubjectsOf" else t.inverse(role), t.OWL_THING)
                else:
                    yield (t.UNSUPPORTED, key, path)
        if "targetNode" in facts:
            yield t.term("ObjectOneOf", *facts["targetNode"])
        if "target" in facts:
            yield (t.UNSUPPORTED, "target", "_:")

    def _constraints(self, shape: Any, depth: int) -> list[Term]:
        """The classes that an item is in if it conforms to the shape."""
        self._step(depth)
        facts = self.about[shape]
        if shape in self._open:
            return [(t.UNSUPPORTED, "node", shape, RdfLiteral("recursive"))]
        if not facts:
            return [(t.UNSUPPORTED, "node", shape, RdfLiteral("not in these files"))]
        self.reached.add(shape)
        if self._is_true(shape, "deactivated"):
            self.document.skipped.append((("Shape", *facts.get("path", [shape])), "the SHACL shape is deactivated"))
            return []
        path = facts.get("path", [None])[0]
        found: list[Term] = []
        self._open.append(shape)
        for key, values in facts.items():
            for value in values if ":" not in key and key not in _NO_CONSTRAINT else ():
                if key in _COUNTS or key in _PAIRS:
                    found.append(self._on_all_values(shape, path, key, value, depth + 1))
                elif key == "hasValue":
                    found.append((t.UNSUPPORTED, key, *facts.get("path", ()), value))
                else:
                    classes = self._on_one_value(key, value, depth + 1)
                    found += classes if path is None else (self._only(path, one, depth + 1) for one in classes)
        self._open.pop()
        if severity := [level for level in facts.get("severity", ()) if level != SH + "Violation"]:
            return [(t.UNSUPPORTED, "severity", severity[0], one) for one in found]
        return found

    def _conforming(self, shape: Any, depth: int) -> Term:
        return _joined(t.AND, self._constraints(shape, depth))

    def _on_one_value(self, key: str, value: Any, depth: int) -> list[Term]:
        match key:
            case "class":
                return [self._class(value)]
            case "node" | "property":
                return self._constraints(value, depth)
            case "not":
                return [(t.NOT, self._conforming(value, depth))]
            case "and":
                return [one for member in self._list(value) for one in self._constraints(member, depth)]
            case "or":
                return [_joined(t.OR, [self._conforming(member, depth) for member in self._list(value)])]
            case "xone":
                some, members = self._on_one_value("or", value, depth), self._list(value)
                if len(members) > _MAX_EXCLUSIVE:
                    return [*some, (t.UNSUPPORTED, key, RdfLiteral(f"of over {_MAX_EXCLUSIVE} shapes"))]
                pairs = ([self._conforming(one, depth + 1) for one in pair] for pair in combinations(members, 2))
                return [*some, *((t.NOT, t.term(t.AND, *pair)) for pair in pairs)]
            case "in":
                return [(t.UNSUPPORTED, key, *self._list(value)[:8])]
            case "nodeKind" if value in (SH + "IRI", SH + "BlankNodeOrIRI"):
                return []  # Every item is one.
            case "closed" if isinstance(value, RdfLiteral) and value.text == "false":
                return []
        return [(t.UNSUPPORTED, key, value)]

    def _only(self, path: Any, filler: Term, depth: int) -> Term:
        """That every value at the end of the path is in `filler`."""
        self._step(depth)
        facts = self.about[path]
        if role := self._role(path):
            return (t.ONLY, role, filler)
        if is_named(path):
            return ("DataAllValuesFrom", path, filler)
        if RDF + "first" in facts:
            steps = self._list(path)
            for number, step in enumerate(reversed(steps), 1):
                filler = self._only(step, filler, depth + len(steps) + number)
            return filler
        if "alternativePath" in facts:
            return _joined(
                t.AND, [self._only(one, filler, depth + 1) for one in self._list(facts["alternativePath"][0])]
            )
        return (t.UNSUPPORTED, "path", *(SH + key for key in facts if ":" not in key), filler)

    def _on_all_values(self, shape: Any, path: Any, key: str, value: Any, depth: int) -> Term:
        role = self._role(path)
        if key in _PAIRS:
            other = self._role(value)
            return (_PAIRS[key], role, other) if role and other else (t.UNSUPPORTED, key, path or "_:", value)
        text = (value.text if isinstance(value, RdfLiteral) else value).strip().removeprefix("+")
        if not (text.isdecimal() and len(text) < 10):
            raise self._error(f"`sh:{key}` is a whole number from 0 to 999,999,999, not `{text[:40]}`")
        head, is_qualified = f"{_COUNTS[key]}Cardinality", key.startswith("qualified")
        counted = self.about[shape].get("qualifiedValueShape")
        if role and not is_qualified:
            return ("Object" + head, int(text), role, t.OWL_THING)
        if role and counted and not self._is_true(shape, "qualifiedValueShapesDisjoint"):
            return ("Object" + head, int(text), role, self._conforming(counted[0], depth))
        if not role and is_named(path) and not is_qualified:
            return ("Data" + head, int(text), path, t.RDFS + "Literal")
        return (t.UNSUPPORTED, key, value, path or "_:")

    def _role(self, path: Any) -> Term | None:
        """The relation between items that the path is, if it is one."""
        inverted = self.about[path].get("inversePath")
        name = inverted[0] if inverted else path
        if not is_named(name) or name.startswith(words.VOCABULARIES):
            return None
        is_other = name in self._on_data or any((kind, name) in self.declared for kind in _OTHER_PROPERTIES)
        ranges = self.about[name].get(t.RDFS + "range", ())
        is_other = is_other or any(one in words.DATATYPES or str(one).startswith(t.XSD) for one in ranges)
        if is_other and (t.OBJECT_PROPERTY, name) not in self.declared:
            return None
        self.document.entities.add((t.OBJECT_PROPERTY, name))
        return t.inverse(name) if inverted else name

    def _class(self, node: Any) -> Term:
        if not is_named(node) or node.startswith(t.XSD) or node in words.DATATYPES:
            return (t.UNSUPPORTED, "class", node)
        self.document.entities.add((t.CLASS, node))
        return node

    def _is_true(self, shape: Any, key: str) -> bool:
        return any(isinstance(one, RdfLiteral) and one.text in ("true", "1") for one in self.about[shape].get(key, ()))

    def _list(self, node: Any) -> list[Any]:
        members: dict[Any, Any] = {}
        while node != RDF + "nil":
            first, rest = (self.about.get(node, {}).get(RDF + part, ()) for part in ("first", "rest"))
            if node in members or len(first) != 1 or len(rest) != 1:
                raise self._error("a list in a SHACL shape is missing, broken or circular")
            self._step(0)
            members[node], node = first[0], rest[0]
        return list(members.values())

    def _step(self, depth: int) -> None:
        if depth > MAX_NESTING // 2:  # A level of shapes may be two of expressions.
            raise self._error(f"SHACL shapes may be nested {MAX_NESTING // 2} deep, and these go deeper")
        self._steps_left -= 1
        if self._steps_left < 0:
            raise self._error(f"shapes that use each other expand the file to over {_MAX_REUSE} times its size")

    def _error(self, message: str) -> InputError:
        named = [shape for shape in self._open if is_named(shape)]
        return InputError(
            f"in the shape <{named[-1]}>, {message}" if named else message, Source(str(self.document.path))
        )


def _joined(head: str, operands: list[Term]) -> Term:
    if not operands:
        return t.OWL_THING if head == t.AND else t.OWL_NOTHING
    return t.term(head, *operands) if len(operands) > 1 else operands[0]
