"""The best valid labels that are known for one example, and the quick ways to find some."""

from __future__ import annotations

from contextlib import suppress

import numpy as np

from domiknows_lite.grounding.constraints import Grounder, GroundingTooLarge
from domiknows_lite.inference.anytime.repair import repaired
from domiknows_lite.inference.anytime.transitive import proposals
from domiknows_lite.inference.presolve.taxonomy import Taxonomy

_PROVEN_GAP = 1e-9


class Incumbent:
    """`objective` is the sum of the finite gains of the true atoms, less the penalties."""

    def __init__(self, grounder: Grounder, gains: np.ndarray, taxonomy: Taxonomy) -> None:
        self.grounder, self.gains, self._taxonomy = grounder, gains, taxonomy
        self._finite = np.where(np.isinf(gains), 0, gains)
        self.labels: np.ndarray | None = None
        self.objective = -np.inf
        self.upper_bound = self.gained(self.local(gains))
        self.proof, self.is_transitive = "", False
        """The method that gave the upper bound, and whether the labels came from a transitive relation's own search."""

    @property
    def is_proven(self) -> bool:
        return self.objective >= self.upper_bound - _PROVEN_GAP

    def local(self, gains: np.ndarray) -> np.ndarray:
        return self._taxonomy.best(self.grounder.frame, gains)

    def gained(self, labels: np.ndarray) -> float:
        return float(self._finite[labels].sum())

    def without_hard_rules(self, labels: np.ndarray) -> float:
        """The objective of labels that need not be valid."""
        weights = self.grounder.constraints.weights
        costs = weights[self.grounder.violations(labels)[1]] if np.isfinite(weights).any() else weights[:0]
        return self.gained(labels) - costs[np.isfinite(costs)].sum()

    def offer(self, labels: np.ndarray | None) -> float:
        """Keeps them if they are valid and better. Returns their objective: minus infinity if they are not valid."""
        if labels is None or (np.isinf(self.gains) & (labels != (self.gains > 0))).any():
            return -np.inf
        weights, objective = self.grounder.constraints.weights, self.gained(labels)
        if np.isfinite(weights).any():
            objective -= weights[self.grounder.violations(labels)[1]].sum()
        elif len(self.grounder.violated(labels, np.zeros(1, np.intp))):
            return -np.inf
        if objective > self.objective:
            self.labels, self.objective = labels, objective
        return objective

    def offer_repaired(self, labels: np.ndarray, gains: np.ndarray | None = None) -> None:
        with suppress(GroundingTooLarge):
            if self.gained(labels) > self.objective and self.offer(labels) == -np.inf:
                self.offer(repaired(self.grounder, self.gains if gains is None else gains, labels))

    def build(self) -> None:
        """Cheapest first, since the time may run out at any point."""
        frame, gains = self.grounder.frame, self.gains
        for first in (frame.items.end, 0):  # the items' labels without relations, or else only what the evidence needs
            if self.labels is None:
                capped = np.where((np.arange(frame.size) < first) | (gains == np.inf), gains, np.minimum(gains, 0))
                with suppress(GroundingTooLarge):
                    self.offer(self.local(capped))
        for atoms, values in proposals(self.grounder, gains):
            fixed = gains.copy()
            fixed[atoms] = np.where(np.isinf(gains[atoms]), gains[atoms], np.where(values, np.inf, -np.inf))
            self.offer_repaired(self.local(fixed), fixed)
            self.is_transitive = self.labels is not None and bool(self.labels[atoms].any())
