"""Constraint-guided self-training: inference labels the unlabelled decisions, and the network learns from those too."""

from __future__ import annotations

from typing import Any

import numpy as np
from torch import Tensor

from domiknows_lite.grounding.scores import local_labels
from domiknows_lite.inference.ilp import Assignment
from domiknows_lite.learning.objectives.base import Step
from domiknows_lite.learning.objectives.nll import Nll
from domiknows_lite.learning.objectives.targets import choice_targets


class SelfTraining(Nll):
    """The labels are guessed without dropout and learned with it, or the network would only confirm itself.

    A guess weighs nothing at the start of the stage, and `strength` from halfway on. Unless `constrained`, the guesses
    are the scores' own, which is the control for what the constraints add.
    """

    def __init__(self, strength: float, constrained: bool, **options: Any) -> None:
        super().__init__(**options)
        self._strength, self._constrained = strength, constrained

    def forward(self, step: Step) -> Tensor:
        gold = step.gold
        guessed = step.scored.learned & ~gold.counted & np.isfinite(step.scored.gains)
        if not guessed.any():
            return super().forward(step)
        gains = np.where(step.counted, np.where(gold.labels, np.inf, -np.inf), step.rescored().gains)
        zeros = np.zeros(len(step.frame.examples))
        answer = step.decode(gains) if self._constrained else Assignment(local_labels(step.frame, gains), zeros, zeros)
        strength, answered = self._strength * min(2 * step.progress, 1), guessed & step.frame.spread(answer.answered)
        weights = step.binary + strength * (answered & ~step.frame.in_choice)
        binary = self.weighted(step, np.where(guessed, answer.labels, gold.labels), step.tensor(weights))
        settled = np.zeros_like(guessed)
        for members, allowed in step.choices:  # labels that leave one member leave nothing to guess
            settled[members[allowed.sum(axis=1) == 1]] = True
        guesses = choice_targets(step.frame, answer.labels, answer.labels, answered & ~settled)
        return binary + self.of_choices(step, step.choices) + strength * self.of_choices(step, guesses)
