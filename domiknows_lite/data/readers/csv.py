"""CSV and TSV: a row is an item, and either a row or a group of rows is an example."""

from __future__ import annotations

import logging
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

import numpy as np

from domiknows_lite.data.declared import DeclaredExample, Hierarchy, check_feature_values
from domiknows_lite.data.example import Example, Record, brief
from domiknows_lite.data.options import bad_option, check_name, name_list
from domiknows_lite.data.parsing.categories import (
    MAX_CATEGORIES,
    Categories,
    are_categories,
    is_any_number,
    is_no_category,
    known_values,
)
from domiknows_lite.data.parsing.column_roles import USUAL_COLUMNS, ColumnRoles, as_flag, choose_columns
from domiknows_lite.data.parsing.decimals import FLOAT32_MAX, MARKS, decimal_mark, is_missing, is_number, number
from domiknows_lite.data.parsing.delimited import DelimitedFile
from domiknows_lite.data.parsing.label_cells import gold_of_cells, split_names
from domiknows_lite.util.errors import InputError, Source, listing
from domiknows_lite.util.files import display_name

log = logging.getLogger(__name__)

_SUMMARY = re.compile(r"(?:(?:grand |sub-?)?totals?|sum|average):?", re.IGNORECASE)
_CODE = re.compile(r"0\d|\+\d|\d{16}")
"""The start of a postcode, a telephone number or a serial number, which would not survive as a number."""


def read_csv(
    path: Path | str,
    *,
    labels: str | list[str] | None = None,
    text: str | None = None,
    features: str | list[str] | None = None,
    id: str | None = None,
    group: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    values: str | list[str] | None = None,
    categorical: str | list[str] | None = None,
    known_features: Sequence[str] = (),
) -> Iterator[Example]:
    """An example for each row or, with `group`, for each value of that column.

    `labels` is one column that holds label names or, as a list or a pattern, several, or a 0/1 column for each label.
    `values` are the columns that hold the example's gold values, each under the name that is given here.
    `known_features` are those of the training data, which say what the categories of each column are.
    """
    file = Source(display_name(path))
    single_columns = {"id": id, "group": group, "text": text}
    for option, value in single_columns.items():
        check_name(option, value, file)
    if separator is not None and not (isinstance(separator, str) and len(separator) == 1 and separator not in '"\r\n'):
        raise bad_option("separator", 'one character, such as ";" or "\\t"', separator, file)
    if decimal is not None and decimal not in MARKS:
        raise bad_option("decimal", '"." or ","', decimal, file)
    label_names = None if labels is None else name_list("labels", labels, file)
    feature_names = None if features is None else name_list("features", features, file)
    value_names = [] if values is None else name_list("values", values, file)
    expected = [*USUAL_COLUMNS, *filter(None, single_columns.values()), *(label_names or ()), *(feature_names or ())]
    delimited = DelimitedFile(path, separator, [*expected, *value_names])
    several = labels is not None and (not isinstance(labels, str) or "*" in labels)
    category_names = [] if categorical is None else name_list("categorical", categorical, file)
    columns = choose_columns(
        delimited, single_columns, label_names, several, feature_names, value_names, category_names
    )
    reader = _RowReader(delimited, columns, decimal, _categories(delimited, columns, known_features))
    yield from _examples(delimited, columns, reader)


def _categories(delimited: DelimitedFile, columns: ColumnRoles, known_features: Sequence[str]) -> dict[int, Categories]:
    """The feature columns that hold categories: as in training, or else as `categorical` or their cells say."""
    header = delimited.header
    known = known_values([header[place] for place in columns.features], known_features)
    found = {p: Categories(header[p], values) for p in columns.features if (values := known.get(header[p]))}
    undecided = {place: Counter[str]() for place in columns.features if header[place] not in known}
    for line, cells in delimited.rows():
        if not undecided:
            break
        for place, uses in list(undecided.items()):
            if is_no_category(cell := cells[place]):
                continue
            uses[cell] += 1
            if place in columns.categorical:
                if len(uses) > MAX_CATEGORIES:
                    message = f"`{header[place]}` has more than the limit of {MAX_CATEGORIES:,} categories"
                    raise InputError(message, Source(delimited.name, line))
            elif uses[cell] == 1 and (is_any_number(cell) or len(uses) > MAX_CATEGORIES):
                del undecided[place]
    guessed = [place for place, uses in undecided.items() if place not in columns.categorical and are_categories(uses)]
    if guessed:
        log.warning(
            f"{delimited.name}: each value of {listing(f'`{header[p]}`' for p in guessed)} is read as a 0/1 feature."
            " Confirm that with `categorical`, or choose the columns with `features`."
        )
    for place in {*guessed, *columns.categorical} & undecided.keys():
        found[place] = Categories(header[place], sorted(undecided[place], key=lambda value: (value.casefold(), value)))
    return found


class _RowReader:
    """Turns rows into items. It first scans the whole file for its decimal mark and its numeric columns."""

    def __init__(
        self, delimited: DelimitedFile, columns: ColumnRoles, decimal: str | None, categories: dict[int, Categories]
    ) -> None:
        self._delimited, self._columns, self._categories = delimited, columns, categories
        self.feature_names = tuple(
            name
            for place in columns.features
            for name in (categories[place].feature_names if place in categories else [delimited.header[place]])
        )
        self._names_in = [self._names(place) for place in columns.label_names if len(columns.label_names) > 1]
        fitting, numbers = self._fitting_marks(), [place for place in columns.features if place not in categories]
        evidence = chain(self._column_cells(numbers), self._column_cells([*columns.values, *fitting]))
        self._mark = decimal or decimal_mark(evidence, delimited.separator, delimited.name)
        self._numeric = {place for place, marks in fitting.items() if self._mark in marks}

    def _names(self, place: int) -> list[str]:
        """All the names in a label column."""
        lines = {cell: line for line, cell in self._column_cells([place]) if not is_missing(cell)}
        file = self._delimited.name
        return sorted({name for cell, line in lines.items() for name in split_names(cell, Source(file, line))})

    def _fitting_marks(self) -> dict[int, list[str]]:
        """For each attribute column that holds only numbers, the decimal marks under which it does."""
        fitting = {place: list(MARKS) for place in self._columns.attributes}
        for _, cells in self._delimited.rows():
            if not fitting:
                break
            for place, marks in list(fitting.items()):
                if not is_missing(cell := cells[place]):
                    marks[:] = [m for m in marks if is_number(cell, m) and math.isfinite(number(cell, m))]
                    if not marks or _CODE.match(cell):
                        del fitting[place]
        return fitting

    def _column_cells(self, places: list[int]) -> Iterator[tuple[int, str]]:
        for line, cells in self._delimited.rows() if places else ():
            for place in places:
                yield line, cells[place]

    def item(self, cells: list[str], source: Source) -> Record:
        columns = self._columns
        item: Record = {}
        if columns.text is not None:
            item["text"] = cells[columns.text]
        if columns.features:
            item["features"] = self._features(cells, source)
        for place, name in columns.attributes.items():
            if place not in self._numeric:
                if cells[place]:
                    item[name] = cells[place]
            elif not is_missing(cells[place]):
                item[name] = number(cells[place], self._mark)
        named = [cells[place] for place in columns.label_names]
        if len(named) > 1:  # where a path stops short, an export writes its mark for a missing value
            named = ["" if cell not in ("?", "-") and is_no_category(cell) else cell for cell in named]
        item |= gold_of_cells(named, source, self._names_in)
        flags = {name: self._flag(cells[place], name, source) for place, name in columns.label_flags.items()}
        unknown = [name for name, flag in flags.items() if flag is None]
        if len(unknown) < len(flags):
            item["labels"] = [name for name, flag in flags.items() if flag]
            if unknown:
                item["unknown"] = unknown
        return item

    def add_values(self, record: Record, cells: list[str], source: Source) -> None:
        """The rows of a group may repeat a value, or give it once."""
        for place, name in self._columns.values.items():
            if is_missing(cell := cells[place]):
                continue
            if not (is_number(cell, self._mark) and math.isfinite(value := number(cell, self._mark))):
                raise InputError(f"{brief(cell)} in the value column `{name}` is not a number", source)
            if (earlier := record.setdefault("values", {}).setdefault(name, value)) != value:
                raise InputError(f"`{name}` is {value} here, and {earlier} in an earlier row of the group", source)

    def _flag(self, cell: str, column: str, source: Source) -> bool | None:
        if (flag := as_flag(cell)) is None and not is_missing(cell):
            hint = f'For a column that holds label names, write `labels = "{column}"`, with no list.'
            raise InputError(f"the label column `{column}` holds {brief(cell)}, not 0 or 1", source, hint)
        return flag

    def _features(self, cells: list[str], source: Source) -> np.ndarray:
        places = self._columns.features
        if self._categories:
            vector: list[float] = []
            for place in places:
                if categories := self._categories.get(place):
                    vector += categories.features(cells[place], source)
                else:
                    vector.append(self._feature(cells[place], place, source))
            return np.array(vector, np.float32)
        if self._mark == ".":
            with suppress(ValueError):
                values = np.array([cells[place] for place in places], np.float64)
                if not (np.abs(values) > FLOAT32_MAX).any():
                    return values.astype(np.float32)
        return np.array([self._feature(cells[place], place, source) for place in places], np.float32)

    def _feature(self, cell: str, place: int, source: Source) -> float:
        if is_missing(cell):
            return math.nan
        if is_number(cell, self._mark):
            if abs(value := number(cell, self._mark)) <= FLOAT32_MAX:
                return value
            cause, hint = "is too large for a 32-bit float", ""
        elif any(is_number(cell, mark) for mark in MARKS):
            cause, hint = f"does not have the file's decimal mark, `{self._mark}`", "Use one mark throughout."
        else:
            cause = "is not a number"
            hint = "Say what the columns are for with `features`, `categorical`, `text` and `labels`."
        column = self._delimited.header[place]
        raise InputError(f"{brief(cell)} in the feature column `{column}` {cause}", source, hint)


def _check_is_data(cells: list[str], item: Record, source: Source) -> None:
    """A spreadsheet's rows of totals or units would otherwise pass for examples without a label."""
    first = next(cell for cell in cells if cell)
    if _SUMMARY.fullmatch(first) and item.get("text", "") == "" and "labels" not in item:
        raise InputError(f"the row `{first}` looks like a summary of the others, not an example", source, "Remove it.")
    if all(cell in ("", "-") for cell in cells):
        raise InputError("this row holds only dashes, so it is not an example", source, "Remove it.")


def _examples(delimited: DelimitedFile, columns: ColumnRoles, reader: _RowReader) -> Iterator[Example]:
    groups: dict[str, tuple[Source, Record]] = {}
    feature_names = reader.feature_names
    no_labels: Hierarchy = {}
    for count, (line, cells) in enumerate(delimited.rows(), 1):
        source = Source(delimited.name, line)
        check_feature_values(count, len(feature_names), source)
        item = reader.item(cells, source)
        if columns.features and not item.get("labels"):
            _check_is_data(cells, item, source)
        elif item.get("text") == "" and "labels" not in item and all(cell in ("", "-") for cell in cells):
            log.warning(f"{source}: this row holds only dashes, and is read as an example with no text and no labels")
        name = "" if columns.id is None else cells[columns.id]
        if columns.group is None:
            record: Record = ({"id": name} if name else {}) | {"items": [{"id": 0} | item]}
            reader.add_values(record, cells, source)
            yield DeclaredExample(record, source, feature_names, no_labels)
            continue
        if not (key := cells[columns.group]):
            raise InputError(f"the group column `{delimited.header[columns.group]}` is empty in this row", source)
        record = groups.setdefault(key, (source, {"id": key, "items": []}))[1]
        reader.add_values(record, cells, source)
        items = record["items"]
        items.append({"id": name or len(items), "index": len(items)} | item)
    for source, record in groups.values():
        yield DeclaredExample(record, source, feature_names, no_labels)
