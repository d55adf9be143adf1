"""A result as a document, and the parts of one that every writer needs."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cache
from typing import Any

from domiknows_lite.data.documents import Document
from domiknows_lite.data.example import Record
from domiknows_lite.data.offsets import UTF16, WIDE, Offsets, tokens_and_spans
from domiknows_lite.data.parsing.chunk_tags import UNTYPED_LABEL
from domiknows_lite.data.readers.jsonl import json_line
from domiknows_lite.data.remarks import Remarks
from domiknows_lite.data.spans import Entity, Span, SpanRelation
from domiknows_lite.data.tokenizer import token_offsets
from domiknows_lite.ontology.model import THING
from domiknows_lite.util.errors import InputError, Source

_TAG = re.compile(r"(?P<marker>[BI])-(?P<type>.+)")
_SUFFIX_TAG = re.compile(r"(?P<type>.+)-(?P<marker>[BI])")
_TAG_SHAPES = {"suffix": "{1}-{0}", "untyped": "{0}", "io": "{1}", "literal": "{1}"}
_RESULT_FIELDS = frozenset(
    {"items", "tuples", "tokens", "missed", "unknown", "known", "status", "objective", "gap", "conflict"}
    | {"explanations", "inference", "alternatives", "probability", "exact", "evidence"}
)
_ITEM_FIELDS = frozenset(
    {"id", "text", "index", "start", "end", "start_char", "end_char", "kind", "labels", "input_labels", "scores"}
    | {"known", "unknown", "features"}
)


class Answers:
    """Turns results into documents. Only the most specific labels are kept, under the names that `rename` maps from."""

    def __init__(
        self, ancestors: Callable[[str], Collection[str]], rename: Mapping[str, str | None], remarks: Remarks
    ) -> None:
        self._above, self._remarks = cache(lambda name: frozenset(ancestors(name)) - {name}), remarks
        concepts = list(rename.values())
        self._names = {concept: label for label, concept in rename.items() if concepts.count(concept) == 1}

    def _labels(self, entry: Record) -> list[str]:
        labels = entry.get("labels") or []
        above = {name for label in labels for name in self._above(label)}
        return [self._names.get(label, label) for label in labels if label not in above]

    def document(self, result: Record, source: Source, style: Record) -> Document:
        is_row = result.get("tokens") is None and len(result["items"]) == 1 and "index" not in result["items"][0]
        if is_row or (found := tokens_and_spans(result)) is None:
            raise InputError("its items are not words of a text, so only JSON Lines can hold the answer", source)
        (tokens, spans), items = found, result["items"]
        fields = {key: result[key] for key in result if key not in _RESULT_FIELDS}
        own = {f"input_{key}": key for key in ("status", "objective", "gap")}  # which the result has set aside
        document = Document(tokens, fields={own.get(key, key): value for key, value in fields.items()}, style=style)
        if isinstance(text := result.get("text"), str) and token_offsets(text, tokens) is not None:
            document.text = document.fields.pop("text")
        are_tokens = result.get("tokens") is None
        if are_tokens:
            keys = dict.fromkeys(key for item in items for key in item if key not in _ITEM_FIELDS)
            document.columns = {key: [item.get(key) for item in items] for key in keys}
        if not all("labels" in item for item in items):  # inference found no answer
            return document
        labels = list(map(self._labels, items))
        placed = [(span, names, item) for span, names, item in zip(spans, labels, items, strict=True) if span]
        unplaced = sum(len(names) for span, names in zip(spans, labels, strict=True) if not span)
        self._remarks.add("the label of an item that has no words is left out", source, unplaced)
        if are_tokens and style.get("scheme") != "literal":
            entities = _chunks(labels, style.get("scheme"))
        else:
            entities = [Entity(span, name) for span, names, _ in placed for name in names]
        span_of = {item["id"]: span for span, _, item in placed}
        if are_tokens:  # a relation of a token is one of the entity that it is in
            span_of |= {items[at]["id"]: span for span, _ in entities for at in range(*span)}
        relations = []
        for entry in result.get("tuples") or ():
            ends = [span_of[part] for part in entry["of"] if part in span_of]
            if len(ends) == len(entry["of"]) == 2:
                relations += [SpanRelation(ends[0], ends[1], name) for name in self._labels(entry)]
            else:
                self._remarks.add("a relation that is not of two spans is left out", source, len(self._labels(entry)))
        document.relations = sorted(set(relations))
        untyped = {end for relation in relations for end in relation[:2]} - {span for span, _ in entities}
        document.entities = sorted([*entities, *(Entity(span, THING) for span in untyped)])
        for span, names, item in () if are_tokens else placed:
            if names or span in untyped:
                document.describe(span, {key: value for key, value in item.items() if key not in _ITEM_FIELDS})
        return document


def _chunks(labels: list[list[str]], scheme: str | None) -> list[Entity]:
    """A run of tokens of one type is an entity, and a `B-` tag starts a new one."""
    entities: list[Entity] = []
    open_at: dict[str, int] = {}
    for at, names in enumerate(labels):
        earlier, open_at = open_at, {}
        for name in names:
            match = _TAG.fullmatch(name) or (scheme == "suffix" and _SUFFIX_TAG.fullmatch(name))
            marker, label = match.group("marker", "type") if match else ("I", name)
            if name == "O":
                continue
            if marker == "I" and label in earlier:
                open_at[label] = place = earlier[label]
                entities[place] = Entity((entities[place].span[0], at + 1), label)
            else:
                open_at[label] = len(entities)
                entities.append(Entity((at, at + 1), label))
    return entities


class Text:
    """A document's text, which is its tokens with spaces between them if it has no other.

    With `as_read`, offsets count an emoji as two characters if the document's file did.
    """

    def __init__(self, document: Document, as_read: bool = False) -> None:
        self.text = " ".join(document.tokens) if document.text is None else document.text
        self.tokens = token_offsets(self.text, document.tokens) or []
        is_utf16 = as_read and document.style.get("unit") == UTF16
        self._wide = [match.start() for match in WIDE.finditer(self.text)] if is_utf16 else []

    def offsets(self, span: Span) -> Offsets:
        start, end = self.tokens[span[0]][0], self.tokens[span[1] - 1][1]
        return start + bisect_left(self._wide, start), end + bisect_left(self._wide, end)

    def bounds(self, span: Span, start: str = "start", end: str = "end") -> Record:
        return dict(zip((start, end), self.offsets(span), strict=True))

    def quote(self, span: Span) -> str:
        return self.text[self.tokens[span[0]][0] : self.tokens[span[1] - 1][1]]


def numbered_relations(document: Document) -> list[tuple[int, int, str]]:
    """Each relation, with the places in `entities` of the first entity on its head and on its tail."""
    first = {span: place for place, (span, _) in reversed(list(enumerate(document.entities or ())))}
    return [(first[head], first[tail], label) for head, tail, label in document.relations]


def apart(entities: Iterable[Entity]) -> tuple[list[Entity], list[Entity]]:
    """Entities that do not overlap, the earliest and then the longest first, and the rest."""
    kept: list[Entity] = []
    rest: list[Entity] = []
    for entity in sorted(entities, key=lambda entity: (entity.span[0], -entity.span[1])):
        (rest if kept and entity.span[0] < kept[-1].span[1] else kept).append(entity)
    return kept, rest


def tags_of(document: Document) -> list[str] | None:
    """BIO tags, unless the style names another `scheme`."""
    if document.entities is None:
        return None
    tags, scheme = ["O"] * len(document.tokens), str(document.style.get("scheme"))
    for (start, end), label in apart(document.entities)[0]:
        # A marker alone would lose any other type.
        shape = _TAG_SHAPES.get("io" if scheme == "untyped" and label != UNTYPED_LABEL else scheme, "{0}-{1}")
        tags[start:end] = [shape.format("B", label)] + [shape.format("I", label)] * (end - start - 1)
    return tags


def json_list(values: Iterable[Any]) -> Iterator[bytes]:
    """A JSON list with a member on each line. It comes whole, so that an error leaves no list unclosed."""
    members = b",\n".join(json_line(value).rstrip() for value in values)
    yield b"[\n%b\n]\n" % members if members else b"[]\n"
