"""Checks on the options that a program gives a reader, and on the names that they pick out of a file."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from typing import Any

from domiknows_lite.data.example import brief
from domiknows_lite.util.errors import InputError, Source, did_you_mean, listing

_ITEM_FIELDS = frozenset({"id", "of", "kind", "labels", "unknown", "known", "scores", "features", "text", "index"})


def bad_option(option: str, wanted: str, value: Any, file: Source) -> InputError:
    return InputError(f"`{option}` must be {wanted}, not {brief(value)}", file)


def check_switch(option: str, value: Any, file: Source) -> None:
    if type(value) is not bool:
        raise bad_option(option, "true or false", value, file)


def check_name(option: str, value: Any, file: Source) -> None:
    if value is not None and not (isinstance(value, str) and value.strip()):
        raise bad_option(option, "one name in quotes", value, file)


def name_list(option: str, value: Any, file: Source) -> list[str]:
    """An option that is one name or a list of them."""
    names = list(value) if isinstance(value, list | tuple) else [value]
    if not all(isinstance(name, str) and name.strip() for name in names):
        raise bad_option(option, "a name in quotes, or a list of them", value, file)
    return names


def folded(name: str) -> str:
    """A name in lower case, with each run of spaces, hyphens and underscores as one underscore."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def attribute_name(column: str) -> str:
    """The item attribute for a column: its folded name, after `column_` if that is a reserved field like `id`."""
    name = folded(column)
    return f"column_{name}" if name in _ITEM_FIELDS else name


class Names:
    """The names of a file's columns, found as spelt, then in any letter case, then by a pattern with `*`."""

    def __init__(self, names: Sequence[str], source: Source, noun: str = "column") -> None:
        self.names, self.source, self._noun = names, source, noun
        self._exact = {name: place for place, name in enumerate(names)}
        self._folded: dict[str, list[int]] = {}
        for place, name in enumerate(names):
            self._folded.setdefault(folded(name), []).append(place)

    def find(self, name: str) -> int | None:
        if name in self._exact:
            return self._exact[name]
        places = self._folded.get(folded(name), [])
        if len(places) > 1:
            choices = listing(f"`{self.names[place]}`" for place in places)
            raise InputError(f"`{name}` fits more than one {self._noun}: {choices}", self.source)
        return places[0] if places else None

    def matching(self, name: str) -> list[int]:
        if (place := self.find(name)) is not None:
            return [place]
        if "*" not in name:
            return []
        pattern = folded(name).replace("[", "[[]").replace("?", "[?]")
        return sorted(p for known, places in self._folded.items() if fnmatchcase(known, pattern) for p in places)

    def missing(self, name: str, option: str) -> InputError:
        hint = did_you_mean(name, self.names, f"The file has {listing(f'`{known}`' for known in self.names)}.")
        return InputError(f"{option} names the {self._noun} `{name}`, which the file lacks", self.source, hint)

    def labels(self, wanted: Iterable[str], option: str, used: Iterable[int | None] = ()) -> list[int]:
        """The indices of the `wanted` columns. All may be absent, unless a column not in `used` looks like a typo."""
        columns_of = {name: self.matching(name) for name in wanted}
        absent = [name for name, places in columns_of.items() if not places]
        if absent and len(absent) < len(columns_of):
            raise self.missing(absent[0], option)
        if absent:
            taken = set(used)
            spare = [name for place, name in enumerate(self.names) if place not in taken]
            if any(_one_typo_apart(folded(absent[0]), folded(name)) for name in spare):
                raise self.missing(absent[0], option)
        return list(dict.fromkeys(place for places in columns_of.values() for place in places))


def _one_typo_apart(one: str, other: str) -> bool:
    """Whether a letter was added, lost, changed or swapped. Short or numbered names differ like that on purpose."""
    if min(len(one), len(other)) < 4 or one[-1].isdigit() or other[-1].isdigit():
        return False
    at = next((at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))
    one, other = one[at:], other[at:]
    return one[1:] in (other, other[1:]) or one == other[1:] or one[1::-1] + one[2:] == other
