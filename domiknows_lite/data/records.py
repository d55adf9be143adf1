"""Examples from records in memory: dictionaries, a pandas DataFrame or a Hugging Face `Dataset`.

Neither library is imported unless the caller has, so neither is a dependency.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import date, timedelta
from decimal import Decimal
from os import PathLike
from typing import Any

from domiknows_lite.data.example import Example, Record
from domiknows_lite.data.rows import RowReader
from domiknows_lite.util.errors import InputError, Source

_TABLE_FORMATS = ("pandas", "arrow", "polars")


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
    if isinstance(value, timedelta | Decimal):
        return float(value) if isinstance(value, Decimal) else str(value)
    if hasattr(value, "tolist"):
        return plain(value.tolist()) if getattr(value, "dtype", None) == "O" else value.tolist()
    return value


def read_records(
    records: Any,
    name: str = "record",
    of_sentence: Callable[[str, Source], Example] | None = None,
    rows: RowReader | None = None,
) -> Iterator[Example]:
    """Copies each record into an example, lazily. A record without `items` is a row, which `rows` reads.

    Messages call them `name` and a number. With `of_sentence`, a record may also be text.
    """
    if isinstance(records, str | bytes | PathLike | Mapping) or not isinstance(records, Iterable) or _is_row(records):
        message = f"expected a list of records, a DataFrame or a Dataset, not a {type(records).__name__}"
        raise InputError(message, hint=_how_to_give(records))
    rows = rows or RowReader()
    if _is_a(records, "pandas", "DataFrame"):
        return _examples(*_data_frame_rows(records), name, None, rows)
    if _is_a(records, "datasets", "Dataset") or _is_a(records, "datasets", "IterableDataset"):
        return _examples(*_dataset_rows(records), name, None, rows)
    return _examples(map(plain, records), None, name, of_sentence, rows)


def _is_a(value: Any, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def _is_row(records: Any) -> bool:
    """Whether this is a row of a DataFrame, which is indexed by the columns' names. A column has a name itself."""
    if not _is_a(records, "pandas", "Series") or records.index.inferred_type != "string":
        return False
    return not isinstance(records.name, str) or any(key in records.index for key in ("text", "label", "items"))


def _how_to_give(records: Any) -> str:
    if _is_row(records):
        return "For one row write frame.iloc[[0]], and for a Series of sentences list(series)."
    if type(records).__name__.endswith("DatasetDict"):
        return f'Choose one of its splits, as in data["{next(reversed(records), "test")}"].'
    if isinstance(records, dict) and "items" not in records and {*map(type, records.values())} == {list}:
        return "If these are columns, write pandas.DataFrame(columns), or dataset.select(range(4)) for dataset[:4]."
    return "Put a single record or sentence in a list." if isinstance(records, str | dict) else ""


def _examples(
    records: Iterable[Any],
    numeric: tuple[str, ...] | None,
    name: str,
    of_sentence: Callable[[str, Source], Example] | None,
    rows: RowReader,
) -> Iterator[Example]:
    for number, record in enumerate(records, start=1):
        source = Source(f"{name} {number}")
        if of_sentence and isinstance(record, str):
            yield of_sentence(record, source)
        elif isinstance(record, dict) and not _has_items(record):
            yield rows.example(record, numeric, source)
        else:
            yield Example(record, source)


def _has_items(record: Record) -> bool:
    return any(str(key).casefold() in ("items", "item") for key in record)


def _data_frame_rows(frame: Any) -> tuple[Iterator[Record], tuple[str, ...]]:
    import pandas

    if not frame.columns.is_unique:
        raise InputError(f"the DataFrame has two columns named `{frame.columns[frame.columns.duplicated()][0]}`")

    def row_of(cells: tuple[Any, ...]) -> Record:
        values = (None if pandas.isna(cell) is True else plain(cell) for cell in cells)
        return _record_of_table(dict(zip(frame.columns, values, strict=True)))

    numeric = frame.select_dtypes(["number", "bool"], exclude="timedelta").columns
    return map(row_of, frame.itertuples(index=False, name=None)), tuple(numeric)


def _dataset_rows(dataset: Any) -> tuple[Iterator[Record], tuple[str, ...] | None]:
    if not hasattr(dataset, "format"):  # it is streamed
        dataset = dataset.with_format(None)
    elif dataset.format["type"] in _TABLE_FORMATS:  # each row would come as a table
        dataset = dataset.with_format(None, dataset.format["columns"])
    features = dataset.features or {}
    classes = {key: getattr(getattr(kind, "feature", kind), "names", None) for key, kind in features.items()}

    def row_of(row: Record) -> Record:
        for key, names in classes.items():
            if names and isinstance(value := row.get(key), list):
                row[key] = [names[number] for number in value]
            elif names and value is not None:
                row[key] = names[value] if value >= 0 else None  # -1 marks an unlabelled row
        return _record_of_table(row)

    kinds = {key: str(getattr(kind, "dtype", "")) for key, kind in features.items() if not classes[key]}
    numeric = tuple(key for key, kind in kinds.items() if kind.startswith(("int", "uint", "float", "bool")))
    return map(row_of, map(plain, dataset)), numeric if features else None


def _record_of_table(cells: Record) -> Record:
    """A row keeps its empty cells, which may be missing features."""
    record: Record = _without_nulls(cells)
    return record if _has_items(record) else {key: record.get(key) for key in cells if not _has_items({key: None})}


def _without_nulls(value: Any) -> Any:
    """A table gives each record every field that any has, and fills the absent ones with nulls."""
    if isinstance(value, dict):
        return {key: _without_nulls(member) for key, member in value.items() if member is not None}
    return [_without_nulls(member) for member in value] if isinstance(value, list) else value
