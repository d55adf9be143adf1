"""Structured prediction energy networks, by a structured hinge or end to end."""

from __future__ import annotations

from torch import Tensor

from domiknows_lite.decoders.relaxed import Gradient
from domiknows_lite.learners.whole.accuracy import Accuracy
from domiknows_lite.learners.whole.outputs import Outputs
from domiknows_lite.objectives.base import Step
from domiknows_lite.objectives.whole import WholeObjective, hinges


class Spen(WholeObjective):
    """The gold output must outscore the one that loss-augmented inference finds."""

    inference: Gradient

    def __init__(self, inference: Gradient, margin: float, metric: str) -> None:
        super().__init__(inference, metric)
        self._margin = margin

    def forward(self, step: Step) -> Tensor:
        outputs = Outputs(step.scored)
        judge, accuracy = self.inference.energy.given(outputs), Accuracy(outputs, step.gold, self.metric)

        def augmented(output: Tensor) -> Tensor:
            return judge.of_each(output) - self._margin * outputs.size * accuracy.of_relaxed(output)

        rival = outputs.relaxed(self.inference.climb(outputs, augmented)[-1]).detach()
        return hinges(judge, accuracy, rival, self._margin).sum()


class EndToEnd(WholeObjective):
    """The loss of every step of inference is differentiated through it. Later steps weigh more."""

    inference: Gradient

    def forward(self, step: Step) -> Tensor:
        outputs = Outputs(step.scored)
        judge, accuracy = self.inference.energy.given(outputs), Accuracy(outputs, step.gold, self.metric)
        path = self.inference.climb(outputs, judge.of_each, unrolled=True)
        losses = [(1 - accuracy.of_relaxed(outputs.relaxed(logits))).sum() for logits in reversed(path)]
        return sum((loss / place for place, loss in enumerate(losses[1:], start=2)), losses[0])
