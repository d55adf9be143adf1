"""Labels as people type them in a cell: one name, several, a printed list, or a path such as `Men > Tops`."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from domiknows_lite.data.example import BELOW, Record, brief
from domiknows_lite.ontology.model import MAX_NESTING
from domiknows_lite.util.errors import InputError, Source

PATH_MARK = r"->|::|[>»›→]"

_UNKNOWN, NO_LABEL = "?", "-"
_MOST_PIECES = 8
"""Of a name that holds separators."""
_STEP = re.compile(rf"{PATH_MARK}|[/\\]")
_QUOTED = r"""u?'(?:[^'\\]|\\.)*+'|u?"(?:[^"\\]|\\.)*+\""""
_MEMBER = re.compile(
    rf"""(?:np\.str_\((?P<wrapped>{_QUOTED})\)|(?P<quoted>{_QUOTED}))(?=\s*+(?:[;|,'"]|$))|[^;|,\s][^;|,\n]*+"""
)
_LIST = re.compile(
    rf"""[\[{{](?P<square>(?:{_QUOTED}|\\.|[^\[\]{{}}])*+)[\]}}]"""
    r"""|(?:c|set|list)?\((?P<round>|\s*+['"].*['"][\s,]*|[\d\s,]++)\)""",
    re.DOTALL,
)
_BARE_NAME = re.compile(r"""[^\W\d][^;|,'"]*""")
_NUMBERS = re.compile(r"[\d.\s,]+")

Find = Callable[[str], str | None]
"""Gives a name as the program spells it, or None if the program has no such name."""


class WrittenLabels(list[str]):
    """A reader's labels, with the `cells` that it took them from, which a program's own names may show to be whole."""

    __slots__ = ("cells",)

    def __init__(self, labels: Iterable[str], cells: tuple[str, ...]) -> None:
        super().__init__(labels)
        self.cells = cells

    def reread(self, find: Find) -> list[str]:
        return list(self.cells if all(map(find, self.cells)) else self)


class CellLabels(WrittenLabels):
    """Those of a row's label cells. Where there are several, each may be a level below the one before."""

    __slots__ = ()

    def reread(self, find: Find) -> list[str]:
        labels: list[str] = []
        for level, cell in enumerate(self.cells):
            whole = (level and find(">".join(self.cells[: level + 1]))) or find(cell)
            labels += [whole] if whole else _known_names(cell, find)
        return list(dict.fromkeys(labels))


class _UnknownLabels(WrittenLabels):
    """What a `?` leaves open: the labels of its column, and all below the `cells` before it."""

    __slots__ = ()

    def reread(self, find: Find) -> list[str]:
        above = CellLabels((), self.cells).reread(find)
        beside = (found for name in self if (found := find(name)) and found not in above)
        return [*beside, *(name + BELOW for name in above[-1:] if find(name))]


class _Member(NamedTuple):
    name: str
    start: int
    end: int


def gold_of_cells(cells: Sequence[str], source: Source, others: Sequence[Iterable[str]] = ()) -> Record:
    """An item's `labels` from its label cells, or nothing if all are empty or `?`.

    A `?` beside other labels leaves `unknown` what is below those, and the `others` that its column holds elsewhere.
    """
    if not (given := tuple(cell for cell in cells if cell not in ("", _UNKNOWN))):
        return {}
    labels = CellLabels(dict.fromkeys(name for cell in given for name in split_names(cell, source)), given)
    if _UNKNOWN not in cells:
        return {"labels": labels}
    columns = (names for cell, names in zip(cells, others, strict=False) if cell == _UNKNOWN)
    unknown = dict.fromkeys(name for names in columns for name in names if name not in labels)
    return {"labels": labels, "unknown": _UnknownLabels(unknown, tuple(filter(None, cells[: cells.index(_UNKNOWN)])))}


def split_names(cell: str, source: Source) -> list[str]:
    """The names in a cell, where nothing says that one of them holds a separator."""
    if cell.isalnum():
        return [cell]
    text = _listed(cell)
    names = [member.name for member in _members(text)]
    if text != cell and len(set(names)) < len(names) and all(re.fullmatch(r"[01](?:\.0*)?", name) for name in names):
        hint = "List the names of the labels that hold, or give each label a 0/1 column."
        raise InputError(f"{brief(cell)} is a vector of flags, and nothing says which label each is", source, hint)
    return names


def may_be_a_name(cell: str) -> bool:
    """Whether a cell that reads as a list of one or none, such as `[deleted]` or `-`, may be a label as it stands."""
    inside = _listed(cell)
    return cell == NO_LABEL or (inside != cell and bool(_BARE_NAME.fullmatch(inside)))


def is_list(cell: str) -> bool:
    return _listed(cell) != cell and not may_be_a_name(cell)


def spelling_key(name: str) -> str:
    """The same for names that differ in letter case, in the mark between a path's steps, or in space around either."""
    return ",".join(piece.strip() for piece in ">".join(_steps(name.casefold())).split(","))


def by_spelling_key(names: Mapping[str, object]) -> dict[str, str]:
    """Each name under its `spelling_key`, unless another has the same."""
    found: dict[str, list[str]] = {}
    for name in names:
        found.setdefault(spelling_key(name), []).append(name)
    return {key: alike[0] for key, alike in found.items() if len(alike) == 1}


def _steps(name: str) -> list[str]:
    return [step.strip() for step in _STEP.split(name)]


def _listed(cell: str) -> str:
    """What is inside the brackets of a list as Python, NumPy, JSON, R or PostgreSQL prints it, or else the cell."""
    if not (match := _LIST.fullmatch(cell)):
        return cell
    inside = match["square"] or match["round"] or ""
    return ",".join(inside.split()) if _NUMBERS.fullmatch(inside) else inside


def _members(text: str) -> Iterator[_Member]:
    for match in _MEMBER.finditer(text):
        quoted = match["wrapped"] or match["quoted"]
        if (name := (_unquoted(quoted) if quoted else match[0]).strip()) not in ("", NO_LABEL):
            yield _Member(name, match.start(), match.end())


def _unquoted(quoted: str) -> str:
    text = quoted.removeprefix("u")[1:-1].replace("\\'", "'")
    if "\\" in text:
        with suppress(ValueError):
            return str(json.loads(f'"{text}"'))
    return text


def _known_names(cell: str, find: Find) -> list[str]:
    """From the left, the longest run of pieces that is one of the program's names, or else the next piece."""
    text = _listed(cell)
    members, names, at = list(_members(text)), [], 0
    while at < len(members):
        for last in reversed(range(at, min(at + _MOST_PIECES, len(members)))):
            written = text[members[at].start : members[last].end].strip()
            if found := _name_or_path(written, find):
                break
        names += found or _name_or_path(members[at].name, find) or [members[at].name]
        at = last + 1
    return names


def _name_or_path(text: str, find: Find) -> list[str]:
    """The name, or else the name of each step of the path. Empty unless the program has them all."""
    if name := find(text):
        return [name]
    if not 1 < len(steps := _steps(text)) <= MAX_NESTING:
        return []
    names = []
    for depth, step in enumerate(steps, 1):
        if not (name := find(">".join(steps[:depth])) or find(step)):
            return []
        names.append(name)
    return names
