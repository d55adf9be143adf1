"""Each item's own vector."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch

from domiknows_lite.data.example import Example, Record, brief, describe
from domiknows_lite.learners.base import Batch, Encoded, Encoder, Setup


class Features(Encoder):
    """With `standardise`, scaled by the training data's mean and spread. A missing value becomes the mean."""

    mean: torch.Tensor
    scale: torch.Tensor

    def __init__(self, setup: Setup, standardise: bool) -> None:
        super().__init__()
        mean, spread, binary = map(np.array, setup.from_data(_moments))
        self.width = len(mean)
        # Scaling a rare 0/1 feature by its spread would blow it up.
        scaled = ~binary & (spread > 1e-12) & standardise
        self.register_buffer("mean", torch.tensor(mean, dtype=torch.float32), persistent=False)
        self.register_buffer(
            "shift", torch.tensor(mean * (~binary & standardise), dtype=torch.float32), persistent=False
        )
        self.register_buffer("scale", torch.tensor(np.where(scaled, spread, 1), dtype=torch.float32), persistent=False)

    def prepare(self, examples: Sequence[Example]) -> None:
        for example in examples:
            _matrix(example, self.width)

    def forward(self, batch: Batch) -> Encoded:
        vectors = np.array([item["features"] for item in batch.items], np.float32).reshape(-1, self.width)
        values = batch.tensor(vectors)
        return Encoded((torch.where(values.isnan(), self.mean, values) - self.get_buffer("shift")) / self.scale)


def _moments(examples: Sequence[Example]) -> tuple[list[float], list[float], list[bool]]:
    first = next(example for example in examples if example.items)
    width = len(_vector(first, first.items[0]))
    count, total, squares, binary = np.zeros(width), np.zeros(width), np.zeros(width), np.ones(width, bool)
    for example in examples:
        values = _matrix(example, width)
        count += (~np.isnan(values)).sum(axis=0)
        values = np.where(np.isnan(values), 0, values).astype(float)
        total += values.sum(axis=0)
        squares += (values * values).sum(axis=0)
        binary &= ((values == 0) | (values == 1)).all(axis=0)
    mean = total / np.maximum(count, 1)
    return mean.tolist(), np.sqrt(np.maximum(squares / np.maximum(count, 1) - mean**2, 0)).tolist(), binary.tolist()


def _matrix(example: Example, width: int) -> np.ndarray:
    vectors = [_vector(example, item) for item in example.items]
    for item, vector in zip(example.items, vectors, strict=True):
        if len(vector) != width:
            raise example.error(f"{describe(item)} has {len(vector)} features, and the first training item has {width}")
    return np.array(vectors, np.float32).reshape(-1, width)


def _vector(example: Example, item: Record) -> np.ndarray:
    told = item.get("features")
    if told is None:
        hint = "To learn from its text, use `embedding()` or `transformer(...)`." if "text" in item else ""
        raise example.error(f"{describe(item)} has no `features`", hint)
    try:
        with np.errstate(over="ignore"):
            vector = np.asarray(told, np.float32)
    except (TypeError, ValueError, OverflowError):
        vector = np.empty(0, np.float32)
    if vector.ndim != 1 or not len(vector) or np.isinf(vector).any():
        raise example.error(f"{describe(item)}: `features` must be a flat list of finite numbers, not {brief(told)}")
    return vector
