"""The device, and the collective operations that training needs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeVar

import torch
from torch import Tensor

from domiknows_lite.util.errors import InputError

T = TypeVar("T")


def choose_device(name: str) -> torch.device:
    if name not in ("auto", "cpu", "cuda"):
        raise InputError(f"the device is auto, cpu or cuda, not {name!r}")
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError("--device cuda was asked for, and torch finds no GPU", hint="Use --device cpu.")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


class ProcessGroup:
    """The processes that train one model. This base class is a single one, for which each collective does nothing."""

    rank, world_size = 0, 1

    def __init__(self, device: str = "auto") -> None:
        self.device = choose_device(device)

    def shard(self, things: Sequence[T]) -> Sequence[T]:
        """This process's share."""
        return things[self.rank :: self.world_size]

    def all_reduce(self, tensors: Sequence[Tensor]) -> None:
        """Make each tensor, in place, its sum over the processes."""

    def broadcast(self, value: T) -> T:
        """The first process's value. The others wait for it."""
        return value

    def barrier(self) -> None:
        """Wait for all the processes."""

    def close(self) -> None:
        """Leave the group."""
