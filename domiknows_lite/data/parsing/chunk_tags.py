"""Tags that mark chunks of tokens: which scheme a file uses, the chunks, and the record that they label."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from domiknows_lite.data.example import Record
from domiknows_lite.data.options import bad_option, check_switch
from domiknows_lite.data.spans import Entity, check_width, span_item, span_record, token_items
from domiknows_lite.util.errors import InputError, Source
from domiknows_lite.util.files import STANDARD_INPUT

SCHEMES = ("prefix", "suffix", "untyped", "io", "literal")
"""`B-PER`; `PER-B`; `B`; `PER`, of which a run is one chunk; and tags that are labels as written, even `O`."""
OUTSIDE = ("O", "o")
NO_TAG = "_"

_PREFIXED = re.compile(r"(?P<marker>[BIESLUM])[-_](?P<type>.*)", re.IGNORECASE)
_SUFFIXED = re.compile(r"(?P<type>.+)[-_](?P<marker>[BIESLUM])", re.IGNORECASE)
_MARKERS, _USUAL_MARKERS = frozenset("BIESLUM"), frozenset("BIES")
UNTYPED_LABEL = "entity"

_Read = TypeVar("_Read")


def check_chunk_options(tags: Any, spans: Any, mentions: Any, scheme: Any, file: Source) -> None:
    check_switch("tags", tags, file)
    check_width(spans, file)
    if tags and spans:
        raise InputError("`tags` labels tokens, so it cannot go with `spans`", file)
    check_switch("mentions", mentions, file)
    if mentions and (tags or spans):
        raise InputError("`mentions` makes the tagged chunks the items, so it cannot go with `tags` or `spans`", file)
    if scheme is not None and scheme not in SCHEMES:
        raise bad_option("scheme", '"prefix", "suffix", "untyped", "io", "literal" or none', scheme, file)


def detect_scheme(file_tags: Iterable[str]) -> str:
    """The scheme that all the tags of a file show. One alone does not: `S` is a marker, or a part of speech."""
    tags = set(file_tags) - {*OUTSIDE, NO_TAG}
    prefixed, suffixed = ([m for m in map(shape.fullmatch, tags) if m] for shape in (_PREFIXED, _SUFFIXED))
    if len(prefixed) == len(tags):
        return "prefix"
    # S, M and L may be sizes, and L and U letter cases.
    if tags == {"S"} or (tags <= _MARKERS and "B" in tags) or (tags <= _USUAL_MARKERS and "I" in tags):
        return "untyped"
    begun, inside = ({m["type"] for m in suffixed if m["marker"].upper() == marker} for marker in "BI")
    if len(suffixed) == len(tags):
        if begun or inside or {m["marker"].upper() for m in suffixed} <= {"S", "U"}:
            return "suffix"
    elif begun & inside and 2 * len(suffixed) > len(tags):
        return "suffix"
    is_sure = any(m["marker"] in "BIbi" and m["type"].strip("-_") for m in prefixed)
    return "prefix" if is_sure or 2 * len(prefixed) >= len(tags) else "io"


@lru_cache(maxsize=4096)
def split_tag(tag: str, scheme: str) -> tuple[str, str]:
    """The marker and the type. A tag outside every chunk has the marker `O`."""
    if scheme == "literal":
        return "S", tag
    if tag in OUTSIDE:
        return "O", ""
    if scheme == "io":
        return "I", tag
    if match := (_SUFFIXED if scheme == "suffix" else _PREFIXED).fullmatch(tag):
        return match["marker"].upper(), sys.intern(match["type"])
    return (tag, UNTYPED_LABEL) if tag in (_MARKERS if scheme == "untyped" else _USUAL_MARKERS) else ("I", tag)


def decode_tags(tags: Sequence[str], scheme: str, source_of: Callable[[int], Source]) -> list[Entity] | None:
    """The chunks that a sentence's tags mark, or None if all are `_`. `source_of` places a token, by its index.

    One rule reads every scheme: a tag continues the previous chunk of its type, unless either marks a boundary.
    """
    if all(tag == NO_TAG for tag in tags):
        return None
    entities: list[Entity] = []
    open_label = None
    for index, tag in enumerate(tags):
        marker, label = split_tag(tag, scheme)
        if marker == "O":
            open_label = None
            continue
        if not label or tag == NO_TAG:
            cause = "a tag is `_` in a sentence that has other tags" if label else f"the tag `{tag}` names no type"
            hint = "Write `O` for a token outside every entity, and a tag like `B-PER` inside."
            raise InputError(cause, source_of(index), hint)
        if label.casefold() == open_label and marker not in "BSU":
            entities[-1] = Entity((entities[-1].span[0], index + 1), entities[-1].label)
        else:
            entities.append(Entity((index, index + 1), label))
        open_label = None if marker in "ESLU" else label.casefold()
    return entities


def chunk_record(
    tokens: list[str], entities: list[Entity] | None, source: Source, tags: bool, spans: int | None, mentions: bool
) -> Record:
    """A sentence whose items are its `mentions`, its `spans`, or else its tokens, with BIO `tags` or with types."""
    if mentions:
        if entities is None:
            raise InputError("`mentions` needs tags that mark them, and this sentence has none", source)
        return {"tokens": tokens, "items": [span_item(tokens, *span) | {"labels": [label]} for span, label in entities]}
    if spans:
        return span_record(tokens, spans, source, entities)
    items = token_items(tokens)
    if entities is not None:
        label_tokens(items, entities, tags)
    return {"items": items}


def label_tokens(items: list[Record], entities: list[Entity], tags: bool) -> None:
    for item in items:
        item["labels"] = ["O"] if tags else []
    for (start, end), label in entities:
        for index in range(start, end):
            items[index]["labels"] = [sys.intern(f"{'B' if index == start else 'I'}-{label}") if tags else label]


def rereadable(path: Path | str, read: Callable[[], Iterable[_Read]]) -> Callable[[], Iterable[_Read]]:
    """`read` for a reader that goes through its input more than once. A pipe cannot be read again, so it is held."""
    return read if str(path) != STANDARD_INPUT and os.path.isfile(path) else list(read()).__iter__
