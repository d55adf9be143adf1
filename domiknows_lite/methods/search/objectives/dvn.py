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
    """Cross-entropy between the estimated and the true accuracy of some sampled outputs.

    They are two that inference passes through, a random one, the gold one and, in the share `adversarial` of the steps,
    one on which gradient ascent has made the estimate as wrong as it can.
    """

    inference: Gradient

    def __init__(self, inference: Gradient, adversarial: float, metric: str) -> None:
        super().__init__(inference, metric)
        self._adversarial = adversarial

    def forward(self, step: Step) -> Tensor:
        outputs = Outputs(step.scored)
        scorer, accuracy = self.inference.energy.given(outputs), Accuracy(outputs, step.gold, self.metric)
        all_examples = torch.arange(outputs.layout.examples, device=outputs.size.device)

        def errors(output: Tensor) -> Tensor:
            estimates = scorer.accuracy_logits(all_examples, scorer.of_each(output))
            truth = accuracy.of_relaxed(output).detach().clamp(0, 1)
            return nn.functional.binary_cross_entropy_with_logits(estimates, truth, reduction="none")

        path = self.inference.ascend(outputs, scorer.of_each)
        noisy = outputs.logits + torch.rand_like(outputs.logits).logit(1e-6)
        samples = [path[-1], path[int(torch.randint(len(path), ()))], 4 * noisy]
        if float(torch.rand(())) < self._adversarial:
            samples.append(self.inference.ascend(outputs, lambda output: outputs.size * errors(output), noisy)[-1])
        seen = [outputs.relaxed(logits).detach() for logits in samples]
        losses = torch.stack([errors(output) for output in (*seen, accuracy.ideal(seen[0]))])
        return losses.mean(dim=0) @ outputs.floats(accuracy.labelled)
