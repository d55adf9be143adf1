"""CoNLL columns: a token a line, a blank line between sentences, and tags in any of the usual chunk schemes."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from domiknows_lite.data.example import Example, Record
from domiknows_lite.data.options import bad_option, check_switch
from domiknows_lite.data.spans import Entity, check_size, check_width, span_item, span_record, token_items
from domiknows_lite.util.errors import InputError, Source, counted
from domiknows_lite.util.files import display_name, read_lines

DOCUMENT_START = "-DOCSTART-"
# `#` and hashtags are tokens too, so only the shapes that corpora use for metadata count as comments.
COMMENT = re.compile(r"# ?[\w:.-]+(?: [\w:.-]+)? = |# (?:id \S|newdoc\b|newpar\b)|#(?:begin|end) document")

_HEADING = re.compile(r"(?:word|token|form|text)s? (?:.* )?(?:\w+_)?(?:tag|label|ner|ne|entity)s?", re.IGNORECASE)
_PREFIXED = re.compile(r"([BIESLUM])[-_](.*)", re.IGNORECASE)
_UNTYPED_TAGS, _UNTYPED_LABEL = frozenset("BIES"), "entity"
_NO_TAG = "_"


class _Sentence(NamedTuple):
    rows: list[list[str]]
    lines: list[int]
    document: int


def read_conll(
    path: Path | str,
    *,
    word: int = 1,
    tag: int | None = -1,
    tags: bool = False,
    spans: int | None = None,
    mentions: bool = False,
) -> Iterator[Example]:
    """A sentence is an example. Columns count from 1, or back from -1; a file without the tag column is unlabelled."""
    file = Source(display_name(path))
    for option, column in (("word", word), ("tag", -1 if tag is None else tag)):
        if type(column) is not int or not column:
            raise bad_option(option, "a column number, counted from 1 or back from -1", column, file)
    check_switch("tags", tags, file)
    check_width(spans, file)
    if tags and spans:
        raise InputError("`tags` labels tokens, so it cannot go with `spans`", file)
    check_switch("mentions", mentions, file)
    if mentions and (tags or spans):
        raise InputError("`mentions` makes the tagged chunks the items, so it cannot go with `tags` or `spans`", file)
    if word == tag:
        raise InputError(f"`word` and `tag` are both column {word}", file)
    for sentence in _sentences(path):
        source, width = Source(file.file, sentence.lines[0]), len(sentence.rows[0])
        word_at, tag_at = _place(word, width), _place(tag, width)
        if word_at is None:
            raise InputError(f"`word` is column {word}, and the file has {counted(width, 'column')}", source)
        tokens = [row[word_at] for row in sentence.rows]
        entities = None if tag_at is None or tag_at == word_at else _entities(sentence, tag_at, file.file)
        if mentions:
            if entities is None:
                raise InputError("`mentions` needs tags that mark them, and this sentence has none", source)
            items = [span_item(tokens, *span) | {"labels": [label]} for span, label in entities]
            record: Record = {"tokens": tokens, "items": items}
        elif spans:
            record = span_record(tokens, spans, source, entities)
        else:
            record = {"items": token_items(tokens)}
            for place in sorted(set(range(width)) - {word_at, tag_at}):
                attribute = f"column{place + 1}"
                for item, row in zip(record["items"], sentence.rows, strict=True):
                    item[attribute] = row[place]
            if entities is not None:
                _label_tokens(record["items"], entities, tags)
        if sentence.document:
            record["document"] = sentence.document
        yield Example(record, source)


def split_columns(line: str) -> list[str]:
    """Tabs part the columns where the line has any, so that a token may hold a space."""
    line = line.strip(" \t")
    cells = (cell.strip(" ") for cell in line.split("\t" if "\t" in line else " "))
    return [] if line.isspace() else [sys.intern(cell) for cell in cells if cell]


def _place(column: int | None, width: int) -> int | None:
    if column is None or abs(column) > width:
        return None
    return column - 1 if column > 0 else width + column


def _sentences(path: Path | str) -> Iterator[_Sentence]:
    name, width, first_line = display_name(path), 0, 0
    sentence = _Sentence([], [], 0)
    for number, line in read_lines(path):
        cells = split_columns(line)
        if not cells or cells[0].upper() == DOCUMENT_START:
            if sentence.rows:
                yield sentence
            sentence = _Sentence([], [], sentence.document + bool(cells))
            continue
        if not sentence.rows and COMMENT.match(line):
            continue
        if not width:
            width, first_line = len(cells), number
            if _HEADING.fullmatch(" ".join(cells)):
                continue
        if len(cells) != width:
            raise InputError(
                f"this line has {counted(len(cells), 'column')}, and line {first_line} has {width}",
                Source(name, number, text=line),
                "Every token needs the same columns, and a title must go. Use tabs where a token holds a space.",
            )
        sentence.rows.append(cells)
        sentence.lines.append(number)
        if not len(sentence.rows) % 1024:
            check_size(len(sentence.rows), Source(name, sentence.lines[0]), "Put a blank line between sentences.")
    if sentence.rows:
        yield sentence


def _entities(sentence: _Sentence, column: int, name: str) -> list[Entity] | None:
    """The chunks that the tags mark, or None if there are no tags.

    One rule reads every scheme: a tag continues the previous entity of its type, unless either marks a boundary.
    """
    if all(row[column] == _NO_TAG for row in sentence.rows):
        return None
    entities: list[Entity] = []
    open_label = None
    for index, row in enumerate(sentence.rows):
        tag = row[column]
        if tag in ("O", "o"):
            open_label = None
            continue
        if match := _PREFIXED.fullmatch(tag):
            prefix, label = match[1].upper(), match[2]
        else:
            prefix, label = (tag, _UNTYPED_LABEL) if tag in _UNTYPED_TAGS else ("I", tag)
        if not label or tag == _NO_TAG:
            cause = "a tag is `_` in a sentence that has other tags" if label else f"the tag `{tag}` names no type"
            here = Source(name, sentence.lines[index], text=" ".join(row))
            raise InputError(cause, here, "Write `O` for a token outside every entity, and a tag like `B-PER` inside.")
        if label.casefold() == open_label and prefix not in "BSU":
            entities[-1] = Entity((entities[-1].span[0], index + 1), entities[-1].label)
        else:
            entities.append(Entity((index, index + 1), sys.intern(label)))
        open_label = None if prefix in "ESLU" else label.casefold()
    return entities


def _label_tokens(items: list[Record], entities: list[Entity], tags: bool) -> None:
    for item in items:
        item["labels"] = ["O"] if tags else []
    for (start, end), label in entities:
        for index in range(start, end):
            items[index]["labels"] = [sys.intern(f"{'B' if index == start else 'I'}-{label}") if tags else label]
