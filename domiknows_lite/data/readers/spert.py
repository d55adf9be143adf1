"""SpERT's JSON: a list of sentences, each with its tokens, its entities and the relations between them."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

from domiknows_lite.data.example import Example, Record, brief
from domiknows_lite.data.options import attribute_name
from domiknows_lite.data.spans import Entity, Span, SpanRelation, check_width, relation_tuples, span_item, span_record
from domiknows_lite.util.errors import InputError, Source, counted
from domiknows_lite.util.files import display_name, read_text

_SPACE = re.compile(r"\s*")
_SENTENCE_KEYS = ("tokens", "entities", "relations", "orig_id")
_ENTITY_KEYS = ("type", "start", "end")
_RELATION_KEYS = ("type", "head", "tail")


def read_spert(path: Path | str, *, spans: int | None = None) -> Iterator[Example]:
    """With `spans`, every span of up to that many tokens is an item. Without, the given entities are."""
    name = display_name(path)
    check_width(spans, Source(name))
    for sentence, source in _Json(read_text(path), name).sentences():
        yield Example(_record(_fields(sentence, _SENTENCE_KEYS, "a sentence", source), spans, source), source)


class _Json:
    """Decodes one sentence at a time, so that each knows its place in the file."""

    def __init__(self, text: str, name: str) -> None:
        self._text, self._name, self._at = text, name, 0
        self._decoder = json.JSONDecoder(object_pairs_hook=_without_repeats)
        self._counted_to, self._line, self._line_start = 0, 1, 0

    def sentences(self) -> Iterator[tuple[Any, Source]]:
        """The members of a list, or objects that follow one another as in JSON Lines."""
        while self._peek():
            if not self._take("["):
                yield self._value()
            elif not self._take("]"):
                yield self._value()
                while self._take(","):
                    yield self._value()
                if not self._take("]"):
                    self._refuse("Expecting ',' or ']'")

    def _peek(self) -> str:
        if space := _SPACE.match(self._text, self._at):
            self._at = space.end()
        return self._text[self._at : self._at + 1]

    def _take(self, mark: str) -> bool:
        is_next = self._peek() == mark
        self._at += is_next
        return is_next

    def _here(self) -> Source:
        if breaks := self._text.count("\n", self._counted_to, self._at):
            self._line += breaks
            self._line_start = self._text.rindex("\n", self._counted_to, self._at) + 1
        self._counted_to = self._at
        return Source(self._name, self._line, self._at - self._line_start + 1)

    def _value(self) -> tuple[Any, Source]:
        self._peek()
        source = self._here()
        try:
            value, self._at = self._decoder.raw_decode(self._text, self._at)
        except json.JSONDecodeError as error:
            self._at = error.pos
            self._refuse(error.msg)
        except (RecursionError, ValueError) as error:
            raise InputError(f"cannot read this JSON: {error}", source) from None
        return value, source

    def _refuse(self, cause: str) -> NoReturn:
        if not self._peek():
            self._at, cause = len(self._text) - 1, "the file ends too soon"
        here = self._here()
        line = self._text[self._line_start : self._text.index("\n", self._at)]
        raise InputError(f"not valid JSON: {cause}", Source(here.file, here.line, here.column, line)) from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> Record:
    fields: Record = {}
    for key, value in pairs:
        if key in fields:
            raise ValueError(f"an object has `{key}` twice")
        fields[key] = value
    return fields


def _fields(value: Any, keys: tuple[str, ...], what: str, source: Source) -> Record:
    """An object, with the keys that we know in lower case: `Entities` must not pass for an unlabelled sentence."""
    if not isinstance(value, dict):
        raise InputError(f"{what} must be an object with `{keys[0]}`, not {brief(value)}", source)
    fields = {key.strip().lower() if key.strip().lower() in keys else key: entry for key, entry in value.items()}
    if len(fields) < len(value):
        raise InputError(f"{what} has a key twice, in different letter case", source)
    return fields


def _members(sentence: Record, key: str, keys: tuple[str, ...], source: Source) -> list[Record] | None:
    members = sentence.pop(key, None)
    if members is not None and not isinstance(members, list):
        raise InputError(f"`{key}` must be a list, not {brief(members)}", source)
    return None if members is None else [_fields(member, keys, f"each of `{key}`", source) for member in members]


def _record(sentence: Record, width: int | None, source: Source) -> Record:
    tokens = _tokens(sentence, source)
    entities = _members(sentence, "entities", _ENTITY_KEYS, source)
    relations = _members(sentence, "relations", _RELATION_KEYS, source)
    if entities is None and not width:
        hint = "To find entities in bare text, give the reader `spans`, the most tokens that one may have."
        raise InputError("the sentence has no `entities` to serve as its items", source, hint)
    places = [_span(entity, len(tokens), source) for entity in entities or ()]
    span_relations = [_span_relation(relation, places, source) for relation in relations or ()]
    gold: list[Entity] | None = None
    if entities is not None and (
        span_relations or not entities or any(entity.get("type") is not None for entity in entities)
    ):
        gold = [Entity(span, _type(entity, "entity", source)) for span, entity in zip(places, entities, strict=True)]
    if width:
        record = span_record(tokens, width, source, gold, span_relations)
    else:
        record = {"tokens": tokens, "items": _given_items(tokens, places, entities or [], gold)}
        if span_relations:
            record["tuples"] = relation_tuples(span_relations)
    if "orig_id" in sentence and "id" not in sentence:
        sentence["id"] = sentence.pop("orig_id")
    if clash := sentence.keys() & {"items", "tuples", "missed"}:
        raise InputError(f"a SpERT sentence cannot have `{min(clash)}`", source, "Read records with `jsonl`.")
    return sentence | record


def _tokens(sentence: Record, source: Source) -> list[str]:
    if "tokens" not in sentence:
        raise InputError(f"the sentence has no `tokens`; its keys are {brief(list(sentence))}", source)
    tokens = sentence.pop("tokens")
    if not isinstance(tokens, list):
        raise InputError(f"`tokens` must be a list of strings, not {brief(tokens)}", source)
    for token in tokens:
        if not isinstance(token, str):
            raise InputError(f"each of `tokens` must be a string, not {brief(token)}", source)
        if not token.isascii() and re.search("[\ud800-\udfff]", token):
            raise InputError(f"the token {token!a} holds half of a surrogate pair", source)
    return tokens


def _whole(member: Record, key: str, source: Source) -> int:
    value = member.get(key)
    if type(value) is int or (type(value) is float and value.is_integer()):
        return int(value)
    raise InputError(f"`{key}` must be a whole number in {brief(member)}", source)


def _type(member: Record, what: str, source: Source) -> str:
    label = member.get("type")
    if not isinstance(label, str) or not label.strip():
        raise InputError(f"the {what} {brief(member)} needs a `type`, the name of its label", source)
    return label.strip()


def _span(entity: Record, tokens: int, source: Source) -> Span:
    start, end = _whole(entity, "start", source), _whole(entity, "end", source)
    if not 0 <= start < end <= tokens:
        message = f"the entity {brief(entity)} is not a span of the sentence's {counted(tokens, 'token')}"
        raise InputError(message, source, "`start` counts tokens from 0, and `end` is one past the last token.")
    return start, end


def _span_relation(relation: Record, places: list[Span], source: Source) -> SpanRelation:
    head, tail = _whole(relation, "head", source), _whole(relation, "tail", source)
    if min(head, tail) < 0 or max(head, tail) >= len(places):
        message = f"the relation {brief(relation)} points outside the {counted(len(places), 'entity', 'entities')}"
        raise InputError(message, source, "`head` and `tail` are places in `entities`, counted from 0.")
    return SpanRelation(places[head], places[tail], _type(relation, "relation", source))


def _given_items(
    tokens: list[str], places: list[Span], entities: list[Record], gold: list[Entity] | None
) -> list[Record]:
    """Entities on one span are one item with several labels."""
    items = {span: span_item(tokens, *span) for span in dict.fromkeys(places)}
    for span, entity in zip(places, entities, strict=True):
        items[span].update((attribute_name(key), value) for key, value in entity.items() if key not in _ENTITY_KEYS)
    for span, label in dict.fromkeys(gold or ()):
        items[span].setdefault("labels", []).append(label)
    return list(items.values())
