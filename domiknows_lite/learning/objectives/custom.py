"""A user's own loss."""

from __future__ import annotations

import inspect
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from domiknows_lite.learning.objectives.base import Objective, Step
from domiknows_lite.learning.objectives.cross_entropy import allowed_log_odds
from domiknows_lite.learning.user_code import UserDefinition
from domiknows_lite.util.errors import InputError


class CustomObjective(Objective):
    """The loss gets flat tensors of the labelled decisions: `logits`, `labels` and, if it names it, `inferred`.

    A choice is one more decision at their end: whether its member is the gold one, with those log-odds and the label 1.
    So binary cross-entropy of these is the softmax's cross-entropy.
    """

    def __init__(self, code: UserDefinition) -> None:
        super().__init__()
        loss, self._options = (code.make(), {}) if inspect.isclass(code.definition) else (code.definition, code.options)
        self.loss, self._guard = loss, code.guard
        self._infers = "inferred" in inspect.signature(loss.forward if isinstance(loss, nn.Module) else loss).parameters

    def forward(self, step: Step) -> Tensor:
        atoms, logits = [step.binary.nonzero()[0]], [step.logits[step.indices(step.binary)]]
        for members, allowed in step.choices:
            atoms.append(members[:, 0])
            logits.append(allowed_log_odds(step.logits[step.indices(members)], step.indices(allowed)))
        decisions = np.concatenate(atoms)
        labels = (step.gold.labels | step.frame.in_choice)[decisions]
        options = dict(self._options)
        if self._infers:
            options["inferred"] = step.tensor(labels == step.inferred_right()[decisions])
        return self._guard(self._checked, torch.cat(logits), step.tensor(labels), **options)

    def _checked(self, logits: Tensor, labels: Tensor, **options: Any) -> Tensor:
        loss = self.loss(logits, labels, **options)
        if not isinstance(loss, Tensor) or loss.ndim or not loss.requires_grad:
            raise InputError("the loss must return one number, as a tensor computed from the logits")
        return loss
