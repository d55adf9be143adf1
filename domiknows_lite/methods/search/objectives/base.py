"""What the objectives for networks of whole outputs share."""

from __future__ import annotations

from torch import Tensor

from domiknows_lite.learning.network import InferenceMethod
from domiknows_lite.learning.objectives.base import Objective
from domiknows_lite.methods.search.networks.accuracy import Accuracy
from domiknows_lite.methods.search.networks.base import BatchScorer


class WholeObjective(Objective):
    """It trains the networks of a method of inference, on the scores of learners that an earlier stage trained."""

    trains_learners, keeps_thresholds = False, True

    def __init__(self, inference: InferenceMethod, metric: str) -> None:
        super().__init__()
        self.inference, self.metric = inference, metric

    def decoder(self) -> InferenceMethod:
        return self.inference


def hinges(scorer: BatchScorer, accuracy: Accuracy, rivals: Tensor, margin: float) -> Tensor:
    """Each example's structured hinge loss against its row of `rivals`.

    The gold output should outscore the rival by about `margin` for each label that the rival has wrong.
    """
    required_margin = margin * scorer.outputs.size * (1 - accuracy.of_relaxed(rivals))
    return (scorer.of_each(rivals) + required_margin - scorer.of_each(accuracy.ideal(rivals))).relu()
