"""Triples to axioms, by the W3C's mapping of OWL to RDF. A triple that fits no part of it becomes an axiom to skip."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from domiknows_lite.ontology.model import MAX_NESTING
from domiknows_lite.owl import rdf_words as words
from domiknows_lite.owl import terms as t
from domiknows_lite.owl.places import too_deep
from domiknows_lite.owl.shacl import read_shapes
from domiknows_lite.owl.terms import OWL, RDF, RDFS, SWRL, TYPE, XSD, OwlDocument, RdfLiteral, Term, term
from domiknows_lite.util.errors import InputError, Source

_MAX_REUSE = 20


def read_triples(documents: Sequence[OwlDocument]) -> None:
    """Fill in each document's axioms. What one of them declares holds in all."""
    for document in documents:
        document.entities |= {
            (words.DECLARATIONS[value], subject)
            for subject, predicate, value in document.triples
            if predicate == TYPE and value in words.DECLARATIONS and not subject.startswith("_:")
        }
    declared = set().union(*(document.entities for document in documents))
    read_shapes(documents, declared)
    for document in documents:
        _Mapping(document, declared).read()


class _Mapping:
    def __init__(self, document: OwlDocument, declared: set[tuple[str, str]]) -> None:
        self.document, self.declared = document, declared
        self.classes = {iri for kind, iri in document.entities if kind == t.CLASS and not self._is_datatype(iri)}
        self.triples = list(dict.fromkeys(document.triples))
        self.about: dict[Any, dict[str, list[Any]]] = defaultdict(dict)
        for subject, predicate, value in self.triples:
            self.about[subject].setdefault(predicate, []).append(value)
        # Blank nodes can be shared, so a small file can spell an expression of exponential size.
        self.steps_left = _MAX_REUSE * len(self.triples) + 10_000

    def read(self) -> None:
        self.document.axioms += filter(None, (self._axiom(*triple) for triple in self.triples))

    def _one(self, node: Any, predicate: str) -> Any:
        return self.about[node].get(predicate, [None])[0]

    def _axiom(self, subject: str, predicate: str, value: Any) -> Term | None:
        if predicate in words.CLASS_AXIOMS:
            if predicate == words.SUBCLASS_OF and subject in self.classes and value in self.classes:
                return ("SubClassOf", subject, value)
            if (t.DATATYPE, subject) in self.declared:
                return ("DatatypeDefinition", subject, self._data_range(value))
            return term(words.CLASS_AXIOMS[predicate], self._class(subject), self._class(value))
        if predicate == TYPE:
            return self._typing(subject, value)
        if predicate in words.INNER_PARTS:
            if predicate in words.DEFINITIONS and not subject.startswith("_:"):  # OWL 1 defines a class in place.
                return term("EquivalentClasses", self._class(subject), self._construct(subject, predicate, 1))
            return None
        if predicate in words.PROPERTY_AXIOMS:
            return self._property_axiom(subject, predicate, value)
        if predicate == OWL + "disjointUnionOf":
            return ("DisjointUnion", self._class(subject), *map(self._class, self._list(value)))
        if predicate == OWL + "propertyChainAxiom":
            return ("SubObjectPropertyOf", (t.CHAIN, *map(self._role, self._list(value))), self._role(subject))
        if predicate == OWL + "hasKey":
            return ("HasKey", self._class(subject), *self._list(value))
        if predicate in t.SAMENESS:
            return term(t.SAMENESS[predicate], subject, value)
        if predicate.startswith(words.VOCABULARIES) and predicate not in words.ANNOTATIONS:
            return (t.UNREADABLE, subject, predicate, value)
        return self._fact(subject, predicate, value)

    def _fact(self, subject: str, predicate: str, value: Any) -> Term | None:
        types = self.about[subject].get(TYPE, ())
        if OWL + "Ontology" in types:
            subject = t.THE_ONTOLOGY
        elif (t.OBJECT_PROPERTY, predicate) in self.declared:
            return ("ObjectPropertyAssertion", predicate, subject, value)
        elif (t.DATA_PROPERTY, predicate) in self.declared:
            return ("DataPropertyAssertion", predicate, subject, value)
        self.document.annotations.append((subject, predicate, value))
        return None

    def _typing(self, subject: str, kind: Any) -> Term | None:
        if kind in words.DECLARATIONS:
            return None
        if kind in words.CHARACTERISTICS:
            if self._sort(subject) == "Data":
                return (f"{words.CHARACTERISTICS[kind]}DataProperty", subject)
            return (f"{words.CHARACTERISTICS[kind]}ObjectProperty", self._role(subject))
        if not isinstance(kind, str) or not kind.startswith(words.VOCABULARIES) or kind in (t.OWL_THING, t.OWL_NOTHING):
            return ("ClassAssertion", self._class(kind), subject)
        axiom = self._axiom_node(subject, kind.partition("#")[2])
        if axiom and isinstance(label := self._one(subject, t.LABEL), RdfLiteral):
            self.document.axiom_labels[axiom] = label.text
        return axiom

    def _axiom_node(self, node: str, kind: str) -> Term | None:
        match kind:
            case "AllDisjointClasses":
                return term("DisjointClasses", *map(self._class, self._list(self._one(node, OWL + "members"))))
            case "AllDisjointProperties":
                members = self._list(self._one(node, OWL + "members"))
                if any(self._sort(member) == "Data" for member in members):
                    return term("DisjointDataProperties", *members)
                return term("DisjointObjectProperties", *map(self._role, members))
            case "AllDifferent":
                listed = self._one(node, OWL + "members") or self._one(node, OWL + "distinctMembers")
                return term("DifferentIndividuals", *self._list(listed))
            case "NegativePropertyAssertion":
                parts = ("assertionProperty", "sourceIndividual", "targetIndividual", "targetValue")
                return ("NegativeObjectPropertyAssertion", *filter(None, (self._one(node, OWL + p) for p in parts)))
            case "Axiom":  # An annotated axiom, which is usually stated a second time as a plain triple.
                triple = [self._one(node, f"{OWL}annotated{part}") for part in ("Source", "Property", "Target")]
                if isinstance(triple[0], str) and isinstance(triple[1], str) and triple[2] not in (None, OWL + "Axiom"):
                    return self._axiom(*triple)
            case "Imp":
                body, head = (self._list(self._one(node, SWRL + side) or RDF + "nil") for side in ("body", "head"))
                return ("DLSafeRule", term("Body", *map(self._atom, body)), term("Head", *map(self._atom, head)))
            case "Property" if self._sort(node) == "Object":
                self._role(node)
        return None

    def _property_axiom(self, subject: str, predicate: str, value: Any) -> Term | None:
        if predicate == OWL + "inverseOf" and subject.startswith("_:"):
            return None
        if predicate == RDFS + "subPropertyOf" and RDF + "first" in self.about[subject]:  # A chain, in OWL 2's drafts.
            return self._axiom(value, OWL + "propertyChainAxiom", subject) if isinstance(value, str) else None
        on_class = predicate in (RDFS + "domain", RDFS + "range")
        sorts = {self._sort(subject)} if on_class else {self._sort(subject), self._sort(value)}
        if "Data" in sorts:
            other = self._class(value) if predicate == RDFS + "domain" else self._data_range(value)
            return (words.PROPERTY_AXIOMS[predicate].format("Data"), subject, other)
        if "Annotation" in sorts:
            return (t.UNREADABLE, subject, predicate, value) if (t.OBJECT_PROPERTY, subject) in self.declared else None
        other = self._class(value) if on_class else self._role(value)
        return term(words.PROPERTY_AXIOMS[predicate].format("Object"), self._role(subject), other)

    def _sort(self, name: Any) -> str:
        """Whether a property is an `Object`, a `Data` or an `Annotation` one. If undeclared, its range tells."""
        for sort in ("Data", "Object", "Annotation"):
            if (f"{sort}Property", name) in self.declared:
                return sort
        if name in words.ANNOTATIONS:
            return "Annotation"
        return "Data" if name == OWL + "topDataProperty" or self._is_data(self._one(name, RDFS + "range")) else "Object"

    def _is_data(self, node: Any) -> bool:
        if not isinstance(node, str):
            return isinstance(node, RdfLiteral)
        return self._is_datatype(node) or self._one(node, TYPE) in (RDFS + "Datatype", OWL + "DataRange")

    def _is_datatype(self, iri: str) -> bool:
        return iri.startswith(XSD) or iri in words.DATATYPES or (t.DATATYPE, iri) in self.declared

    def _role(self, node: Any) -> Term:
        if isinstance(node, str) and not node.startswith("_:"):
            self.document.entities.add((t.OBJECT_PROPERTY, node))
            return node
        named = self._one(node, OWL + "inverseOf")
        if not isinstance(named, str) or named.startswith("_:"):
            return (t.UNREADABLE, RdfLiteral("a property without a name"))
        return t.inverse(self._role(named))

    def _class(self, node: Any, depth: int = 0) -> Term:
        if not isinstance(node, str):
            return (t.UNREADABLE, node or RdfLiteral("a missing class"))
        if not node.startswith("_:"):
            if node.startswith(XSD) or node in words.DATATYPES:
                return (t.UNREADABLE, node)
            self.document.entities.add((t.CLASS, node))
            return node
        definitions = [predicate for predicate in self.about[node] if predicate in words.DEFINITIONS]
        if len(definitions) != 1 or len(self.about[node][definitions[0]]) != 1:
            return (t.UNREADABLE, RdfLiteral("a class without one definition"))
        return self._construct(node, definitions[0], depth + 1)

    def _construct(self, node: str, predicate: str, depth: int) -> Term:
        self._step(depth)
        value = self._one(node, predicate)
        if predicate == OWL + "onProperty":
            return self._restriction(node, value, depth)
        if predicate == OWL + "complementOf":
            return (t.NOT, self._class(value, depth))
        if predicate == OWL + "oneOf":
            return term("ObjectOneOf", *self._list(value))
        return term(
            "Object" + words.CONNECTIVES[predicate], *(self._class(member, depth) for member in self._list(value))
        )

    def _restriction(self, node: str, on: Any, depth: int) -> Term:
        about = self.about[node]
        fillers = [
            self._one(node, key) for key in (*words.QUANTIFIERS, OWL + "hasValue", OWL + "onDataRange") if key in about
        ]
        on_data = self._sort(on) == "Data" or any(map(self._is_data, fillers))
        sort, role, filler = ("Data", on, self._data_range) if on_data else ("Object", self._role(on), self._class)
        restrictions: list[Term] = []
        for predicate, values in about.items():
            for value in values:
                if predicate in words.QUANTIFIERS:
                    restrictions.append((sort + words.QUANTIFIERS[predicate], role, filler(value, depth)))
                elif predicate in words.CARDINALITIES:
                    counted = self._one(node, OWL + "onClass") or self._one(node, OWL + "onDataRange")
                    counted = counted or (RDFS + "Literal" if on_data else t.OWL_THING)
                    restrictions.append(
                        (sort + words.CARDINALITIES[predicate], self._bound(value), role, filler(counted, depth))
                    )
                elif predicate == OWL + "hasValue":
                    restrictions.append((sort + "HasValue", role, value))
                elif predicate == OWL + "hasSelf":
                    restrictions.append((sort + "HasSelf", role))
        if not restrictions:
            return (t.UNREADABLE, RdfLiteral("an unfinished restriction on"), role)
        return restrictions[0] if len(restrictions) == 1 else term(t.AND, *restrictions)

    def _bound(self, value: Any) -> int:
        text = (value.text if isinstance(value, RdfLiteral) else value).strip().removeprefix("+")
        if not (text.isdecimal() and len(text) < 10):
            raise self._error(f"a cardinality is a whole number from 0 to 999,999,999, not `{text[:40]}`")
        return int(text)

    def _data_range(self, node: Any, depth: int = 0) -> Term:
        if not isinstance(node, str) or not node.startswith("_:"):
            return node
        self._step(depth)
        for predicate, name in words.CONNECTIVES.items():
            if members := self._one(node, predicate):
                return ("Data" + name, *(self._data_range(member, depth + 1) for member in self._list(members)))
        if excluded := self._one(node, OWL + "datatypeComplementOf"):
            return ("DataComplementOf", self._data_range(excluded, depth + 1))
        limits = self._list(self._one(node, OWL + "withRestrictions") or RDF + "nil")
        facets = [("FacetRestriction", key, values[0]) for one in limits for key, values in self.about[one].items()]
        if not (facets and (datatype := self._one(node, OWL + "onDatatype"))):
            return (t.UNREADABLE, RdfLiteral("a data range that OWL 2 does not have"))
        return ("DatatypeRestriction", datatype, *facets)

    def _atom(self, node: Any) -> Term:
        def argument(value: Any) -> Term:
            return ("Variable", value) if SWRL + "Variable" in self.about[value].get(TYPE, ()) else value

        given = [argument(value) for number in "12" if (value := self._one(node, f"{SWRL}argument{number}"))]
        kinds = [kind.removeprefix(SWRL) for kind in self.about[node].get(TYPE, ()) if str(kind).startswith(SWRL)]
        on = self._one(node, SWRL + "propertyPredicate")
        match (*kinds, len(given)):
            case ("ClassAtom", 1):
                return ("ClassAtom", self._class(self._one(node, SWRL + "classPredicate")), *given)
            case ("IndividualPropertyAtom", 2) if on in t.SAMENESS:
                return (f"{t.SAMENESS[on]}Atom", *given)
            case ("IndividualPropertyAtom", 2):
                return ("ObjectPropertyAtom", self._role(on), *given)
            case ("SameIndividualAtom" | "DifferentIndividualsAtom" as kind, 2):
                return (kind, *given)
            case ("DatavaluedPropertyAtom", 2) if on:
                return ("DataPropertyAtom", on, *given)
            case ("DataRangeAtom", 1):
                return ("DataRangeAtom", self._data_range(self._one(node, SWRL + "dataRange") or XSD), *given)
            case ("BuiltinAtom", 0) if builtin := self._one(node, SWRL + "builtin"):
                return ("BuiltInAtom", builtin, *map(argument, self._list(self._one(node, SWRL + "arguments"))))
        return (t.UNREADABLE, RdfLiteral("an unfinished atom"))

    def _list(self, node: Any) -> list[Any]:
        members: list[Any] = []
        seen = set()
        while node != RDF + "nil":
            first, rest = (self.about[node].get(RDF + part, ()) for part in ("first", "rest"))
            if node in seen or len(first) != 1 or len(rest) != 1:
                after = f" after `{members[-1]}`" if members else ""
                raise self._error(f"an RDF list is missing, broken or circular{after}")
            self._step(0)
            seen.add(node)
            members += [member for member in first if member != RDF + "nil"]  # owlready2 spells an empty list so.
            node = rest[0]
        return members

    def _step(self, depth: int) -> None:
        if depth > MAX_NESTING:
            raise too_deep(Source(str(self.document.path)))
        self.steps_left -= 1
        if self.steps_left < 0:
            raise self._error(f"shared blank nodes expand the ontology to over {_MAX_REUSE} times its size")

    def _error(self, message: str) -> InputError:
        return InputError(message, Source(str(self.document.path)))
