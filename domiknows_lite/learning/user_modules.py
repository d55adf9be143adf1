"""Makes a user's torch module, and checks what it returns."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from domiknows_lite.learning.user_code import UserDefinition
from domiknows_lite.util.errors import InputError


def make_module(code: UserDefinition, **offered: Any) -> nn.Module:
    module = code.make(**offered)
    if not isinstance(module, nn.Module):
        raise InputError(f"{code.spec['code']} must give a torch.nn.Module, not a {type(module).__name__}")
    return module


@contextmanager
def differentiable(module: nn.Module, twice: bool = False) -> Iterator[None]:
    """Turns cuDNN off if the module has a recurrent layer that it cannot differentiate: in eval mode, or twice."""
    layers = (layer for layer in module.modules() if isinstance(layer, nn.RNNBase))
    enabled = torch.backends.cudnn.enabled
    if torch.is_grad_enabled() and any(twice or not layer.training for layer in layers):
        torch.backends.cudnn.enabled = False
    try:
        yield
    finally:
        torch.backends.cudnn.enabled = enabled


def wrong_shape(result: Any, wanted: str) -> InputError:
    found = f"the shape {list(result.shape)}" if isinstance(result, Tensor) else f"a {type(result).__name__}"
    return InputError(f"the module returned {found}, and should return the shape [{wanted}]")


def matrix_from(module: nn.Module, inputs: Any, rows: int, columns: int | None) -> Tensor:
    """The module's result, which must have these rows and, if they are given, these columns."""
    with differentiable(module):
        result = module(inputs)
    if not isinstance(result, Tensor) or result.ndim != 2 or result.shape != (rows, columns or result.shape[1]):
        raise wrong_shape(result, f"{rows}, {columns or 'width'}")
    return result
