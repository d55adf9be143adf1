"""Which labellings of a frame are to be counted."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from domiknows_lite.data.example import Example
from domiknows_lite.grounding.evidence import Evidence
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.grounding.values import gold_values, known_values
from domiknows_lite.ontology.model import Ontology

SCORED, HIDDEN, FALSE, TRUE = range(4)
"""What an atom is to the count. A hidden one has no score, and the last two have none and are fixed."""


@dataclass(frozen=True)
class Query:
    """The labellings of the scored atoms that can be completed to valid ones, and that keep all that is given.

    `given` is 1 or -1 where a scored atom must be true or false. `targets` has, by value and example, the number that
    the value must be, or NaN. An example is `impossible` where what is given contradicts itself.
    """

    frame: Frame
    states: np.ndarray
    given: np.ndarray
    targets: np.ndarray
    impossible: np.ndarray
    ancestors: bool = False
    """Whether an unscored concept above scored ones gets a marginal: the probability that one of those holds."""

    @staticmethod
    def of(evidence: Evidence, scored: np.ndarray, barred: np.ndarray | None = None, ancestors: bool = False) -> Query:
        """All that keep the evidence. The `barred` atoms are false."""
        frame = evidence.frame
        states, given = (~scored).astype(np.int8), np.zeros(frame.size, np.int8)
        if barred is not None:
            states[barred] = FALSE
        states[evidence.implied], states[evidence.excluded], states[frame.absent] = TRUE, FALSE, FALSE
        atoms, values = evidence.known, evidence.known_values
        is_scored = states[atoms] == SCORED
        given[atoms[is_scored]] = 2 * values[is_scored] - 1
        states[atoms[~is_scored]] = FALSE + values[~is_scored]
        impossible = np.zeros(len(frame.examples), bool)
        impossible[evidence.contradictory_examples()] = True
        return Query(frame, states, given, _targets(frame, known_values), impossible, ancestors)

    def with_answers(
        self, labels: np.ndarray, counted: np.ndarray, targets: np.ndarray | None = None, stated: bool = False
    ) -> Query:
        """Those that have these labels on the `counted` atoms too, and these targets or else the gold values.

        A record makes a concept false by not listing it. For an unscored atom that counts only in an example with open
        scored ones, which it may tell about. With `stated`, each false label was given as such, and always counts.
        """
        frame, states = self.frame, self.states
        wanted = (labels.view(np.int8) * 2 - 1) * (counted & (states == SCORED))
        given = wanted + self.given * (wanted == 0)
        clashes = (wanted * self.given < 0) | (labels & (states == FALSE) & counted)
        if stated:
            clashes |= ~labels & (states == TRUE) & counted
        if (hidden := states == HIDDEN).any():
            true, has_open = frame.with_ancestors(given > 0), frame.totals((states == SCORED) & (given == 0)) > 0
            false = hidden & counted & ~labels & (stated or ~true & frame.spread(has_open))
            states = np.where(false, FALSE, np.where(hidden & labels & ~true, TRUE, states)).astype(np.int8)
        targets = _targets(frame, gold_values) if targets is None else targets
        impossible = self.impossible | (np.abs(targets - self.targets) > 0).any(axis=0)
        if clashes.any():
            impossible[frame.examples_of(clashes.nonzero()[0])] = True
        targets = np.where(np.isnan(targets), self.targets, targets)
        return replace(self, states=states, given=given, targets=targets, impossible=impossible)

    def part(self, numbers: Sequence[int]) -> tuple[Query, np.ndarray]:
        """The query on these examples, and where each of its atoms lies in this frame."""
        frame, atoms = self.frame.part(numbers)
        by_example = self.targets[:, numbers], self.impossible[list(numbers)]
        return Query(frame, self.states[atoms], self.given[atoms], *by_example, self.ancestors), atoms

    def bounds(self, with_given: bool) -> np.ndarray:
        """Gains that are infinite where an atom is fixed, and else 0."""
        signs = (self.states == TRUE).astype(np.int8) - (self.states == FALSE) + self.given * with_given
        return np.array([0, np.inf, -np.inf])[signs]


def _targets(frame: Frame, read: Callable[[Example, Ontology], dict[str, float]]) -> np.ndarray:
    ontology = frame.schema.ontology
    found = [read(example, ontology) for example in frame.examples] if ontology.values else []
    by_value = [[numbers.get(name, np.nan) for numbers in found] for name in ontology.values]
    return np.array(by_value, float).reshape(len(ontology.values), len(frame.examples))
