"""The optimizers that a program can name."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import torch
from torch import nn


def parameter_groups(model: nn.Module, held: Iterable[nn.Parameter] = ()) -> list[dict[str, Any]]:
    """A module with a `learning_rate`, such as a pretrained encoder, is trained at that rate."""
    groups: list[dict[str, Any]] = []
    left = {parameter: None for parameter in model.parameters() if parameter.requires_grad}
    for parameter in held:
        left.pop(parameter, None)
    for module in model.modules():
        if hasattr(module, "learning_rate") and (members := [p for p in module.parameters() if p in left]):
            groups.append({"params": members, "lr": module.learning_rate})
            for parameter in members:
                del left[parameter]
    return [{"params": list(left)}, *groups] if left else groups


def adam(groups: list[dict[str, Any]], lr: float, weight_decay: float) -> torch.optim.Optimizer:
    return torch.optim.AdamW(groups, lr=lr, weight_decay=weight_decay, fused=True)


def sgd(groups: list[dict[str, Any]], lr: float, momentum: float, weight_decay: float) -> torch.optim.Optimizer:
    return torch.optim.SGD(groups, lr=lr, momentum=momentum, weight_decay=weight_decay)
