"""The rows of Parquet and Arrow files, and of the folders that Hugging Face's `datasets` saves."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from domiknows_lite.data.example import Record
from domiknows_lite.data.parsing.folders import files_in
from domiknows_lite.data.parsing.json_values import json_values
from domiknows_lite.data.remarks import Remarks
from domiknows_lite.util.errors import InputError, Source, listing

MAX_UNPACKED_BYTES = 2**32
MAX_VALUES = 200_000_000
"""In one file. Parquet packs a run of equal values into a few bytes."""
METADATA = b"huggingface"
STATE = "state.json"

_STARTS = {b"PAR1": "parquet", b"ARROW1": "arrow", b"\xff\xff\xff\xff": "stream"}
_SHARD = re.compile(r"(.+?)-\d{5}-of-\d{5}")
_BATCH_ROWS = 512


class Columns(NamedTuple):
    """What a file declares: the names of each `ClassLabel` column's numbers, and which other columns are numbers."""

    classes: dict[str, list[str]]
    numeric: tuple[str, ...] | None
    beyond_json: tuple[str, ...] = ()
    """Those with dates, times or decimals."""


def arrow_module(name: str = "pyarrow") -> Any:
    try:
        return import_module(name)
    except ImportError:
        hint = "Install it with: pip install 'domiknows_lite[parquet]'"
        raise InputError("Parquet files and `datasets` folders need pyarrow", hint=hint) from None


def kind_of(path: Path | str) -> str | None:
    """`parquet`, `arrow` or Arrow's `stream`, by the first bytes of a regular file."""
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return None
    with open(path, "rb") as file:
        start = file.read(6)
    return next((kind for magic, kind in _STARTS.items() if start.startswith(magic)), None)


def table_files(folder: Path, split: str | None, remarks: Remarks) -> list[Path]:
    """The data files of a folder, in order. A split is a subfolder, or the start of a file's name."""
    source, files = Source(str(folder)), sorted(files_in(folder))
    # A saved folder may also hold the caches of `map`, so only the files that it lists are its data.
    data = [file for state in files if state.name == STATE for file in _listed(state)]
    data = data or [file for file in files if file.suffix.lower() == ".parquet"]
    if not data:
        raise InputError("there is no saved data set and no Parquet file in it", source)
    splits: dict[str, list[Path]] = {}
    for file in data:
        name = match[1] if (match := _SHARD.match(file.stem)) else file.stem
        is_part = re.fullmatch(r"data|part\b.*|\d+", name)
        splits.setdefault(file.resolve().parent.name if is_part else name, []).append(file)
    names = listing(f"`{name}`" for name in splits)
    if split is not None and split not in splits:
        raise InputError(f"there is no split `{split}` in it", source, f"It has {names}.")
    if split is None and len(splits) > 1:
        remarks.add(f"the splits {names} are all read. The reader's option `split` chooses one", source)
    return data if split is None else splits[split]


def _listed(state: Path) -> list[Path]:
    content, source = next(json_values(state), (None, Source(str(state))))
    try:
        return [state.with_name(entry["filename"]) for entry in content["_data_files"]]  # type: ignore[index]
    except (KeyError, TypeError, ValueError):
        raise InputError("`_data_files` does not list the files beside it", source) from None


def table_rows(path: Path, remarks: Remarks) -> Iterator[tuple[Record, Columns, Source]]:
    pyarrow, file, number = arrow_module(), Source(str(path)), 0
    try:
        with pyarrow.memory_map(str(path)) as stream:
            schema, batches = _opened(stream, kind_of(path), file)
            columns, kept = _columns(schema, file, remarks)
            for batch in batches:
                batch.validate(full=True)
                for start in range(0, batch.num_rows, _BATCH_ROWS):
                    for row in batch.select(kept).slice(start, _BATCH_ROWS).to_pylist():
                        number += 1
                        yield row, columns, Source(f"{path} (row {number})")
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(f"the file is missing, damaged or cut short ({error})", file) from None


def _opened(stream: Any, kind: str | None, file: Source) -> tuple[Any, Iterator[Any]]:
    """The schema and the batches, if the file is within the limits."""
    size, values = stream.size(), 0
    if kind == "parquet":
        reader = arrow_module("pyarrow.parquet").ParquetFile(stream)
        groups = [reader.metadata.row_group(n) for n in range(reader.num_row_groups)]
        size = sum(group.total_byte_size for group in groups)
        values = sum(group.column(n).num_values for group in groups for n in range(group.num_columns))
        schema, batches = reader.schema_arrow, reader.iter_batches(_BATCH_ROWS, use_threads=False)
    elif kind == "arrow":
        reader = arrow_module("pyarrow.ipc").open_file(stream)
        schema, batches = reader.schema, map(reader.get_batch, range(reader.num_record_batches))
    elif kind == "stream":
        reader = arrow_module("pyarrow.ipc").open_stream(stream)
        schema, batches = reader.schema, iter(reader)
    else:
        raise InputError("this is neither a Parquet file nor an Arrow file", file)
    if size > MAX_UNPACKED_BYTES or values > MAX_VALUES:
        message = f"the file is over the limit of {MAX_VALUES:,} values, or of {MAX_UNPACKED_BYTES:,} bytes unpacked"
        raise InputError(message, file, "Split it into several files in a folder.")
    return schema, batches


def _columns(schema: Any, file: Source, remarks: Remarks) -> tuple[Columns, list[str]]:
    """What the schema declares, and the columns to read."""
    if len(set(schema.names)) < len(schema.names):
        raise InputError("two columns have one name", file)
    kept = []
    for column in schema:
        if re.search(r"binary(?![^<>]*:)", str(column.type)):
            remarks.add(f"the column `{column.name}` holds bytes, and is left out", file)
        elif not re.fullmatch(r"__index_level_\d+__", column.name):  # pandas' row numbers would pass for a feature
            kept.append(column.name)
    try:
        features = json.loads((schema.metadata or {}).get(METADATA, "{}")).get("info", {}).get("features") or {}
        kinds = {name: kind[0] if isinstance(kind, list) else kind for name, kind in features.items()}
        members = {name: kind.get("feature", kind) for name, kind in kinds.items()}
        classes = {name: [*map(str, m["names"])] for name, m in members.items() if m.get("_type") == "ClassLabel"}
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
        raise InputError("its description of the `features` is damaged", file) from None
    types = arrow_module("pyarrow.types")
    tests = (types.is_integer, types.is_floating, types.is_boolean, types.is_decimal)
    numeric = (name for name in kept if name not in classes and any(is_a(schema.field(name).type) for is_a in tests))
    beyond = (name for name in kept if re.search("date|time|duration|decimal", str(schema.field(name).type)))
    return Columns(classes, tuple(numeric), tuple(beyond)), kept
