"""Taskar's handwritten words: a letter a line, as 16 rows of 8 pixels."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from domiknows_lite.data.example import Example, Record, brief
from domiknows_lite.data.options import bad_option
from domiknows_lite.util.errors import InputError, Source, listing
from domiknows_lite.util.files import display_name, read_lines

GLYPH_SHAPE = (16, 8)
_FIELDS = ("id", "letter", "next_id", "word_id", "position", "fold")
COLUMNS = len(_FIELDS) + GLYPH_SHAPE[0] * GLYPH_SHAPE[1]
_UNLABELLED = ("", "?", "_")
_LAST = -1


@dataclass(frozen=True, slots=True)
class _Row:
    letter: str
    is_last: bool
    word: int
    position: int
    fold: int
    pixels: list[str]
    source: Source


def read_letters(path: Path | str, folds: int | list[int] | None = None) -> Iterator[Example]:
    """An example is a word, and its items are its letters."""
    file = Source(display_name(path))
    wanted, seen = _wanted_folds(folds, file), set()
    for word in _words(path):
        seen.add(word[0].fold)
        if wanted is None or word[0].fold in wanted:
            record = {"id": word[0].word, "item_shape": list(GLYPH_SHAPE), "fold": word[0].fold}
            yield Example(record | {"items": list(map(_item, word))}, word[0].source)
    if wanted and seen and (absent := wanted - seen):
        hint = f"Its folds are {listing(map(str, sorted(seen)), 10)}."
        raise InputError(f"`folds` names fold {min(absent)}, which the file lacks", file, hint)


def split_cells(line: str) -> list[str]:
    """The published file ends each line with a tab, and a spreadsheet may have saved it with commas."""
    separator = next((mark for mark in "\t;," if mark in line), None)
    cells = line.rstrip(f' "\t\xa0{separator or ""}').split(separator)
    return [cell.strip(' "\xa0') for cell in cells] if any(mark in line for mark in ' "\xa0') else cells


def _wanted_folds(folds: Any, file: Source) -> set[int] | None:
    if folds is None:
        return None
    numbers = folds if isinstance(folds, list | tuple) else [folds]
    if not numbers or not all(type(number) is int and number >= 0 for number in numbers):
        raise bad_option("folds", "the number of a fold, or a list of them", folds, file)
    return set(numbers)


def _words(path: Path | str) -> Iterator[list[_Row]]:
    word: list[_Row] = []
    for row in _rows(path):
        if word and (row.word, row.fold) != (word[0].word, word[0].fold):
            raise InputError(f"word {word[0].word} of fold {word[0].fold} has not ended", row.source, _HOW_WORDS_END)
        if row.position != len(word) + 1:
            raise InputError(f"expected letter {len(word) + 1} of word {row.word}, not {row.position}", row.source)
        word.append(row)
        if row.is_last:
            yield word
            word = []
    if word:
        raise InputError(f"the file stops inside word {word[0].word}", word[-1].source, _HOW_WORDS_END)


_HOW_WORDS_END = f"A word's last letter has the next_id {_LAST}."


def _rows(path: Path | str) -> Iterator[_Row]:
    name = display_name(path)
    for number, line in read_lines(path):
        cells = split_cells(line)
        is_comment = len(cells) != COLUMNS and line.lstrip().startswith("#")
        if not any(cells) or is_comment or [cell.lower() for cell in cells[:2]] == list(_FIELDS[:2]):
            continue
        here = Source(name, number)
        if len(cells) != COLUMNS:
            hint = f"They are {', '.join(_FIELDS)} and {COLUMNS - len(_FIELDS)} pixels."
            raise InputError(f"a letter has {COLUMNS} columns, not {len(cells)}", here, hint)
        after, word, position, fold = (_whole(_FIELDS[at], cells[at], here) for at in range(2, len(_FIELDS)))
        yield _Row(cells[1], after == _LAST, word, position, fold, cells[len(_FIELDS) :], here)


def _whole(field: str, cell: str, here: Source) -> int:
    digits = cell.removesuffix(".0").replace("−", "-")
    if not (digits.isascii() and digits.removeprefix("-").isdigit() and len(digits) < 18):
        raise InputError(f"the {field} must be a whole number, not {brief(cell)}", here)
    return int(digits)


def _item(row: _Row) -> Record:
    item = {"id": row.position - 1, "index": row.position - 1, "features": _pixels(row)}
    return item if row.letter in _UNLABELLED else item | {"labels": [row.letter]}


def _pixels(row: _Row) -> np.ndarray:
    if set(row.pixels) <= {"0", "1"}:
        return np.frombuffer("".join(row.pixels).encode(), np.uint8) - np.float32(ord("0"))
    return np.array([_grey(cell, place, row.source) for place, cell in enumerate(row.pixels)], np.float32)


def _grey(cell: str, place: int, here: Source) -> float:
    try:
        if 0 <= (value := float(cell)) <= 1:
            return value
    except ValueError:
        pass
    raise InputError(f"pixel {place + 1} must be a number from 0 to 1, not {brief(cell)}", here)
