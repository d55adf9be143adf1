"""Grounds a small rule whole, and a big one only where an answer has broken it."""

from __future__ import annotations

import numpy as np

from domiknows_lite.data.example import row_keys
from domiknows_lite.grounding.constraints import Grounder
from domiknows_lite.grounding.groundings import Groundings
from domiknows_lite.grounding.normal_form import CompiledRule
from domiknows_lite.grounding.rows import Rows, stacked

MOST_EAGER_TERMS = 10_000
"""Up to here, one solve of the whole rule is cheaper than several of its parts."""


class LazyRules:
    """The groundings of each rule that are in the relaxation so far, for the examples that are still `pending`."""

    def __init__(self, grounder: Grounder, gains: np.ndarray, labels: np.ndarray, pending: np.ndarray) -> None:
        self._grounder, self._rules = grounder, grounder.constraints.rules
        self._groundings: list[Groundings] = []
        if self._rules:
            self._log_sizes = np.log(np.maximum(np.diff(grounder.frame.items.starts), 1))
            self._bounds = grounder.interpretation(gains == np.inf, gains > -np.inf)
            for rule in self._rules:
                self._groundings.append(grounder.failing(rule, self._bounds, pending[~self._is_big(rule, pending)]))
            self.add_failing(labels, pending)

    def _is_big(self, rule: CompiledRule, examples: np.ndarray) -> np.ndarray:
        return self._log_sizes[examples] * rule.degree > np.log(MOST_EAGER_TERMS)

    def rows(self) -> tuple[Rows, np.ndarray]:
        return self._grounder.rule_rows(self._bounds, self._groundings) if self._rules else (stacked([]), np.empty(0))

    def keep(self, examples: np.ndarray) -> None:
        """Forget the groundings of all other examples."""
        self._groundings = [of_rule.take(np.isin(of_rule.example, examples)) for of_rule in self._groundings]

    def add_failing(self, labels: np.ndarray, examples: np.ndarray) -> np.ndarray:
        """Add the groundings that these labels violate in these examples, and that the relaxation lacked.

        Returns their total weight in each example of the frame: infinite if one is hard.
        """
        frame = self._grounder.frame
        penalty = np.zeros(len(frame.examples))
        for place, (rule, old) in enumerate(zip(self._rules, self._groundings, strict=True)):
            if not len(big := examples[self._is_big(rule, examples)]):
                continue
            new = self._grounder.failing(rule, self._grounder.interpretation(labels, labels), big)
            table = np.concatenate(
                [np.column_stack([g.example, *(g.items[v] for v in rule.variables)]) for g in (old, new)]
            )
            _, firsts = np.unique(row_keys(table, max(frame.items.rows, len(penalty))), return_index=True)
            np.add.at(penalty, table[firsts[firsts >= len(old)], 0], self._grounder.constraints.weights[rule.axiom])
            example, *items = table[firsts].T
            self._groundings[place] = Groundings.of(example, dict(zip(rule.variables, items, strict=True)))
        return penalty
