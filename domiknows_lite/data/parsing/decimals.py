"""Numbers as spreadsheets write them: with a decimal point or a decimal comma, and with thousands grouped or not."""

from __future__ import annotations

import re
from collections.abc import Iterable

from domiknows_lite.util.errors import InputError, Source

MARKS = (".", ",")
FLOAT32_MAX = 3.4028234e38

_MISSING = frozenset({"", "?", "-", "na", "n/a", "#n/a", "nan", "null", "none"})
_GROUPERS = " '’\u00a0\u202f\u2009"
_MAX_CHARACTERS = 400


def _shape(mark: str, other: str) -> re.Pattern[str]:
    whole = rf"[1-9]\d{{0,2}}(?:[{other}{_GROUPERS}]\d{{3}})+|\d+"
    return re.compile(rf"[-+−]?(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?", re.ASCII)


_SHAPES = {".": _shape(".", ","), ",": _shape(",", ".")}
_PLAIN = {
    ".": str.maketrans("−", "-", "," + _GROUPERS),
    ",": str.maketrans("−,", "-.", "." + _GROUPERS),
}


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def is_number(cell: str, mark: str) -> bool:
    return len(cell) <= _MAX_CHARACTERS and bool(_SHAPES[mark].fullmatch(cell))


def number(cell: str, mark: str) -> int | float:
    """The value of a cell for which `is_number` holds."""
    plain = cell.translate(_PLAIN[mark])
    return int(plain) if plain.lstrip("+-").isdigit() and len(plain) < 19 else float(plain)


def decimal_mark(cells: Iterable[tuple[int, str]], separator: str, name: str) -> str:
    """The file's decimal mark, taken from the first unambiguous number among the (line, cell) pairs."""
    doubtful = None
    for line, cell in cells:
        if "." in cell or "," in cell:
            marks = [mark for mark in MARKS if is_number(cell, mark)]
            if len(marks) == 1:
                return marks[0]
            # Semicolons are what spreadsheets write where 1.234 is over a thousand.
            if marks and not doubtful and ("," in cell or separator == ";"):
                doubtful = line, cell
    if doubtful:
        line, cell = doubtful
        raise InputError(
            f"`{cell}` may be {number(cell, '.')} or {number(cell, ',')}, and no other number shows which",
            Source(name, line),
            'Give the reader `decimal = "."` or `decimal = ","`.',
        )
    return "."
