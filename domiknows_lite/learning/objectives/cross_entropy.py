"""The penalty on each decision that NLL and IML share."""

from __future__ import annotations

import torch
from torch import Tensor, nn


def penalties(logits: Tensor, targets: Tensor, focal: float = 0.0, smoothing: float = 0.0) -> Tensor:
    """−log p for a true decision and −log(1 − p) for a false one.

    `smoothing` moves the target that far towards a half. `focal` scales the penalty by the probability of the wrong
    label, to that power.
    """
    soft = targets * (1 - smoothing) + smoothing / 2 if smoothing else targets
    losses = nn.functional.binary_cross_entropy_with_logits(logits, soft, reduction="none")
    return losses * (focal * nn.functional.logsigmoid(logits * (1 - 2 * targets))).exp() if focal else losses


def allowed_log_odds(logs: Tensor, allowed: Tensor) -> Tensor:
    """For each row of a choice's log-softmax, the log-odds that its member is an `allowed` one. Some must not be."""
    return logs.masked_fill(~allowed, -torch.inf).logsumexp(1) - logs.masked_fill(allowed, -torch.inf).logsumexp(1)


def choice_penalties(logs: Tensor, allowed: Tensor, focal: float = 0.0, smoothing: float = 0.0) -> Tensor:
    """For each row of a choice's log-softmax, −log of the total probability of the `allowed` members.

    `smoothing` moves the target that far towards the uniform distribution. `focal` is as in `penalties`.
    """
    odds = allowed_log_odds(logs, allowed)
    losses = -nn.functional.logsigmoid(odds)
    if smoothing:
        losses = (1 - smoothing) * losses - smoothing * logs.mean(1)
    return losses * (focal * nn.functional.logsigmoid(-odds)).exp() if focal else losses


def masking(right: Tensor, trade_off: float) -> Tensor:
    """IML(λ)'s weight on each penalty: λ where inference gives the gold label, and 1 where it does not."""
    return 1 - (1 - trade_off) * right
