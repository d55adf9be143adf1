"""Examples from records in memory: dictionaries, a pandas DataFrame or a Hugging Face `Dataset`.

Neither library is imported unless the caller has, so neither is a dependency.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import date
from functools import lru_cache
from os import PathLike
from typing import Any

from domiknows_lite.data.declared import DeclaredExample
from domiknows_lite.data.example import Example, Record
from domiknows_lite.util.errors import InputError, Source, listing

_LABEL_FIELDS = ("labels", "label", "class")
_NOT_FEATURES = ("id", "text", *_LABEL_FIELDS)


def plain(value: Any) -> Any:
    """A copy as JSON would give it: lists for tuples, sets, arrays and tensors, and Python's own numbers."""
    if isinstance(value, Mapping):
        return {key: plain(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [plain(member) for member in value]
    if isinstance(value, set | frozenset):
        return sorted(map(plain, value), key=str)
    if isinstance(value, date):
        return value.isoformat()
    if hasattr(value, "tolist"):
        return plain(value.tolist()) if getattr(value, "dtype", None) == "O" else value.tolist()
    return value


def read_records(
    records: Any, name: str = "record", of_sentence: Callable[[str, Source], Example] | None = None
) -> Iterator[Example]:
    """Copies each record into an example, lazily. A record without `items` is a row: an example of one item.

    Messages call them `name` and a number. With `of_sentence`, a record may also be text.
    """
    if isinstance(records, str | bytes | PathLike | Mapping) or not isinstance(records, Iterable):
        hint = "Put a single record or sentence in a list." if isinstance(records, str | dict) else ""
        raise InputError(
            f"expected a list of records, a DataFrame or a Dataset, not a {type(records).__name__}", hint=hint
        )
    if _is_a(records, "pandas", "DataFrame"):
        return _examples(*_data_frame_rows(records), name, None)
    if _is_a(records, "datasets", "Dataset") or _is_a(records, "datasets", "IterableDataset"):
        return _examples(*_dataset_rows(records), name, None)
    return _examples(map(plain, records), None, name, of_sentence)


def _is_a(value: Any, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def _examples(
    records: Iterable[Any],
    numeric: tuple[str, ...] | None,
    name: str,
    of_sentence: Callable[[str, Source], Example] | None,
) -> Iterator[Example]:
    for number, record in enumerate(records, start=1):
        source = Source(f"{name} {number}")
        if of_sentence and isinstance(record, str):
            yield of_sentence(record, source)
        elif isinstance(record, dict) and not any(str(key).casefold() in ("items", "item") for key in record):
            yield _example_of_row(record, _numeric_fields(record) if numeric is None else numeric, source)
        else:
            yield Example(record, source)


def _numeric_fields(row: Record) -> tuple[str, ...]:
    return tuple(key for key, value in row.items() if value is None or isinstance(value, int | float))


def _example_of_row(row: Record, numeric: tuple[str, ...], source: Source) -> Example:
    """As `csv` reads a row. Without `features`, the numeric columns are the features."""
    spelled = {str(key).casefold(): key for key in row}
    if len(label_fields := [spelled[name] for name in _LABEL_FIELDS if name in spelled]) > 1:
        raise InputError(f"the labels could be in {listing(f'`{key}`' for key in label_fields)}", source, "Drop one.")
    item = {key: value for key, value in row.items() if key not in label_fields} | {"id": 0}
    if "text" in spelled:
        item["text"] = item.pop(spelled["text"])
    if label_fields and (labels := row[label_fields[0]]) is not None:
        item["labels"] = [str(label) for label in (labels if isinstance(labels, list) else [labels])]
    columns = () if "features" in row else tuple(key for key in numeric if str(key).casefold() not in _NOT_FEATURES)
    if columns:
        item["features"] = [row.get(key) for key in columns]
    if not item.keys() & {"features", "text", "scores", "known"}:
        raise InputError("the example has no `items`", source, "A row of one item needs `text`, `features` or numbers.")
    record = ({"id": row[spelled["id"]]} if "id" in spelled else {}) | {"items": [item]}
    if isinstance(row.get("values"), dict):
        record["values"] = item.pop("values")
    return DeclaredExample(record, source, _names(columns), {})


@lru_cache(maxsize=64)
def _names(columns: tuple[Any, ...]) -> tuple[str, ...]:
    """One tuple for all the rows, since a model matches columns by name once for each tuple that it meets."""
    return tuple(map(str, columns))


def _data_frame_rows(frame: Any) -> tuple[Iterator[Record], tuple[str, ...]]:
    import pandas

    if not frame.columns.is_unique:
        raise InputError(f"the DataFrame has two columns named `{frame.columns[frame.columns.duplicated()][0]}`")

    def row_of(cells: tuple[Any, ...]) -> Record:
        present = (pandas.isna(cell) is not True for cell in cells)
        return {key: plain(cell) for key, cell, kept in zip(frame.columns, cells, present, strict=True) if kept}

    rows = map(row_of, frame.itertuples(index=False, name=None))
    return map(_without_nulls, rows), tuple(frame.select_dtypes(["number", "bool"]).columns)


def _dataset_rows(dataset: Any) -> tuple[Iterator[Record], tuple[str, ...] | None]:
    features = dataset.features or {}
    classes = {key: getattr(getattr(kind, "feature", kind), "names", None) for key, kind in features.items()}

    def row_of(row: Record) -> Record:
        for key, names in classes.items():
            if names and isinstance(value := row.get(key), list):
                row[key] = [names[number] for number in value]
            elif names and value is not None:
                row[key] = names[value] if value >= 0 else None  # -1 marks an unlabelled row
        return _without_nulls(row)

    kinds = {key: str(getattr(kind, "dtype", "")) for key, kind in features.items() if not classes[key]}
    numeric = tuple(key for key, kind in kinds.items() if kind.startswith(("int", "uint", "float", "bool")))
    return map(row_of, map(plain, dataset)), numeric if features else None


def _without_nulls(value: Any) -> Any:
    """A table gives each record every field that any has, and fills the absent ones with nulls."""
    if isinstance(value, dict):
        return {key: _without_nulls(member) for key, member in value.items() if member is not None}
    return [_without_nulls(member) for member in value] if isinstance(value, list) else value
