"""DocRED's JSON: documents whose entities are sets of mentions, with relations between the entities."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import accumulate, chain, product
from pathlib import Path
from typing import Any

from domiknows_lite.data.documents import UNTYPED, Document, ItemShape, attribute_names, check_relations
from domiknows_lite.data.example import Example, Record, brief
from domiknows_lite.data.parsing.json_values import (
    check_file_size,
    fields_of,
    is_whole,
    json_values,
    label_of,
    list_of,
    others,
    pop_objects,
    strings_of,
    whole,
)
from domiknows_lite.data.remarks import Remarks
from domiknows_lite.data.spans import Entity, Span, SpanRelation
from domiknows_lite.util.errors import InputError, Source, counted
from domiknows_lite.util.files import display_name

_DOCUMENT_KEYS = ("sents", "vertexset", "labels", "title")
_MENTION_KEYS = ("pos", "sent_id", "type", "name")
_RELATION_KEYS = ("r", "h", "t", "evidence")


def read_docred(
    path: Path | str, *, spans: int | None = None, tags: bool = False, mentions: bool = True
) -> Iterator[Example]:
    """An example for each document. A relation holds between each mention of its head and each of its tail."""
    shape = ItemShape.checked(spans, tags, mentions, Source(display_name(path)))
    check_file_size(path)
    with Remarks() as remarks:
        for value, source in json_values(path):
            document = _document(fields_of(value, _DOCUMENT_KEYS, "a document", source), source, remarks)
            yield document.example(shape, "docred", source, remarks)


def _document(record: Record, source: Source, remarks: Remarks) -> Document:
    if "sents" not in record:
        raise InputError(f"the document has no `sents`; its keys are {brief(list(record))}", source)
    sentences = [strings_of(words, "sents", source) for words in list_of(record.pop("sents"), "sents", source)]
    starts = list(accumulate(map(len, sentences), initial=0))
    document = Document(list(chain.from_iterable(sentences)), fields=record)
    if "title" in record and "id" not in record:
        record["id"] = record.pop("title")
    record["sentences"] = starts[:-1]
    vertices, relations = record.pop("vertexset", None), pop_objects(record, "labels", _RELATION_KEYS, source)
    clusters: list[list[Span]] = []
    if vertices is not None:
        clusters = _clusters(document, list_of(vertices, "vertexSet", source), starts, source, remarks)
    if relations is None and document.entities and document.entities[0].label != UNTYPED:
        remarks.add("a document has no `labels`, so its entities count as unrelated", source)
    pairs = [
        (_cluster(clusters, one, "h", source), _cluster(clusters, one, "t", source), one) for one in relations or ()
    ]
    check_relations(sum(len(heads) * len(tails) for heads, tails, _ in pairs), source)
    for heads, tails, relation in pairs:
        label = label_of(relation, "r", "relation", source)
        document.relations += [SpanRelation(head, tail, label) for head, tail in product(heads, tails)]
        if relation.get("evidence"):
            record.setdefault("evidence", []).append(relation)
    document.relations.sort(key=lambda relation: relation[:2])
    return document


def _clusters(
    document: Document, vertices: list[Any], starts: list[int], source: Source, remarks: Remarks
) -> list[list[Span]]:
    """Each entity's mentions, which are added to the document."""
    clusters, entities = [], []
    for number, vertex in enumerate(vertices):
        cluster: dict[Span, None] = {}
        for value in list_of(vertex, "vertexSet", source):
            mention = fields_of(value, _MENTION_KEYS, "a mention", source)
            cluster[span := _span(mention, starts, source)] = None
            label = UNTYPED if mention.get("type") is None else label_of(mention, "type", "mention", source)
            entities.append(Entity(span, label))
            if (first := document.attributes.get(span, {}).get("entity", number)) != number:
                remarks.add(
                    "a mention is in two entities. It has the relations of both, and the first `entity`", source
                )
            document.describe(span, attribute_names(others(mention, _MENTION_KEYS)) | {"entity": first})
        clusters.append(list(cluster))
    document.entities = sorted(entities, key=lambda entity: entity.span)
    return clusters


def _span(mention: Record, starts: list[int], source: Source) -> Span:
    sentence, place = whole(mention, "sent_id", source), mention.get("pos")
    if not 0 <= sentence < len(starts) - 1:
        raise InputError(f"the mention {brief(mention)} is outside the {counted(len(starts) - 1, 'sentence')}", source)
    first, length = starts[sentence], starts[sentence + 1] - starts[sentence]
    ends = [int(at) for at in place if is_whole(at)] if isinstance(place, list) and len(place) == 2 else []
    if len(ends) != 2 or not 0 <= ends[0] < ends[1] <= length:
        message = f"`pos` of the mention {brief(mention)} is not a span of its sentence's {counted(length, 'token')}"
        raise InputError(message, source, "It is the first token, counted from 0, and the one after the last.")
    return first + ends[0], first + ends[1]


def _cluster(clusters: list[list[Span]], relation: Record, end: str, source: Source) -> list[Span]:
    place = whole(relation, end, source)
    if not 0 <= place < len(clusters) or not clusters[place]:
        message = f"the relation {brief(relation)} points to no entity with a mention"
        raise InputError(message, source, "`h` and `t` are places in `vertexSet`, counted from 0.")
    return clusters[place]
