"""The structured hinge, and the structured perceptron, which is a hinge with no margin."""

from __future__ import annotations

import numpy as np
from torch import Tensor

from domiknows_lite.learning.objectives.base import Objective, Step
from domiknows_lite.learning.softmax import choice_atoms


class Hinge(Objective):
    """The gold labels must outscore any others by `margin` for each decision in which they differ.

    The worst offender is found by inference on scores that reward each wrong decision by that margin.
    A choice is one decision. Where the gold labels allow several of its members, the best of them stands for the gold.
    """

    def __init__(self, margin: float = 0.0) -> None:
        super().__init__()
        self._margin = margin

    def forward(self, step: Step) -> Tensor:
        gold, frame, costly = step.gold.labels, step.frame, step.binary.copy()
        for members, allowed in step.choices:
            costly[members] = ~allowed
        rival = step.decode(step.scored.gains + self._margin * np.where(gold, -1, 1) * costly)
        gold, counted = _completed(step, rival.labels) if frame.schema.choices else (gold, step.counted)
        atoms = (counted & (rival.labels != gold) & frame.spread(rival.answered)).nonzero()[0]
        margins = step.tensor(self._margin * costly[atoms])
        excess = step.logits[step.indices(atoms)] * step.tensor(np.where(gold[atoms], -1, 1)) + margins
        return (
            excess.new_zeros(len(frame.examples))
            .index_add(0, step.indices(frame.examples_of(atoms)), excess)
            .relu()
            .sum()
        )


def _completed(step: Step, rival: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The gold labels with one member for each of the step's choices, and the atoms on which to compare a rival."""
    gold, counted, surely = step.gold.labels.copy(), step.counted.copy(), step.gold.bounds()[0]
    for parents, members in choice_atoms(step.frame):
        counted[members[surely[parents]]] = False
    for members, allowed in step.choices:
        preference = np.where(allowed, np.where(rival[members], np.inf, step.scored.gains[members]), -np.inf)
        gold[members] = preference.argmax(axis=1)[:, None] == np.arange(members.shape[1])
        counted[members] = True
    return gold, counted
