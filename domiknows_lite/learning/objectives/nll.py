"""Negative log-likelihood: every decision is trained on its own."""

from __future__ import annotations

import numpy as np
from torch import Tensor

from domiknows_lite.learning.objectives.base import Objective, Step
from domiknows_lite.learning.objectives.cross_entropy import penalties


class Nll(Objective):
    """`weights` scales the penalty on a concept's true decisions."""

    def __init__(self, focal: float, smoothing: float, weights: dict[str, float]) -> None:
        super().__init__()
        self._focal, self._smoothing, self._weights = focal, smoothing, weights

    def forward(self, step: Step) -> Tensor:
        return self.weighted(step, step.gold.labels, step.tensor(step.counted))

    def weighted(self, step: Step, labels: np.ndarray, weights: Tensor) -> Tensor:
        if self._weights:
            schema, scale = step.frame.schema, np.ones(step.frame.size, np.float32)
            for name, weight in self._weights.items():
                step.frame.tables[schema.ontology.arity(name)].view(scale)[:, schema.column[name]] = weight
            weights = weights * step.tensor(np.where(labels, scale, 1))
        return penalties(step.logits, step.tensor(labels), self._focal, self._smoothing) @ weights
