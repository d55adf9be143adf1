"""The penalty on each decision that NLL and IML share."""

from __future__ import annotations

from torch import Tensor, nn


def penalties(logits: Tensor, targets: Tensor, focal: float = 0.0, smoothing: float = 0.0) -> Tensor:
    """−log p for a true decision and −log(1 − p) for a false one.

    `smoothing` moves the target that far towards a half. `focal` scales the penalty by the probability of the wrong
    label, to that power.
    """
    soft = targets * (1 - smoothing) + smoothing / 2 if smoothing else targets
    losses = nn.functional.binary_cross_entropy_with_logits(logits, soft, reduction="none")
    return losses * (focal * nn.functional.logsigmoid(logits * (1 - 2 * targets))).exp() if focal else losses


def masking(right: Tensor, trade_off: float) -> Tensor:
    """IML(λ)'s weight on each penalty: λ where inference gives the gold label, and 1 where it does not."""
    return 1 - (1 - trade_off) * right
