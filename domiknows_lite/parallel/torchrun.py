"""Data-parallel training in the processes that `torchrun` starts, through Accelerate."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import timedelta
from typing import TypeVar

import torch
from torch import Tensor

from domiknows_lite.learning.training.process_group import ProcessGroup
from domiknows_lite.util.errors import InputError

T = TypeVar("T")

_LONGEST_WAIT = timedelta(days=7)
"""The others wait while the first process scores the test data, and NCCL would end them after ten minutes."""


class TorchrunGroup(ProcessGroup):
    def __init__(self, device: str = "auto") -> None:
        super().__init__(device)
        try:
            from accelerate import PartialState, utils
        except ImportError:
            hint = "Install it with `pip install accelerate`, which is the extra `distributed`."
            raise InputError("training under torchrun needs Accelerate", hint=hint) from None
        self._state, self._utils = PartialState(cpu=self.device.type == "cpu", timeout=_LONGEST_WAIT), utils
        self.rank, self.world_size = self._state.process_index, self._state.num_processes
        self.device = self.device if self.device.type == "cpu" else self._state.device

    def all_reduce(self, tensors: Sequence[Tensor]) -> None:
        total = self._utils.reduce(torch.cat([tensor.flatten() for tensor in tensors]), "sum")
        for tensor, piece in zip(tensors, total.split([tensor.numel() for tensor in tensors]), strict=True):
            tensor.copy_(piece.view_as(tensor))

    def broadcast(self, value: T) -> T:
        return self._utils.broadcast_object_list([value])[0]

    def barrier(self) -> None:
        self._state.wait_for_everyone()

    def close(self) -> None:
        self.barrier()
        self._state.destroy_process_group()
