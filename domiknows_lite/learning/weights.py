"""Tensors in and out of safetensors files. Nothing here is ever pickled."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from domiknows_lite.util.errors import InputError, Source
from domiknows_lite.util.files import replacing

Tensors = dict[str, Tensor]


def state_of(module: nn.Module) -> Tensors:
    """The module's own tensors, with a shared one under its first name only, and none that is still unmade."""
    first = {id(tensor): (name, tensor) for name, tensor in reversed(module.state_dict(keep_vars=True).items())}
    return {name: tensor.data for name, tensor in reversed(first.values()) if not nn.parameter.is_lazy(tensor)}


def copy_of(tensors: Mapping[str, Tensor]) -> Tensors:
    return {name: tensor.to("cpu", copy=True).contiguous() for name, tensor in tensors.items()}


def restore(module: nn.Module, saved: Mapping[str, Tensor]) -> None:
    for name, tensor in module.state_dict(keep_vars=True).items():
        if nn.parameter.is_lazy(tensor) and name in saved:
            tensor.materialize(saved[name].shape)
    current = state_of(module)
    for name in current.keys() | saved.keys():
        if name not in current or name not in saved or current[name].shape != saved[name].shape:
            raise InputError(f"the saved weights do not fit the program's model, at {name}")
    with torch.no_grad():
        for name, tensor in current.items():
            tensor.copy_(saved[name])


def write_tensors(path: Path, tensors: Mapping[str, Tensor], notes: Any = None) -> None:
    ready = {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}
    with replacing(path) as scratch:
        try:
            save_file(ready, scratch, {"notes": json.dumps(notes)})
        except SafetensorError as error:
            raise OSError(str(error)) from None


def read_tensors(path: Path) -> tuple[Tensors, Any]:
    try:
        with safe_open(path, "pt") as file:
            return {name: file.get_tensor(name) for name in file.keys()}, json.loads(file.metadata()["notes"])  # noqa: SIM118
    except (OSError, SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"cannot read the weights: {error}", Source(str(path))) from None
