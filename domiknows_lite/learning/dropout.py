"""Dropout that is cheap on a CPU, where torch's own spends a seventh of a training step drawing random numbers."""

from __future__ import annotations

import torch
from torch import Tensor, nn

_LEVELS = 2**16


class Dropout(nn.Module):
    """Each 64-bit draw decides four values."""

    def __init__(self, share: float) -> None:
        super().__init__()
        self._dropped_levels = min(round(share * _LEVELS), _LEVELS - 1)

    def forward(self, values: Tensor) -> Tensor:
        if not self.training or not self._dropped_levels:
            return values
        draws = torch.empty(values.numel() // 4 + 1, dtype=torch.int64, device=values.device).random_(-(2**63), None)
        kept = draws.view(torch.int16)[: values.numel()].view(values.shape) >= self._dropped_levels - _LEVELS // 2
        return values * kept.to(values.dtype).mul_(_LEVELS / (_LEVELS - self._dropped_levels))
