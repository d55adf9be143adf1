"""The structured hinge, and the structured perceptron, which is a hinge with no margin."""

from __future__ import annotations

import numpy as np
from torch import Tensor

from domiknows_lite.learning.objectives.base import Objective, Step


class Hinge(Objective):
    """The gold labels must outscore any others by `margin` for each decision in which they differ.

    The worst offender is found by inference on scores that reward each wrong decision by that margin.
    """

    def __init__(self, margin: float = 0.0) -> None:
        super().__init__()
        self._margin = margin

    def forward(self, step: Step) -> Tensor:
        gold, frame = step.gold.labels, step.frame
        rival = step.decode(step.scored.gains + self._margin * np.where(gold, -1, 1) * step.counted)
        atoms = (step.counted & (rival.labels != gold) & frame.spread(rival.answered)).nonzero()[0]
        excess = step.logits[step.indices(atoms)] * step.tensor(np.where(gold[atoms], -1, 1)) + self._margin
        return (
            excess.new_zeros(len(frame.examples))
            .index_add(0, step.indices(frame.examples_of(atoms)), excess)
            .relu()
            .sum()
        )
