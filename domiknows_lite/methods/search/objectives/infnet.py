"""Inference networks: one network proposes outputs, and an energy learns to tell them from the gold ones."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from domiknows_lite.learning.objectives.base import Step
from domiknows_lite.methods.search.inference.relaxed import Amortised
from domiknows_lite.methods.search.networks.accuracy import Accuracy
from domiknows_lite.methods.search.networks.outputs import Outputs
from domiknows_lite.methods.search.objectives.base import WholeObjective, hinges


class InfNet(WholeObjective):
    """In the phase `game`, the energy lowers the hinge while the proposer raises it. The proposer has then learned to
    be wrong, so the phase `retune` trains it on the energy alone. `anchor` weighs its NLL, which keeps both stable.
    """

    inference: Amortised

    def __init__(self, inference: Amortised, margin: float, anchor: float, metric: str, phase: str) -> None:
        super().__init__(inference, metric)
        self._margin, self._anchor, self._plays = margin, anchor, phase == "game"

    def forward(self, step: Step) -> Tensor:
        outputs = Outputs(step.scored)
        judge, accuracy = self.inference.energy.given(outputs), Accuracy(outputs, step.gold, self.metric)
        logits = self.inference.logits(outputs)
        proposal = outputs.relaxed(logits)
        seen = proposal.detach().requires_grad_()
        payoffs = hinges(judge, accuracy, seen, self._margin) if self._plays else judge.of_each(seen)
        (slope,) = torch.autograd.grad(payoffs.sum(), seen, retain_graph=True)
        # Nothing in value, so that the loss shown is the hinge and the anchor; its gradient is the proposer's.
        pull = ((seen.detach() - proposal) * slope).sum()
        # The anchor must not undo the learners' threshold.
        unshifted = logits - outputs.logits + outputs.unshifted
        nll = nn.functional.binary_cross_entropy_with_logits(
            unshifted, accuracy.true, accuracy.counted, reduction="sum"
        )
        return pull + self._anchor * nll + (payoffs.sum() if self._plays else 0)
