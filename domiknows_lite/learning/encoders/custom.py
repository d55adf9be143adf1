"""A user's own torch module as an encoder."""

from __future__ import annotations

from collections.abc import Sequence

import torch

from domiknows_lite.data.example import Example, without_gold
from domiknows_lite.learning.base import Batch, Encoded, Encoder, Setup
from domiknows_lite.learning.user_code import UserDefinition
from domiknows_lite.learning.user_modules import make_module, matrix_from


class CustomEncoder(Encoder):
    """The module takes the examples' records, or another encoder's vectors, and returns a vector per item."""

    def __init__(self, setup: Setup, code: UserDefinition, encoder: Encoder | None) -> None:
        super().__init__()
        self.module = make_module(code, **({"inputs": encoder.width} if encoder else {}))
        self.encoder, self._guard = encoder, code.guard
        self._has_values = bool(setup.schema.ontology.values)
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
        records = (without_gold(example.record, self._has_values) for example in batch.examples)
        inputs = batch.encode(self.encoder).items if self.encoder else list(records)
        return Encoded(self._guard(matrix_from, self.module, inputs, len(batch.items), None))
