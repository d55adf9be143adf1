"""The IRIs with which RDF spells OWL, and the terms that they stand for."""

from __future__ import annotations

from domiknows_lite.owl import terms as t
from domiknows_lite.owl.terms import OWL, RDF, RDFS, SWRL

CHARACTERISTICS = {f"{OWL}{name}Property": name for name in t.CHARACTERISTICS}
DECLARATIONS = {
    **dict.fromkeys((OWL + "Class", RDFS + "Class", OWL + "DeprecatedClass"), t.CLASS),
    OWL + "ObjectProperty": t.OBJECT_PROPERTY,
    OWL + "DatatypeProperty": t.DATA_PROPERTY,
    OWL + "AnnotationProperty": t.ANNOTATION_PROPERTY,
    OWL + "OntologyProperty": t.ANNOTATION_PROPERTY,
    RDFS + "Datatype": t.DATATYPE,
}
VOCABULARIES = (RDF, RDFS, OWL, SWRL)
DATATYPES = {
    RDFS + "Literal",
    OWL + "real",
    OWL + "rational",
    *(RDF + n for n in ("PlainLiteral", "XMLLiteral", "langString")),
}
ANNOTATIONS = {
    *(RDFS + name for name in ("label", "comment", "seeAlso", "isDefinedBy")),
    *(
        OWL + name
        for name in ("versionInfo", "deprecated", "priorVersion", "backwardCompatibleWith", "incompatibleWith")
    ),
}
CONNECTIVES = {OWL + "intersectionOf": "IntersectionOf", OWL + "unionOf": "UnionOf", OWL + "oneOf": "OneOf"}
CARDINALITIES = {
    **dict.fromkeys((OWL + "minCardinality", OWL + "minQualifiedCardinality"), "MinCardinality"),
    **dict.fromkeys((OWL + "maxCardinality", OWL + "maxQualifiedCardinality"), "MaxCardinality"),
    **dict.fromkeys((OWL + "cardinality", OWL + "qualifiedCardinality"), "ExactCardinality"),
}
QUANTIFIERS = {OWL + "someValuesFrom": "SomeValuesFrom", OWL + "allValuesFrom": "AllValuesFrom"}
DEFINITIONS = {*CONNECTIVES, OWL + "complementOf", OWL + "onProperty"}
INNER_PARTS = {
    *DEFINITIONS,
    *CARDINALITIES,
    *QUANTIFIERS,
    RDF + "first",
    RDF + "rest",
    *(
        OWL + name
        for name in [
            "hasValue",
            "hasSelf",
            "onClass",
            "onDataRange",
            "onDatatype",
            "withRestrictions",
            "datatypeComplementOf",
            "members",
            "distinctMembers",
            "annotatedSource",
            "annotatedProperty",
            "annotatedTarget",
            "sourceIndividual",
            "assertionProperty",
            "targetIndividual",
            "targetValue",
            "imports",
            "versionIRI",
        ]
    ),
    *(
        SWRL + name
        for name in [
            "body",
            "head",
            "classPredicate",
            "propertyPredicate",
            "argument1",
            "argument2",
            "builtin",
            "arguments",
            "dataRange",
        ]
    ),
}
"""Predicates that are read along with the header, the expression or the axiom that they are part of."""
SUBCLASS_OF = RDFS + "subClassOf"
CLASS_AXIOMS = {
    SUBCLASS_OF: "SubClassOf",
    OWL + "equivalentClass": "EquivalentClasses",
    OWL + "disjointWith": "DisjointClasses",
}
PROPERTY_AXIOMS = {
    RDFS + "subPropertyOf": "Sub{}PropertyOf",
    OWL + "equivalentProperty": "Equivalent{}Properties",
    OWL + "propertyDisjointWith": "Disjoint{}Properties",
    OWL + "inverseOf": "Inverse{}Properties",
    RDFS + "domain": "{}PropertyDomain",
    RDFS + "range": "{}PropertyRange",
}
