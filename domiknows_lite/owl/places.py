"""A parser's line and column, or character offset, as a `Source`."""

from __future__ import annotations

from pathlib import Path

from domiknows_lite.ontology.model import MAX_CONCEPTS, MAX_NESTING
from domiknows_lite.util.errors import InputError, Source


def place_in(text: str, path: Path, line: int, column: int = 0) -> Source:
    lines = text.split("\n", line)
    return Source(str(path), line, column, lines[line - 1] if 0 < line <= len(lines) else "")


def place_at(text: str, path: Path, offset: int) -> Source:
    return place_in(text, path, text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset))


def too_many(number: str, path: Path) -> InputError:
    message = f"the ontology has {number} classes and properties, and the limit is {MAX_CONCEPTS:,}"
    return InputError(message, Source(str(path)))


def too_deep(place: Source) -> InputError:
    return InputError(f"an expression may be nested {MAX_NESTING} deep, and this goes deeper", place)
