"""Places in users' files, and the errors that point at them."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from domiknows_lite.util.text import printable

_EXCERPT_WIDTH = 120


@dataclass(frozen=True, slots=True)
class Source:
    """A place in a file. Lines and columns count from 1; 0 means that the format has none."""

    file: str
    line: int = 0
    column: int = 0
    text: str = ""
    """The line itself or, where there is no line, a description of what is there."""

    def __str__(self) -> str:
        return ":".join(str(piece) for piece in (self.file, self.line, self.line and self.column) if piece)

    def excerpt(self) -> str:
        """The source line, with a caret under the column."""
        start = max(0, self.column - _EXCERPT_WIDTH // 2) if len(self.text) > _EXCERPT_WIDTH else 0
        shown = printable(self.text[start : start + _EXCERPT_WIDTH]).rstrip()
        caret = f"\n    {' ' * (self.column - 1 - start)}^" if self.column else ""
        return f"    {shown}{caret}"


class InputError(Exception):
    """Input or usage that the user can correct. The command line prints it without a traceback."""

    def __init__(self, message: str, source: Source | None = None, hint: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.source = source
        self.hint = hint

    def __str__(self) -> str:
        lines = [f"{self.source}: {self.message}" if self.source else self.message]
        if self.source and self.source.text:
            lines.append(self.source.excerpt())
        if self.hint:
            lines.append(self.hint)
        return "\n".join(lines)

    def at(self, source: Source) -> InputError:
        """This error, placed at `source` unless it has a place already."""
        self.source = self.source or source
        return self


@contextmanager
def placed(source: Source) -> Iterator[None]:
    """Give `source` to any `InputError` from the block that has none."""
    try:
        yield
    except InputError as error:
        error.at(source)
        raise


def did_you_mean(name: str, known: Iterable[str], otherwise: str = "") -> str:
    """A hint that offers the known name nearest to `name`, whatever its letter case."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = difflib.get_close_matches(name.casefold(), by_folded, n=1)
    return f"Did you mean `{by_folded[nearest[0]]}`?" if nearest else otherwise


def listing(names: Iterable[str], most: int = 8) -> str:
    """Names for a message: `a, b and c`, or the first few and a count."""
    names = list(names)
    if len(names) > most:
        return f"{', '.join(names[:most])} and {len(names) - most} more"
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def counted(number: int, noun: str, plural: str = "") -> str:
    """A number and its noun for a message: `1 file`, `2,000 files`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
