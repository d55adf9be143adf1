"""A row in memory as an example of one item, much as `csv` reads a row of a file."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from domiknows_lite.data.declared import DeclaredExample
from domiknows_lite.data.example import Example, Record, brief
from domiknows_lite.data.options import Names
from domiknows_lite.data.parsing.categories import Categories, known_values
from domiknows_lite.data.parsing.label_cells import gold_of_cells
from domiknows_lite.util.errors import InputError, Source, listing

_LABEL_COLUMNS = ("labels", "label", "class")
_FLAG_WORDS = ("0", "1", "true", "false", "yes", "no")
_ITEM_FIELDS = ("id", "text", "features", "labels", "unknown", "known", "scores", "kind")


@dataclass(frozen=True)
class _Columns:
    """The keys of a row that have each use. `flags` maps each of several label columns to its name."""

    id: Any
    text: Any
    labels: Any
    flags: dict[Any, str]
    features: tuple[Any, ...]
    categories: dict[Any, Categories]
    feature_names: tuple[str, ...]


@dataclass
class RowReader:
    """`text`, `labels`, `features`, `id` and `group` are the options of a `csv`. A row without the column that one of
    the first four names is read as if it were not given.

    `trained_features` are features whatever they hold, and one such as `colour=red` is a category of its column.
    With `of_text`, a row's text is a sentence of several items.
    """

    text: str | None = None
    labels: str | list[str] | None = None
    features: str | list[str] | None = None
    id: str | None = None
    group: str | None = None
    trained_features: Sequence[str] = ()
    of_text: Callable[[str, Source], Example] | None = None
    _columns: dict[Any, _Columns] = field(default_factory=dict, init=False)

    def example(self, row: Record, numeric: tuple[Any, ...] | None, source: Source) -> Example:
        """`numeric` has a table's columns of numbers. Without it, the row's values tell."""
        row = {key: _cell(value) for key, value in row.items()}
        if numeric is None:
            numeric = tuple(key for key, value in row.items() if value is None or isinstance(value, int | float))
        if (shape := (tuple(row), numeric)) not in self._columns:
            self._columns[shape] = self._choose_columns(*shape, source)
        columns = self._columns[shape]
        named = {} if row.get(columns.id) is None else {"id": row[columns.id]}
        item = {key: value for key, value in row.items() if value is not None}
        if isinstance(row.get("values"), dict):
            named["values"] = item.pop("values")
        if (text := item.pop(columns.text, None)) is not None:
            item["text"] = text
        if self.of_text and isinstance(text, str) and not item.keys() & {"features", "scores", "known"}:
            return Example(item | named | self.of_text(text, source).record, source)
        item.pop(columns.labels, None)
        if _hold_names(row, columns):
            item = {key: value for key, value in item.items() if key not in columns.flags}
        item |= {"id": 0} | _gold(row, columns, source)
        if columns.features and "features" not in item:
            item["features"] = [x for key in columns.features for x in _features(row[key], key, columns, source)]
        elif not item.keys() & {"features", "text", "scores", "known"}:
            fields = listing(f"`{key}`" for key, value in row.items() if value is not None) or "nothing"
            hint = f"A row of one item needs `{self.text or 'text'}`, `features` or numbers, and this has {fields}."
            raise InputError("the example has no `items`", source, hint)
        names = columns.feature_names if row.get("features") is None else ()
        return DeclaredExample(named | {"items": [item]}, source, names, {})

    def _choose_columns(self, keys: tuple[Any, ...], numeric: tuple[Any, ...], source: Source) -> _Columns:
        header = Names(list(map(str, keys)), source)

        def matching(names: str | Iterable[str] | None) -> list[Any]:
            patterns = [names] if isinstance(names, str) else names or ()
            return list(dict.fromkeys(keys[place] for name in patterns for place in header.matching(name)))

        if matching(self.group):
            hint = "Give the Path of a CSV file, or records with `items`."
            raise InputError(f"the program groups rows by `{self.group}`, and rows in memory are not", source, hint)
        id_key, text_key = (
            next(iter(matching(name) or matching(usual)), None)
            for name, usual in ((self.id, "id"), (self.text, "text"))
        )
        label_keys = [key for key in matching(self.labels) if key not in (id_key, text_key)]
        as_flags = bool(label_keys) and (not isinstance(self.labels, str) or "*" in self.labels)  # type: ignore[operator]
        label_keys = label_keys or matching(_LABEL_COLUMNS)
        if len(label_keys) > 1 and not as_flags:
            raise InputError(f"the labels could be in {listing(f'`{key}`' for key in label_keys)}", source, "Drop one.")
        taken = {id_key, text_key, "features", *label_keys}
        known = known_values(list(map(str, keys)), self.trained_features)
        categories = {key: Categories(str(key), values) for key in keys if (values := known.get(str(key)))}
        wanted = {*(matching(self.features) or (*numeric, *matching(self.trained_features))), *categories}
        features = tuple(key for key in keys if key in wanted and key not in taken)
        flags = {key: str(key) for key in label_keys if as_flags}
        labels = label_keys[0] if label_keys and not as_flags else None
        names = (name for key in features for name in (categories[key].feature_names if key in categories else [key]))
        return _Columns(id_key, text_key, labels, flags, features, categories, tuple(map(str, names)))


def _cell(value: Any) -> Any:
    """None for NaN, and text for what JSON cannot hold."""
    if isinstance(value, float) and value != value:
        return None
    return value if value is None or isinstance(value, str | int | float | list | dict) else str(value)


def _hold_names(row: Record, columns: _Columns) -> bool:
    """Whether the row's several label columns hold names, and not flags."""
    given = [row[key] for key in columns.flags if row[key] is not None]
    return bool(given) and all(isinstance(cell, str) and cell.strip().lower() not in _FLAG_WORDS for cell in given)


def _gold(row: Record, columns: _Columns, source: Source) -> Record:
    """The item's `labels` and `unknown`, if it has any."""
    if _hold_names(row, columns):
        return gold_of_cells([(row[key] or "").strip() for key in columns.flags], source)
    if isinstance(given := row.get(columns.labels), str):
        return gold_of_cells([given.strip()], source)
    if given is not None:
        labels = given if isinstance(given, list) else [given]
        return {"labels": list(map(_text, labels))}
    for key in columns.flags:
        if row[key] not in (0, 1, None):
            raise InputError(f"the label column `{key}` holds {brief(row[key])}, not 0 or 1", source)
    unknown = [label for key, label in columns.flags.items() if row[key] is None]
    if len(unknown) == len(columns.flags):
        return {}
    return {"labels": [label for key, label in columns.flags.items() if row[key]]} | (
        {"unknown": unknown} if unknown else {}
    )


def _features(value: Any, key: Any, columns: _Columns, source: Source) -> list[Any]:
    if key in columns.categories:
        return columns.categories[key].features("" if value is None else _text(value).strip(), source)
    if not (value is None or isinstance(value, int | float)):
        raise InputError(f"{brief(value)} in the feature column `{key}` is not a number", source)
    return [value]


def _text(value: Any) -> str:
    """One missing value turns a whole column of integers into floats."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def columns_left_out(examples: Iterable[Example]) -> list[str]:
    """The columns of rows that are neither features nor a field of the item, such as those that hold text."""
    columns: dict[str, None] = {}
    for example in examples:
        if isinstance(example, DeclaredExample) and example.feature_names:
            used = {*_ITEM_FIELDS, *example.feature_names}
            columns |= {str(key): None for key in example.items[0] if str(key) not in used}
    return list(columns)
