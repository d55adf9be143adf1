"""A user's own torch module as a learner."""

from __future__ import annotations

import numpy as np
from torch import Tensor

from domiknows_lite.learning.base import Batch, Encoder, Learner, Task
from domiknows_lite.learning.user_code import UserDefinition
from domiknows_lite.learning.user_modules import make_module, matrix_from


class CustomLearner(Learner):
    """The module takes a row per item, or per tuple with its parts side by side, and returns a logit per concept."""

    def __init__(self, task: Task, code: UserDefinition, encoder: Encoder, given_parts: bool) -> None:
        super().__init__()
        inputs = encoder.width * max(task.arity, 1)
        self.module = make_module(code, inputs=inputs, outputs=len(task.concepts), concepts=list(task.concepts))
        self.encoder, self.given_parts = encoder, given_parts
        self._concepts, self._guard = len(task.concepts), code.guard

    def forward(self, batch: Batch, members: np.ndarray) -> Tensor:
        inputs = batch.encode(self.encoder).items[batch.tensor(members)].flatten(1)
        if not len(inputs):
            return inputs.new_zeros(0, self._concepts)
        return self._guard(matrix_from, self.module, inputs, len(members), self._concepts)
