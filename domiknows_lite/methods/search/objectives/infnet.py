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
    """Trains an energy and an inference network against each other, and then the inference network alone.

    In the phase `game`, the energy lowers the hinge loss while the inference network raises it. That teaches the latter
    to be wrong, so the phase `retune` trains it to maximise the energy. `anchor` weighs its negative log-likelihood,
    which keeps both phases stable.
    """

    inference: Amortised

    def __init__(self, inference: Amortised, margin: float, anchor: float, metric: str, phase: str) -> None:
        super().__init__(inference, metric)
        self._margin, self._anchor, self._adversarial = margin, anchor, phase == "game"

    def forward(self, step: Step) -> Tensor:
        outputs = Outputs(step.scored)
        scorer, accuracy = self.inference.energy.given(outputs), Accuracy(outputs, step.gold, self.metric)
        logits = self.inference.logits(outputs)
        proposal = outputs.relaxed(logits)
        seen = proposal.detach().requires_grad_()
        payoffs = hinges(scorer, accuracy, seen, self._margin) if self._adversarial else scorer.of_each(seen)
        (gradient,) = torch.autograd.grad(payoffs.sum(), seen, retain_graph=True)
        # Its value is zero, so it does not show in the loss. Its gradient makes the proposal raise the payoff.
        surrogate = ((seen.detach() - proposal) * gradient).sum()
        # The anchor must not undo the learners' threshold.
        unshifted = outputs.conditional(logits - outputs.logits + outputs.unshifted)
        nll = nn.functional.binary_cross_entropy_with_logits(unshifted, accuracy.true, accuracy.binary, reduction="sum")
        nll = nll + accuracy.choice_loss(unshifted)
        return surrogate + self._anchor * nll + (payoffs.sum() if self._adversarial else 0)
