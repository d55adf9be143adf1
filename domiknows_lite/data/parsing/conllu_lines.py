"""The word lines and comment lines of CoNLL-U and CoNLL-U Plus, which CorefUD shares."""

from __future__ import annotations

import re
import sys
from typing import NamedTuple

from domiknows_lite.util.errors import InputError, Source, counted

STANDARD_COLUMNS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
COLUMNS = len(STANDARD_COLUMNS)
COLUMNS_KEY = "global.columns"
EMPTY = "_"

_MULTIWORD_TOKEN, _EMPTY_NODE = re.compile(r"\d+-\d+"), re.compile(r"\d+\.\d+")


class WordLine(NamedTuple):
    """The columns of a word, with `_` for a blank cell. DEPS is left out, as no reader uses it."""

    line: int
    is_empty_node: bool
    id: str
    misc: str
    form: str
    lemma: str
    upos: str
    xpos: str
    feats: str
    head: str
    deprel: str
    others: dict[str, str] | None
    """The columns that CoNLL-U Plus adds, by their names in lower case."""


def declared_columns(value: str, here: Source) -> tuple[str, ...]:
    """The columns that `# global.columns` names, in lower case."""
    columns = tuple(value.lower().split())
    if "form" not in columns or len(set(columns)) < len(columns):
        raise InputError(f"`{COLUMNS_KEY}` must name each column once, and FORM among them", here)
    return columns


def parse_word_line(here: Source, expected_id: int, columns: tuple[str, ...] = STANDARD_COLUMNS) -> WordLine | None:
    """The word or empty node in `here.text`. None for a multiword token such as `3-4`, whose words follow it."""
    cells, width, others = [cell.strip() for cell in here.text.split("\t")], len(columns), None
    if len(cells) != width and len(here.text.split()) == width and all(cells):
        cells = here.text.split()  # an editor has turned tabs into spaces
    if len(cells) != width:
        hint = f"A file with other columns names them first, as in: # {COLUMNS_KEY} = ID FORM UPOS"
        message = f"a word has {counted(width, 'column')} parted by tabs, and this line has {len(cells)}"
        raise InputError(message, here, hint if columns == STANDARD_COLUMNS and expected_id == 1 else "")
    if columns != STANDARD_COLUMNS:
        others = {"id": str(expected_id)} | dict(zip(columns, cells, strict=True))
        cells = [others.pop(name, EMPTY) for name in STANDARD_COLUMNS]
    is_word = cells[0] == str(expected_id)
    if not is_word and not _EMPTY_NODE.fullmatch(cells[0]):
        if _MULTIWORD_TOKEN.fullmatch(cells[0]):
            return None
        hint = "Put a blank line between sentences." if cells[0] == "1" else ""
        raise InputError(f"expected word {expected_id}, not `{cells[0]}`", here, hint)
    form, lemma, upos, xpos, feats, head, deprel = (sys.intern(cell or EMPTY) for cell in cells[1:8])
    return WordLine(here.line, not is_word, cells[0], cells[9], form, lemma, upos, xpos, feats, head, deprel, others)


def parse_comment(line: str) -> tuple[str, str]:
    """The key, in lower case, and the value of `# key = value`."""
    key, _, value = line[1:].partition("=")
    return key.strip().lower(), value.strip()
