"""Examples whose items are each a small picture."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from domiknows_lite.data.example import Example, Record, brief, describe
from domiknows_lite.learning.grids import as_shape
from domiknows_lite.util.errors import InputError

_HOW = 'Give the example "item_shape": [rows, columns], and each item its pixels, row by row, as `features`.'


class PictureShape(NamedTuple):
    rows: int
    columns: int
    channels: int


def measure_pictures(examples: Sequence[Example]) -> dict[str, Any]:
    """The `shape` that all the pictures have, and the `largest` size of a pixel's value."""
    first = next((example for example in examples if example.items), None)
    if first is None:
        raise InputError("the training data has no items")
    given = first.record.get("item_shape")
    if given is None:
        raise first.error("the example has no `item_shape`, and the program reads its items as pictures", _HOW)
    if not (sides := as_shape(given)):
        raise first.error(f"`item_shape` must be a picture's rows and columns, not {brief(given)}", _HOW)
    shape = PictureShape(*sides, 3 if len(_pixels(first, first.items[0])) == 3 * sides[0] * sides[1] else 1)
    extremes = (_largest(pixels_of(example, shape)) for example in examples if example.items)
    return {"shape": list(shape), "largest": max(extremes)}


def pixels_of(example: Example, shape: PictureShape) -> np.ndarray:
    """A checked row for each item. Bytes stay bytes, and all else becomes float32."""
    given, size = example.record.get("item_shape"), shape.rows * shape.columns * shape.channels
    if given is not None and as_shape(given) != shape[:2]:
        message = f"`item_shape` is {brief(given)}, and that of the first training example is {brief(shape[:2])}"
        raise example.error(message, "Resize the pictures to one shape.")
    rows = [_pixels(example, item) for item in example.items]
    for item, row in zip(example.items, rows, strict=True):
        if len(row) != size:
            kind = f"{'a grey' if shape.channels == 1 else 'an RGB'} picture of {shape.rows} by {shape.columns}"
            raise example.error(f"{describe(item)} has {len(row):,} features, and {kind} has {size:,}")
    return np.array(rows) if rows else np.empty((0, size), np.uint8)


def _largest(pixels: np.ndarray) -> float:
    return float((pixels if pixels.dtype == np.uint8 else np.abs(pixels)).max())


def _pixels(example: Example, item: Record) -> np.ndarray:
    given = item.get("features")
    if isinstance(given, np.ndarray) and given.dtype == np.uint8 and given.ndim == 1:
        return given
    if given is None:
        raise example.error(f"{describe(item)} has no `features`", _HOW)
    try:
        with np.errstate(over="ignore"):
            pixels = np.asarray(given, np.float32)
        if pixels.ndim == 1 and np.isfinite(pixels).all():
            return pixels
    except (TypeError, ValueError, OverflowError):
        pass
    raise example.error(f"{describe(item)}: `features` must be a flat list of finite numbers, not {brief(given)}")
