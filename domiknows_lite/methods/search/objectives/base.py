"""What the objectives for networks of whole outputs share."""

from __future__ import annotations

from torch import Tensor

from domiknows_lite.learning.network import InferenceMethod
from domiknows_lite.learning.objectives.base import Objective
from domiknows_lite.methods.search.networks.accuracy import Accuracy
from domiknows_lite.methods.search.networks.base import Judge


class WholeObjective(Objective):
    """It trains the networks of a method of inference, on the scores of learners that an earlier stage trained."""

    trains_learners = False

    def __init__(self, inference: InferenceMethod, metric: str) -> None:
        super().__init__()
        self.inference, self.metric = inference, metric

    def decoder(self) -> InferenceMethod:
        return self.inference


def hinges(judge: Judge, accuracy: Accuracy, rivals: Tensor, margin: float) -> Tensor:
    """How far each example's gold output is from outscoring its rival by `margin` for each label that it has wrong."""
    owed = margin * judge.outputs.size * (1 - accuracy.of_relaxed(rivals))
    return (judge.of_each(rivals) + owed - judge.of_each(accuracy.ideal(rivals))).relu()
