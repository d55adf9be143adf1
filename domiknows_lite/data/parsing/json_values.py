"""The records of a JSON or JSON Lines file, each with its place, and checks on their fields."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any, NoReturn

from domiknows_lite.data.example import Record, brief
from domiknows_lite.util.errors import InputError, Source
from domiknows_lite.util.files import display_name, read_text

MAX_FILE_BYTES = 2**29

_SPACE = re.compile(r"\s*")
_PAIR = re.compile(r'\[\s*"')
"""A list that starts with text is one record, as spaCy's `[text, annotations]` is."""
_SURROGATE = re.compile("[\ud800-\udfff]")


def json_values(path: Path | str) -> Iterator[tuple[Any, Source]]:
    return _Json(read_text(path), display_name(path)).values()


def check_file_size(path: Path | str, limit: int = MAX_FILE_BYTES) -> None:
    """Refuse a file that is too large before any of it is read."""
    if os.path.isfile(path) and os.path.getsize(path) > limit:
        raise InputError(f"the file is over the limit of {limit:,} bytes", Source(display_name(path)))


class _Json:
    """Decodes one value at a time, so that each knows its place in the file."""

    def __init__(self, text: str, name: str) -> None:
        self._text, self._name, self._at = text, name, 0
        self._decoder = json.JSONDecoder(object_pairs_hook=_without_repeats)
        self._counted_to, self._line, self._line_start = 0, 1, 0

    def values(self) -> Iterator[tuple[Any, Source]]:
        """The members of a list, or values that follow one another as in JSON Lines."""
        while self._peek():
            if _PAIR.match(self._text, self._at) or not self._take("["):
                yield self._value()
            elif not self._take("]"):
                yield self._value()
                while self._take(","):
                    yield self._value()
                if not self._take("]"):
                    self._refuse("Expecting ',' or ']'")

    def _peek(self) -> str:
        if space := _SPACE.match(self._text, self._at):
            self._at = space.end()
        return self._text[self._at : self._at + 1]

    def _take(self, mark: str) -> bool:
        is_next = self._peek() == mark
        self._at += is_next
        return is_next

    def _here(self) -> Source:
        if breaks := self._text.count("\n", self._counted_to, self._at):
            self._line += breaks
            self._line_start = self._text.rindex("\n", self._counted_to, self._at) + 1
        self._counted_to = self._at
        return Source(self._name, self._line, self._at - self._line_start + 1)

    def _value(self) -> tuple[Any, Source]:
        self._peek()
        source = self._here()
        try:
            value, self._at = self._decoder.raw_decode(self._text, self._at)
        except json.JSONDecodeError as error:
            self._at = error.pos
            self._refuse(error.msg)
        except (RecursionError, ValueError) as error:
            raise InputError(f"cannot read this JSON: {error}", source) from None
        return value, source

    def _refuse(self, cause: str) -> NoReturn:
        if not self._peek():
            self._at, cause = len(self._text) - 1, "the file ends too soon"
        here = self._here()
        line = self._text[self._line_start : self._text.index("\n", self._at)]
        raise InputError(f"not valid JSON: {cause}", Source(here.file, here.line, here.column, line)) from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> Record:
    fields: Record = {}
    for key, value in pairs:
        if key in fields:
            raise ValueError(f"an object has `{key}` twice")
        fields[key] = value
    return fields


def fields_of(value: Any, keys: Sequence[str], what: str, source: Source) -> Record:
    """An object, with the keys that we know in lower case: `Entities` must not pass for an unlabelled sentence."""
    if not isinstance(value, dict):
        raise InputError(f"{what} must be an object with `{keys[0]}`, not {brief(value)}", source)
    fields = {known if (known := key.strip().lower()) in keys else key: entry for key, entry in value.items()}
    if len(fields) < len(value):
        raise InputError(f"{what} has a key twice, in different letter case", source)
    return fields


def list_of(value: Any, key: str, source: Source) -> list[Any]:
    if not isinstance(value, list):
        raise InputError(f"`{key}` must be a list, not {brief(value)}", source)
    return value


def pop_objects(record: Record, key: str, keys: Sequence[str], source: Source) -> list[Record] | None:
    """Take a list of objects out of the record. None if it has no such field."""
    if (members := record.pop(key, None)) is None:
        return None
    return [fields_of(member, keys, f"each of `{key}`", source) for member in list_of(members, key, source)]


def strings_of(value: Any, key: str, source: Source) -> list[str]:
    if not isinstance(value, list):
        raise InputError(f"`{key}` must be a list of strings, not {brief(value)}", source)
    for token in value:
        if not isinstance(token, str):
            raise InputError(f"each of `{key}` must be a string, not {brief(token)}", source)
        check_characters(token, source)
    return value


def check_characters(text: str, source: Source) -> None:
    if not text.isascii() and (half := _SURROGATE.search(text)):
        around = text[max(0, half.start() - 20) : half.end() + 20]
        raise InputError(f"{around!a} holds half of a surrogate pair", source)


def is_whole(value: Any) -> bool:
    return type(value) is int or (type(value) is float and value.is_integer())


def whole(member: Record, key: str, source: Source) -> int:
    if is_whole(member.get(key)):
        return int(member[key])
    raise InputError(f"`{key}` must be a whole number in {brief(member)}", source)


def label_of(member: Record, key: str, what: str, source: Source) -> str:
    label = member.get(key)
    if not isinstance(label, str) or not label.strip():
        raise InputError(f"the {what} {brief(member)} needs a `{key}`, the name of its label", source)
    return label.strip()


def others(member: Record, known: Collection[str]) -> Record:
    return {key: value for key, value in member.items() if key not in known}
