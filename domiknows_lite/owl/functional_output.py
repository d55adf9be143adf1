"""Axioms in functional syntax for a reasoner, with a number in place of every name."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from domiknows_lite.owl import rdf_words as words
from domiknows_lite.owl import terms as t
from domiknows_lite.owl.terms import RdfLiteral, Term
from domiknows_lite.util.graphs import reachable

_BUILT_IN = frozenset({t.OWL_THING, t.OWL_NOTHING, t.TOP_PROPERTY, t.BOTTOM_PROPERTY, *words.DATATYPES}).union(
    t.OWL + name for name in ("topDataProperty", "bottomDataProperty")
)
_ON_CLASSES = frozenset({"SubClassOf", "EquivalentClasses", "DisjointClasses", "DisjointUnion"})
_LEFT_OUT = re.compile(r"DLSafeRule|HasKey|InverseDataProperties|(?!Functional)\w+DataProperty")
"""Rules and keys bind only named individuals, and the rest are not OWL 2."""
_LITERALS_FROM = {"DataOneOf": 1, "DataHasValue": 2, "FacetRestriction": 2}
_ON_SIMPLE = dict.fromkeys((t.AT_LEAST, t.AT_MOST, t.EXACTLY), slice(1, 2)) | dict.fromkeys(
    [t.SELF, "DisjointObjectProperties"]
    + [f"{name}ObjectProperty" for name in ("Functional", "InverseFunctional", "Irreflexive", "Asymmetric")],
    slice(None),
)
"""Which of its arguments must be properties that no transitivity or chain implies."""
_GROUPS = ("Equivalent", "Disjoint", "Same", "Different")


class FunctionalText:
    """It has no import, so a reasoner has nothing to fetch, and no IRI that a reasoner's parser might refuse."""

    def __init__(self, axioms: Sequence[Term], entities: Iterable[tuple[str, str]]) -> None:
        self.names: dict[str, str] = {}
        """What stands for each IRI."""
        self._data_properties = {iri for kind, iri in entities if kind == t.DATA_PROPERTY}
        self._composite, self._unknown = _composite(axioms), 0
        lines = []
        for axiom in sorted(set(axioms), key=str):
            if axiom[0] in _ON_CLASSES:
                lines.append(self._axiom((axiom[0], *map(self._readable, axiom[1:]))))
            elif not _LEFT_OUT.fullmatch(axiom[0]) and self._is_valid(axiom):
                lines.append(self._axiom(axiom))
        declarations = [
            f"Declaration({kind}({self._term(iri)}))" for kind, iri in sorted(entities) if iri in self.names
        ]
        self.text = "\n".join(["Ontology(<urn:o>", *declarations, *lines, ")", ""])

    def _readable(self, expression: Term) -> Term:
        """The class, with a new name for each part that is not OWL, so that nothing follows from that part."""
        if self._is_valid(expression):
            return expression
        if expression[0] in (t.AND, t.OR, t.NOT):
            return (expression[0], *map(self._readable, expression[1:]))
        self._unknown += 1
        return f"_:unknown {self._unknown}"

    def _axiom(self, axiom: Term) -> str:
        head, *arguments = axiom
        if head.endswith("PropertyAssertion"):
            sort = "Data" if isinstance(arguments[-1], RdfLiteral) else "Object"
            if len(arguments) != 3 or (sort == "Data") != (arguments[0] in self._data_properties):
                return ""
            return self._term(("Negative" * head.startswith("Negative") + f"{sort}PropertyAssertion", *arguments))
        if head.startswith(_GROUPS) and len(set(arguments)) < 2 + (head == "DisjointUnion"):
            if head == "DisjointUnion" and len(arguments) == 2:
                return self._axiom(("EquivalentClasses", *arguments))
            is_empty = head == "DisjointClasses" and len(arguments) > 1
            return self._term(("SubClassOf", arguments[0], t.OWL_NOTHING)) if is_empty else ""
        return self._term(axiom)

    def _term(self, term: Term) -> str:
        match term:
            case str() if term.startswith(t.XSD) or term in _BUILT_IN:
                return f"<{term}>"
            case str():
                return self.names.setdefault(term, f"<urn:n:n{len(self.names)}>")
            case RdfLiteral(text, language, datatype):
                quoted = '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
                return f"{quoted}@{language}" if language else f"{quoted}^^{self._term(datatype or t.XSD + 'string')}"
            case ("FacetRestriction", facet, value):
                return f"<{facet if ':' in facet else t.XSD + facet}> {self._term(value)}"
            case (t.AND | t.OR | "DataIntersectionOf" | "DataUnionOf", one, *rest) if set(rest) <= {one}:
                return self._term(one)
            case (t.CHAIN, one):
                return self._term(one)
            case (t.AND | t.OR | "ObjectOneOf" as head,):
                return self._term(t.OWL_THING if head == t.AND else t.OWL_NOTHING)
            case (head, *arguments):
                return f"{head}({' '.join(map(self._term, arguments))})"
        return str(term)

    def _is_valid(self, term: Term) -> bool:
        """Whether it is OWL 2 DL: with literals just where that has them, and simple properties where it needs them."""
        if not isinstance(term, tuple):
            return True
        if term[0] in t.NOT_OWL or term[0] == "DataHasSelf":
            return False
        if term[0] in _ON_SIMPLE and any(_named(role) in self._composite for role in term[1:][_ON_SIMPLE[term[0]]]):
            return False
        start = _LITERALS_FROM.get(term[0], len(term))
        is_placed = all(isinstance(one, RdfLiteral) == (n >= start) for n, one in enumerate(term[1:], 1))
        return (is_placed or term[0].endswith("PropertyAssertion")) and all(map(self._is_valid, term[1:]))


def _composite(axioms: Iterable[Term]) -> set[Term]:
    """The properties that transitivity or a chain implies."""
    starts, wider = [], defaultdict(list)
    for axiom in axioms:
        match axiom:
            case ("TransitiveObjectProperty", role) | ("SubObjectPropertyOf", (t.CHAIN, _, _, *_), role):
                starts.append(_named(role))
            case ("SubObjectPropertyOf", narrow, wide):
                wider[_named(narrow)].append(_named(wide))
            case ("EquivalentObjectProperties" | "InverseObjectProperties", *members):
                for one, other in zip(members, members[1:] + members[:1], strict=True):
                    wider[_named(one)].append(_named(other))
    return set(reachable(starts, wider))


def _named(role: Term) -> Term:
    return role[1] if t.head_of(role) == t.INVERSE else role
