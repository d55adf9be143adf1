"""Tokens and spans of tokens as items."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from domiknows_lite.data.example import MAX_ITEMS, Record
from domiknows_lite.data.options import bad_option
from domiknows_lite.util.errors import InputError, Source

MAX_SPAN_WIDTH = 100

Span = tuple[int, int]
"""The first token, and the one after the last."""


class Entity(NamedTuple):
    span: Span
    label: str


class SpanRelation(NamedTuple):
    """A gold relation between two spans."""

    head: Span
    tail: Span
    label: str


def check_width(width: Any, file: Source) -> None:
    """Check the `spans` option."""
    if width is not None and (type(width) is not int or not 1 <= width <= MAX_SPAN_WIDTH):
        raise bad_option("spans", f"the most tokens in a span, from 1 to {MAX_SPAN_WIDTH}", width, file)


def check_size(items: int, source: Source, hint: str) -> None:
    """Refuse an example of more than `MAX_ITEMS` items."""
    if items > MAX_ITEMS:
        raise InputError(f"the example has more than the limit of {MAX_ITEMS:,} items", source, hint)


def token_items(tokens: Sequence[str]) -> list[Record]:
    return [{"id": index, "text": token, "index": index} for index, token in enumerate(tokens)]


def span_id(span: Span) -> str:
    return f"{span[0]}:{span[1]}"


def span_item(tokens: Sequence[str], start: int, end: int) -> Record:
    return {"id": span_id((start, end)), "start": start, "end": end, "text": " ".join(tokens[start:end])}


def span_items(tokens: Sequence[str], width: int) -> list[Record]:
    """An unlabelled item for every span of up to `width` tokens, by start and then by end."""
    return [
        span_item(tokens, start, end)
        for start in range(len(tokens))
        for end in range(start + 1, min(start + width, len(tokens)) + 1)
    ]


def span_record(
    tokens: list[str],
    width: int,
    source: Source,
    entities: Iterable[Entity] | None = None,
    relations: Iterable[SpanRelation] = (),
) -> Record:
    """Every span as an item, unlabelled where `entities` is None. Gold labels that no item can carry are `missed`."""
    widest = min(width, len(tokens))
    check_size(widest * len(tokens) - widest * (widest - 1) // 2, source, "Split the text, or lower `spans`.")
    record: Record = {"tokens": tokens, "items": span_items(tokens, width)}
    if entities is None:
        return record
    labels: dict[Span, list[str]] = {}
    for item in record["items"]:
        item["labels"] = labels[item["start"], item["end"]] = []
    missed: list[str] = []
    for span, label in dict.fromkeys(entities):
        labels.get(span, missed).append(label)
    representable = []
    for relation in dict.fromkeys(relations):
        if relation.head in labels and relation.tail in labels:
            representable.append(relation)
        else:
            missed.append(relation.label)
    if representable:
        record["tuples"] = relation_tuples(representable)
    if missed:
        record["missed"] = missed
    return record


def relation_tuples(relations: Iterable[SpanRelation]) -> list[Record]:
    """One tuple for each pair of spans, with all of that pair's labels."""
    labels: dict[tuple[Span, Span], list[str]] = {}
    for head, tail, label in dict.fromkeys(relations):
        labels.setdefault((head, tail), []).append(label)
    return [{"of": [span_id(head), span_id(tail)], "labels": names} for (head, tail), names in labels.items()]
