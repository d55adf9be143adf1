"""The processes that train one model together: just this one, or those that `torchrun` started."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any, TypeVar

import torch
from torch import Tensor

from domiknows_lite.util.errors import InputError

T = TypeVar("T")


def choose_device(name: str) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError("--device cuda was asked for, and torch finds no GPU", hint="Use --device cpu.")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


class ProcessGroup:
    """Each process takes a share of every batch, and the gradients are added up: a step means what it does alone."""

    def __init__(self, device: str = "auto", together: bool = False) -> None:
        self.device, self.rank, self.size = choose_device(device), 0, 1
        if together and int(os.environ.get("WORLD_SIZE", 1)) > 1:
            try:
                from accelerate import PartialState, utils
            except ImportError:
                hint = "Install it with `pip install accelerate`, which is the extra `distributed`."
                raise InputError("training under torchrun needs Accelerate", hint=hint) from None
            self._state, self._utils = PartialState(cpu=self.device.type == "cpu"), utils
            self.rank, self.size = self._state.process_index, self._state.num_processes
            self.device = self.device if self.device.type == "cpu" else self._state.device

    def share_of(self, things: Sequence[T]) -> Sequence[T]:
        return things[self.rank :: self.size]

    def add_up(self, tensors: Sequence[Tensor]) -> None:
        """Make each tensor, in place, its sum over the processes."""
        if self.size > 1:
            total = self._utils.reduce(torch.cat([tensor.flatten() for tensor in tensors]), "sum")
            for tensor, piece in zip(tensors, total.split([tensor.numel() for tensor in tensors]), strict=True):
                tensor.copy_(piece.view_as(tensor))

    def agree(self, value: T) -> T:
        """The first process's value. The others wait for it."""
        box: list[Any] = [value]
        return self._utils.broadcast_object_list(box)[0] if self.size > 1 else value

    def wait(self) -> None:
        if self.size > 1:
            self._state.wait_for_everyone()

    def close(self) -> None:
        if self.size > 1:
            self.wait()
            self._state.destroy_process_group()
