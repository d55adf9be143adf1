"""Terms as RDF/XML, nested as Protégé saves it."""

from __future__ import annotations

import re
from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from domiknows_lite.owl import terms as t
from domiknows_lite.owl.terms import Term
from domiknows_lite.util.text import NOT_XML

_PREFIXES = {"owl": t.OWL, "rdf": t.RDF, "rdfs": t.RDFS, "swrl": t.SWRL, "xsd": t.XSD, "skos": t.SKOS, "dk": t.OURS}
_PREDICATES = {
    "SubClassOf": "rdfs:subClassOf",
    "EquivalentClasses": "owl:equivalentClass",
    "DisjointClasses": "owl:disjointWith",
    "SubObjectPropertyOf": "rdfs:subPropertyOf",
    "InverseObjectProperties": "owl:inverseOf",
    "DisjointObjectProperties": "owl:propertyDisjointWith",
    "ObjectPropertyDomain": "rdfs:domain",
    "ObjectPropertyRange": "rdfs:range",
}
_GROUPS = {
    "DisjointClasses": ("owl:AllDisjointClasses", "owl:members"),
    "DisjointObjectProperties": ("owl:AllDisjointProperties", "owl:members"),
    "DifferentIndividuals": ("owl:AllDifferent", "owl:distinctMembers"),
}
_RESTRICTIONS = {t.SOME: "owl:someValuesFrom", t.ONLY: "owl:allValuesFrom", "ObjectHasValue": "owl:hasValue"}
_CARDINALITIES = {
    t.AT_LEAST: ("owl:minCardinality", "owl:minQualifiedCardinality"),
    t.AT_MOST: ("owl:maxCardinality", "owl:maxQualifiedCardinality"),
    t.EXACTLY: ("owl:cardinality", "owl:qualifiedCardinality"),
}


class RdfXml:
    """A document being written. What is said of one IRI goes into one element."""

    def __init__(self, iri: str) -> None:
        self.iri = iri
        self._root = Element("rdf:RDF", {f"xmlns:{prefix}": namespace for prefix, namespace in _PREFIXES.items()})
        self._subjects: dict[str, Element] = {}
        self._declared: set[tuple[str, str]] = set()
        self._shared_nodes = 0
        self.declare("owl:Ontology", iri)

    def text(self) -> str:
        indent(self._root, "    ")
        return '<?xml version="1.0"?>\n' + NOT_XML.sub("\ufffd", tostring(self._root, encoding="unicode")) + "\n"

    def declare(self, tag: str, iri: str) -> None:
        if (tag, iri) not in self._declared:
            self._declared.add((tag, iri))
            self._subjects.setdefault(iri, SubElement(self._root, tag, {"rdf:about": iri}))

    def annotate(self, subject: str, key: str, text: str) -> None:
        if not key.startswith(t.RDFS):
            self.declare("owl:AnnotationProperty", key)
        tag = key.replace(t.OURS, "dk:").replace(t.RDFS, "rdfs:").replace(t.SKOS, "skos:")
        SubElement(self._subject(subject), tag).text = text

    def relate(self, role: str, subject: str, target: str) -> None:
        """Assert that a property holds between two individuals."""
        # RDF/XML spells a property as an element, so its IRI must end in an XML name.
        namespace, name = split_for_xml(role)
        known = next(
            (key for key, value in self._root.items() if value == namespace), f"xmlns:n{len(self._root.attrib)}"
        )
        self._root.set(known, namespace)
        SubElement(self._subject(subject), f"{known.removeprefix('xmlns:')}:{name}", {"rdf:resource": target})

    def add(self, axiom: Term, label: str | None = None) -> None:
        head, *arguments = axiom
        if head == "DLSafeRule":
            self._rule(arguments[0][1:], arguments[1][1:], label)
        elif head in _GROUPS and (len(arguments) > 2 or head not in _PREDICATES):
            tag, members = _GROUPS[head]
            self._collection(SubElement(self._root, tag), members, arguments)
        elif head == "ClassAssertion":
            self._triple(arguments[1], "rdf:type", arguments[0], label)
        elif head.endswith("ObjectProperty"):
            self._triple(arguments[0], "rdf:type", t.OWL + head.replace("ObjectProperty", "Property"), label)
        elif t.head_of(arguments[0]) == t.CHAIN:
            self._triple(arguments[1], "owl:propertyChainAxiom", arguments[0], label)
        else:
            self._triple(arguments[0], _PREDICATES[head], arguments[1], label)

    def _subject(self, iri: str) -> Element:
        if iri not in self._subjects:
            self._subjects[iri] = SubElement(self._root, "rdf:Description", {"rdf:about": iri})
        return self._subjects[iri]

    def _triple(self, subject: Term, predicate: str, value: Term, label: str | None) -> None:
        element = self._subject(subject) if isinstance(subject, str) else self._node(self._root, subject)
        value_element = self._value(element, predicate, value)
        if label is None:
            return
        note = SubElement(self._root, "owl:Axiom")
        SubElement(note, "owl:annotatedSource", self._reference(subject, element))
        prefix, _, name = predicate.partition(":")
        self._value(note, "owl:annotatedProperty", _PREFIXES[prefix] + name)
        if t.head_of(value) == t.CHAIN:
            self._value(note, "owl:annotatedTarget", value)
        else:
            SubElement(note, "owl:annotatedTarget", self._reference(value, next(iter(value_element), value_element)))
        SubElement(note, "rdfs:label").text = label

    def _reference(self, value: Term, element: Element) -> dict[str, str]:
        if isinstance(value, str):
            return {"rdf:resource": value}
        self._shared_nodes += 1
        element.set("rdf:nodeID", f"genid{self._shared_nodes}")
        return {"rdf:nodeID": f"genid{self._shared_nodes}"}

    def _value(self, parent: Element, predicate: str, value: Term) -> Element:
        if isinstance(value, str) or t.head_of(value) == "Variable":
            return SubElement(parent, predicate, {"rdf:resource": value if isinstance(value, str) else value[1]})
        if value[0] == t.CHAIN:
            return self._collection(parent, predicate, value[1:])
        element = SubElement(parent, predicate)
        self._node(element, value)
        return element

    def _collection(self, parent: Element, predicate: str, members: Iterable[Term]) -> Element:
        element = SubElement(parent, predicate, {"rdf:parseType": "Collection"})
        for member in members:
            self._node(element, member)
        return element

    def _node(self, parent: Element, expression: Term) -> Element:
        if isinstance(expression, str):
            return SubElement(parent, "rdf:Description", {"rdf:about": expression})
        head, *arguments = expression
        tag = (
            "rdf:Description"
            if head == t.INVERSE
            else "owl:Class"
            if head in (t.AND, t.OR, t.NOT)
            else "owl:Restriction"
        )
        node = SubElement(parent, tag)
        if head in (t.AND, t.OR):
            self._collection(node, "owl:intersectionOf" if head == t.AND else "owl:unionOf", arguments)
        elif head in (t.NOT, t.INVERSE):
            self._value(node, "owl:complementOf" if head == t.NOT else "owl:inverseOf", arguments[0])
        elif head in _RESTRICTIONS:
            self._value(node, "owl:onProperty", arguments[0])
            self._value(node, _RESTRICTIONS[head], arguments[1])
        else:
            bound, role, filler = arguments
            self._value(node, "owl:onProperty", role)
            predicate = _CARDINALITIES[head][filler != t.OWL_THING]
            SubElement(node, predicate, {"rdf:datatype": t.XSD + "nonNegativeInteger"}).text = str(bound)
            if filler != t.OWL_THING:
                self._value(node, "owl:onClass", filler)
        return node

    def _rule(self, body: Iterable[Term], head: Iterable[Term], label: str | None) -> None:
        rule = SubElement(self._root, "swrl:Imp")
        if label is not None:
            SubElement(rule, "rdfs:label").text = label
        for side, atoms in (("swrl:body", body), ("swrl:head", head)):
            listed = SubElement(rule, side, {"rdf:parseType": "Collection"})
            for kind, *arguments in atoms:
                atom = SubElement(listed, "swrl:" + kind.replace("ObjectProperty", "IndividualProperty"))
                if kind in ("ClassAtom", "ObjectPropertyAtom"):
                    predicate = "swrl:classPredicate" if kind == "ClassAtom" else "swrl:propertyPredicate"
                    self._value(atom, predicate, arguments.pop(0))
                for number, variable in enumerate(arguments, 1):
                    self.declare("swrl:Variable", variable[1])
                    self._value(atom, f"swrl:argument{number}", variable)


def split_for_xml(iri: str) -> tuple[str, str]:
    """A namespace and the longest XML name that ends the IRI, which is empty where there is none."""
    tail = re.split(r"[^A-Za-z0-9_.-]", iri)[-1].lstrip("0123456789.-")
    return iri[: len(iri) - len(tail)], tail
