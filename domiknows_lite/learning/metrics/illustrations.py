"""What the report needs in order to draw an example: such as its masks or its glyphs, as plain JSON."""

from __future__ import annotations

import base64
from collections.abc import Mapping
from typing import Protocol, runtime_checkable

import numpy as np

from domiknows_lite.data.example import Example, Record
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.learning.grids import as_shape
from domiknows_lite.learning.metrics.counts import VIEWS
from domiknows_lite.learning.metrics.outputs import overlap_iou

_LONGEST_SIDE, _MOST_GLYPHS = 96, 40

Views = Mapping[str, np.ndarray]
"""The `gold`, `local` and `inferred` labels of a frame."""


class Illustrator(Protocol):
    """Turns one sort of example into the JSON that the report draws."""

    def accepts(self, example: Example) -> bool: ...

    def illustrate(self, frame: Frame, number: int, views: Views, item_labels: Views) -> Record:
        """The fields to add to this example's record. `item_labels` has a row per item, with the judged labels."""


@runtime_checkable
class Illustrating(Protocol):
    """Any module of the network may be this."""

    def illustrator(self) -> Illustrator: ...


class Masks:
    """For an example whose items are the pixels of an image."""

    def accepts(self, example: Example) -> bool:
        return bool(_grid(example))

    def illustrate(self, frame: Frame, number: int, views: Views, item_labels: Views) -> Record:
        example, schema = frame.examples[number], frame.schema
        grid, depths = _grid(example), np.array([len(schema.ancestors(name)) for name in schema.names[0]])
        assert grid
        return {"masks": _masks(example, grid, item_labels, shown_names(frame), depths)}


class Glyphs:
    """For an example whose items are each a small picture."""

    def accepts(self, example: Example) -> bool:
        return bool(_glyph_shape(example))

    def illustrate(self, frame: Frame, number: int, views: Views, item_labels: Views) -> Record:
        shape = _glyph_shape(example := frame.examples[number])
        assert shape
        return {"glyphs": _glyphs(example, shape, item_labels, shown_names(frame))}


def shown_names(frame: Frame) -> list[str]:
    return [frame.schema.ontology.shown(name) for name in frame.schema.names[0]]


def _grid(example: Example) -> tuple[int, int] | None:
    shape = as_shape(example.record.get("shape"))
    return shape if shape and shape[0] * shape[1] == len(example.items) else None


def _glyph_shape(example: Example) -> tuple[int, int] | None:
    shape = as_shape(example.record.get("item_shape"))
    features = _features(example.items[:_MOST_GLYPHS]) if shape else None
    return shape if shape and features is not None and features.shape[1] / (shape[0] * shape[1]) in (1, 3) else None


def _features(items: list[Record]) -> np.ndarray | None:
    try:
        features = np.array([item.get("features") for item in items], float)
    except (TypeError, ValueError):
        return None
    return features if features.ndim == 2 and features.size else None


def _thinned(values: np.ndarray) -> np.ndarray:
    step = -(-max(values.shape[:2]) // _LONGEST_SIDE)
    return values[::step, ::step]


def _levels(features: np.ndarray) -> np.ndarray:
    """From 0 to 255. Features that are not from 0 to 1 are stretched to fit."""
    finite = np.nan_to_num(features, posinf=0, neginf=0)
    low, high = min(finite.min(), 0), max(finite.max(), 1)
    return ((finite - low) / (high - low) * 255).round()


def _raster(values: np.ndarray) -> Record:
    values = _thinned(values).astype(np.uint8)
    return {"shape": list(values.shape), "bytes": base64.b64encode(values.tobytes()).decode()}


def _masks(example: Example, grid: tuple[int, int], item_labels: Views, names: list[str], depths: np.ndarray) -> Record:
    """A pixel's code is 0, or 1 and up for the most specific of the `concepts` that holds there."""
    used = np.flatnonzero(np.any([labels.any(axis=0) for labels in item_labels.values()], axis=0))[:255]
    record: Record = {"concepts": [names[column] for column in used], "image": None}
    for view, labels in item_labels.items():
        ranks = np.pad(labels[:, used] * depths[used], ((0, 0), (1, 0)))
        record[view] = _raster(ranks.argmax(axis=1).reshape(grid))
    sizes = {
        view: ((labels & item_labels["gold"]).sum(), labels.sum(), item_labels["gold"].sum())
        for view, labels in item_labels.items()
    }
    record["iou"] = {view: float(overlap_iou(*sizes[view])) for view in VIEWS}
    if (features := _features(example.items)) is not None:
        channels = features[:, :3] if features.shape[1] >= 3 else features[:, [0, 0, 0]]
        record["image"] = _raster(_levels(channels).reshape(*grid, 3))
    return record


def _glyphs(example: Example, shape: tuple[int, int], item_labels: Views, names: list[str]) -> Record:
    features = _features(example.items[:_MOST_GLYPHS])
    assert features is not None
    pixels = _levels(features).reshape(len(features), *shape, -1)
    if pixels.shape[3] == 1:  # ink on paper
        pixels = (255 - pixels).repeat(3, axis=3)
    glyphs = [
        {"image": _raster(glyph)} | {view: true_names(labels[place], names) for view, labels in item_labels.items()}
        for place, glyph in enumerate(pixels)
    ]
    return {"items": glyphs, "length": len(example.items)}


def true_names(labels: np.ndarray, names: list[str]) -> list[str]:
    return [names[column] for column in np.flatnonzero(labels)]
