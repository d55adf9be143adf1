"""Places in users' files, and the errors that point at them."""

from __future__ import annotations

import difflib
import heapq
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeVar

from domiknows_lite.util.text import printable

MOST_SHOWN = 20
"""How many errors, or warnings, of one file are printed."""
MOST_COLLECTED = 100
"""The search for errors stops at this many."""

_EXCERPT_WIDTH = 120
_SHORTLIST = 50
_FIRST_WORD = re.compile(r'`((?:[^`]|``)+)`|"([^"]*)"|((?:\w|[^\x00-\x7f\s])+)')

_Given = TypeVar("_Given")
_Result = TypeVar("_Result")


@dataclass(frozen=True, slots=True)
class Source:
    """A place in a file. Lines and columns count from 1; 0 means that the format has none."""

    file: str
    line: int = 0
    column: int = 0
    text: str = ""
    """The line itself or, where there is no line, a description of what is there."""
    end_line: int = field(default=0, compare=False)
    end_column: int = field(default=0, compare=False)
    """Just after the last character, where that is known. Two sources that start together are one place."""

    def __str__(self) -> str:
        return ":".join(str(piece) for piece in (self.file, self.line, self.line and self.column) if piece)

    def excerpt(self) -> str:
        """The source line, underlined from the column to the end of the span or of the line."""
        start = max(0, self.column - _EXCERPT_WIDTH // 2) if len(self.text) > _EXCERPT_WIDTH else 0
        shown = printable(self.text[start : start + _EXCERPT_WIDTH]).rstrip()
        if not self.column:
            return f"    {shown}"
        first = self.column - 1 - start
        last = len(shown) if self.end_line > self.line else min(len(shown), self.end_column - 1 - start)
        return f"    {shown}\n    {' ' * first}{'^' * max(1, last - first)}"


def _described(message: str, source: Source | None, hint: str) -> str:
    lines = [f"{source}: {message}" if source else message]
    if source and source.text:
        lines.append(source.excerpt())
    return "\n".join([*lines, hint] if hint else lines)


@dataclass(frozen=True, slots=True)
class InputWarning:
    """Something that is allowed, but probably not meant. `code` names the check that found it."""

    code: str
    message: str
    source: Source
    hint: str = ""

    def __str__(self) -> str:
        return _described(self.message, self.source, self.hint)


class InputError(Exception):
    """Input or usage that the user can correct. The command line prints it without a traceback.

    Where a file has several errors, this is the first, and `others` has the rest.
    """

    others: Sequence[InputError] = ()

    def __init__(self, message: str, source: Source | None = None, hint: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.source = source
        self.hint = hint

    def __str__(self) -> str:
        errors = [self, *self.others]
        texts = [_described(error.message, error.source, error.hint) for error in errors[:MOST_SHOWN]]
        if unshown := len(errors) - len(texts):
            texts.append(f"and {'at least ' * (len(errors) >= MOST_COLLECTED)}{counted(unshown, 'more error')}")
        return "\n\n".join(texts)

    def at(self, source: Source) -> InputError:
        """This error, placed at `source` unless it has a place already."""
        self.source = self.source or source
        return self


class Errors:
    """Collects errors, so that all those of a file are reported at once.

    `doubtful` has the names whose definitions failed. An error that points at one only follows from that failure, and
    is left out. `failures` counts those too.
    """

    def __init__(self) -> None:
        self._found: dict[object, InputError] = {}
        self.doubtful: set[str] = set()
        self.failures = 0

    def __bool__(self) -> bool:
        return bool(self._found)

    def add(self, error: InputError) -> None:
        """Keep an error and its `others`, one for each place. At `MOST_COLLECTED`, raise them all."""
        self.failures += 1
        for one in (error, *error.others):
            source = one.source
            if not (self._found and source and self._points_at_doubtful(source)):
                alone = InputError(one.message, source, one.hint) if one.others else one
                self._found.setdefault(source if source and source.line else (source, one.message), alone)
        if len(self._found) >= MOST_COLLECTED:
            self.raise_all()

    def _points_at_doubtful(self, source: Source) -> bool:
        word = _FIRST_WORD.match(source.text, source.column - 1) if source.column else None
        if not word:
            return False
        name = word[1].replace("``", "`") if word[1] else word[2] or word[3] or ""
        return name in self.doubtful or name.partition("=")[0] in self.doubtful

    @contextmanager
    def collecting(self) -> Iterator[None]:
        """An `InputError` ends the block, and is kept."""
        try:
            yield
        except InputError as error:
            self.add(error)

    def in_order(self) -> list[InputError]:
        """File by file, in order of position."""
        placed = [(error.source or Source(""), error) for error in self._found.values()]
        files = {file: rank for rank, file in enumerate(dict.fromkeys(source.file for source, _ in placed))}
        placed.sort(key=lambda entry: (files[entry[0].file], entry[0].line, entry[0].column))
        return [error for _, error in placed]

    def raise_all(self) -> None:
        """If there are any, raise the first, with the rest as its `others`."""
        if self._found:
            first, *others = self.in_order()
            if others:
                first = InputError(first.message, first.source, first.hint)
                first.others = others
            raise first from None


def map_all(function: Callable[[_Given], _Result], values: Iterable[_Given]) -> tuple[_Result, ...]:
    """As `map`, but a failure on one value does not hide those on the others: they are raised together."""
    results, errors = [], None
    for value in values:
        try:
            results.append(function(value))
        except InputError as error:
            errors = errors or Errors()
            errors.add(error)
    if errors:
        errors.raise_all()
    return tuple(results)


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
    folded, candidates = name.casefold(), list(by_folded)
    if len(candidates) > 10 * _SHORTLIST:  # difflib would take a second on a large ontology
        scores = [-abs(len(candidate) - len(folded)) / 4 for candidate in candidates]
        for pair in {folded[start : start + 2] for start in range(min(len(folded), 40))}:
            scores = [score + (pair in candidate) for score, candidate in zip(scores, candidates, strict=True)]
        candidates = [candidates[n] for n in heapq.nlargest(_SHORTLIST, range(len(scores)), scores.__getitem__)]
    nearest = difflib.get_close_matches(folded, candidates, n=1)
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
