"""OWL in one shape, whatever syntax it came in.

An entity is its IRI. An axiom or an expression is a tuple headed by its name in OWL's functional syntax, such as
`("SubClassOf", child, ("ObjectSomeValuesFrom", property, filler))`.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
XSD = "http://www.w3.org/2001/XMLSchema#"
SWRL = "http://www.w3.org/2003/11/swrl#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
OBO = "http://purl.obolibrary.org/obo/"
OURS = "urn:domiknows-lite:"

TYPE, LABEL, COMMENT = RDF + "type", RDFS + "label", RDFS + "comment"
DEFINITION, OBO_DEFINITION = SKOS + "definition", OBO + "IAO_0000115"
OWL_THING, OWL_NOTHING = OWL + "Thing", OWL + "Nothing"
SAMENESS = {OWL + "sameAs": "SameIndividual", OWL + "differentFrom": "DifferentIndividuals"}
"""The OWL API declares these as object properties where a SWRL rule uses them."""
TOP_PROPERTY, BOTTOM_PROPERTY = OWL + "topObjectProperty", OWL + "bottomObjectProperty"

# Our annotation properties, for what OWL has no word for.
NAME, PARTS, POSITION = OURS + "name", OURS + "parts", OURS + "position"
STATEMENT, EXISTENTIALS, TEMPLATE = OURS + "statement", OURS + "existentials", OURS + "template"

CLASS, OBJECT_PROPERTY, DATA_PROPERTY = "Class", "ObjectProperty", "DataProperty"
ANNOTATION_PROPERTY, DATATYPE = "AnnotationProperty", "Datatype"

AND, OR, NOT = "ObjectIntersectionOf", "ObjectUnionOf", "ObjectComplementOf"
SOME, ONLY, SELF = "ObjectSomeValuesFrom", "ObjectAllValuesFrom", "ObjectHasSelf"
AT_LEAST, AT_MOST, EXACTLY = "ObjectMinCardinality", "ObjectMaxCardinality", "ObjectExactCardinality"
INVERSE, CHAIN = "ObjectInverseOf", "ObjectPropertyChain"
UNREADABLE = "Unreadable"
"""Heads a description of triples that make no OWL construct."""
VERBATIM = "Verbatim"
"""Heads a line of a file, which is shown as it is."""
SAME_VALUES, DISJOINT_VALUES, UNSUPPORTED = "ShaclEquals", "ShaclDisjoint", "Shacl"
"""Classes that SHACL has and OWL lacks. The last heads a constraint that no rule can say, and its values."""
NOT_OWL = frozenset({UNREADABLE, UNSUPPORTED, SAME_VALUES, DISJOINT_VALUES})

CHARACTERISTICS = (
    "Functional",
    "InverseFunctional",
    "Symmetric",
    "Asymmetric",
    "Reflexive",
    "Irreflexive",
    "Transitive",
)
PROPERTY_PARTS = ("subject", "object")
THE_ONTOLOGY = ""
"""The subject of an annotation on the ontology itself."""

_UNORDERED = frozenset(
    f"{AND} {OR} ObjectOneOf EquivalentClasses DisjointClasses EquivalentObjectProperties DisjointObjectProperties "
    "InverseObjectProperties SameIndividual DifferentIndividuals Body Head".split()
)


@dataclass(frozen=True, slots=True)
class RdfLiteral:
    text: str
    language: str = ""
    datatype: str = field(default="", repr=False)


Term = Any
"""An IRI, an `RdfLiteral`, a cardinality, or a tuple of a head and terms."""

Triple = tuple[str, str, str | RdfLiteral]
"""Blank nodes start with `_:`."""


def term(head: str, *arguments: Term) -> Term:
    """The term `(head, *arguments)`. Unordered operands are sorted, so that every syntax gives equal terms."""
    return (head, *(sorted(arguments, key=str) if head in _UNORDERED else arguments))


def head_of(expression: Term) -> str:
    return expression[0] if isinstance(expression, tuple) else ""


def leaves(expression: Term) -> Iterator[Term]:
    """The IRIs, literals and numbers in a term."""
    if isinstance(expression, tuple):
        for argument in expression[1:]:
            yield from leaves(argument)
    else:
        yield expression


def is_owl(expression: Term) -> bool:
    if not isinstance(expression, tuple):
        return True
    return expression[0] not in NOT_OWL and all(map(is_owl, expression[1:]))


def inverse(role: Term) -> Term:
    return role[1] if head_of(role) == INVERSE else (INVERSE, role)


@dataclass
class OwlDocument:
    """One parsed file. RDF syntaxes give `triples`, which become `axioms` once the imports' declarations are known."""

    path: Path
    iris: list[str] = field(default_factory=list)
    """The ontology's IRI, then its version's."""
    imports: list[str] = field(default_factory=list)
    prefixes: dict[str, str] = field(default_factory=dict)
    entities: set[tuple[str, str]] = field(default_factory=set)
    """The kind and the IRI of all that is declared or used."""
    axioms: list[Term] = field(default_factory=list)
    axiom_labels: dict[Term, str] = field(default_factory=dict)
    annotations: list[Triple] = field(default_factory=list)
    triples: list[Triple] = field(default_factory=list)
    skipped: list[tuple[Term, str]] = field(default_factory=list)
    """Statements that became no axiom, and why."""
    topics: set[str] = field(default_factory=set)
    """The classes that are only SKOS concepts."""
