"""The Inference-Masked Loss as a torch module."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor, nn

from domiknows_lite.api.decoder import Decoded, Decoder
from domiknows_lite.learning.objectives.cross_entropy import masking, penalties
from domiknows_lite.util.errors import InputError


class IML(nn.Module):
    """λ·NLL + (1 − λ)·IML, where `trade_off` is λ, summed over an example's decisions and averaged over examples.

    After each call, `decoded` holds what inference made of the batch.
    """

    def __init__(self, decoder: Decoder, trade_off: float = 0.6, *, focal: float = 0.0, smoothing: float = 0.0) -> None:
        super().__init__()
        if not (0 <= trade_off <= 1 and focal >= 0 and 0 <= smoothing < 1):
            raise InputError("`trade_off` is from 0 to 1, `focal` from 0 up, and `smoothing` from 0 to below 1")
        self.decoder, self.trade_off, self.focal, self.smoothing = decoder, trade_off, focal, smoothing
        self.decoded: Decoded[Tensor] | None = None

    def forward(
        self,
        logits: Tensor,
        labels: Tensor,
        relation_logits: Tensor | None = None,
        relation_labels: Tensor | None = None,
        lengths: Any = None,
    ) -> Tensor:
        """Logits are as for `Decoder.decode`. Labels have their shape: 1, 0, or negative where unknown."""
        self.decoded, real = self.decoder._decode(logits, relation_logits, lengths)
        answered = torch.tensor([status in ("optimal", "feasible") for status in self.decoded.status], dtype=torch.bool)
        pairs = [
            (logits, labels, self.decoded.labels),
            (relation_logits, relation_labels, self.decoded.relation_labels),
        ]
        total = logits.new_zeros((), dtype=torch.promote_types(logits.dtype, torch.float32))
        for (scores, gold, inferred), rows in zip(pairs, real, strict=False):
            assert scores is not None and inferred is not None
            if gold is None or gold.shape != scores.shape or ((gold > 0) & (gold != 1)).any():
                raise InputError(f"the labels must be shaped like their logits, {list(scores.shape)}, and hold 0 or 1")
            counted = torch.from_numpy(rows).to(gold.device) & (gold >= 0)
            right = (inferred == gold) & answered.to(gold.device).view(-1, *[1] * (gold.ndim - 1))
            losses = penalties(
                scores[counted].to(total.dtype), gold[counted].to(total.dtype), self.focal, self.smoothing
            )
            total = total + (losses * masking(right[counted].to(total.dtype), self.trade_off)).sum()
        return total / max(len(logits), 1)
