"""What the report needs in order to draw an example: its masks, its glyphs or its chains, as plain JSON."""

from __future__ import annotations

import base64
from collections.abc import Mapping
from typing import Any

import numpy as np

from domiknows_lite.data.example import Example, Record
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.learning.metrics.counts import VIEWS
from domiknows_lite.learning.metrics.outputs import overlap_iou
from domiknows_lite.methods.coreference.chains.scores import chain_numbers

_LONGEST_SIDE, _MOST_GLYPHS, _MOST_TOKENS, _MOST_MENTIONS = 96, 40, 300, 300

Views = Mapping[str, np.ndarray]
"""The `gold`, `local` and `inferred` labels of a frame."""


def can_illustrate(example: Example, chain_relation: str | None) -> bool:
    return bool(_grid(example) or _glyph_shape(example) or (chain_relation and _has_spans(example)))


def illustration(frame: Frame, number: int, views: Views, judged: np.ndarray, chain_relation: str | None) -> Record:
    """The fields to add to the record of an example that can be illustrated."""
    example, rows = frame.examples[number], slice(*frame.items.starts[number : number + 2])
    own = {view: frame.items.view(labels)[rows] & frame.items.view(judged)[rows] for view, labels in views.items()}
    names = [frame.schema.ontology.shown(name) for name in frame.schema.names[0]]
    if grid := _grid(example):
        depths = np.array([len(frame.schema.ancestors(name)) for name in frame.schema.names[0]])
        return {"masks": _masks(example, grid, own, names, depths)}
    if shape := _glyph_shape(example):
        return {"glyphs": _glyphs(example, shape, own, names)}
    assert chain_relation
    links = {view: _links(frame, number, views[view], chain_relation) for view in ("gold", "inferred")}
    links["gold"] = _with_listed(links["gold"], example, frame, chain_relation)
    return {"chains": _mentions(example, links, own, names)}


def _shape(value: Any) -> tuple[int, int] | None:
    """The field may be a user's own, and mean something else."""
    is_shape = isinstance(value, list | tuple) and len(value) == 2 and all(type(n) is int and n > 0 for n in value)
    return tuple(value) if is_shape else None


def _grid(example: Example) -> tuple[int, int] | None:
    shape = _shape(example.record.get("shape"))
    return shape if shape and shape[0] * shape[1] == len(example.items) else None


def _glyph_shape(example: Example) -> tuple[int, int] | None:
    shape = _shape(example.record.get("item_shape"))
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


def _masks(example: Example, grid: tuple[int, int], own: Views, names: list[str], depths: np.ndarray) -> Record:
    """A pixel's code is 0, or 1 and up for the most specific of the `concepts` that holds there."""
    used = np.flatnonzero(np.any([labels.any(axis=0) for labels in own.values()], axis=0))[:255]
    record: Record = {"concepts": [names[column] for column in used], "image": None}
    for view, labels in own.items():
        ranks = np.pad(labels[:, used] * depths[used], ((0, 0), (1, 0)))
        record[view] = _raster(ranks.argmax(axis=1).reshape(grid))
    sizes = {view: ((labels & own["gold"]).sum(), labels.sum(), own["gold"].sum()) for view, labels in own.items()}
    record["iou"] = {view: float(overlap_iou(*sizes[view])) for view in VIEWS}
    if (features := _features(example.items)) is not None:
        channels = features[:, :3] if features.shape[1] >= 3 else features[:, [0, 0, 0]]
        record["image"] = _raster(_levels(channels).reshape(*grid, 3))
    return record


def _glyphs(example: Example, shape: tuple[int, int], own: Views, names: list[str]) -> Record:
    features = _features(example.items[:_MOST_GLYPHS])
    assert features is not None
    pixels = _levels(features).reshape(len(features), *shape, -1)
    if pixels.shape[3] == 1:  # ink on paper
        pixels = (255 - pixels).repeat(3, axis=3)
    glyphs = [
        {"image": _raster(glyph)} | {view: _true(labels[place], names) for view, labels in own.items()}
        for place, glyph in enumerate(pixels)
    ]
    return {"items": glyphs, "length": len(example.items)}


def _true(labels: np.ndarray, names: list[str]) -> list[str]:
    return [names[column] for column in np.flatnonzero(labels)]


def _has_spans(example: Example) -> bool:
    tokens = example.record.get("tokens")
    return isinstance(tokens, list) and any(_span(item, len(tokens)) for item in example.items)


def _span(item: Record, length: int) -> tuple[int, int] | None:
    start, end = item.get("start"), item.get("end")
    return (start, end) if type(start) is int and type(end) is int and 0 <= start < end <= length else None


def _links(frame: Frame, number: int, labels: np.ndarray, relation: str) -> np.ndarray:
    table = frame.tables[2]
    rows = slice(*table.starts[number : number + 2])
    return table.members[rows][table.view(labels)[rows, frame.schema.column[relation]]] - frame.items.starts[number]


def _with_listed(pairs: np.ndarray, example: Example, frame: Frame, relation: str) -> np.ndarray:
    """A gold link that is no candidate still joins its chain."""
    if 2 not in example.tuples:
        return pairs
    names, graph = frame.schema.ontology.names, frame.schema.graph
    told = [entry.get("labels") or () for entry in example.tuples[2]]
    linking = {label for label in set().union(*told) if relation in graph.ancestors(names[label])}
    return np.concatenate([pairs, example.members[2][[not linking.isdisjoint(labels) for labels in told]]])


def _mentions(example: Example, pairs: Views, own: Views, names: list[str]) -> Record:
    """The top of the document. Chains are found over all of it, and are 0 for a mention that is alone in its own."""
    tokens = example.record["tokens"]
    spans = {place: span for place, item in enumerate(example.items) if (span := _span(item, len(tokens)))}
    order = sorted(spans, key=lambda place: (spans[place][0], -spans[place][1]))
    shown = [place for place in order if spans[place][0] < _MOST_TOKENS][:_MOST_MENTIONS]
    end = min(max([_MOST_TOKENS, *(spans[place][1] for place in shown)]), 2 * _MOST_TOKENS)
    if order[len(shown) :]:
        end = min(end, spans[order[len(shown)]][0])
    shown = [place for place in shown if spans[place][0] < end]
    mentions: list[Record] = [{"start": spans[place][0], "end": min(spans[place][1], end)} for place in shown]
    for view, links in pairs.items():
        numbers = chain_numbers(len(example.items), links)
        numbers = np.where(np.bincount(numbers)[numbers] > 1, numbers + 1, 0)
        for mention, place in zip(mentions, shown, strict=True):
            mention[view] = {"chain": int(numbers[place]), "labels": _true(own[view][place], names)}
    return {"tokens": [str(token)[:100] for token in tokens[:end]], "length": len(tokens), "mentions": mentions}
