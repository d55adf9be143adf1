"""One model of all the tasks, and one search over their complete output."""

from __future__ import annotations

import numpy as np

from domiknows_lite.methods.coreference.entities.architectures.base import Architecture, ArchitectureOutput
from domiknows_lite.methods.coreference.entities.architectures.model import DocumentFeatures, LinearModel
from domiknows_lite.methods.coreference.entities.inference.agreement import Agreement
from domiknows_lite.methods.coreference.entities.inference.local_search import search
from domiknows_lite.methods.coreference.entities.inference.potentials import BARRED, COREFERENCE, Potentials
from domiknows_lite.methods.search.beam import top_of_each


class Joint(Architecture):
    def __init__(self, start: str, pruning: str | None, keep: int, width: int, optimal: bool) -> None:
        super().__init__(width, optimal)
        self._start, self.pruning, self.keep = start, pruning, keep

    def kept_edges(
        self, model: LinearModel, features: DocumentFeatures, evidence: np.ndarray | float = 0.0
    ) -> np.ndarray:
        """Each mention's loop, and the `keep` antecedents that the pruner ranks highest."""
        edges = features.pairs.edges
        scores = model.antecedents.pruner.sums(features.pairs.indicators)[:, 0] + evidence
        return np.sort(top_of_each(edges.later, np.where(edges.is_loop, np.inf, scores), self.keep + 1))

    def best(self, potentials: Potentials, width: int, random: np.random.Generator) -> np.ndarray:
        return search(potentials, width, random if self._start == "random" else None)

    def find(
        self, model: LinearModel, features: DocumentFeatures, agreement: Agreement, evidence: list[np.ndarray]
    ) -> ArchitectureOutput:
        if self.pruning:
            pruned = np.full(len(features.pairs.edges), BARRED)
            pruned[self.kept_edges(model, features, evidence[COREFERENCE])] = 0
            evidence = [evidence[COREFERENCE] + pruned, *evidence[1:]]
        potentials = agreement.imposed_on(model.potentials(features)).plus(evidence)
        # Seeded afresh, so that a document's answer does not depend on those before it.
        return ArchitectureOutput(potentials, self.best(potentials, self.width, np.random.default_rng(0)))
