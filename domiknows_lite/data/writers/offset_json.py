"""A document as spaCy, Prodigy, doccano and Label Studio have it."""

from __future__ import annotations

from domiknows_lite.data.documents import Document
from domiknows_lite.data.example import Record
from domiknows_lite.data.spans import Entity, Span
from domiknows_lite.data.writers.answers import Text, apart, numbered_relations


def _start(document: Document, text: Text) -> Record:
    return document.fields | {document.style.get("text", "text"): text.text}


def spacy_pair(document: Document) -> list:
    """spaCy refuses other fields, and `entities` that overlap, which go to its span categorizer's group instead."""
    text, annotations = (
        Text(document, as_read=True),
        {key: value for key, value in document.fields.items() if key == "cats"},
    )
    if document.entities is not None:
        kept, rest = ([[*text.offsets(span), label] for span, label in part] for part in apart(document.entities))
        annotations |= {"entities": kept} | ({"spans": {"sc": rest}} if rest else {})
    return [text.text, annotations]


def spacy_doc(document: Document) -> Record:
    """As `Doc.to_json` gives it."""
    text = Text(document)
    record = _start(document, text)
    if document.entities is not None:
        kept, rest = ([_entity(document, text, entity) for entity in part] for part in apart(document.entities))
        record |= {"ents": kept} | ({"spans": {"sc": [{"kb_id": ""} | span for span in rest]}} if rest else {})
    # spaCy has a token for any white space other than one blank after a word.
    tokens: list[tuple[int, int]] = []
    for start, end in [*text.tokens, (len(text.text), len(text.text))]:
        after = tokens[-1][1] + (text.text[tokens[-1][1] : start][:1] == " ") if tokens else 0
        tokens += [(a, b) for a, b in ((after, start), (start, end)) if a < b]
    return record | {"tokens": [{"id": n, "start": start, "end": end} for n, (start, end) in enumerate(tokens)]}


def _entity(document: Document, text: Text, entity: Entity) -> Record:
    return document.attributes.get(entity.span, {}) | text.bounds(entity.span) | {"label": entity.label}


def prodigy_task(document: Document) -> Record:
    text, entities = Text(document), document.entities or []

    def tokens_of(span: Span) -> Record:
        return {"token_start": span[0], "token_end": span[1] - 1}

    tokens = [
        {"text": text.text[start:end], "start": start, "end": end, "id": n, "ws": text.text[end : end + 1].isspace()}
        for n, (start, end) in enumerate(text.tokens)
    ]
    spans = [_entity(document, text, entity) | tokens_of(entity.span) for entity in entities]
    relations = [
        {"head": spans[head]["token_end"], "child": spans[tail]["token_end"], "label": label}
        | {"head_span": spans[head], "child_span": spans[tail]}
        for head, tail, label in numbered_relations(document)
    ]
    record = _start(document, text) | {"tokens": tokens}
    return (
        record
        | ({} if document.entities is None else {"spans": spans})
        | ({"relations": relations} if relations else {})
    )


def doccano_record(document: Document) -> Record:
    """A project with relations has objects for entities, and one without has triples."""
    text = Text(document, as_read=True)
    if document.entities is None:
        return _start(document, text)
    if not document.style.get("relations"):
        return _start(document, text) | {"label": [[*text.offsets(span), label] for span, label in document.entities]}
    entities = [
        {"id": n, "label": label} | text.bounds(span, "start_offset", "end_offset")
        for n, (span, label) in enumerate(document.entities)
    ]
    relations = [
        {"id": n, "from_id": head, "to_id": tail, "type": label}
        for n, (head, tail, label) in enumerate(numbered_relations(document))
    ]
    return _start(document, text) | {"entities": entities, "relations": relations}


def label_studio_task(document: Document) -> Record:
    """The answer is a prediction, which Label Studio shows for a person to correct."""
    text = Text(document, as_read=True)
    data = _start(document, text)
    task = {key: data.pop(key) for key in ("id", "meta") if key in data} | {"data": data}
    if document.entities is None:
        return task
    tags = {"from_name": document.style.get("from_name") or "label", "to_name": document.style.get("to_name") or "text"}
    results = [
        {
            "id": f"e{n}",
            **tags,
            "type": "labels",
            "value": text.bounds(span) | {"text": text.quote(span), "labels": [label]},
        }
        for n, (span, label) in enumerate(document.entities)
    ]
    results += [
        {"type": "relation", "from_id": f"e{head}", "to_id": f"e{tail}", "direction": "right", "labels": [label]}
        for head, tail, label in numbered_relations(document)
    ]
    return task | {"predictions": [{"model_version": "domiknows_lite", "result": results}]}
