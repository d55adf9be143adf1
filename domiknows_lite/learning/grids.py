"""Examples whose items are the pixels of an image."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from domiknows_lite.data.example import Example, brief


def as_shape(value: Any) -> tuple[int, int] | None:
    """Rows and columns, if the value is that. A field named `shape` may be a user's, and mean something else."""
    is_shape = isinstance(value, list | tuple) and len(value) == 2 and all(type(n) is int and n > 0 for n in value)
    return tuple(value) if is_shape else None


def grid_of(examples: Sequence[Example]) -> tuple[int, int]:
    """The rows and columns that all of these examples have."""
    first = examples[0].record.get("shape")
    for example in examples:
        shape, count = example.record.get("shape"), len(example.items)
        if shape is None:
            hint = 'Give it "shape": [rows, columns], and an item for each pixel, row by row.'
            raise example.error("the example has no `shape`, and the program reads it as an image", hint)
        if not as_shape(shape) or shape[0] * shape[1] != count:
            raise example.error(f"`shape` must be the rows and columns of the {count:,} items, not {brief(shape)}")
        if shape != first:
            message = f"this image is {brief(shape)}, and that of {examples[0].source} is {brief(first)}"
            raise example.error(message, "Resize the images to one shape.")
    assert first is not None
    return first[0], first[1]
