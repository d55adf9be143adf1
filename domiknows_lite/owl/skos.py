"""A SKOS taxonomy as classes: each concept is one, and `broader` is is-a."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from domiknows_lite.owl import terms as t
from domiknows_lite.owl.facts import is_named, take_facts
from domiknows_lite.owl.terms import SKOS, OwlDocument, RdfLiteral, Term, Triple
from domiknows_lite.util.graphs import reachable

UPWARD = frozenset({SKOS + "broader", SKOS + "broaderTransitive"})
DOWNWARD = frozenset({SKOS + "narrower", SKOS + "narrowerTransitive"})

_CONCEPT, _XL = SKOS + "Concept", "http://www.w3.org/2008/05/skos-xl#"
_MATCHES = frozenset(SKOS + name for name in ("broadMatch", "narrowMatch", "exactMatch"))
_LOOSE = frozenset(SKOS + name for name in ("related", "relatedMatch", "closeMatch", "member"))
_SCHEME = frozenset(SKOS + name for name in ("inScheme", "topConceptOf", "hasTopConcept"))
_STRUCTURE = frozenset(
    {_CONCEPT, SKOS + "ConceptScheme", SKOS + "Collection", SKOS + "OrderedCollection", _XL + "Label"}
)


def read_skos(documents: Sequence[OwlDocument]) -> None:
    """Turn the documents' SKOS concepts into classes, which are also listed in `topics`."""
    entities = set().union(*(document.entities for document in documents))
    facts = [take_facts(document, UPWARD | DOWNWARD | _MATCHES | _LOOSE | _SCHEME) for document in documents]
    if not any(facts) and (t.CLASS, _CONCEPT) not in entities:
        return
    topics = _topics(documents, [fact for some in facts for fact in some], entities)
    labels = _labels(documents, topics)
    for document, stated in zip(documents, facts, strict=True):
        typed = [axiom[2] for axiom in document.axioms if axiom[0] == "ClassAssertion"]
        own = topics.intersection([*typed, *(node for fact in stated for node in fact)])
        document.topics = {iri for iri in own if (t.CLASS, iri) not in entities}
        document.entities |= {(t.CLASS, iri) for iri in own}
        document.annotations += [(iri, t.LABEL, label) for iri in document.topics for label in labels.pop(iri, ())]
        document.axioms = [axiom for axiom in document.axioms if not (topics and _is_structure(axiom, topics))]
        for fact in stated:
            _add(fact, topics, document)
    if topics:  # SKOS's own words are concepts only where an axiom is about them.
        used = {iri for document in documents for axiom in document.axioms for iri in t.leaves(axiom)}
        for document in documents:
            document.entities -= {e for e in document.entities if e[1].startswith((SKOS, _XL)) and e[1] not in used}


def _topics(documents: Sequence[OwlDocument], facts: list[Triple], entities: set[tuple[str, str]]) -> set[str]:
    axioms = [axiom for document in documents for axiom in document.axioms]
    below: dict[Term, list[Term]] = defaultdict(list)
    for axiom in axioms:
        if axiom[0] == "SubClassOf":
            below[axiom[2]].append(axiom[1])
    kinds = set(reachable([_CONCEPT], below))
    typed = {axiom[2] for axiom in axioms if axiom[0] == "ClassAssertion" and axiom[1] in kinds}
    declared = {iri for kind, iri in entities if kind in (t.CLASS, t.OBJECT_PROPERTY, t.DATA_PROPERTY)}
    # Between OWL classes, `broader` is what an author writes who does not mean SubClassOf.
    linked = {node for one, key, other in facts if key in UPWARD | DOWNWARD for node in (one, other)} - (
        declared - typed
    )
    classes = {iri for kind, iri in entities if kind == t.CLASS and not iri.startswith((SKOS, _XL))}
    if not linked and classes - kinds - typed - {axiom[1] for axiom in axioms if axiom[0] == "ClassAssertion"}:
        return set()  # A flat list of codes, which an ontology's properties take as values.
    tops = {one if key.endswith("Of") else other for one, key, other in facts if key in _SCHEME and "opConcept" in key}
    return {node for node in typed | linked | tops if isinstance(node, str) and is_named(node)}


def _labels(documents: Sequence[OwlDocument], topics: set[str]) -> dict[str, list[Term]]:
    """The preferred labels of the concepts that have no `rdfs:label`."""
    values: dict[tuple[Term, str], list[Term]] = defaultdict(list)
    for document in documents:
        facts = ((a[2], a[1], a[3]) for a in document.axioms if a[0].endswith("PropertyAssertion") and len(a) == 4)
        for subject, key, value in (*document.annotations, *facts):
            values[subject, key].append(value)
    labels = {}
    for iri in topics:
        forms = [
            form for label in values.get((iri, _XL + "prefLabel"), ()) for form in values[label, _XL + "literalForm"]
        ]
        if (iri, t.LABEL) not in values:
            labels[iri] = [one for one in values.get((iri, SKOS + "prefLabel"), forms) if isinstance(one, RdfLiteral)]
    return labels


def _is_structure(axiom: Term, topics: set[str]) -> bool:
    return axiom[0] == "ClassAssertion" and axiom[1] in _STRUCTURE and (axiom[1] != _CONCEPT or axiom[2] in topics)


def _add(fact: Triple, topics: set[str], document: OwlDocument) -> None:
    one, key, other = fact
    if key in _SCHEME:
        return
    if key in _LOOSE:
        document.skipped.append(((t.UNREADABLE, *fact), "it links SKOS concepts, and implies no label"))
    elif one not in topics or other not in topics:
        document.skipped.append(((t.UNREADABLE, *fact), "one end is not a SKOS concept of these files"))
    elif key == SKOS + "exactMatch":
        document.axioms.append(t.term("EquivalentClasses", one, other))
    else:
        document.axioms.append(("SubClassOf", other, one) if "narrow" in key else ("SubClassOf", one, other))
