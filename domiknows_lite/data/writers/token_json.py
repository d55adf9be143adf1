"""A document as SpERT and DocRED have it."""

from __future__ import annotations

from bisect import bisect_right
from itertools import pairwise

from domiknows_lite.data.documents import Document
from domiknows_lite.data.example import Record
from domiknows_lite.data.parsing.json_values import others
from domiknows_lite.data.writers.answers import numbered_relations


def spert_sentence(document: Document) -> Record:
    record = {"orig_id" if key == "id" else key: value for key, value in document.fields.items()}
    record |= ({} if document.text is None else {"text": document.text}) | {"tokens": document.tokens}
    if document.entities is None:
        return record
    entities = [
        document.attributes.get(span, {}) | {"type": label, "start": span[0], "end": span[1]}
        for span, label in document.entities
    ]
    relations = [{"type": label, "head": head, "tail": tail} for head, tail, label in numbered_relations(document)]
    return record | {"entities": entities, "relations": relations}


def docred_document(document: Document) -> Record:
    """Mentions with the same `entity` are one, and two entities have each relation that any of their mentions have."""
    tokens, entities, starts = document.tokens, document.entities or [], document.fields.get("sentences")
    if not (isinstance(starts, list) and set(map(type, starts)) == {int} and starts[0] == 0):
        starts = [0]
    inside = {at for (start, end), _ in entities for at in range(start + 1, end)}  # a mention has one sentence
    starts = sorted(start for start in starts if start not in inside)
    record = {"title" if key == "id" else key: v for key, v in others(document.fields, ["sentences"]).items()}
    record |= {} if document.text is None else {"text": document.text}
    record["sents"] = [tokens[start:end] for start, end in pairwise([*starts, len(tokens)])]
    if document.entities is None:
        return record
    names = {span: str(document.attributes.get(span, {}).get("entity", span)) for span, _ in entities}
    order = sorted(set(names.values()), key=lambda name: (len(name), name)) if document.attributes else names.values()
    places = {name: place for place, name in enumerate(dict.fromkeys(order))}
    vertices: list[list[Record]] = [[] for _ in places]
    for (start, end), label in entities:
        sentence = bisect_right(starts, start) - 1
        place = {"sent_id": sentence, "pos": [start - starts[sentence], end - starts[sentence]]}
        fields = others(document.attributes.get((start, end), {}), ["entity"])
        vertices[places[names[start, end]]].append(
            fields | {"name": " ".join(tokens[start:end]), **place, "type": label}
        )
    related = dict.fromkeys(
        (places[names[head]], places[names[tail]], label) for head, tail, label in document.relations
    )
    return record | {"vertexSet": vertices, "labels": [{"h": h, "t": t, "r": r, "evidence": []} for h, t, r in related]}
