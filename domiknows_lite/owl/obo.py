"""OBO to terms, by py-horned-owl.

That parser passes over an unknown or unfinished clause in silence, leaves out chains and `owl-axioms`, and reads every
cardinality as `some`. So it is given a copy with only the clauses that it maps rightly, each on its own line as before.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from domiknows_lite.ontology.model import MAX_CONCEPTS
from domiknows_lite.owl import terms as t
from domiknows_lite.owl.horned import parse_functional, parse_text
from domiknows_lite.owl.places import place_in, too_many
from domiknows_lite.owl.terms import OwlDocument, RdfLiteral, Term
from domiknows_lite.util.errors import InputError, Source, did_you_mean
from domiknows_lite.util.text import clipped

_ID = "http://www.geneontology.org/formats/oboInOwl#id"
_KINDS = ("Term", "Typedef", "Instance")
_CLAUSE = re.compile(r"([\w-]++)\s*+:\s*+(.*)")
_IDS = re.compile(r"((?:[^\\!{]|\\.)*+)(?:\{((?:[^\"}]|\"(?:[^\"\\]|\\.)*+\")*+)\})?\s*+(?:!.*)?")
_QUOTED = re.compile(r'"(?:[^"\\]|\\.)*+"')
_QUALIFIER = re.compile(r'\b(\w++)\s*+=\s*+"?((?<=")[^"]*+|[^\s,]*+)')
_BOUNDS = {"cardinality": t.EXACTLY, "minCardinality": t.AT_LEAST, "maxCardinality": t.AT_MOST}
_STAND_IN = "http://domiknows-lite.invalid/restriction/"
_FLAGS = {f"is_{re.sub('(?<=.)(?=F)', '_', name).lower()}": name for name in t.CHARACTERISTICS}
_ONE: tuple[int, ...] = (1,)
_TWO: tuple[int, ...] = (2,)
_SIZES = {
    "Term": dict.fromkeys(("is_a", "union_of", "equivalent_to", "disjoint_from"), _ONE)
    | {"relationship": _TWO, "intersection_of": _ONE + _TWO},
    "Typedef": dict.fromkeys(("is_a", "domain", "range", "inverse_of", "equivalent_to", "disjoint_from"), _ONE)
    | dict.fromkeys(("transitive_over", "is_metadata_tag", *_FLAGS), _ONE)
    | dict.fromkeys(("holds_over_chain", "equivalent_to_chain"), _TWO),
    "Instance": {"instance_of": _ONE, "relationship": _TWO},
}
"""The logical tags of each kind of stanza, and how many words each may take."""
_DESCRIPTIVE = re.compile(
    r"alt_id|builtin|consider|created_by|creation_date|is_(anonymous|class_level|cyclic|obsolete)|namespace"
    r"|property_value|replaced_by|subset|(\w+_)?synonym|use_term|xref(_\w+)?|id|name|comment"
)
_ON_PROPERTIES = {"disjoint_from": "DisjointObjectProperties", "equivalent_to": "EquivalentObjectProperties"}


@dataclass
class _Stanza:
    kind: str
    line: int
    clauses: list[tuple[int, str, str]] = field(default_factory=list)


def parse_obo(text: str, path: Path) -> OwlDocument:
    if (size := text.count("\n[Term]")) > MAX_CONCEPTS and len(set(re.findall(r"\nid:.*", text))) > MAX_CONCEPTS:
        raise too_many(f"{size:,}", path)
    return _Reader(text, path).read()


class _Reader:
    def __init__(self, text: str, path: Path) -> None:
        self.text, self.path = text, path
        self.copy = [""] * (text.count("\n") + 1)
        self.base = ""
        self.skipped: list[tuple[Term, str]] = []
        self.counted: list[tuple[str, list[Term]]] = []
        """The property and the restrictions of each clause that is no plain `some`. The copy has a number for it."""
        self.on_properties: list[tuple[str, list[str]]] = []
        """The clauses on properties that we map ourselves: a tag, the stanza's id, and the ids in the value."""

    def read(self) -> OwlDocument:
        header, *stanzas = self._stanzas()
        given = {tag: self._words(line, value)[0] for line, tag, value in header.clauses if tag == "ontology"}
        name = "".join(given.get("ontology", [])) or re.sub(r"\W", "_", self.path.name.partition(".")[0])
        self.base = f"{name.rstrip('#')}#" if "://" in name else ""
        for line, tag, value in header.clauses:
            if tag in ("ontology", "idspace"):
                self.copy[line - 1] = f"{tag}: {value}"
            elif tag.startswith("treat-xrefs") or tag == "id-mapping":
                self._skip("", tag, value, "it is a macro of OBO, and those are not expanded")
        for stanza in stanzas:
            self._copy(stanza)
        # The parser gives the IRI of each stanza's id, so every property that we need an IRI for gets a stanza.
        needed = dict.fromkeys(word for _, words in self.on_properties for word in words)
        needed |= dict.fromkeys(word for word, _ in self.counted)
        self.copy[0] = f"ontology: {name}\n" * (not given) + self.copy[0]
        self.copy += [f"[Typedef]\nid: {word}" for word in needed]
        document = parse_text("\n".join([*self.copy, ""]), self.path, "obo", "OBO", self._locate(not given))
        iris = {v.text: iri for iri, key, v in document.annotations if key == _ID and isinstance(v, RdfLiteral)}
        for tag, words in self.on_properties:
            document.axioms.append(_property_axiom(tag, *(iris[_unescaped(word)] for word in words)))
        if self.counted:
            meant = {f"{_STAND_IN}{n}": (iris[_unescaped(word)], heads) for n, (word, heads) in enumerate(self.counted)}
            document.axioms = [_restored(axiom, meant) for axiom in document.axioms]
            document.entities -= {(t.OBJECT_PROPERTY, iri) for iri in meant}
        document.skipped += self.skipped
        document.iris = [name] if "://" in name else [f"{t.OBO}{name.removesuffix('.obo')}.{s}" for s in ("owl", "obo")]
        for line, tag, value in header.clauses:
            if tag == "import":
                document.imports += map(self._import, self._words(line, value)[0])
            elif tag == "owl-axioms":
                self._add_owl(document, line, value)
        return document

    def _stanzas(self) -> Iterator[_Stanza]:
        stanza = _Stanza("", 0)
        for number, line in enumerate(map(str.strip, self.text.split("\n")), 1):
            if line.startswith("["):
                yield stanza
                stanza = _Stanza(line.partition("!")[0].strip("[] \t").capitalize(), number)
                if stanza.kind not in _KINDS:
                    raise InputError("a stanza is a [Term], a [Typedef] or an [Instance]", self._place(number))
            elif clause := _CLAUSE.fullmatch(line):
                stanza.clauses.append((number, clause[1].lower(), clause[2]))
            elif line and line[0] not in "!#":
                raise InputError("this is not valid OBO: expected `tag: value`", self._place(number))
        yield stanza

    def _copy(self, stanza: _Stanza) -> None:
        ids = [(line, self._words(line, value)[0]) for line, tag, value in stanza.clauses if tag == "id"]
        if len(ids) != 1 or len(ids[0][1]) != 1:
            raise InputError("a stanza needs one `id`, of one word", self._place(ids[-1][0] if ids else stanza.line))
        name, sizes = ids[0][1][0], _SIZES[stanza.kind]
        kept: list[tuple[str, str]] = [("id", self._whole(name))]
        defining: list[str] = []
        for line, tag, value in stanza.clauses:
            if tag in sizes:
                words, qualifiers = self._words(line, value)
                if len(words) not in sizes[tag]:
                    wanted = " or ".join(map(str, sizes[tag]))
                    raise InputError(f"`{tag}` takes {wanted} word(s), and has {len(words)}", self._place(line))
                if tag.startswith("is_") and tag != "is_a":
                    words = [words[0].lower()]
                    if words[0] not in ("true", "false"):
                        raise InputError(f"`{tag}` is true or false", self._place(line))
                else:
                    words = list(map(self._whole, words))
                if stanza.kind == "Term" and len(words) == 2 and (bounds := self._bounds(line, qualifiers)):
                    self.counted.append((words[0], bounds))
                    words[0] = f"{_STAND_IN}{len(self.counted) - 1}"
                condition = ", ".join(
                    f'{key}="{self._whole(word)}"' for key, word in qualifiers.items() if key.startswith("gci_")
                )
                spelt = " ".join(words) + f" {{{condition}}}" * bool(condition)
                if stanza.kind == "Typedef" and (tag in _ON_PROPERTIES or "_over" in tag or "_chain" in tag):
                    self.on_properties.append((tag, [self._whole(name), *words]))
                    if tag == "equivalent_to_chain":
                        self._skip(name, tag, value, "in part: only that the chain implies the property is read")
                elif tag == "intersection_of":
                    defining.append(spelt)
                else:
                    kept.append((tag, spelt))
            elif tag == "def":
                if not (quoted := _QUOTED.match(value)):
                    raise InputError('a definition is text in "quotes"', self._place(line))
                kept.append((tag, f"{quoted[0]} []"))
            elif tag in ("name", "comment") and (plain := _plain_text(value)):
                kept.append((tag, plain))
            elif tag == "xref" and stanza.kind == "Typedef" and re.match(r"\w+:\w+(\s|$)", value):
                kept.append((tag, value.split()[0]))  # It gives `part_of` the IRI that other ontologies know.
            elif not _DESCRIPTIVE.fullmatch(tag) and value != "false":
                self._skip(name, tag, value, f"no rule is made of this tag. {did_you_mean(tag, sizes)}".rstrip(". "))
        for part in defining:  # A lone part is what is left of a definition: necessary, but not sufficient.
            whole = len(defining) > 1
            kept.append(
                ("intersection_of" if whole else "relationship" if " " in part.partition(" {")[0] else "is_a", part)
            )
        self.copy[stanza.line - 1] = f"[{stanza.kind}]"
        for (line, _, _), (tag, value) in zip(stanza.clauses, kept, strict=False):
            self.copy[line - 1] = f"{tag}: {value}"

    def _words(self, line: int, value: str) -> tuple[list[str], dict[str, str]]:
        """The ids of a value, and its qualifiers."""
        if not (match := _IDS.fullmatch(value)):
            raise InputError("this is not valid OBO: expected ids, then {qualifiers} or a ! comment", self._place(line))
        return re.findall(r"(?:\\.|\S)+", match[1]), dict(_QUALIFIER.findall(match[2] or ""))

    def _bounds(self, line: int, qualifiers: dict[str, str]) -> list[Term]:
        """The start of each restriction that the qualifiers ask for: its head, and any number."""
        bounds: list[Term] = []
        for key in sorted(qualifiers.keys() & _BOUNDS):
            if not (qualifiers[key].isdecimal() and len(qualifiers[key]) < 10):
                raise InputError(f"`{key}` is a whole number from 0 to 999,999,999", self._place(line))
            bounds.append((_BOUNDS[key], int(qualifiers[key])))
        if qualifiers.get("all_only") == "true":
            bounds += [(t.ONLY,), *[(t.SOME,)] * (qualifiers.get("all_some") == "true")]
        return bounds

    def _whole(self, word: str) -> str:
        """Where the ontology is named by an IRI, an id without a prefix is below that."""
        return word if ":" in word else self.base + word

    def _skip(self, name: str, tag: str, value: str, reason: str) -> None:
        self.skipped.append(((t.VERBATIM, clipped(f"{name} {tag}: {value}".strip(), 200)), reason))

    def _import(self, name: str) -> str:
        """An import is an IRI, a file beside this one, or the id of an ontology."""
        if re.match(r"[A-Za-z][\w+.-]+:", name):
            return name
        return f"file:{name}" if "." in name else f"{t.OBO}{name}.owl"

    def _add_owl(self, document: OwlDocument, line: int, value: str) -> None:
        try:
            inner = parse_functional(_unescaped(value), self.path)
        except InputError as error:
            raise InputError(f"in `owl-axioms`, {error.message}", self._place(line)) from None
        document.entities |= inner.entities
        document.axioms += inner.axioms
        document.annotations += inner.annotations

    def _locate(self, shift: int) -> Callable[[int], Source]:
        def locate(offset: int) -> Source:
            return self._place("\n".join(self.copy).encode()[:offset].count(b"\n") + 1 - shift)

        return locate

    def _place(self, line: int) -> Source:
        return place_in(self.text, self.path, line)


def _plain_text(value: str) -> str:
    """Without its comment and qualifiers. Other braces, as in the names of chemicals, are escaped."""
    text = re.split(r"\s!(?:\s|$)|\s\{\s*+[\w:./#-]++\s*+=", value, maxsplit=1)[0].rstrip()
    return re.sub(r"\\.|([{}!\\])", lambda match: "\\" * bool(match[1]) + match[0], text)


def _restored(term: Term, meant: dict[str, tuple[str, list[Term]]]) -> Term:
    if not isinstance(term, tuple):
        return term
    if term[0] == t.SOME and term[1] in meant:
        role, heads = meant[term[1]]
        restrictions = [(*head, role, term[2]) for head in heads]
        return t.term(t.AND, *restrictions) if len(heads) > 1 else restrictions[0]
    return t.term(term[0], *(_restored(inner, meant) for inner in term[1:]))


def _property_axiom(tag: str, role: str, *others: str) -> Term:
    if tag in _ON_PROPERTIES:
        return t.term(_ON_PROPERTIES[tag], role, *others)
    return ("SubObjectPropertyOf", (t.CHAIN, *([role] if tag == "transitive_over" else []), *others), role)


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", lambda match: {"n": "\n", "t": "\t", "W": " "}.get(match[1], match[1]), text)
