"""Inference over outputs between 0 and 1, which the ILP then rounds."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from domiknows_lite.inference.ilp import Assignment, Ilp, Status
from domiknows_lite.inference.results import decode
from domiknows_lite.learning.base import Encoder, Setup
from domiknows_lite.learning.metrics.measure import Revised
from domiknows_lite.learning.network import InferenceMethod, NotFinite, Scored
from domiknows_lite.methods.search.networks.base import OutputScorer
from domiknows_lite.methods.search.networks.outputs import Outputs
from domiknows_lite.methods.search.networks.patches import ItemContext


class Relaxed(InferenceMethod):
    """A subclass gives `logits` for each place, and the ILP finds the best valid labels under them."""

    def __init__(self, energy: OutputScorer) -> None:
        super().__init__()
        self.energy = energy

    def logits(self, outputs: Outputs) -> Tensor:
        raise NotImplementedError

    def decode(self, scored: Scored, ilp: Ilp, time_limit: float | None = None) -> Assignment:
        outputs = Outputs(scored)
        with torch.no_grad():
            logits = self.logits(outputs)
        if not logits.isfinite().all():
            raise NotFinite(
                f"inference gave a score that is not finite in the batch of {scored.frame.examples[0].source}"
            )
        # Scaling keeps the order of very sure decisions, which clipping would lose.
        logits = logits / (logits.abs().amax(dim=1, keepdim=True) / 20).clamp(min=1)
        answer = decode(ilp, scored.evidence, outputs.as_gains(logits), time_limit)
        # The rounding may be optimal, but the energy's best is not proven.
        status, gaps = np.maximum(answer.status, Status.FEASIBLE), np.full(len(answer.gap), np.nan)
        return Revised(answer.labels, status, gaps, answer.solver_calls, super().decode(scored, ilp, time_limit))


class Gradient(Relaxed):
    """From the learners' scores, each step adds the score's gradient to the logits (mirror ascent).

    A score that is a log-probability also gets the output's entropy, without which the logits would only saturate.
    """

    def __init__(self, energy: OutputScorer, steps: int, rate: float) -> None:
        super().__init__(energy)
        self.steps, self._rate = steps, rate

    def logits(self, outputs: Outputs) -> Tensor:
        return self.ascend(outputs, self.energy.given(outputs).of_each)[-1]

    def ascend(
        self, outputs: Outputs, score: Callable[[Tensor], Tensor], start: Tensor | None = None, unrolled: bool = False
    ) -> list[Tensor]:
        """The logits after each step of gradient ascent on `score`, from `start` or else the learners' logits.

        If `unrolled`, a loss on them is differentiated through the steps.
        """
        logits, path = outputs.logits if start is None else start, []
        entropy = float(not self.energy.starts_from_overlap)
        with torch.enable_grad():
            for _ in range(self.steps):
                output = outputs.relaxed(logits).requires_grad_()
                (gradient,) = torch.autograd.grad(score(output).sum(), output, create_graph=unrolled, retain_graph=True)
                path.append(logits := logits + self._rate * (gradient - entropy * logits))
        return path


class Amortised(Relaxed):
    """An inference network: it corrects the learners' scores in one pass, looking as far around as its energy does."""

    def __init__(self, setup: Setup, energy: OutputScorer, encoder: Encoder | None, hidden: int) -> None:
        super().__init__(energy)
        concepts = len(setup.schema.names[0])
        self.surroundings = ItemContext(concepts, encoder, hidden, energy.dimensions, energy.reach)
        self.correction = nn.Linear(hidden, concepts)
        for parameter in self.correction.parameters():
            nn.init.zeros_(parameter)

    def logits(self, outputs: Outputs) -> Tensor:
        corrections = self.correction(self.surroundings(outputs).relu()).flatten(1)
        return outputs.logits + nn.functional.pad(corrections, (0, outputs.layout.places - corrections.shape[1]))
