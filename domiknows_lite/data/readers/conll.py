"""CoNLL columns: a token a line, a blank line between sentences, and tags in any of the usual chunk schemes."""

from __future__ import annotations

import logging
import re
import sys
from collections.abc import Iterable, Iterator
from itertools import dropwhile, islice
from pathlib import Path
from typing import NamedTuple

from domiknows_lite.data.documents import DocumentExample
from domiknows_lite.data.example import Example, Record
from domiknows_lite.data.options import bad_option
from domiknows_lite.data.parsing.chunk_tags import (
    OUTSIDE,
    check_chunk_options,
    chunk_record,
    decode_tags,
    detect_scheme,
    rereadable,
    split_tag,
)
from domiknows_lite.data.parsing.column_headers import plus_header, sentence_header, with_tabs
from domiknows_lite.data.parsing.label_cells import WrittenLabels
from domiknows_lite.data.spans import Entity, check_size
from domiknows_lite.util.errors import InputError, Source, counted
from domiknows_lite.util.files import display_name, read_lines

log = logging.getLogger(__name__)

DOCUMENT_START = "-DOCSTART-"
# `#` and hashtags are tokens too, so only the shapes that corpora use for metadata count as comments.
COMMENT = re.compile(r"# ?[\w:.-]+(?: [\w:.-]+)? = |# (?:id \S|newdoc\b|newpar\b)|#(?:begin|end) document")

_HEADING = re.compile(
    r"(?:(?:id|index) )?(?:word|token|form|text)s? (?:.* )?(?:\w+_)?(?:tag|label|ner|ne|entity)s?", re.IGNORECASE
)
_BLANK_TOKEN = " "
_SAMPLE_SENTENCES, _SAMPLE_LINES = 20, 200
_INDEX = re.compile(r"(?P<sentence>[0-9]{1,9}-)?(?P<token>[0-9]{1,9})")


class _Block(NamedTuple):
    """The numbered lines between two blank ones."""

    lines: list[tuple[int, str]]
    document: int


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
    scheme: str | None = None,
) -> Iterator[Example]:
    """A sentence is an example. Columns count from 1, or back from -1; a file without the tag column is unlabelled."""
    file = Source(display_name(path))
    for option, column in (("word", word), ("tag", -1 if tag is None else tag)):
        if type(column) is not int or not column:
            raise bad_option(option, "a column number, counted from 1 or back from -1", column, file)
    check_chunk_options(tags, spans, mentions, scheme, file)
    if word == tag:
        raise InputError(f"`word` and `tag` are both column {word}", file)
    lines = rereadable(path, lambda: read_lines(path))
    sample = [line for _, line in islice(lines(), _SAMPLE_LINES)]
    first = next(filter(str.strip, sample), "")
    table, plus = sentence_header(first), plus_header(sample) if word == 1 and tag == -1 else None
    separator = _heading_separator(first) or _spreadsheet_separator(sample)
    if table and "\t" not in first:
        separator = table.separator
    header = table or plus

    def blocks() -> Iterator[_Block]:
        tabbed = ((n, with_tabs(line, separator)) for n, line in lines()) if separator else lines()
        return _blocks(header.below(tabbed) if header else tabbed, file.file)

    numbered = not table and _is_numbered(islice(blocks(), _SAMPLE_SENTENCES))
    style: Record = {}
    unkept = set[int]()
    if plus:
        word, tag = plus.word, plus.tag
        style = {"word": word, "tag": tag, "names": plus.names}
    elif table and word == 1:
        word, unkept = table.word, {0}  # written back, the words are in column 1
    elif numbered and word == 1:
        word = _word_beside_numbers(islice(blocks(), _SAMPLE_SENTENCES), tag, file)
        numbered = word == 2 or tag == 2
    scheme = scheme or _scheme(_sentences(blocks(), numbered, word, file.file), word, tag, file)
    for sentence in _sentences(blocks(), numbered, word, file.file):
        source, width = Source(file.file, sentence.lines[0]), len(sentence.rows[0])
        word_at, tag_at = _place(word, width), _place(tag, width)
        if word_at is None:
            raise InputError(f"`word` is column {word}, and the file has {counted(width, 'column')}", source)
        entities = None if tag_at is None or tag_at == word_at else _entities(sentence, tag_at, file.file, scheme)
        record = chunk_record([row[word_at] for row in sentence.rows], entities, source, tags, spans, mentions)
        if not (spans or mentions):
            for place in sorted(set(range(width)) - {word_at, tag_at} - unkept):
                attribute = f"column{place + 1}"
                for item, row in zip(record["items"], sentence.rows, strict=True):
                    item[attribute] = row[place]
            if scheme in ("suffix", "untyped") and entities and not tags and tag_at is not None:
                # A program may declare or rename `PER-B` or `S` itself.
                for item, row in zip(record["items"], sentence.rows, strict=True):
                    item["labels"] = item["labels"] and WrittenLabels(item["labels"], (row[tag_at],))
        if sentence.document:
            record["document"] = sentence.document
        example = DocumentExample(record, source)
        example.format, example.style = "conll", style | {"scheme": scheme}
        yield example


def split_columns(line: str) -> list[str]:
    """Tabs part the columns where the line has any, so that a token may hold a space."""
    line = line.strip(" \t")
    cells = (cell.strip(" ") for cell in line.split("\t" if "\t" in line else " "))
    return [] if line.isspace() else [sys.intern(cell) for cell in cells if cell]


def _place(column: int | None, width: int) -> int | None:
    if column is None or abs(column) > width:
        return None
    return column - 1 if column > 0 else width + column


def _is_chunk_tag(cell: str) -> bool:
    return cell in OUTSIDE or any(split_tag(cell, scheme)[1] != cell for scheme in ("prefix", "suffix"))


def _spreadsheet_separator(lines: list[str]) -> str | None:
    """The separator of a file that a spreadsheet saved, if only that makes most lines end in a column of tags."""

    def are_tagged(texts: Iterable[str]) -> bool:
        rows = [cells for cells in map(split_columns, texts) if cells]
        return 2 * sum(len(cells) > 1 and _is_chunk_tag(cells[-1]) for cells in rows) > len(rows)

    if are_tagged(lines):
        return None
    return next((mark for mark in "\t,;" if are_tagged(with_tabs(line, mark) for line in lines)), None)


def is_sheet_of_tokens(lines: list[str], expected: bool, is_csv: bool) -> bool:
    """Whether a table has a token in each row, by its header, its tags, and whether a program `expected` that."""
    first = next(filter(str.strip, lines), "")
    has_header = bool(sentence_header(first) or (_heading_separator(first) and not first.lower().startswith("text")))
    if expected and has_header:
        return True
    return (has_header or (expected and is_csv)) and bool(_spreadsheet_separator(lines))


def _heading_separator(line: str) -> str | None:
    return next((mark for mark in ",;" if mark in line and _is_heading(with_tabs(line, mark))), None)


def _blocks(lines: Iterable[tuple[int, str]], name: str) -> Iterator[_Block]:
    block = _Block([], 0)
    for number, line in lines:
        starts_document = line.lstrip().startswith("-") and split_columns(line)[0].upper() == DOCUMENT_START
        if starts_document or not line.strip():
            if block.lines:
                yield block
            block = _Block([], block.document + starts_document)
        elif block.lines or not COMMENT.match(line):
            block.lines.append((number, line))
            if not len(block.lines) % 1024:
                start = Source(name, block.lines[0][0])
                check_size(len(block.lines), start, "Put a blank line between sentences.")
    if block.lines:
        yield block


def _below_comments(block: _Block) -> list[tuple[int, str]]:
    """Where tokens are numbered, none starts its line with `#`."""
    return list(dropwhile(lambda line: line[1].startswith("#"), block.lines))


def _is_numbered(blocks: Iterable[_Block]) -> bool:
    """Whether the first column counts the tokens of most sentences."""
    counted_lengths, sentences = [], 0
    for block in blocks:
        if rows := _token_rows(block):
            sentences += 1
            if len(rows[0]) > 1 and (first := _INDEX.fullmatch(rows[0][0])):
                numbered = enumerate(rows, int(first["token"]))
                counts = all(row[0] == f"{first['sentence'] or ''}{number}" for number, row in numbered)
                counted_lengths += [len(rows)] * counts
    return 2 * len(counted_lengths) > sentences and max(counted_lengths) > 1


def _token_rows(block: _Block) -> list[list[str]]:
    lines = (line for _, line in _below_comments(block) if not (_is_heading(line) or COMMENT.match(line)))
    return list(map(split_columns, lines))


def _word_beside_numbers(blocks: Iterable[_Block], tag: int | None, file: Source) -> int:
    """The column of the words, where column 1 counts. The numbers are the words if only tags stand beside them."""
    rows = [row for block in blocks for row in _token_rows(block) if len(row) > 1]
    if len(rows[0]) == 2 and 2 * sum(_is_chunk_tag(row[1]) for row in rows) > len(rows):
        return 1
    if tag == 2:
        log.warning(f"{file}: column 1 seems to number the tokens, but with `tag = 2` it is read as the words")
        return 1
    if len(rows[0]) > 2 and all(re.fullmatch(r"\d+-\d+", row[1]) for row in rows):
        raise InputError("columns 1 and 2 hold numbers and offsets", file, "Give the reader `word = 3`.")
    other = ". If the numbers are the words, give the reader `tag = 2`." * (len(rows[0]) == 2)
    log.info(f"{file}: column 1 numbers the tokens, so the words are taken from column 2{other}")
    return 2


def _is_heading(line: str) -> bool:
    return bool(_HEADING.fullmatch(" ".join(split_columns(line))))


def _sentences(blocks: Iterable[_Block], numbered: bool, word: int, name: str) -> Iterator[_Sentence]:
    width, first_line = 0, 0
    for block in blocks:
        sentence = _Sentence([], [], block.document)
        for number, line in _below_comments(block) if numbered else block.lines:
            if not sentence.rows and (COMMENT.match(line) or (numbered and line.startswith("#"))):
                continue
            cells = split_columns(line)
            if not width:
                width, first_line = len(cells), number
                if _is_heading(line):
                    continue
                if word > 0 and len(block.lines) > 1 and number == block.lines[0][0]:
                    below = len(split_columns(block.lines[1][1]))
                    width += bool(_with_blank_token(line, cells, word, below))
            if len(cells) != width and not (cells := _with_blank_token(line, cells, word, width)):
                raise InputError(
                    f"this line has {counted(len(split_columns(line)), 'column')}, and line {first_line} has {width}",
                    Source(name, number, text=line),
                    "Every token needs the same columns, and a title must go. Write `_` in a column that is empty."
                    + " Use tabs where a token holds a space." * ("\t" not in line),
                )
            sentence.rows.append(cells)
            sentence.lines.append(number)
        if sentence.rows:
            yield sentence


def _with_blank_token(line: str, cells: list[str], word: int, width: int) -> list[str]:
    """The cells of a line that is one short because its token is a space. Empty for any other line."""
    if len(cells) + 1 != width or (at := _place(word, width)) is None:
        return []
    if "\t" in line:
        is_blank = [cell.strip(" ") for cell in line.split("\t")][: at + 1] == [*cells[:at], ""]
    else:
        # An indented token that lacks its tag has the same shape, so the tag must look like one.
        is_blank = not at and line.startswith(" ") and _is_chunk_tag(cells[-1])
    return [*cells[:at], _BLANK_TOKEN, *cells[at:]] if is_blank else []


def _scheme(sentences: Iterable[_Sentence], word: int, tag: int | None, file: Source) -> str:
    """The scheme of the file's tags, with a warning where they may be read in another way."""
    tags, before, width = set[str](), set[str](), 0
    for sentence in sentences:
        width = len(sentence.rows[0])
        if (at := _place(tag, width)) is None or at == _place(word, width):
            break
        tags.update(row[at] for row in sentence.rows)
        if tag == -1 and at > 1 and at - 1 != _place(word, width) and len(before) < 1000:
            before.update(row[at - 1] for row in sentence.rows)
    scheme = detect_scheme(tags)
    if scheme == "io" and tags & {*OUTSIDE} and tags & {*"BIES"}:
        log.warning(f'{file}: the tag `O` is read as no label. If it is one, give the reader `scheme = "literal"`.')
    outer, inner = ({split_tag(t, "prefix")[1] for t in column if t[:2] == "B-"} for column in (before, tags))
    if outer & inner or (outer and tags <= {*OUTSIDE}):
        log.warning(
            f"{file}: the tags are taken from column {width}, and column {width - 1} has such tags too."
            f" Choose with `tag = {width - 1}` or `tag = {width}`."
        )
    return scheme


def _entities(sentence: _Sentence, column: int, name: str, scheme: str = "prefix") -> list[Entity] | None:
    """The chunks that the tags mark, or None if there are no tags."""
    rows, lines = sentence.rows, sentence.lines
    return decode_tags([row[column] for row in rows], scheme, lambda n: Source(name, lines[n], text=" ".join(rows[n])))
