"""The Inference-Masked Loss of Guo et al. (IJCAI 2020): a mistake that inference mends is penalised less."""

from __future__ import annotations

from typing import Any

from torch import Tensor

from domiknows_lite.learning.objectives.base import Step
from domiknows_lite.learning.objectives.cross_entropy import masking
from domiknows_lite.learning.objectives.nll import Nll


class Iml(Nll):
    """λ·NLL + (1 − λ)·IML, where `trade_off` is λ. With `start`, λ moves from there to `trade_off` over the stage."""

    def __init__(self, trade_off: float, start: float | None = None, **options: Any) -> None:
        super().__init__(**options)
        self._first, self._last = trade_off if start is None else start, trade_off

    def forward(self, step: Step) -> Tensor:
        trade_off = self._first + step.progress * (self._last - self._first)
        weights = masking(step.tensor(step.inferred_right()), trade_off)
        binary = self.weighted(step, step.gold.labels, weights * step.tensor(step.binary))
        return binary + self.of_choices(step, step.choices, weights)
