"""JSON Lines: one example a line."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import orjson

from domiknows_lite.data.example import Example, Record
from domiknows_lite.util.errors import InputError, Source
from domiknows_lite.util.files import display_name, read_lines

_DIGIT_SHAPE = bytes(ord("0") if chr(c) in "0123456789" else c if chr(c) == "." else ord(" ") for c in range(256))
_LONG_INTEGER = b" " + b"0" * 19


def read_jsonl(path: Path | str) -> Iterator[Example]:
    return examples_of_lines(read_lines(path), display_name(path))


def examples_of_lines(lines: Iterable[tuple[int, str]], name: str) -> Iterator[Example]:
    """An example for each numbered line of JSON that is not blank. `name` names the file in messages."""
    for number, line in lines:
        if line and not line.isspace():
            yield Example(_parse(line, name, number), Source(name, number))


def _parse(line: str, name: str, number: int) -> Any:
    raw = line.encode()
    try:
        record = orjson.loads(raw)
    except orjson.JSONDecodeError as error:
        raise InputError(
            f"not valid JSON: {error.msg}", Source(name, number, error.colno, line), _hint(line, error)
        ) from None
    try:
        # orjson rounds integers past 64 bits, and a field that we do not know must come back as it was.
        return json.loads(raw) if _LONG_INTEGER in raw.translate(_DIGIT_SHAPE) else record
    except (RecursionError, ValueError) as error:
        raise InputError(f"cannot read this JSON: {error}", Source(name, number)) from None


def _hint(line: str, error: orjson.JSONDecodeError) -> str:
    if line[error.pos :].lstrip("-").startswith(("NaN", "Infinity")):
        return "NaN and Infinity are not numbers in JSON. A model that gives them has diverged."
    if line.strip() in ("[", "{") or line.rstrip().endswith("},"):
        return "JSON Lines holds one whole example on each line. `jq -c` converts indented JSON."
    return ""


def json_line(record: Record, source: Source | None = None) -> bytes:
    """The record as one line of UTF-8 JSON, with its line end."""
    try:
        return orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY)
    except orjson.JSONEncodeError:
        try:
            return json.dumps(record, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"
        except (RecursionError, TypeError) as error:
            raise InputError(f"the example cannot be written as JSON: {error}", source) from None
