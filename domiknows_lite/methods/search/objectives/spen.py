"""Structured prediction energy networks, by a structured hinge or end to end."""

from __future__ import annotations

from torch import Tensor, nn

from domiknows_lite.learning.objectives.base import Step
from domiknows_lite.methods.search.inference.relaxed import Gradient
from domiknows_lite.methods.search.networks.accuracy import Accuracy
from domiknows_lite.methods.search.networks.outputs import Outputs
from domiknows_lite.methods.search.objectives.base import WholeObjective, hinges


class Spen(WholeObjective):
    """The gold output must outscore the one that loss-augmented inference finds."""

    inference: Gradient

    def __init__(self, inference: Gradient, margin: float, metric: str) -> None:
        super().__init__(inference, metric)
        self._margin = margin

    def forward(self, step: Step) -> Tensor:
        outputs = Outputs(step.scored)
        scorer, accuracy = self.inference.energy.given(outputs), Accuracy(outputs, step.gold, self.metric)

        def augmented(output: Tensor) -> Tensor:
            return scorer.of_each(output) - self._margin * outputs.size * accuracy.of_relaxed(output)

        rival = outputs.relaxed(self.inference.ascend(outputs, augmented)[-1]).detach()
        return hinges(scorer, accuracy, rival, self._margin).sum()


class EndToEnd(WholeObjective):
    """The loss of every step of inference is differentiated through it. Later steps weigh more."""

    inference: Gradient

    def forward(self, step: Step) -> Tensor:
        outputs = Outputs(step.scored)
        scorer, accuracy = self.inference.energy.given(outputs), Accuracy(outputs, step.gold, self.metric)
        path = self.inference.ascend(outputs, scorer.of_each, unrolled=True)
        loss = _overlap_loss if self.inference.energy.starts_from_overlap else _cross_entropy
        losses = [loss(accuracy, outputs, logits) for logits in reversed(path)]
        return sum((later / place for place, later in enumerate(losses[1:], start=2)), losses[0])


def _overlap_loss(accuracy: Accuracy, outputs: Outputs, logits: Tensor) -> Tensor:
    return (1 - accuracy.of_relaxed(outputs.relaxed(logits))).sum()


def _cross_entropy(accuracy: Accuracy, outputs: Outputs, logits: Tensor) -> Tensor:
    output = outputs.relaxed(logits).clamp(1e-6, 1 - 1e-6)
    binary = nn.functional.binary_cross_entropy(output, accuracy.true, accuracy.binary, reduction="sum")
    return binary + accuracy.choice_loss(outputs.conditional(logits)) if outputs.has_choices else binary
