"""The header of an ARFF file, and the syntax of its values."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

from domiknows_lite.data.declared import Hierarchy
from domiknows_lite.ontology.model import MAX_NESTING
from domiknows_lite.util.errors import InputError, Source

Kind = Literal["numeric", "nominal", "string", "hierarchical"]

_KINDS: dict[str, Kind] = {
    "numeric": "numeric",
    "real": "numeric",
    "integer": "numeric",
    "string": "string",
    "date": "string",
    "hierarchical": "hierarchical",
}
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_IN_QUOTES = re.compile(_QUOTED)
_FIELD = re.compile(rf"""((?:{_QUOTED}|\\.|[^,'"\\%])*+)(,|%.*|$)""")
_UNCOMMENTED = re.compile(rf"""(?:{_QUOTED}|\\.|[^%])*+""")
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_WORD = re.compile(rf"(?:{_QUOTED}|\\\S|\S)++")
_UP_TO_A_TAB = re.compile(rf"(?:{_QUOTED}|\\\S|[^\t])++")
_ESCAPE = re.compile(r"\\(.)")
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r"}
GRAPH_ROOT = "root"
"""The top of a hierarchy of edges. It holds of every row, and is no class."""


@dataclass(frozen=True)
class ArffAttribute:
    """One `@attribute` line: a column of the data."""

    name: str
    kind: Kind
    source: Source
    values: dict[str, int] = field(default_factory=dict)
    """The values of a nominal attribute, each with its place."""
    hierarchy: Hierarchy = field(default_factory=dict)
    words: tuple[str, ...] = ()
    """Where its list of values has no comma, the values that spaces would part it into."""

    @property
    def is_binary(self) -> bool:
        return self.kind == "nominal" and self.values.keys() <= {"0", "1"}

    @property
    def feature_names(self) -> list[str]:
        """A name for each number that the attribute gives, where it is no label."""
        if self.kind == "numeric" or self.is_binary:
            return [self.name]
        return [f"{self.name}={value}" for value in self.values]


@dataclass(frozen=True)
class Header:
    relation: str
    attributes: list[ArffAttribute]


def content_lines(lines: Iterator[tuple[int, str]], name: str) -> Iterator[Source]:
    """The lines that hold more than a comment, without it."""
    for number, line in lines:
        if "%" in line and (match := _UNCOMMENTED.match(line)):
            line = match[0]
        if line := line.strip():
            yield Source(name, number, text=line)


def read_header(lines: Iterator[Source], file: Source) -> Header:
    """Take the lines up to and including `@data`."""
    relation = ""
    attributes: dict[str, ArffAttribute] = {}
    for here in lines:
        keyword = here.text.split(maxsplit=1)[0].lower()
        if keyword == "@relation":
            relation = here.text[len(keyword) :].strip()
        elif keyword == "@attribute":
            attribute = _attribute(here)
            if attributes.setdefault(attribute.name, attribute) is not attribute:
                raise InputError(f"the attribute `{attribute.name}` is declared twice", here)
        elif here.text.lower() == "@data":
            if not attributes:
                raise InputError("no `@attribute` comes before `@data`", here)
            return Header(relation, list(attributes.values()))
        else:
            raise InputError("expected `@relation`, `@attribute` or `@data`", here, "A comment starts with `%`.")
    raise InputError("the file has no `@data` line", file)


def split_fields(text: str, here: Source) -> list[str]:
    """What stands between the commas, with its quotes still on: `?` is a missing value, and `'?'` is not."""
    if "'" not in text and '"' not in text:
        return [piece.strip() for piece in text.split(",")]
    fields, at = [], 0
    while match := _FIELD.match(text, at):
        fields.append(match[1].strip())
        if match[2] != ",":
            return fields
        at = match.end()
    raise InputError(
        "a quote is never closed", here, "Put a value that holds a quote in quotes, and write `\\'` in it."
    )


def split_words(text: str, spaces: bool) -> list[str]:
    """What stands between tabs, or `spaces` too, outside quotes."""
    return [word for match in (_WORD if spaces else _UP_TO_A_TAB).findall(text) if (word := match.strip())]


def with_spaced_values(header: Header, first_rows: list[Source]) -> Header:
    """`{apple plum}` is two values, as in Weka. `{New York}` is one if the first row gives it whole."""
    given = {unquoted(value) for row in first_rows for value in map(str.strip, re.split(r"[,\t]", row.text))}

    def settled(attribute: ArffAttribute) -> ArffAttribute:
        if len(attribute.words) < 2 or not given.isdisjoint(attribute.values):
            return attribute
        return replace(attribute, values=_places(list(attribute.words), attribute.source))

    return Header(header.relation, list(map(settled, header.attributes)))


def _places(values: list[str], here: Source) -> dict[str, int]:
    if not values or len(set(values)) < len(values):
        raise InputError("a nominal attribute needs its values, each listed once", here)
    return {value: place for place, value in enumerate(values)}


def unquoted(text: str) -> str:
    if text[:1] in ("'", '"') and _IN_QUOTES.fullmatch(text):
        return _ESCAPE.sub(lambda match: _ESCAPED.get(match[1], match[1]), text[1:-1])
    return text.replace("\\'", "'")


def _attribute(here: Source) -> ArffAttribute:
    match = _ATTRIBUTE.fullmatch(here.text)
    if not match or not match[2]:
        raise InputError("an attribute needs a name and a type", here)
    name, type_text, source = unquoted(match[1]), match[2].rstrip(", \t"), Source(here.file, here.line)
    if type_text.startswith("{"):
        if not type_text.endswith("}"):
            raise InputError("the list of values has no closing `}`", here)
        fields = [word for field in split_fields(type_text[1:-1], here) for word in split_words(field, spaces=False)]
        words = tuple(map(unquoted, split_words(fields[0], spaces=True))) if len(fields) == 1 else ()
        return ArffAttribute(name, "nominal", source, _places(list(map(unquoted, fields)), here), words=words)
    word = re.split(r"[\s\[]", type_text, maxsplit=1)[0]
    if word.lower() not in _KINDS:
        hint = "The types are numeric, string, date, hierarchical and `{a, b}`. A name with a space needs quotes."
        raise InputError(f"cannot read attributes of the type `{word}`", here, hint)
    if word.lower() != "hierarchical":
        return ArffAttribute(name, _KINDS[word.lower()], source)
    entries = [unquoted(entry) for entry in split_fields(type_text[len(word) :], here) if entry]
    if not entries:
        raise InputError("a hierarchical attribute needs its classes, such as `a,a/b,a/c`", here)
    return ArffAttribute(name, "hierarchical", source, hierarchy=_hierarchy(entries, here))


def _hierarchy(entries: list[str], here: Source) -> Hierarchy:
    """Clus writes a tree as the path to each class, and any other graph as `parent/child` edges."""
    paths = [entry.split("/") for entry in entries]
    if any(len(path) > MAX_NESTING or not all(path) for path in paths):
        raise InputError(f"a class is a path of 1 to {MAX_NESTING} names parted by `/`", here)
    hierarchy: Hierarchy = {}
    tops = {path[0] for path in paths}
    if all(len(path) == 2 for path in paths) and (GRAPH_ROOT in tops or any(path[1] in tops for path in paths)):
        for parent, child in paths:
            hierarchy.setdefault(child, [])
            if parent != GRAPH_ROOT:
                hierarchy.setdefault(parent, [])
                hierarchy[child].append(parent)
        return hierarchy
    for path in paths:
        for depth in range(len(path)):
            hierarchy.setdefault("/".join(path[: depth + 1]), ["/".join(path[:depth])] if depth else [])
    return hierarchy
