"""Axioms in short words, close to the Manchester syntax that Protégé shows."""

from __future__ import annotations

from collections.abc import Callable

from domiknows_lite.owl import terms as t
from domiknows_lite.owl.terms import RdfLiteral, Term
from domiknows_lite.util.text import printable

_INFIX = {
    **dict.fromkeys(("SubObjectPropertyOf", "SubDataPropertyOf"), "SubPropertyOf"),
    **dict.fromkeys(("EquivalentClasses", "EquivalentObjectProperties", "EquivalentDataProperties"), "EquivalentTo"),
    **dict.fromkeys(("DisjointClasses", "DisjointObjectProperties", "DisjointDataProperties"), "DisjointWith"),
    **dict.fromkeys(("ObjectPropertyDomain", "DataPropertyDomain"), "Domain"),
    **dict.fromkeys(("ObjectPropertyRange", "DataPropertyRange"), "Range"),
    "InverseObjectProperties": "InverseOf",
    "DatatypeDefinition": "EquivalentTo",
    "SameIndividual": "SameAs",
}
_OPERATORS = {
    "IntersectionOf": "and",
    "UnionOf": "or",
    "SomeValuesFrom": "some",
    "AllValuesFrom": "only",
    "HasValue": "value",
    "PropertyChain": "o",
}
_BOUNDS = {"MinCardinality": "min", "MaxCardinality": "max", "ExactCardinality": "exactly"}
_FACETS = {"minInclusive": ">=", "minExclusive": ">", "maxInclusive": "<=", "maxExclusive": "<"}


def in_words(term: Term, spell: Callable[[str], str], nested: bool = False) -> str:
    """A term as text. `spell` gives the name of an IRI, and a `nested` expression gets brackets."""
    if isinstance(term, str):
        return "[]" if term.startswith("_:") else spell(term)
    if isinstance(term, RdfLiteral):
        return term.text if term.text.isdecimal() else f'"{printable(term.text[:80])}"'
    if not isinstance(term, tuple):
        return str(term)
    head, *arguments = term
    if head == t.VERBATIM:
        return printable(arguments[0])
    if head == t.UNSUPPORTED:
        text = " ".join([f"sh:{printable(arguments[0])}", *(in_words(one, spell, True) for one in arguments[1:])])
        return f"({text})" if nested else text
    if head == "SubClassOf":
        return f"{in_words(arguments[0], spell)} {head} {in_words(arguments[1], spell)}"
    if head in (t.AND, "EquivalentClasses", "DisjointClasses"):  # Names read best before expressions.
        arguments.sort(key=lambda argument: not isinstance(argument, str))
    if head in _INFIX and len(arguments) == 2:
        return f"{in_words(arguments[0], spell)} {_INFIX[head]} {in_words(arguments[1], spell)}"
    kind = head.removeprefix("Object").removeprefix("Data")
    inner = kind in _OPERATORS or kind in _BOUNDS or kind in ("ComplementOf", "ClassAtom")
    words = [in_words(argument, spell, inner) for argument in arguments]
    if text := _expression(kind, words):
        return f"({text})" if nested else text
    return _statement(head, words)


def _expression(kind: str, words: list[str]) -> str:
    if kind in _OPERATORS:
        return f" {_OPERATORS[kind]} ".join(words)
    if kind in _BOUNDS:
        return f"{words[1]} {_BOUNDS[kind]} {words[0]} {words[2]}".removesuffix(" Thing")
    if kind == "ComplementOf":
        return f"not {words[0]}"
    return f"{words[0]} Self" if kind == "HasSelf" else ""


def _statement(head: str, words: list[str]) -> str:
    everything, rest = ", ".join(words), ", ".join(words[1:])
    match head:
        case t.INVERSE:
            return f"inverse({everything})"
        case "ObjectOneOf" | "DataOneOf":
            return f"{{{everything}}}"
        case "DatatypeRestriction":
            return f"{words[0]}[{rest}]"
        case "FacetRestriction":
            return f"{_FACETS.get(words[0], words[0])} {rest}"
        case "DisjointUnion":
            return f"{words[0]} DisjointUnionOf {rest}"
        case t.SAME_VALUES | t.DISJOINT_VALUES:
            return f"({words[0]} sh:{head.removeprefix(t.UNSUPPORTED).lower()} {rest})"
        case "HasKey":
            return f"{words[0]} HasKey {rest}"
        case "ClassAssertion":
            return f"{rest} Type {words[0]}"
        case "ObjectPropertyAssertion" | "DataPropertyAssertion":
            return f"{words[1]} {words[0]} {words[2]}"
        case "DLSafeRule":
            return f"Rule: {words[0]} -> {words[1]}"
        case "Body" | "Head":
            return everything
        case "Variable":
            return f"?{everything}"
        case "SameIndividualAtom" | "DifferentIndividualsAtom":
            return f"{'sameAs' if head.startswith('Same') else 'differentFrom'}({everything})"
        case t.UNREADABLE:
            return " ".join(words)
    if head.endswith("Atom"):
        return f"{words[0]}({rest})"
    return f"{head.removesuffix('ObjectProperty').removesuffix('DataProperty')}: {everything}"
