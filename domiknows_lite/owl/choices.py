"""Choices over classes that an OWL file has already made a partition."""

from __future__ import annotations

from dataclasses import replace

from domiknows_lite.ontology.model import Axiom, Cover, Disjoint, IsA, Ontology, partition_axioms


def without_restated(ontology: Ontology, imported: Ontology) -> Ontology:
    """The ontology without those `imported` axioms, which come first in it, that one of its choices states again."""
    if not (ontology.choices and imported.axioms):
        return ontology
    restated: set[object] = set()
    for choice in ontology.choices:
        restated.update(map(_meaning, partition_axioms(choice.parent, choice.members, choice.source)))
    kept = (axiom for axiom in imported.axioms if _meaning(axiom) not in restated)
    return replace(ontology, axioms=(*kept, *ontology.axioms[len(imported.axioms) :]))


def _meaning(axiom: Axiom) -> object:
    """Equal for axioms that differ only in the order of their concepts, which OWL does not keep."""
    match axiom:
        case Disjoint(concepts):
            return frozenset(concepts)
        case Cover(parent, (member,)):
            return IsA(parent, member, axiom.source)
        case Cover(parent, members):
            return parent, frozenset(members)
    return axiom
