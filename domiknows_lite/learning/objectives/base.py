"""What an objective is given at each step."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn

from domiknows_lite.data.example import Example
from domiknows_lite.grounding.gold import Gold
from domiknows_lite.inference.counting.method import Method
from domiknows_lite.inference.ilp import Assignment, Ilp
from domiknows_lite.inference.results import decode
from domiknows_lite.learning.loop import Updater
from domiknows_lite.learning.network import InferenceMethod, Network, RunData, Scored
from domiknows_lite.learning.objectives.targets import ChoiceTargets, choice_targets

COUNTING = [*(method.name.lower() for method in Method), "left_out"]
"""How an objective that sums over labellings dealt with an example."""


class Step:
    """One batch. Its tensors have a place per atom. Inference runs only if the objective asks for it."""

    def __init__(
        self, scored: Scored, ilp: Ilp, time_limit: float, progress: float, network: Network | None = None
    ) -> None:
        self._network = network
        self.scored, self.frame, self.logits = scored, scored.frame, scored.logits
        self.gold = Gold(scored.evidence)
        self.counted = self.gold.counted & scored.learned
        """The mask of the atoms that a loss should sum over: a learner scores them, and their gold label is known."""
        self.binary = self.counted & ~self.frame.in_choice if self.frame.schema.choices else self.counted
        """The counted atoms that are yes/no decisions. The others are in `choices`."""
        self.progress = progress
        """From 0 at the start of the stage to 1 at its end."""
        self.ilp, self.time_limit = ilp, time_limit
        self.statuses: list[np.ndarray] = []
        self.counting = np.zeros(len(COUNTING), int)

    @cached_property
    def choices(self) -> list[ChoiceTargets]:
        """The counted choices, each on an item or tuple whose gold labels have its concept true."""
        if not self.frame.schema.choices:
            return []
        return list(choice_targets(self.frame, *self.gold.bounds(), self.counted))

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array.astype(np.float32, copy=False)).to(self.logits.device)

    def indices(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.logits.device)

    def rescored(self, trained_on: bool = False) -> Scored:
        """The same decisions, scored without dropout. `trained_on` is as in `Batch`."""
        assert self._network is not None
        with torch.no_grad():
            scored = self._network.eval()(self.frame.examples, self.scored.chosen, trained_on)
        self._network.train()
        return scored

    def decode(self, gains: np.ndarray) -> Assignment:
        assignment = decode(self.ilp, self.scored.evidence, gains, self.time_limit)
        self.statuses.append(assignment.status)
        return assignment

    @cached_property
    def inferred(self) -> Assignment:
        return self.decode(self.scored.gains)

    def inferred_right(self) -> np.ndarray:
        """Where inference gives the gold label. In an example that it could not answer, nowhere.

        The members of one of the `choices` are right or wrong together.
        """
        right = self.inferred.labels == self.gold.labels
        for targets in self.choices:
            right[targets.atoms] = targets.met_by(self.inferred.labels)[:, None]
        return right if self.inferred.answered.all() else right & self.frame.spread(self.inferred.answered)


class Objective(nn.Module):
    """The loss of one stage of training."""

    trains_learners = True
    """If not, the learners are held as they are, without dropout."""
    keeps_thresholds = False

    def decoder(self) -> InferenceMethod:
        """What answers the `dev` data during this stage."""
        return InferenceMethod()

    def start(self, data: RunData) -> None:
        """Do any slow work on the stage's examples once."""

    def forward(self, step: Step) -> Tensor:
        """The loss, summed over the batch."""
        raise NotImplementedError

    def statistics(self) -> Tensor | None:
        """What the last batch showed, summed over its examples, for an objective with a state of its own."""
        return None

    def after_step(self, statistics: Tensor) -> None:
        """Update that state from the mean per example, which is the same in every process."""


class NonGradientObjective(Objective):
    """Trains by updates of its own, and must leave what it learns in the network's buffers or parameters.

    Its stage is checkpointed only at the end.
    """

    def updater(self, examples: Sequence[Example], ilp: Ilp, epochs: int) -> Updater:
        raise NotImplementedError
