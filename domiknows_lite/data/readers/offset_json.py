"""JSON that marks entities by character offsets: spaCy's, Prodigy's, doccano's and Label Studio's."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from domiknows_lite.data.documents import Document, ItemShape
from domiknows_lite.data.example import Example, Record, brief
from domiknows_lite.data.offsets import UTF16, Offsets, marked_document
from domiknows_lite.data.options import Names, check_name
from domiknows_lite.data.parsing.json_marks import Marks, is_entity, offsets_of
from domiknows_lite.data.parsing.json_values import (
    check_characters,
    check_file_size,
    fields_of,
    json_values,
    list_of,
    strings_of,
)
from domiknows_lite.data.parsing.label_studio import TASK_KEYS, task_marks
from domiknows_lite.data.remarks import Remarks
from domiknows_lite.data.tokenizer import token_offsets
from domiknows_lite.util.errors import InputError, Source
from domiknows_lite.util.files import display_name

_ENTITY_LISTS = ("entities", "ents", "spans", "label", "labels", "annotations")
_KEYS = ("text", "id", "tokens", "relations", "answer", *_ENTITY_LISTS, *TASK_KEYS)


def read_offset_json(
    path: Path | str, *, spans: int | None = None, tags: bool = False, mentions: bool = True, text: str | None = None
) -> Iterator[Example]:
    """An example for each text, whose shape tells the tool. `text` names the field that holds it."""
    file = Source(display_name(path))
    shape = ItemShape.checked(spans, tags, mentions, file)
    check_name("text", text, file)
    check_file_size(path)
    is_utf16 = False
    with Remarks() as remarks:
        for value, source in _records(path):
            if value is None or (isinstance(value, dict) and value.get("answer") in ("reject", "ignore")):
                remarks.add("a text that its annotator rejected or skipped is left out", source)
                continue
            is_pair = isinstance(value, list) and list(map(type, value)) == [str, dict]
            record = fields_of(value[1] | {"text": value[0]} if is_pair else value, _KEYS, "a record", source)
            if isinstance(record.get("data"), dict) and "text" not in record:
                tool, document = "label_studio", _task(record, text, source, remarks)
            else:
                tool = "spacy" if is_pair else _tool(record)
                document = _document(record, None if is_pair else text, source, remarks)
            # A text with no entity after an emoji does not show the unit.
            if is_utf16 := is_utf16 or document.style.get("unit") == UTF16:
                document.style.setdefault("unit", UTF16)
            yield document.example(shape, tool, source, remarks)


def _records(path: Path | str) -> Iterator[tuple[Any, Source]]:
    for value, source in json_values(path):
        if isinstance(value, dict) and value.keys() == {"classes", "annotations"}:  # from spaCy's NER Annotator
            pairs = list_of(value["annotations"], "annotations", source)
            yield from ((pair, Source(f"{source.file} (text {number})")) for number, pair in enumerate(pairs, 1))
        else:
            yield value, source


def _tool(record: Record) -> str:
    if "ents" in record or isinstance(record.get("spans"), dict):
        return "spacy_doc"
    if "annotation_id" in record:  # its short export
        return "label_studio"
    return "prodigy" if "spans" in record or "tokens" in record else "doccano"


def _pop_text(record: Record, option: str | None, source: Source) -> tuple[str, str]:
    """The field that holds the text, and the text."""
    keys = Names(list(record), source, "field")
    strings = [key for key, value in record.items() if isinstance(value, str) and key != "id"]
    if not option and keys.find("text") is None and "data" in strings:  # doccano's older exports
        option = "data"
    if (place := keys.find(option or "text")) is None and len(strings) != 1:
        message = f"the record has no `{option or 'text'}`; its keys are {brief(list(record))}"
        raise InputError(message, source, "Name the field of the text with the reader's option `text`.")
    key = strings[0] if place is None else keys.names[place]
    if not isinstance(text := record.pop(key), str):
        raise InputError(f"`{key}` must be text, not {brief(text)}", source)
    check_characters(text, source)
    return key, text


def _task(task: Record, option: str | None, source: Source, remarks: Remarks) -> Document:
    marks, tags = task_marks(task, source, remarks)
    key, text = _pop_text(task["data"], option, source)
    document = marked_document(text, marks.marks if marks else None, marks.links if marks else [], source, remarks)
    document.fields = task["data"] | {name: task[name] for name in ("id", "meta") if task.get(name) not in (None, {})}
    document.style |= tags | {"text": key}
    return document


def _document(record: Record, option: str | None, source: Source, remarks: Remarks) -> Document:
    key, text = _pop_text(record, option, source)
    marks, has_relations = Marks(source), "relations" in record
    tokens = _given_tokens(record.pop("tokens", None) or [], text, source, remarks)
    lists = [name for name, value in record.items() if _lists_entities(name, value, source, remarks)]
    for name in lists:
        value = record.pop(name)
        for group in value.values() if isinstance(value, dict) else [value]:  # spaCy's `spans` are named groups
            for entity in list_of(group, name, source):
                marks.add_entity(entity)
    for relation in list_of(record.pop("relations", None) or [], "relations", source):
        marks.add_relation(relation)
    # Label Studio's short export has no list for a task in which the annotator found nothing.
    is_annotated = lists or marks.marks or record.get("annotation_id") not in (None, "")
    document = marked_document(text, marks.marks if is_annotated else None, marks.links, source, remarks, tokens)
    document.fields = record
    document.style |= {"text": key} | ({"relations": True} if has_relations else {})
    return document


def _lists_entities(name: str, value: Any, source: Source, remarks: Remarks) -> bool:
    members = value if isinstance(value, list) else [value]
    if name not in _ENTITY_LISTS or value is None:
        return isinstance(value, list) and any(map(is_entity, value[:1]))
    if name.startswith("label") and members and not any(isinstance(member, list | dict) for member in members):
        remarks.add(f"`{name}` is about the whole text, so it is kept as a field and is no gold label", source)
        return False
    return True


def _given_tokens(value: Any, text: str, source: Source, remarks: Remarks) -> list[Offsets]:
    tokens = list_of(value, "tokens", source)
    if not all(isinstance(token, dict) for token in tokens):
        offsets = token_offsets(text, strings_of(tokens, "tokens", source))
    else:
        offsets = [offsets_of(token, source) for token in tokens]
        if any(token.keys() - {"id", "text", "start", "end", "ws", "disabled"} for token in tokens):
            remarks.add("only the offsets of `tokens` are read, and not their tags", source)
    if offsets is None or not all(0 <= start <= end <= len(text) for start, end in offsets):
        raise InputError("`tokens` are not those of the text", source)
    return offsets
