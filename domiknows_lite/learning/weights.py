"""Tensors in and out of safetensors files. Nothing here is ever pickled."""

from __future__ import annotations

import copy
import json
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from domiknows_lite.util.errors import InputError, Source
from domiknows_lite.util.files import remove, replacing, scratch_beside

Tensors = dict[str, Tensor]
M = TypeVar("M", bound=nn.Module)


def state_of(module: nn.Module) -> Tensors:
    """The module's own tensors, with a shared one under its first name only, and none that is still unmade."""
    first = {id(tensor): (name, tensor) for name, tensor in reversed(module.state_dict(keep_vars=True).items())}
    return {name: tensor.data for name, tensor in reversed(first.values()) if not nn.parameter.is_lazy(tensor)}


def copy_of(tensors: Mapping[str, Tensor]) -> Tensors:
    return {name: tensor.to("cpu", copy=True).contiguous() for name, tensor in tensors.items()}


def trainable_copy(module: M) -> M:
    """A copy that shares the parts with nothing to learn, such as a frozen encoder."""
    fixed = {id(part): part for part in module.modules() if not any(p.requires_grad for p in part.parameters())}
    return copy.deepcopy(module, fixed)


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
        # safetensors writes through a file of its own, which has any name and which only its owner may read.
        (folder := scratch_beside(path)).mkdir()
        try:
            save_file(ready, folder / path.name, {"notes": json.dumps(notes)})
            scratch.touch()
            with suppress(OSError):  # some file systems have no permissions
                shutil.copymode(scratch, folder / path.name)
            (folder / path.name).replace(scratch)
        except SafetensorError as error:
            raise OSError(str(error)) from None
        finally:
            remove(folder)


def read_tensors(path: Path) -> tuple[Tensors, Any]:
    """The tensors are copies. The library's own keep the file mapped, and Windows cannot replace or delete it then."""
    try:
        with safe_open(path, "pt") as file:
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
            return tensors, json.loads(file.metadata()["notes"])
    except (OSError, SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"cannot read the weights: {error}", Source(str(path))) from None
