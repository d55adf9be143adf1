"""Deep value networks: the score of an output is an estimate of its accuracy."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from domiknows_lite.learning.objectives.base import Step
from domiknows_lite.methods.search.inference.relaxed import Gradient
from domiknows_lite.methods.search.networks.accuracy import Accuracy
from domiknows_lite.methods.search.networks.outputs import Outputs
from domiknows_lite.methods.search.objectives.base import WholeObjective


class Dvn(WholeObjective):
    """It learns from the outputs that inference passes through, a random one, the gold one and, in a share of the
    steps, an `adversarial` one, on which the estimate is as wrong as inference can make it.
    """

    inference: Gradient

    def __init__(self, inference: Gradient, adversarial: float, metric: str) -> None:
        super().__init__(inference, metric)
        self._adversarial = adversarial

    def forward(self, step: Step) -> Tensor:
        outputs = Outputs(step.scored)
        judge, accuracy = self.inference.energy.given(outputs), Accuracy(outputs, step.gold, self.metric)
        everyone = torch.arange(outputs.layout.examples, device=outputs.size.device)

        def errors(output: Tensor) -> Tensor:
            estimates = judge.accuracy_logits(everyone, judge.of_each(output))
            truth = accuracy.of_relaxed(output).detach().clamp(0, 1)
            return nn.functional.binary_cross_entropy_with_logits(estimates, truth, reduction="none")

        path = self.inference.climb(outputs, judge.of_each)
        noisy = outputs.logits + torch.rand_like(outputs.logits).logit(1e-6)
        samples = [path[-1], path[int(torch.randint(len(path), ()))], 4 * noisy]
        if float(torch.rand(())) < self._adversarial:
            samples.append(self.inference.climb(outputs, lambda output: outputs.size * errors(output), noisy)[-1])
        seen = [outputs.relaxed(logits).detach() for logits in samples]
        losses = torch.stack([errors(output) for output in (*seen, accuracy.ideal(seen[0]))])
        return losses.mean(dim=0) @ outputs.floats(accuracy.labelled)
