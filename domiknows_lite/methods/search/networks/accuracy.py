"""An output's accuracy against the gold labels, which the networks of whole outputs learn to estimate or rank."""

from __future__ import annotations

import numpy as np
from torch import Tensor

from domiknows_lite.grounding.gold import Gold
from domiknows_lite.learning.metrics.outputs import overlap_f1, overlap_iou
from domiknows_lite.methods.search.networks.outputs import Outputs
from domiknows_lite.methods.search.states import LinearScorer, Moves, States


class Accuracy:
    """Per example, the IoU if `metric` is `iou`, and otherwise the F1. It is a `Scorer`, so it can guide a search.

    Where each item has one label, the F1 is the item accuracy.
    """

    def __init__(self, outputs: Outputs, gold: Gold, metric: str) -> None:
        self._outputs, self._overlap = outputs, overlap_iou if metric == "iou" else overlap_f1
        self._counted = gold.counted[outputs.layout.atoms] & outputs.decided
        self._true = gold.labels[outputs.layout.atoms] & self._counted
        self._sums = [LinearScorer(mask.astype(np.float32)) for mask in (self._true, self._counted)]
        self._support = self._true.sum(axis=1)
        self.labelled = self._counted.any(axis=1)
        self.counted, self.true = outputs.floats(self._counted), outputs.floats(self._true)
        self.binary = self.counted * (1 - outputs.in_choice)
        """The counted places that are yes/no decisions."""

    def of_states(self, states: States) -> np.ndarray:
        right, predicted = (total.of_states(states) for total in self._sums)
        return self._overlap(right, predicted, self._support[states.example])

    def of_moves(self, states: States, moves: Moves) -> np.ndarray:
        right, predicted = (total.of_moves(states, moves) for total in self._sums)
        return self._overlap(right, predicted, self._support[states.example[moves.parent]])

    def of_relaxed(self, output: Tensor) -> Tensor:
        """For one output per example, which may lie between 0 and 1."""
        return self._overlap((output * self.true).sum(dim=1), (output * self.counted).sum(dim=1), self.true.sum(dim=1))

    def choice_loss(self, conditional: Tensor) -> Tensor:
        """The cross-entropy of the choices whose gold member is known, from `Outputs.conditional`."""
        return -(conditional * self.true * self._outputs.in_choice).sum()

    def ideal(self, output: Tensor) -> Tensor:
        """The gold output of each example, with the values of `output` wherever there is no gold label."""
        return self.true + (1 - self.counted) * output.detach()
