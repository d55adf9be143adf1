"""SpERT's JSON: a list of sentences, each with its tokens, its entities and the relations between them."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from domiknows_lite.data.documents import UNTYPED, Document, ItemShape, attribute_names
from domiknows_lite.data.example import Example, Record, brief
from domiknows_lite.data.parsing.json_values import (
    fields_of,
    json_values,
    label_of,
    others,
    pop_objects,
    strings_of,
    whole,
)
from domiknows_lite.data.remarks import Remarks
from domiknows_lite.data.spans import Entity, Span, SpanRelation
from domiknows_lite.util.errors import InputError, Source, counted
from domiknows_lite.util.files import display_name

_SENTENCE_KEYS = ("tokens", "entities", "relations", "orig_id")
_ENTITY_KEYS = ("type", "start", "end")
_RELATION_KEYS = ("type", "head", "tail")


def read_spert(
    path: Path | str, *, spans: int | None = None, tags: bool = False, mentions: bool = True
) -> Iterator[Example]:
    """With `spans`, every span of up to that many tokens is an item. Without, the given entities are.

    `tags` and `mentions` come from a model whose items are tokens.
    """
    shape = ItemShape.checked(spans, tags, mentions, Source(display_name(path)))
    with Remarks() as remarks:
        for sentence, source in json_values(path):
            document = _document(fields_of(sentence, _SENTENCE_KEYS, "a sentence", source), source)
            yield document.example(shape, "spert", source, remarks)


def _document(sentence: Record, source: Source) -> Document:
    if "tokens" not in sentence:
        raise InputError(f"the sentence has no `tokens`; its keys are {brief(list(sentence))}", source)
    document = Document(strings_of(sentence.pop("tokens"), "tokens", source), fields=sentence)
    entities = pop_objects(sentence, "entities", _ENTITY_KEYS, source)
    relations = pop_objects(sentence, "relations", _RELATION_KEYS, source)
    if relations and entities is None:
        raise InputError("the sentence has `relations`, and no `entities` for them to relate", source)
    places = [_span(entity, len(document.tokens), source) for entity in entities or ()]
    document.relations = [_span_relation(relation, places, source) for relation in relations or ()]
    if entities is not None:
        is_typed = relations or any(entity.get("type") is not None for entity in entities)
        document.entities = []
        for span, entity in zip(places, entities, strict=True):
            document.entities.append(Entity(span, label_of(entity, "type", "entity", source) if is_typed else UNTYPED))
            document.describe(span, attribute_names(others(entity, _ENTITY_KEYS)))
    if "orig_id" in sentence and "id" not in sentence:
        sentence["id"] = sentence.pop("orig_id")
    return document


def _span(entity: Record, tokens: int, source: Source) -> Span:
    start, end = whole(entity, "start", source), whole(entity, "end", source)
    if not 0 <= start < end <= tokens:
        message = f"the entity {brief(entity)} is not a span of the sentence's {counted(tokens, 'token')}"
        raise InputError(message, source, "`start` counts tokens from 0, and `end` is one past the last token.")
    return start, end


def _span_relation(relation: Record, places: list[Span], source: Source) -> SpanRelation:
    head, tail = whole(relation, "head", source), whole(relation, "tail", source)
    if min(head, tail) < 0 or max(head, tail) >= len(places):
        message = f"the relation {brief(relation)} points outside the {counted(len(places), 'entity', 'entities')}"
        raise InputError(message, source, "`head` and `tail` are places in `entities`, counted from 0.")
    return SpanRelation(places[head], places[tail], label_of(relation, "type", "relation", source))
