"""A user's list of the titles that a mention may link to."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from domiknows_lite.data.options import folded
from domiknows_lite.data.parsing.delimited import SEPARATORS, DelimitedFile, best_layout, unquoted
from domiknows_lite.methods.coreference.pages.alias_file import title_in
from domiknows_lite.methods.coreference.pages.aliases import spelled
from domiknows_lite.util.errors import InputError, Source
from domiknows_lite.util.files import display_name, read_lines

MAX_TITLES, MAX_TITLE_CHARACTERS = 1_000_000, 1_000
_HEADERS = ("title", "page_title")
_FOLDED_HEADERS = set(map(folded, _HEADERS))
_SAMPLE_LINES = 50
_NO_TITLE = re.compile(r"""Q?\d+$|[\[{]\s*["{]|[^,;]*[,;][^\s_]""")


def read_titles(path: Path | str) -> list[str]:
    """The column `title` of a table, or else a title on each line."""
    name, titles = display_name(path), list[str]()
    for number, title in _of_table(path) if _is_table(path) else _of_lines(path):
        if not title:
            raise InputError("this row has no title", Source(name, number))
        if len(title) > MAX_TITLE_CHARACTERS or len(titles) == MAX_TITLES:
            message = f"a list may hold {MAX_TITLES:,} titles of up to {MAX_TITLE_CHARACTERS:,} characters"
            raise InputError(message, Source(name, number))
        titles.append(spelled(title_in(title)))
    if not titles:
        raise InputError("the list has no titles", Source(name))
    return titles


def _is_table(path: Path | str) -> bool:
    """Titles have commas of their own, so only a header that most rows fit makes a table."""
    layout = best_layout([line for _, line in islice(read_lines(path), _SAMPLE_LINES)], SEPARATORS, _HEADERS)
    return bool(layout and layout.names_found and 2 * layout.fit[1] > len(layout.rows))


def _of_table(path: Path | str) -> Iterator[tuple[int, str]]:
    table = DelimitedFile(path, None, _HEADERS)
    column = next(place for place, name in enumerate(table.header) if folded(name) in _FOLDED_HEADERS)
    return ((number, cells[column]) for number, cells in table.rows())


def _of_lines(path: Path | str) -> Iterator[tuple[int, str]]:
    """What comes before any tab. A header and lines that start with `#`, as no title does, are skipped."""
    lines = ((number, line) for number, line in read_lines(path) if line.strip() and not line.startswith("#"))
    titles = ((number, unquoted(line.partition("\t")[0].strip())) for number, line in lines)
    top = list(islice(titles, _SAMPLE_LINES))
    if top and folded(top[0][1]) in _FOLDED_HEADERS:
        del top[0]
    elif top and all(_NO_TITLE.match(title) for _, title in top[len(top) > 1 :]):
        hint = "Give a title on each line, or a header that names the column `title`."
        raise InputError("this looks like a table, numbers or JSON", Source(display_name(path), top[-1][0]), hint)
    return chain(top, titles)
