"""The Inference-Masked Loss of Guo et al. (IJCAI 2020): a mistake that inference mends is penalised less."""

from __future__ import annotations

from typing import Any

from torch import Tensor

from domiknows_lite.objectives.base import Step
from domiknows_lite.objectives.likelihood import masking
from domiknows_lite.objectives.nll import Nll


class Iml(Nll):
    """λ·NLL + (1 − λ)·IML, where `trade_off` is λ."""

    def __init__(self, trade_off: float, **options: Any) -> None:
        super().__init__(**options)
        self._trade_off = trade_off

    def forward(self, step: Step) -> Tensor:
        weights = masking(step.tensor(step.inferred_right()), self._trade_off) * step.tensor(step.counted)
        return self.weighted(step, step.gold.labels, weights)
