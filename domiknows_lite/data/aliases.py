"""A table of the pages that a name may refer to."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from domiknows_lite.data.delimited import Table
from domiknows_lite.data.options import folded
from domiknows_lite.errors import InputError, Source, listing

_COLUMNS = ("alias", "title", "count")
_MOST_DIGITS = 15


def read_aliases(path: Path | str) -> Iterator[tuple[str, str, int]]:
    """The rows of a CSV or TSV file with the columns `alias`, `title` and, if it likes, `count`."""
    table = Table(path, None, _COLUMNS)
    header = list(map(folded, table.header))
    for name in _COLUMNS[:2]:
        if name not in header:
            hint = f"Its columns are {listing(table.header)}. Name them `alias`, `title` and, optionally, `count`."
            raise InputError(f"the alias table has no column `{name}`", table.source, hint)
    line = 0
    for line, cells in table.rows():
        row = dict(zip(header, cells, strict=True))
        alias, title, count = row["alias"], row["title"], (row.get("count") or "1").removesuffix(".0")
        if not alias or not title:
            raise InputError(f"this row has no `{'title' if alias else 'alias'}`", Source(table.name, line))
        if not (count.isdecimal() and len(count) <= _MOST_DIGITS and int(count)):
            message = f"`count` takes a whole number above 0, in digits alone, not `{row['count'][:40]}`"
            raise InputError(message, Source(table.name, line))
        yield alias, title, int(count)
    if not line:
        raise InputError("the alias table has no rows", table.source)
