"""The word lines and comment lines of CoNLL-U, which CorefUD shares."""

from __future__ import annotations

import re
import sys
from typing import NamedTuple

from domiknows_lite.util.errors import InputError, Source

COLUMNS = 10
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


def parse_word_line(here: Source, expected_id: int) -> WordLine | None:
    """The word or empty node in `here.text`. None for a multiword token such as `3-4`, whose words follow it."""
    cells = [cell.strip() for cell in here.text.split("\t")]
    if len(cells) != COLUMNS and len(here.text.split()) == COLUMNS and all(cells):
        cells = here.text.split()  # an editor has turned tabs into spaces
    if len(cells) != COLUMNS:
        raise InputError(f"a word has {COLUMNS} columns parted by tabs, and this line has {len(cells)}", here)
    is_word = cells[0] == str(expected_id)
    if not is_word and not _EMPTY_NODE.fullmatch(cells[0]):
        if _MULTIWORD_TOKEN.fullmatch(cells[0]):
            return None
        hint = "Put a blank line between sentences." if cells[0] == "1" else ""
        raise InputError(f"expected word {expected_id}, not `{cells[0]}`", here, hint)
    return WordLine(here.line, not is_word, cells[0], cells[9], *[sys.intern(cell or EMPTY) for cell in cells[1:8]])


def parse_comment(line: str) -> tuple[str, str]:
    """The key, in lower case, and the value of `# key = value`."""
    key, _, value = line[1:].partition("=")
    return key.strip().lower(), value.strip()
