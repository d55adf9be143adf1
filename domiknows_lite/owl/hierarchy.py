"""Adds to a compiled ontology the is-a links that its axioms entail but do not state."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from domiknows_lite.ontology import formulas as f
from domiknows_lite.ontology.model import THING, Axiom, Disjoint, IsA, Ontology, Rule
from domiknows_lite.owl import terms as t
from domiknows_lite.owl.classification import classify, missing_links
from domiknows_lite.owl.reasoner import entailed
from domiknows_lite.owl.terms import OwlDocument
from domiknows_lite.owl.vocabulary import OwlVocabulary
from domiknows_lite.util.errors import Source, counted


class Logic:
    """The OWL axioms behind an ontology, including those that could not be compiled."""

    def __init__(self, path: Path, documents: Sequence[OwlDocument], vocabulary: OwlVocabulary) -> None:
        self._path = path
        self._axioms = list(dict.fromkeys(axiom for document in documents for axiom in document.axioms))
        self._entities = {e for document in documents for e in document.entities if e[0] != t.ANNOTATION_PROPERTY}
        self._names = vocabulary.classes

    def by_structure(self, ontology: Ontology) -> tuple[Ontology, list[str]]:
        """The classified ontology, and a warning if there is cause to think that links are still missing."""
        names = self._names
        found = classify(self._axioms, names)
        subsumers = {names[iri]: {names[one] for one in above} for iri, above in found.subsumers.items()}
        warnings = []
        if found.beyond or not found.is_finished:
            cause = f"only a reasoner can decide {counted(found.beyond, 'class definition')}"
            cause = cause if found.is_finished else "classifying it takes too long without a reasoner"
            remedy = "Import it `with reasoner = true`, or pass --reasoner."
            warnings.append(f"{self._path}: some is-a may be missing, because {cause}. {remedy}")
        return self._linked(ontology, subsumers, "by the definitions"), warnings

    def by_reasoner(self, ontology: Ontology, seconds: float) -> Ontology:
        subsumers: dict[str, set[str]] = {}
        empty: list[Axiom] = []
        names = self._names
        for iri, above in sorted(entailed(self._axioms, self._entities, seconds, self._path).items()):
            if iri in names and t.OWL_NOTHING in above:
                text = f"{ontology.shown(names[iri])} EquivalentTo Nothing, by the reasoner"
                empty.append(_never(names[iri], ontology.arity(names[iri]), Source(str(self._path), text=text)))
            elif iri in names:
                subsumers[names[iri]] = {names[one] for one in above if one in names}
        ontology = self._linked(ontology, subsumers, "by the reasoner")
        stated = set(ontology.axioms)
        return replace(ontology, axioms=(*ontology.axioms, *(axiom for axiom in empty if axiom not in stated)))

    def _linked(self, ontology: Ontology, subsumers: Mapping[str, set[str]], how: str) -> Ontology:
        if not subsumers:
            return ontology
        parents: dict[str, list[str]] = defaultdict(list, {name: [THING] for name in self._names.values()})
        for axiom in ontology.axioms:
            if isinstance(axiom, IsA):
                parents[axiom.child].append(axiom.parent)
        # An axiom that puts an n-ary relation below a class is already listed as skipped.
        alike = {
            child: {parent for parent in above if ontology.arity(parent) == ontology.arity(child)}
            for child, above in subsumers.items()
        }
        axioms = list(ontology.axioms)
        for child, parent in sorted(missing_links(alike, parents)):
            text = f"{ontology.shown(child)} SubClassOf {ontology.shown(parent)}, {how}"
            axioms.append(IsA(child, parent, Source(str(self._path), text=text)))
        return replace(ontology, axioms=tuple(axioms))


def _never(name: str, arity: int, source: Source) -> Axiom:
    variables = tuple(f"x{number + 1}" for number in range(arity))
    return (
        Rule(f.ForAll(variables, f.Not(f.Atom(name, variables))), source) if arity else Disjoint((name, THING), source)
    )
