"""Each item's own vector."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from domiknows_lite.data.declared import DeclaredExample
from domiknows_lite.data.example import Example, Record, brief, describe
from domiknows_lite.data.options import folded
from domiknows_lite.learning.base import Batch, Encoded, Encoder, Setup
from domiknows_lite.util.errors import listing


class Features(Encoder):
    """With `standardise`, scaled by the training data's mean and spread. A missing value becomes the mean."""

    mean: torch.Tensor
    scale: torch.Tensor

    def __init__(self, setup: Setup, standardise: bool, noise: float = 0) -> None:
        super().__init__()
        self._noise = noise
        measured = setup.from_data(_measure)
        mean, spread, binary = (np.array(measured[key]) for key in ("mean", "spread", "binary"))
        self._columns = _Columns(measured["feature_names"], len(mean))
        self.width = len(mean)
        self._prepared: dict[Example, np.ndarray] = {}
        # Scaling a rare 0/1 feature by its spread would blow it up.
        scaled = ~binary & (spread > 1e-12) & standardise
        self.register_buffer("mean", torch.tensor(mean, dtype=torch.float32), persistent=False)
        self.register_buffer(
            "shift", torch.tensor(mean * (~binary & standardise), dtype=torch.float32), persistent=False
        )
        self.register_buffer("scale", torch.tensor(np.where(scaled, spread, 1), dtype=torch.float32), persistent=False)

    def prepare(self, examples: Sequence[Example]) -> None:
        self._prepared = {example: self._columns.matrix(example) for example in examples}

    def forward(self, batch: Batch) -> Encoded:
        matrices = [self._prepared[e] if e in self._prepared else self._columns.matrix(e) for e in batch.examples]
        values = batch.tensor(np.concatenate(matrices))
        values = (torch.where(values.isnan(), self.mean, values) - self.get_buffer("shift")) / self.scale
        return Encoded(values + self._noise * torch.randn_like(values) if self.training and self._noise else values)


class _Columns:
    """Lines up a file's features with those of training: by name where both have names, and else by position."""

    def __init__(self, names: Sequence[str], width: int) -> None:
        self._names, self._width = tuple(names), width
        # Keyed by identity, since hashing thousands of names for each row is slow. Holding them keeps the id theirs.
        self._orders: dict[int, tuple[tuple[str, ...], np.ndarray | None]] = {}

    def matrix(self, example: Example) -> np.ndarray:
        """The example's features, checked and in the training order."""
        order = self.order(example)
        vectors = [_vector(example, item) for item in example.items]
        for item, vector in zip(example.items, vectors, strict=True):
            if len(vector) != self._width:
                message = f"{describe(item)} has {len(vector)} features, and the first training item has {self._width}"
                raise example.error(message, _class_hint(example) if len(vector) < self._width else "")
        values = np.array(vectors, np.float32).reshape(-1, self._width)
        return values if order is None else values[:, order]

    def order(self, example: Example) -> np.ndarray | None:
        """Where the example has each training feature. None if they need no moving."""
        names = _names(example)
        if not names or not self._names:
            return None
        if id(names) not in self._orders:
            self._orders[id(names)] = names, None if names == self._names else self._match(example, names)
        return self._orders[id(names)][1]

    def _match(self, example: Example, names: tuple[str, ...]) -> np.ndarray:
        found: dict[int, int] = {}
        spare = dict(enumerate(names))
        for spelling in (str, folded):  # exact names first, as ARFF may have both `a` and `A`
            places = {spelling(name): place for place, name in spare.items()}
            for wanted, name in enumerate(self._names):
                if wanted not in found and (place := places.pop(spelling(name), None)) is not None:
                    found[wanted] = place
                    del spare[place]
        absent = [name for wanted, name in enumerate(self._names) if wanted not in found]
        if absent or spare:
            sides = (("lacks", absent), ("adds", list(spare.values())))
            faults = ", and ".join(f"{verb} {listing(f'`{name}`' for name in side)}" for verb, side in sides if side)
            hint = (not spare and _class_hint(example)) or "Give it the training file's features, in any order."
            raise example.error(f"the features are not those of the training data: this file {faults}", hint)
        return np.array([found[wanted] for wanted in range(len(found))])


def _names(example: Example) -> tuple[str, ...]:
    return example.feature_names if isinstance(example, DeclaredExample) else ()


def _class_hint(example: Example) -> str:
    """For too few features, one of which may have been taken for the class."""
    if not (isinstance(example, DeclaredExample) and example.declared):
        return ""
    return (
        f"ARFF does not mark its labels, and {listing(f'`{name}`' for name in example.declared)} were taken for them. "
        "If the file has none, add the label attributes with `?` in each row, or give its reader `labels = []`."
    )


def _measure(examples: Sequence[Example]) -> dict[str, Any]:
    first = next(example for example in examples if example.items)
    width = len(_vector(first, first.items[0]))
    names = next((named for named in map(_names, examples) if len(named) == width), ())
    columns = _Columns(names, width)
    count, total, squares, binary = np.zeros(width), np.zeros(width), np.zeros(width), np.ones(width, bool)
    for example in examples:
        values = columns.matrix(example)
        count += (~np.isnan(values)).sum(axis=0)
        values = np.where(np.isnan(values), 0, values).astype(float)
        total += values.sum(axis=0)
        squares += (values * values).sum(axis=0)
        binary &= ((values == 0) | (values == 1)).all(axis=0)
    mean = total / np.maximum(count, 1)
    spread = np.sqrt(np.maximum(squares / np.maximum(count, 1) - mean**2, 0))
    return {"feature_names": list(names), "mean": mean.tolist(), "spread": spread.tolist(), "binary": binary.tolist()}


def _vector(example: Example, item: Record) -> np.ndarray:
    given = item.get("features")
    if given is None:
        hint = "To learn from its text, use `embedding()` or `transformer(...)`." if "text" in item else ""
        raise example.error(f"{describe(item)} has no `features`", hint or _class_hint(example))
    try:
        with np.errstate(over="ignore"):
            vector = np.asarray(given, np.float32)
    except (TypeError, ValueError, OverflowError):
        vector = np.empty(0, np.float32)
    if vector.ndim != 1 or not len(vector) or np.isinf(vector).any():
        raise example.error(f"{describe(item)}: `features` must be a flat list of finite numbers, not {brief(given)}")
    return vector
