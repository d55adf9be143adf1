"""The best valid labels that are known for one example, and the quick ways to find some."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from domiknows_lite.grounding.grounder import Grounder, GroundingTooLarge
from domiknows_lite.grounding.normal_form import Literal, subnodes
from domiknows_lite.inference.anytime.repair import repaired
from domiknows_lite.inference.presolve.taxonomy import Taxonomy

_PROVEN_GAP = 1e-9
_WARY = 100
"""Taken from the gain of a concept that can make a rule fail."""


class Incumbent:
    """`objective` is the sum of the finite gains of the true atoms, less the penalties."""

    def __init__(self, grounder: Grounder, gains: np.ndarray, taxonomy: Taxonomy) -> None:
        self.grounder, self.gains, self._taxonomy = grounder, gains, taxonomy
        self._finite = np.where(np.isinf(gains), 0, gains)
        self.labels: np.ndarray | None = None
        self.objective = -np.inf
        self.upper_bound = float(self._finite.clip(min=0).sum())
        self.proof = ""
        """The method that gave the upper bound."""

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

    def offer_plain(self) -> None:
        """Labels that are valid under most ontologies: as few as the evidence and the choices allow."""
        frame, gains, constraints = self.grounder.frame, self.gains, self.grounder.constraints
        wary = np.where(gains == np.inf, gains, np.minimum(gains, 0))
        for rule in (rule for rule in constraints.rules if rule.rule.weight is None):
            for node in (node for node in subnodes(rule.fails) if isinstance(node, Literal)):
                frame.tables[node.arity].view(wary)[:, node.column] -= _WARY * node.positive
        for first in (0, frame.items.end) if frame.items.end < frame.absent else (0,):  # then with the items' labels
            with suppress(GroundingTooLarge):
                labels = self.local(np.where(np.arange(frame.size) < first, gains, wary))
                if self.gained(labels) > self.objective:
                    self.offer(labels)

    def offer_each(self, proposals: Iterable[tuple[np.ndarray, np.ndarray]]) -> bool:
        """Each has some atoms and their labels, and the others are filled in. Returns whether there were any."""
        gains, were_any = self.gains, False
        for atoms, values in proposals:
            fixed, were_any = gains.copy(), True
            fixed[atoms] = np.where(np.isinf(gains[atoms]), gains[atoms], np.where(values, np.inf, -np.inf))
            self.offer_repaired(self.local(fixed), fixed)
        return were_any
