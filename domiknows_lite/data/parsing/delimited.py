"""The layout of a CSV or TSV file: its separator, its header and its rows."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from domiknows_lite.data.options import folded
from domiknows_lite.data.parsing.decimals import MARKS, is_number
from domiknows_lite.util.errors import InputError, Source, counted
from domiknows_lite.util.files import display_name, read_text

SEPARATORS = "\t;,|"
"""In order of preference: a tab or a semicolon is seldom there by chance."""
SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[\s,;]*', re.IGNORECASE)
MAX_CELL_CHARACTERS = 10_000_000

_SAMPLE_ROWS = 50
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')

Row = tuple[int, list[str]]
"""The line on which a row starts, and its cells without the space around them."""


class DelimitedLayout(NamedTuple):
    """A candidate separator and header row (an index into `rows`). The candidate with the greatest `fit` is used."""

    separator: str
    rows: list[Row]
    header: int
    names_found: int
    even_rows: int
    """How many rows from the header on have as many cells as it has."""

    @property
    def fit(self) -> tuple[int, int]:
        return self.names_found, self.even_rows if len(self.rows[self.header][1]) > 1 else 0


class DelimitedFile:
    """A CSV or TSV file with its `separator` and `header` detected. `rows()` can be called more than once."""

    def __init__(self, path: Path | str, separator: str | None, expected: Iterable[str]) -> None:
        """`expected` are column names that the header may hold. They tell it from a title line above it."""
        self.name = display_name(path)
        self._lines = read_text(path).split("\n")
        first = next((at for at, line in enumerate(self._lines) if line.strip()), 0)
        if declared := SEPARATOR_LINE.fullmatch(self._lines[first]):
            separator, self._lines[first] = separator or declared[1], ""
        layout = best_layout(self._lines, separator or SEPARATORS, expected)
        if layout is None:
            raise InputError("the file has no header row", Source(self.name))
        self.separator = layout.separator
        line, self._heading = layout.rows[layout.header]
        self.source = Source(self.name, line, text=self._lines[line - 1])
        self._check_header(layout)
        self.header = self._heading[: _extent(self._heading)]
        tabs = {line.count("\t") for line in islice(self._lines, line - 1, None) if line.strip()}
        # Most TSV has no quoting, and there a lone `"` must not swallow the lines after it.
        self._row_a_line = self.separator == "\t" and tabs == {len(self._heading) - 1}

    def _check_header(self, layout: DelimitedLayout) -> None:
        names = [cell for cell in self._heading if cell]
        for line, cells in layout.rows[: layout.header]:
            if sum(map(bool, cells)) >= len(names) > layout.names_found:
                message = f"either this line or line {self.source.line} may be the header"
                hint = "Remove the lines above the header."
                raise InputError(message, Source(self.name, line, text=self._lines[line - 1]), hint)
        numbers = sum(any(is_number(name, mark) for mark in MARKS) for name in names)
        if not layout.names_found and 2 * numbers >= len(names) and names[:2] != ["0", "1"]:
            raise InputError("this row holds numbers where the header should be", self.source, "Add column names.")
        for name, uses in Counter(map(folded, names)).items():
            if uses > 1:
                raise InputError(f"{uses} columns are named `{name}`", self.source, "Give each its own name.")

    def rows(self) -> Iterator[Row]:
        """The rows below the header, each with one cell a column. Blank rows and repeats of the header are no rows."""
        width = len(self.header)
        start = self.source.line - 1
        for line, cells in _rows(self._lines, start, self.separator, self._row_a_line, self.name):
            if line == self.source.line or (cells == self._heading and width > 1):
                continue
            if len(cells) < width or any(cells[width:]):
                hint = "Put quotes around a cell that holds the separator, and name every column."
                raise InputError(
                    f"this row has {counted(len(cells), 'cell')}, and the header on line {start + 1} has {width}",
                    Source(self.name, line, text=self._lines[line - 1]),
                    hint if len(cells) > width else "Give the row a cell for every column, empty or not, or remove it.",
                )
            yield line, cells[:width]


def best_layout(lines: Sequence[str], separators: str, expected: Iterable[str]) -> DelimitedLayout | None:
    """The separator and header that suit the top of the file best. None if it has no rows."""
    names = set(map(folded, expected))
    layouts = []
    for separator in separators:
        if rows := list(islice(_rows(lines, 0, separator, separator == "\t"), _SAMPLE_ROWS)):
            layouts.append(_layout(separator, rows, names))
    # Where nothing fits there is one column, and its cells are quoted as in CSV.
    return max(layouts, key=lambda layout: (*layout.fit, layout.separator == "," and not layout.fit[1]), default=None)


def _layout(separator: str, rows: list[Row], names: set[str]) -> DelimitedLayout:
    names_per_row = [len(names.intersection(map(folded, cells))) for _, cells in rows]
    if any(names_per_row):
        header = names_per_row.index(max(names_per_row))
    else:
        # A title stops short of the columns below it, even where a spreadsheet pads it with empty cells.
        usual = Counter(_extent(cells) for _, cells in rows[1:] or rows).most_common(1)[0][0]
        header = next(at for at, (_, cells) in enumerate(rows) if _extent(cells) >= usual)
    width = len(rows[header][1])
    return DelimitedLayout(
        separator, rows, header, names_per_row[header], sum(len(cells) == width for _, cells in rows[header:])
    )


def _extent(cells: list[str]) -> int:
    return next((at + 1 for at in reversed(range(len(cells))) if cells[at]), 0)


def _rows(lines: Sequence[str], start: int, separator: str, row_a_line: bool, name: str | None = None) -> Iterator[Row]:
    """The rows that hold anything. Without the file's `name` this is a trial, and forgives bad quoting."""
    rest = islice(lines, start, None)
    if row_a_line:
        for number, line in enumerate(rest, start + 1):
            if any(cells := [unquoted(cell.strip()) for cell in line.split(separator)]):
                yield number, cells
        return
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
    reader = csv.reader((line + "\n" for line in rest), delimiter=separator, skipinitialspace=True, strict=bool(name))
    number = start + 1
    try:
        for cells in reader:
            if any(cells := [cell.strip() for cell in cells]):
                yield number, cells
            number = start + reader.line_num + 1
    except csv.Error as error:
        if name:
            hint = 'A cell that starts with `"` must end with one, and a `"` inside it is written twice.'
            cause = "a quote is never closed" if "end of data" in str(error) else str(error)
            here = Source(name, number, text=lines[number - 1])
            raise InputError(f"cannot read this row: {cause}", here, hint) from None


def unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"').strip() if cell.startswith('"') and _QUOTED.fullmatch(cell) else cell
