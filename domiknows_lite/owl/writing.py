"""An ontology as RDF/XML that reads back with the same meaning."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from urllib.parse import quote

from domiknows_lite.ontology.graph import ConstraintGraph
from domiknows_lite.ontology.model import (
    THING,
    Acyclic,
    Axiom,
    Choice,
    Concept,
    Cover,
    Disjoint,
    HasA,
    IsA,
    Ontology,
    Rule,
    Value,
)
from domiknows_lite.ontology.templates import filled
from domiknows_lite.ontology.text import choice_text, cover_as_rule, description_text, quoted, rule_text, term_text
from domiknows_lite.owl import terms as t
from domiknows_lite.owl.names import split_iri, template_of
from domiknows_lite.owl.rdf_xml_output import RdfXml, split_for_xml
from domiknows_lite.owl.rule_terms import RuleWriter, asks_for_items
from domiknows_lite.owl.terms import Term
from domiknows_lite.owl.vocabulary import ORDINALS
from domiknows_lite.util.errors import InputError
from domiknows_lite.util.graphs import reachable
from domiknows_lite.util.text import NOT_XML

BASE = "http://example.org/domiknows_lite/exported"

_NEED_SIMPLE_PROPERTIES = {t.AT_LEAST, t.AT_MOST, t.EXACTLY, "DisjointObjectProperties"} | {
    f"{name}ObjectProperty" for name in ("Functional", "InverseFunctional", "Asymmetric", "Irreflexive")
}


def owl_text(ontology: Ontology) -> str:
    return OntologyWriter(ontology).output.text()


class OntologyWriter:
    """Writes an ontology into `output`.

    A relation of two parts becomes an object property. Any other becomes a class of tuples, with a role for each part.
    """

    def __init__(self, ontology: Ontology) -> None:
        self.ontology = ontology
        self.output = RdfXml(BASE)
        self.iris = {concept.name: concept.iri or _new_iri(BASE, concept.name) for concept in ontology.concepts}
        self._iri_uses = Counter(self.iris.values())
        self.iris[THING] = t.OWL_THING
        self._stated = dict.fromkeys(ontology.axioms)
        self.beyond_owl: list[str] = []
        """What OWL cannot hold, and so stands only in annotations: a `.kb` statement each."""
        for concept in sorted(ontology.concepts, key=lambda concept: len(concept.parts) != 2):
            self._declare(concept)
        for choice in ontology.choices:
            held = "is-a and disjointness" if ontology.arity(choice.parent) == 2 else "partition"
            self._statement(choice_text(choice), choice, f"  # OWL has only its {held}")
            if choice.description:
                self._statement(description_text(choice.name, choice.description), choice)
        axioms = [(term, None) for axiom in self._stated for term in self._structure(axiom)]
        for term, name in _with_inverses_paired([*axioms, *self._rules([term for term, _ in axioms])]):
            self.output.add(term, name)
        for skip in ontology.skipped:
            self.output.annotate(BASE, t.COMMENT, f"Left out ({skip.reason}): {skip.axiom}")

    @cached_property
    def _graph(self) -> ConstraintGraph:
        return ConstraintGraph(self.ontology)

    def roles(self, relation: str) -> list[list[str]]:
        """The role properties of each topmost relation at or above this one."""
        graph = self._graph
        tops = [top for top in graph.ancestors(relation) if all(graph.implies(up, top) for up in graph.ancestors(top))]
        return [self._declared_roles(top) for top in sorted(tops, key=lambda top: top != relation)]

    def _declared_roles(self, relation: str) -> list[str]:
        namespace = f"{BASE}/roles/{quote(relation, safe='')}"
        return [_new_iri(namespace, part) for part in self.ontology.by_name[relation].parts]

    def _declare(self, concept: Concept) -> None:
        iri, binary, output = self.iris[concept.name], len(concept.parts) == 2, self.output
        if not concept.name.isprintable():
            raise InputError(f"the name {concept.name!r} has a character that OWL cannot carry", concept.source)
        output.declare("owl:ObjectProperty" if binary else "owl:Class", iri)
        if concept.label is not None:
            output.annotate(iri, t.LABEL, concept.label)
        if concept.description:
            definition = filled(concept.description, lambda name: f"{{{name}}}")
            output.annotate(iri, t.DEFINITION, definition)
            if template_of(definition, concept.parts) != concept.description:
                output.annotate(iri, t.TEMPLATE, concept.description)
        if split_iri(iri)[1] != concept.name and self._iri_uses[iri] == 1:
            output.annotate(iri, t.NAME, concept.name)
        if concept.parts and (concept.parts != t.PROPERTY_PARTS or split_iri(iri)[1] in ORDINALS):
            output.annotate(iri, t.PARTS, json.dumps(concept.parts))
        if concept.parts and not binary and self.roles(concept.name)[0] == self._declared_roles(concept.name):
            for position, role in enumerate(self._declared_roles(concept.name), 1):
                output.declare("owl:ObjectProperty", role)
                output.annotate(role, t.POSITION, str(position))
                output.add(("ObjectPropertyDomain", role, iri))
                output.add(("SubClassOf", iri, (t.EXACTLY, 1, role, t.OWL_THING)))

    def _structure(self, axiom: Axiom) -> Iterator[Term]:
        iris, arity = self.iris, self.ontology.arity
        match axiom:
            case IsA(child, parent):
                yield ("SubObjectPropertyOf" if arity(child) == 2 else "SubClassOf", iris[child], iris[parent])
            case Disjoint(concepts) if len(concepts) > 1:
                head = "DisjointObjectProperties" if arity(concepts[0]) == 2 else "DisjointClasses"
                yield (head, *(iris[name] for name in concepts))
            case HasA(relation, position, concepts) if THING not in concepts:
                if arity(relation) == 2:
                    head = "ObjectPropertyRange" if position else "ObjectPropertyDomain"
                    yield (head, iris[relation], self._union(concepts))
                else:
                    role = self.roles(relation)[0][position]
                    yield ("SubClassOf", iris[relation], (t.ONLY, role, self._union(concepts)))
            case Cover(parent, members) if arity(parent) != 2:
                yield ("SubClassOf", iris[parent], self._union(members))
            case Cover() if self._is_choice(axiom):
                pass  # The choice's statement says it.
            case Cover(parent, members):  # OWL has no union of properties.
                partition = [Disjoint(members, axiom.source), *(IsA(name, parent, axiom.source) for name in members)]
                if all(other in self._stated for other in partition):
                    self._statement(f"partition {quoted(parent)}: {', '.join(map(quoted, members))}", axiom)
                else:
                    self._statement(rule_text(cover_as_rule(axiom, self.ontology)), axiom)
            case Acyclic(relation):  # OWL 2 DL lets no transitive property be irreflexive.
                self._statement(f"acyclic {quoted(relation)}", axiom)
            case Value(name, term):
                self._statement(f"value {quoted(name)} = {term_text(term)}", axiom)

    def _is_choice(self, cover: Cover) -> bool:
        choice = self.ontology.choice_of.get(cover.members[0]) if cover.members else None
        return choice is not None and (choice.parent, choice.members) == (cover.parent, cover.members)

    def _union(self, names: tuple[str, ...]) -> Term:
        return self.iris[names[0]] if len(names) == 1 else (t.OR, *(self.iris[name] for name in names))

    def _statement(self, text: str, axiom: Axiom | Choice, note: str = "") -> None:
        if NOT_XML.search(text):
            raise InputError("this has a character that OWL cannot carry", axiom.source)
        self.output.annotate(BASE, t.STATEMENT, text)
        self.output.annotate(BASE, t.COMMENT, f"OWL cannot hold this, so a reasoner ignores it: {text}{note}")
        self.beyond_owl.append(text + note)

    def _rules(self, structure: list[Term]) -> Iterator[tuple[Term, str | None]]:
        writer = RuleWriter(self.ontology, self.iris)
        written: dict[Rule, list[Term]] = {}
        for rule in (axiom for axiom in self._stated if isinstance(axiom, Rule)):
            if rule.weight is not None:
                written[rule] = []
            else:
                characteristic = writer.as_property_axiom(rule.formula)
                written[rule] = [characteristic] if characteristic else writer.as_axioms(rule.formula)
        simple = _must_stay_simple([*structure, *(term for terms in written.values() for term in terms)])
        for rule, terms in written.items():
            match terms:
                case [("TransitiveObjectProperty", role) | ("SubObjectPropertyOf", (t.CHAIN, *_), role)] if (
                    role in simple
                ):
                    terms = writer.as_axioms(rule.formula)
            if not terms:
                self._statement(rule_text(rule), rule)
            yield from ((term, rule.name) for term in terms)
        if any(asks_for_items(term) for terms in written.values() for term in terms):
            self.output.annotate(BASE, t.EXISTENTIALS, "true")


def _new_iri(namespace: str, name: str) -> str:
    iri = f"{namespace}#{quote(name, safe='', errors='replace')}"
    return iri if split_for_xml(iri)[1] else f"{iri}_"  # So that RDF/XML can use it as a property.


def _must_stay_simple(axioms: list[Term]) -> set[str]:
    """OWL 2 forbids transitivity and chains at or below a property that is counted, disjoint or the like."""
    narrower: dict[Term, list[Term]] = defaultdict(list)
    restricted: list[str] = []
    pending = list(axioms)
    while pending:
        head, *arguments = pending.pop()
        plain = [argument[1] if t.head_of(argument) == t.INVERSE else argument for argument in arguments]
        if head == "SubObjectPropertyOf":
            narrower[plain[1]].append(plain[0])
        elif head in _NEED_SIMPLE_PROPERTIES:
            restricted += [argument for argument in plain if isinstance(argument, str)]
        pending += [argument for argument in arguments if isinstance(argument, tuple)]
    return set(reachable(restricted, narrower))


def _with_inverses_paired(axioms: list[tuple[Term, str | None]]) -> Iterator[tuple[Term, str | None]]:
    """Two properties that each imply the other's inverse, as the one axiom that an ontologist would write."""
    unnamed = {term for term, name in axioms if name is None}
    for term, name in dict.fromkeys(axioms):
        match term:
            case ("SubObjectPropertyOf", one, (t.INVERSE, other)) if name is None:
                if ("SubObjectPropertyOf", other, t.inverse(one)) in unnamed:
                    yield from [(("InverseObjectProperties", one, other), None)] if one <= other else []
                    continue
        yield term, name
