"""A table of the pages that a name may refer to."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterator
from pathlib import Path
from unicodedata import normalize
from urllib.parse import unquote

from domiknows_lite.data.options import folded
from domiknows_lite.data.parsing.delimited import DelimitedFile
from domiknows_lite.util.errors import InputError, Source, listing

log = logging.getLogger(__name__)

_ADDRESS = re.compile(r"<?https?://[^/]+/(?:(?:wiki|resource)/(.+?)(?:\?\w+=|[#>]|$)|w/index\.php\?title=([^&#>]+))")
_COLUMNS = ("alias", "title", "count")
_COUNT = re.compile(r"[0-9]{1,15}(\.0)?|[0-9](\.[0-9]{1,15})?[eE]\+?[0-9]{1,2}")
"""Not 1.200 or 1,200, which mean different numbers in different countries."""


def title_in(cell: str) -> str:
    """A title may be given as its page's address. Wikipedia's are in the normal form NFC."""
    address = _ADDRESS.match(cell)
    return normalize("NFC", " ".join(unquote(address[1] or address[2] if address else cell).split()))


def read_aliases(path: Path | str) -> Iterator[tuple[str, str, int]]:
    """The rows of a CSV or TSV file with the columns `alias`, `title` and, if it likes, `count`."""
    try:
        table = DelimitedFile(path, None, _COLUMNS)
    except InputError as error:
        hint = f"{error.hint} An alias table starts with the header `alias`, `title` and, optionally, `count`."
        raise InputError(error.message, error.source, hint.strip()) from None
    header = list(map(folded, table.header))
    for name in _COLUMNS[:2]:
        if name not in header:
            hint = f"Its columns are {listing(table.header)}. Name them `alias`, `title` and, optionally, `count`."
            raise InputError(f"the alias table has no column `{name}`", table.source, hint)
    if "count" not in header and (others := [f"`{name}`" for name in table.header if folded(name) not in _COLUMNS]):
        log.warning(f"{table.source}: no column is named `count`, so each row counts 1. Not read: {listing(others)}")
    line = 0
    for line, cells in table.rows():
        row = dict(zip(header, cells, strict=True))
        alias, title, count = row["alias"], row["title"], row.get("count") or "1"
        if not alias or not title:
            raise InputError(f"this row has no `{'title' if alias else 'alias'}`", Source(table.name, line))
        if not _COUNT.fullmatch(count) or float(count) < 1:
            message = f"`count` takes a whole number above 0, in digits alone, not `{count[:40]}`"
            raise InputError(message, Source(table.name, line))
        yield alias, title_in(title), round(float(count))
    if not line:
        raise InputError("the alias table has no rows", table.source)
