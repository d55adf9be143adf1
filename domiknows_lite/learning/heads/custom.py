"""Users' own torch modules as encoders and learners."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from domiknows_lite.data.example import Example, without_gold
from domiknows_lite.learning.base import Batch, Encoded, Encoder, Learner, Setup, Task
from domiknows_lite.util.errors import InputError

Guard = Callable[..., Any]
"""Calls the user's code, and reports its failure at the place where the program names it."""


class CustomEncoder(Encoder):
    """The module takes the examples' records, or another encoder's vectors, and returns a vector per item."""

    def __init__(self, setup: Setup, module: nn.Module, encoder: Encoder | None, guard: Guard) -> None:
        super().__init__()
        self.module, self.encoder, self._guard = module, encoder, guard
        self.width = setup.from_data(self._measure)

    def _measure(self, examples: Sequence[Example]) -> int:
        first = [next(example for example in examples if example.items)]
        for module in self.modules():
            if isinstance(module, Encoder):
                module.prepare(first)
        with torch.no_grad():
            width = self.eval()(Batch(first, torch.device("cpu"))).items.shape[1]
        self.train()
        return width

    def forward(self, batch: Batch) -> Encoded:
        inputs = batch.encode(self.encoder).items if self.encoder else [without_gold(e.record) for e in batch.examples]
        return Encoded(self._guard(_shaped, self.module, inputs, len(batch.items), None))


class CustomLearner(Learner):
    """The module takes a row per item, or per tuple with its parts side by side, and returns a logit per concept."""

    def __init__(self, task: Task, module: nn.Module, encoder: Encoder, given_parts: bool, guard: Guard) -> None:
        super().__init__()
        self.module, self.encoder, self.given_parts = module, encoder, given_parts
        self._concepts, self._guard = len(task.concepts), guard

    def forward(self, batch: Batch, members: np.ndarray) -> Tensor:
        inputs = batch.encode(self.encoder).items[batch.tensor(members)].flatten(1)
        if not len(inputs):
            return inputs.new_zeros(0, self._concepts)
        return self._guard(_shaped, self.module, inputs, len(members), self._concepts)


def _shaped(module: nn.Module, inputs: Any, rows: int, columns: int | None) -> Tensor:
    result = module(inputs)
    if not isinstance(result, Tensor) or result.ndim != 2 or result.shape != (rows, columns or result.shape[1]):
        found = f"the shape {list(result.shape)}" if isinstance(result, Tensor) else f"a {type(result).__name__}"
        raise InputError(f"the module returned {found}, and should return the shape [{rows}, {columns or 'width'}]")
    return result
