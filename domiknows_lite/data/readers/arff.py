"""ARFF, dense or sparse, with one class, many labels or a hierarchy of classes. A row is an example of one item."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import numpy as np

from domiknows_lite.data.declared import DeclaredExample, Hierarchy, check_feature_values
from domiknows_lite.data.example import Example, Record, brief
from domiknows_lite.data.options import Names, attribute_name, check_name
from domiknows_lite.data.parsing.arff_header import (
    GRAPH_ROOT,
    ArffAttribute,
    content_lines,
    read_header,
    split_fields,
    split_words,
    unquoted,
    with_spaced_values,
)
from domiknows_lite.data.parsing.arff_labels import holds_only_features, label_attributes
from domiknows_lite.data.parsing.decimals import FLOAT32_MAX
from domiknows_lite.util.errors import InputError, Source, counted, did_you_mean
from domiknows_lite.util.files import display_name, read_lines
from domiknows_lite.util.graphs import reachable

_MISSING = "?"
_WEIGHT = re.compile(r"[,\s]\{\s*(\d{1,30}(?:\.\d*)?)\s*\}$")
_TRUE, _FALSE = frozenset({"1", "true", "yes"}), frozenset({"0", "false", "no"})


def read_arff(
    path: Path | str,
    *,
    labels: int | str | list[str] | None = None,
    text: str | None = None,
    known_features: Sequence[str] = (),
) -> Iterator[Example]:
    """`labels` is the first so many attributes (the last, if negative), their names, or a Mulan XML file.

    `known_features` are those of a trained model. A file that holds nothing else is unlabelled.
    """
    file = Source(display_name(path))
    check_name("text", text, file)
    lines = content_lines(read_lines(path), file.file)
    header, first = read_header(lines, file), list(islice(lines, 1))
    header = with_spaced_values(header, first)
    names = Names([attribute.name for attribute in header.attributes], file, "attribute")
    strings = [attribute.name for attribute in header.attributes if attribute.kind == "string"]
    text_at = names.find(text or next((name for name in strings if name.lower() == "text"), ""))
    if text is not None and text_at is None:
        raise names.missing(text, "`text`")
    if holds_only_features(header, known_features, text_at):
        labels = []
    rows = _Rows(header.attributes, *label_attributes(labels, header, names, Path(path)), text_at)
    for count, here in enumerate(chain(first, lines), 1):
        source = Source(file.file, here.line)
        check_feature_values(count, rows.width, source)
        yield DeclaredExample({"items": [rows.item(here)]}, source, rows.feature_names, rows.declared)


class _Rows:
    """Turns rows into items, in time that grows with the values that a row spells out."""

    def __init__(
        self, attributes: list[ArffAttribute], labels: list[int], nesting: Hierarchy, text: int | None
    ) -> None:
        self._attributes = attributes
        self._labels = set(labels)
        self._flags = {place for place in labels if _is_flag(attributes[place], alone=len(labels) == 1)}
        self._strings: dict[int, str] = {}
        self._offsets: dict[int, int] = {}
        self.width = 0
        self.declared: Hierarchy = {}
        self._label_names: dict[int, list[str]] = {}
        for place, attribute in enumerate(attributes):
            if place in self._labels:
                self._declare(place, nesting)
            elif place == text:
                self._strings[place] = "text"
            elif attribute.kind in ("string", "hierarchical"):
                self._strings[place] = attribute_name(attribute.name)
            else:
                self._offsets[place] = self.width
                self.width += len(attribute.feature_names)
        self.feature_names = tuple(name for place in self._offsets for name in attributes[place].feature_names)
        self._binary = {place for place, attribute in enumerate(attributes) if attribute.is_binary}
        # A value that a sparse row leaves out is the attribute's first, which need not be 0.
        firsts = {place: next(iter(a.values)) for place, a in enumerate(attributes) if a.kind == "nominal"}
        self._left_out = {p: value for p, value in firsts.items() if value != "0" or not self._is_one_bit(p)}

    def _is_one_bit(self, place: int) -> bool:
        return place in self._flags or (place in self._binary and place in self._offsets)

    def _declare(self, place: int, nesting: Hierarchy) -> None:
        attribute = self._attributes[place]
        if attribute.kind == "string":
            raise InputError(f"the string attribute `{attribute.name}` cannot be a label", attribute.source)
        if place in self._flags:
            declared = {attribute.name: nesting.get(attribute.name, [])}
        else:
            declared = attribute.hierarchy or {self._class_name(attribute, value): [] for value in attribute.values}
        self._label_names[place] = list(declared)
        self.declared |= declared

    def _class_name(self, attribute: ArffAttribute, value: str) -> str:
        """Several class attributes may share their values, so there each label says whose it is."""
        return value if len(self._labels) == 1 else f"{attribute.name}={value}"

    def item(self, here: Source) -> Record:
        item: Record = {"id": 0}
        row = here.text
        if row.endswith(",") and row.rstrip(", \t").endswith("}"):
            row = row.rstrip(", \t")
        if row.endswith("}") and (weight := _WEIGHT.search(row)):
            item["weight"], row = float(weight[1]), row[: weight.start() + 1].rstrip().removesuffix(",").rstrip()
        features = np.zeros(self.width, np.float32)
        labels: list[str] = []
        unknown: list[int] = []
        for place, value in self._sparse(row, here) if row.startswith("{") else self._dense(row, here):
            if place in self._offsets:
                self._set_feature(features, place, value, here)
            elif place in self._strings:
                if value != _MISSING:
                    item[self._strings[place]] = unquoted(value)
            elif value == _MISSING:
                unknown.append(place)
            else:
                labels += self._labels_in(place, unquoted(value), here)
        if self.width:
            item["features"] = features
        if len(unknown) < len(self._labels):
            item["labels"] = reachable(labels, self.declared)
            true = set(item["labels"])
            if open_labels := [name for place in unknown for name in self._label_names[place] if name not in true]:
                item["unknown"] = open_labels
        return item

    def _dense(self, row: str, here: Source) -> Iterable[tuple[int, str]]:
        values, total = split_fields(row, here), len(self._attributes)
        if len(values) > total and not any(values[total:]):
            del values[total:]
        elif len(values) != total or not (values[-1] or self._attributes[-1].kind == "string"):
            values = self._parted_otherwise(values)
        if len(values) != total:
            message = f"this row has {counted(len(values), 'value')}, and the header {counted(total, 'attribute')}"
            raise InputError(message, here, "Commas part the values, and a number has a decimal point.")
        return enumerate(values)

    def _parted_otherwise(self, fields: list[str]) -> list[str]:
        """As in Weka, tabs and spaces part values too. Tabs come first, which keeps an unquoted `New York` whole."""
        given = fields if fields[-1] else fields[:-1]
        for spaces in (False, True) if all(given) else ():
            if len(words := [word for field in given for word in split_words(field, spaces)]) == len(self._attributes):
                return words
        return fields if len(given) > 1 else split_words(fields[0], spaces=True)

    def _entries(self, row: str, here: Source) -> Iterator[str]:
        """A sparse row's pairs of an index and a value. A value of several words is several pairs if it can be."""
        for entry in filter(None, split_fields(row[1:-1], here)):
            words = split_words(entry, spaces=True) if len(entry.split(maxsplit=2)) > 2 else []
            if words and not len(words) % 2 and all(w.isdecimal() and len(w) < 19 for w in words[::2]):
                first = self._attributes[min(int(words[0]), len(self._attributes) - 1)]
                is_text = first.kind == "string" and unquoted(words[1]) == words[1]
                if not is_text and entry.split(maxsplit=1)[1] not in first.values:
                    yield from (f"{index} {value}" for index, value in zip(words[::2], words[1::2], strict=True))
                    continue
            yield entry

    def _sparse(self, row: str, here: Source) -> Iterable[tuple[int, str]]:
        if not row.endswith("}"):
            raise InputError("the sparse row has no closing `}`", here)
        values: dict[int, str] = {}
        for entry in self._entries(row, here):
            pair = entry.split(maxsplit=1)
            if len(pair) != 2 or not pair[0].isdecimal() or len(pair[0]) > 18:
                raise InputError(f"a sparse row holds an index and a value between commas, not {brief(entry)}", here)
            if (place := int(pair[0])) >= len(self._attributes):
                raise InputError(f"the index {place} is past the last attribute, {len(self._attributes) - 1}", here)
            if place in values:
                raise InputError(f"the row gives the index {place} twice", here)
            values[place] = pair[1]
        left_out = {place: _literal(value) for place, value in self._left_out.items() if place not in values}
        return sorted((values | left_out).items())

    def _set_feature(self, features: np.ndarray, place: int, value: str, here: Source) -> None:
        attribute, offset = self._attributes[place], self._offsets[place]
        one_number = attribute.kind == "numeric" or place in self._binary
        if value == _MISSING:
            features[offset : offset + (1 if one_number else len(attribute.values))] = math.nan
        elif attribute.kind == "numeric":
            features[offset] = _number(attribute, value, here)
        elif one_number:
            features[offset] = _nominal(attribute, unquoted(value), here) == "1"
        else:
            features[offset + attribute.values[_nominal(attribute, unquoted(value), here)]] = 1

    def _labels_in(self, place: int, value: str, here: Source) -> list[str]:
        attribute = self._attributes[place]
        if attribute.kind == "hierarchical":
            classes = [name.strip() for name in value.split("@") if name.strip()]
            for name in classes:
                if name not in attribute.hierarchy and name != GRAPH_ROOT:
                    raise _undeclared(attribute, name, attribute.hierarchy, here)
            return [name for name in classes if name in attribute.hierarchy]
        if attribute.kind == "numeric":
            if (flag := _number(attribute, value, here)) not in (0, 1):
                hint = "A count takes the first attributes as labels, and a negative one the last."
                raise InputError(f"the label `{attribute.name}` is {value}, not 0 or 1", here, hint)
            return [attribute.name] if flag else []
        value = _nominal(attribute, value, here)
        if place in self._flags:
            return [attribute.name] if value.lower() in _TRUE else []
        return [self._class_name(attribute, value)]


def _is_flag(attribute: ArffAttribute, alone: bool) -> bool:
    """Whether the attribute's name is the label. A lone class with the values yes and no has those as its labels."""
    if attribute.kind != "nominal":
        return attribute.kind == "numeric"
    return attribute.is_binary or (not alone and {value.lower() for value in attribute.values} <= _TRUE | _FALSE)


def _literal(value: str) -> str:
    return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"


def _number(attribute: ArffAttribute, value: str, here: Source) -> float:
    try:
        number = float(value.strip("'\""))
    except ValueError:
        message = f"{brief(value)} in the numeric attribute `{attribute.name}` is not a number"
        raise InputError(message, here, "A missing value is `?`.") from None
    if abs(number) > FLOAT32_MAX:
        raise InputError(f"{brief(value)} in `{attribute.name}` is too large for a 32-bit float", here)
    return number


def _nominal(attribute: ArffAttribute, value: str, here: Source) -> str:
    """The value as the header spells it."""
    if value in attribute.values:
        return value
    alike = [known for known in attribute.values if known.casefold() == value.casefold()]
    if len(alike) != 1:
        raise _undeclared(attribute, value, attribute.values, here)
    return alike[0]


def _undeclared(attribute: ArffAttribute, value: str, known: Iterable[str], here: Source) -> InputError:
    message = f"{brief(value)} is not among the values of `{attribute.name}` on line {attribute.source.line}"
    return InputError(message, here, did_you_mean(value, known))
