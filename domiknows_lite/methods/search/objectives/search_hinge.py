"""The structured hinge for a network of whole outputs, with loss-augmented inference by search."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from domiknows_lite.learning.objectives.base import Step
from domiknows_lite.methods.search.beam import top_of_each
from domiknows_lite.methods.search.inference.beam import Beam
from domiknows_lite.methods.search.networks.accuracy import Accuracy
from domiknows_lite.methods.search.objectives.base import WholeObjective, hinges
from domiknows_lite.methods.search.states import Moves, Scorer, States


class SearchHinge(WholeObjective):
    inference: Beam

    def __init__(self, search: Beam, margin: float, metric: str) -> None:
        super().__init__(search, metric)
        self._margin = margin

    def forward(self, step: Step) -> Tensor:
        search = self.inference
        start = search.start(step.scored, step.ilp, step.time_limit)
        if not len(start.states):
            return step.logits.new_zeros(())
        assert search.heuristic is not None
        outputs = start.outputs
        scorer, accuracy = search.heuristic.given(outputs), Accuracy(outputs, step.gold, self.metric)
        margins = self._margin * outputs.size.cpu().numpy()
        with torch.no_grad():
            candidates = search.generate(start, _LossAugmented(start.space.penalised(scorer), accuracy, margins))
        worst = candidates.states.take(top_of_each(candidates.states.example, candidates.guidance, 1))
        rivals = accuracy.ideal(outputs.given).index_copy(
            0, outputs.tensor(worst.example), outputs.floats(worst.values)
        )
        return hinges(scorer, accuracy, rivals, self._margin).sum()


@dataclass(frozen=True)
class _LossAugmented:
    """The score less the accuracy times each example's margin, so that a search finds the worst violation."""

    scorer: Scorer
    accuracy: Accuracy
    margins: np.ndarray

    def of_states(self, states: States) -> np.ndarray:
        return self.scorer.of_states(states) - self.margins[states.example] * self.accuracy.of_states(states)

    def of_moves(self, states: States, moves: Moves) -> np.ndarray:
        margins = self.margins[states.example[moves.parent]]
        return self.scorer.of_moves(states, moves) - margins * self.accuracy.of_moves(states, moves)
