"""Grounds a small rule whole, and a big one only where an answer has broken it."""

from __future__ import annotations

from collections import Counter
from contextlib import suppress

import numpy as np

from domiknows_lite.data.example import row_keys
from domiknows_lite.grounding.grounder import Grounder, GroundingTooLarge
from domiknows_lite.grounding.groundings import Groundings, lower_limit
from domiknows_lite.grounding.normal_form import CompiledRule
from domiknows_lite.grounding.rows import Rows, stacked
from domiknows_lite.util.deadline import check_deadline

MOST_EAGER_TERMS = 10_000
"""Up to here, one solve of the whole rule is cheaper than several of its parts."""
_LAZY_ROUNDS = 2


class LazyRules:
    """The groundings of each rule that are in the relaxation so far, for the examples that are still `pending`.

    A rule that only forbids pairs has none, because all its cliques are there from the start.
    """

    def __init__(self, grounder: Grounder, gains: np.ndarray, labels: np.ndarray, pending: np.ndarray) -> None:
        self._grounder, self._rules = grounder, grounder.constraints.rules
        self._groundings, self._cliques, self._lazy = list[Groundings | None](), list[Rows](), set[int]()
        self._rounds = Counter[int]()
        if self._rules:
            self._log_sizes = np.log(np.maximum(np.diff(grounder.frame.items.starts), 1))
            self._bounds = grounder.interpretation(gains == np.inf, gains > -np.inf)
            for number, rule in enumerate(self._rules):
                self._cliques += filter(None, [cliques := grounder.cliques(number, self._bounds, pending)])
                small = pending[~self._is_big(rule, pending)]
                self._groundings.append(None if cliques else grounder.failing(rule, self._bounds, small))
                self._lazy |= set() if cliques or len(small) == len(pending) else {number}
            self.add_failing(labels, pending)

    def _is_big(self, rule: CompiledRule, examples: np.ndarray) -> np.ndarray:
        return self._log_sizes[examples] * rule.degree > np.log(MOST_EAGER_TERMS)

    def rows(self) -> tuple[Rows, np.ndarray]:
        if not self._rules:
            return stacked([]), np.empty(0)
        rows, helper_gains = self._grounder.rule_rows(self._bounds, self._groundings)
        return stacked([rows, *self._cliques]), helper_gains

    def keep(self, examples: np.ndarray) -> None:
        """Forget the groundings of all other examples."""
        self._groundings = [None if g is None else g.take(np.isin(g.example, examples)) for g in self._groundings]
        self._cliques = [rows.take(np.isin(rows.example, examples)) for rows in self._cliques]

    def add_failing(self, labels: np.ndarray, examples: np.ndarray) -> np.ndarray:
        """Add the groundings that these labels violate in these examples, and that the relaxation lacked.

        Returns their total weight in each example of the frame: infinite if one is hard.
        """
        frame = self._grounder.frame
        penalty = np.zeros(len(frame.examples))
        for number in sorted(self._lazy):
            rule, old = self._rules[number], self._groundings[number]
            if old is None or not len(big := examples[self._is_big(rule, examples)]):
                continue
            new = self._grounder.failing(rule, self._grounder.interpretation(labels, labels), big)
            check_deadline(10 * (len(old) + len(new)))
            table = np.concatenate(
                [np.column_stack([g.example, *(g.items[v] for v in rule.variables)]) for g in (old, new)]
            )
            _, firsts = np.unique(row_keys(table, max(frame.items.rows, len(penalty))), return_index=True)
            np.add.at(penalty, table[firsts[firsts >= len(old)], 0], self._grounder.constraints.weights[rule.axiom])
            example, *items = table[firsts].T
            self._groundings[number] = Groundings.of(example, dict(zip(rule.variables, items, strict=True)))
            if len(firsts) > len(old):
                self._rounds[number] += 1
                if self._rounds[number] == _LAZY_ROUNDS:
                    self._ground_whole(number, examples)
        return penalty

    def _ground_whole(self, number: int, examples: np.ndarray) -> None:
        """If that takes no more terms than there are decisions, as for a count of each item's tuples."""
        with suppress(GroundingTooLarge), lower_limit(self._grounder.frame.size):
            self._groundings[number] = self._grounder.failing(self._rules[number], self._bounds, examples)
            self._lazy.remove(number)
