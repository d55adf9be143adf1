"""Tokens with entities and relations: what every span format is read into, and written from."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple, Self

from domiknows_lite.data.example import Example, Record
from domiknows_lite.data.options import attribute_name, check_switch
from domiknows_lite.data.remarks import Remarks
from domiknows_lite.data.spans import (
    Entity,
    Span,
    SpanRelation,
    check_size,
    check_width,
    relation_tuples,
    span_item,
    span_record,
    token_items,
)
from domiknows_lite.util.errors import InputError, Source

MAX_RELATIONS = 1_000_000
MAX_COVERED_TOKENS = 10_000_000
"""By all of an example's entities together. Nested ones would otherwise take quadratic time."""
UNTYPED = ""
"""The label of an entity whose type is left to find."""

_BUILT_FIELDS = frozenset({"items", "tuples", "missed"})


class ItemShape(NamedTuple):
    """The items: all `spans` up to a width, else tokens with BIO `tags`, else the given `mentions`, else tokens."""

    spans: int | None = None
    tags: bool = False
    mentions: bool = False

    @classmethod
    def checked(cls, spans: int | None, tags: bool, mentions: bool, file: Source) -> Self:
        check_width(spans, file)
        check_switch("tags", tags, file)
        check_switch("mentions", mentions, file)
        if tags and spans:
            raise InputError("`tags` labels tokens, so it cannot go with `spans`", file)
        return cls(spans, tags, mentions and not (spans or tags))


class DocumentExample(Example):
    """An example that knows the `format` of its file, and in `style` the choices that the file made within it."""

    __slots__ = ("format", "style")
    format: str
    style: Record


@dataclass
class Document:
    """`entities` is None if nobody has marked any. `text`, if it is known, is spelt by the tokens."""

    tokens: list[str]
    entities: list[Entity] | None = None
    relations: list[SpanRelation] = field(default_factory=list)
    text: str | None = None
    fields: Record = field(default_factory=dict)
    """The example's other fields, such as `id`."""
    attributes: dict[Span, Record] = field(default_factory=dict)
    """The entities' other fields."""
    columns: dict[str, list] = field(default_factory=dict)
    """The tokens' other fields."""
    missed: list[str] = field(default_factory=list)
    """Gold labels that have no tokens."""
    style: Record = field(default_factory=dict)

    def describe(self, span: Span, attributes: Record) -> None:
        if attributes:
            self.attributes.setdefault(span, {}).update(attributes)

    def example(self, shape: ItemShape, format: str, source: Source, remarks: Remarks) -> DocumentExample:
        self._check(source)
        gold = None if self.entities and self.entities[0].label == UNTYPED else self.entities
        if shape.mentions:
            record = self._given_entities(source)
        else:
            what = "an entity's other fields are left out, since the items are not the given entities"
            remarks.add(what, source, len(self.attributes))
            if shape.spans:
                record = span_record(self.tokens, shape.spans, source, gold, self.relations)
            else:
                record = self._tokens(gold, shape.tags, source, remarks)
        if self.missed:
            record["missed"] = [*record.get("missed", ()), *self.missed]
        example = DocumentExample(self.fields | ({} if self.text is None else {"text": self.text}) | record, source)
        example.format, example.style = format, self.style
        return example

    def _check(self, source: Source) -> None:
        if clash := self.fields.keys() & _BUILT_FIELDS:
            raise InputError(f"a text of this format cannot have `{min(clash)}`", source, "Read records with `jsonl`.")
        entities = self.entities or []
        if len({entity.label == UNTYPED for entity in entities}) > 1:
            start, end = next(span for span, label in entities if label == UNTYPED)
            raise InputError(
                f"the entity `{' '.join(self.tokens[start:end][:10])}` has no label, and others do", source
            )
        if sum(end - start for (start, end), _ in entities) > MAX_COVERED_TOKENS:
            raise InputError(f"the entities cover more than the limit of {MAX_COVERED_TOKENS:,} tokens", source)

    def _given_entities(self, source: Source) -> Record:
        """Entities on one span are one item with several labels."""
        if self.entities is None:
            hint = "To find entities in bare text, give the reader `spans`, the most tokens that one may have."
            hint += ' For a model with `span_finder`, give each record `"items": []`.'
            raise InputError("the sentence has no `entities` to serve as its items", source, hint)
        items = {span: span_item(self.tokens, *span) for span, _ in self.entities}
        for span, attributes in self.attributes.items():
            items[span].update(attributes)
        for span, label in dict.fromkeys(self.entities):
            if label != UNTYPED:
                items[span].setdefault("labels", []).append(label)
        record: Record = {"tokens": self.tokens, "items": list(items.values())}
        return record | ({"tuples": relation_tuples(self.relations)} if self.relations else {})

    def _tokens(self, gold: list[Entity] | None, tags: bool, source: Source, remarks: Remarks) -> Record:
        check_size(len(self.tokens), source, "Split the text.")
        items = token_items(self.tokens)
        record: Record = {"items": items}
        for name, cells in self.columns.items():
            for item, cell in zip(items, cells, strict=True):
                item[name] = cell
        if gold is None:
            return record
        labels: list[dict[str, None]] = [{} for _ in items]
        for (start, end), label in gold:
            for index in range(start, end):
                labels[index][f"{'B' if index == start else 'I'}-{label}" if tags else label] = None
        for item, names in zip(items, labels, strict=True):
            item["labels"] = list(names) or (["O"] if tags else [])
        pairs: dict[tuple[int, int], list[str]] = {}
        for head, tail, label in dict.fromkeys(self.relations):
            if head[1] - head[0] == tail[1] - tail[0] == 1:
                pairs.setdefault((head[0], tail[0]), []).append(label)
            else:
                record.setdefault("missed", []).append(label)
                remarks.add("a relation of an entity of several tokens counts as a miss, as items are tokens", source)
        if pairs:
            record["tuples"] = [{"of": list(pair), "labels": names} for pair, names in pairs.items()]
        return record


def check_relations(count: int, source: Source) -> None:
    if count > MAX_RELATIONS:
        raise InputError(f"the example has more than the limit of {MAX_RELATIONS:,} related pairs", source)


def attribute_names(fields: Record) -> Record:
    """An entity's fields, under names that do not replace those of its item."""
    names = {key: attribute_name(key) for key in fields}
    return {f"column_{name}" if name in ("start", "end") else name: fields[key] for key, name in names.items()}
