"""Negative log-likelihood: every decision is trained on its own."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from torch import Tensor

from domiknows_lite.learning.objectives.base import Objective, Step
from domiknows_lite.learning.objectives.cross_entropy import choice_penalties, penalties
from domiknows_lite.learning.objectives.targets import ChoiceTargets


class Nll(Objective):
    """`weights` scales the penalty on a concept's true decisions. A choice is one decision, by cross-entropy."""

    def __init__(self, focal: float, smoothing: float, weights: dict[str, float]) -> None:
        super().__init__()
        self._focal, self._smoothing, self._weights = focal, smoothing, weights

    def forward(self, step: Step) -> Tensor:
        return self.weighted(step, step.gold.labels, step.tensor(step.binary)) + self.of_choices(step, step.choices)

    def weighted(self, step: Step, labels: np.ndarray, weights: Tensor) -> Tensor:
        """The loss of the yes/no decisions. `weights` must be 0 for the members of choices."""
        if self._weights:
            weights = weights * step.tensor(np.where(labels, self._scale(step), 1))
        return penalties(step.logits, step.tensor(labels), self._focal, self._smoothing) @ weights

    def of_choices(self, step: Step, choices: Iterable[ChoiceTargets], weights: Tensor | None = None) -> Tensor | float:
        """The loss of these choices. `weights` has a place per atom, and is the same for the members of one."""
        total: Tensor | float = 0.0
        scale = self._scale(step) if self._weights else None
        for atoms, allowed in choices:
            places = step.indices(atoms)
            losses = choice_penalties(step.logits[places], step.indices(allowed), self._focal, self._smoothing)
            if scale is not None:
                losses = losses * step.tensor(scale[atoms].mean(axis=1, where=allowed))
            total = total + (losses.sum() if weights is None else losses @ weights[places[:, 0]])
        return total

    def _scale(self, step: Step) -> np.ndarray:
        schema, scale = step.frame.schema, np.ones(step.frame.size, np.float32)
        for name, weight in self._weights.items():
            step.frame.tables[schema.ontology.arity(name)].view(scale)[:, schema.column[name]] = weight
        return scale
