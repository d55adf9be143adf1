"""Examples whose items are the pixels of an image."""

from __future__ import annotations

from collections.abc import Sequence

from domiknows_lite.data.example import Example, brief


def grid_of(examples: Sequence[Example]) -> tuple[int, int]:
    """The rows and columns that all of these examples have."""
    first = examples[0].record.get("shape")
    for example in examples:
        shape, count = example.record.get("shape"), len(example.items)
        if shape is None:
            hint = 'Give it "shape": [rows, columns], and an item for each pixel, row by row.'
            raise example.error("the example has no `shape`, and the program reads it as an image", hint)
        whole = isinstance(shape, list) and len(shape) == 2 and all(type(side) is int and side > 0 for side in shape)
        if not whole or shape[0] * shape[1] != count:
            raise example.error(f"`shape` must be the rows and columns of the {count:,} items, not {brief(shape)}")
        if shape != first:
            message = f"this image is {brief(shape)}, and that of {examples[0].source} is {brief(first)}"
            raise example.error(message, "Resize the images to one shape.")
    assert first is not None
    return first[0], first[1]
