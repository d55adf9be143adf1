"""Hugging Face's data sets, as JSON, Parquet or a saved folder: tokens with tags, rows of a table, or records."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from domiknows_lite.data.documents import ItemShape
from domiknows_lite.data.example import Example, Record
from domiknows_lite.data.options import bad_option, check_name, name_list
from domiknows_lite.data.parsing.arrow_tables import Columns, kind_of, table_files, table_rows
from domiknows_lite.data.parsing.chunk_tags import SCHEMES
from domiknows_lite.data.parsing.json_values import check_file_size, fields_of, json_values
from domiknows_lite.data.records import _record_of_table, plain
from domiknows_lite.data.remarks import Remarks
from domiknows_lite.data.rows import RowReader
from domiknows_lite.data.tagged import TaggedRows
from domiknows_lite.util.errors import InputError, Source, counted
from domiknows_lite.util.files import display_name

_Row = tuple[Record, Columns, str, Source]
"""With what its file declares, and the name of that file's format."""


def read_huggingface(
    path: Path | str,
    *,
    spans: int | None = None,
    tags: bool = False,
    mentions: bool = False,
    word: str | None = None,
    tag: str | None = None,
    names: list[str] | None = None,
    scheme: str | None = None,
    split: str | None = None,
    labels: str | list[str] | None = None,
    text: str | None = None,
    features: str | list[str] | None = None,
    id: str | None = None,
    known_features: Sequence[str] = (),
    of_text: Callable[[str, Source], Example] | None = None,
) -> Iterator[Example]:
    """An example for each row. The last two arguments come from training, and are passed to `RowReader`."""
    file = Source(display_name(path))
    for option, value in (("word", word), ("tag", tag), ("split", split), ("text", text), ("id", id)):
        check_name(option, value, file)
    if scheme is not None and scheme not in SCHEMES:
        raise bad_option("scheme", f"one of {', '.join(SCHEMES)}", scheme, file)
    names = None if names is None else name_list("names", names, file)
    tagged = TaggedRows(ItemShape.checked(spans, tags, mentions, file), word, tag, names, scheme)
    table = RowReader(text, labels, features, id, trained_features=known_features, of_text=of_text)
    with Remarks() as remarks:
        rows = _rows(path, split, remarks)
        for first in rows:
            row, columns, _, source = first
            if "items" in (record := _record_of_table(row)):
                yield Example(record, source)
            elif not tagged.is_tagged(row, source):
                yield table.example(record, columns.numeric, source)
            else:
                yield from _sentences([first, *rows], tagged, remarks)


def _sentences(rows: list[_Row], tagged: TaggedRows, remarks: Remarks) -> Iterator[Example]:
    """Only all the tags together tell their scheme."""
    for row, _, _, source in rows:
        if not tagged.is_tagged(row, source):
            raise InputError("this record has no list of tokens, and an earlier one has", source)
        tagged.survey(row, source)
    rows.reverse()
    while rows:
        row, columns, format, source = rows.pop()
        yield tagged.example(row, columns.classes, format, source, remarks)


def _rows(path: Path | str, split: str | None, remarks: Remarks) -> Iterator[_Row]:
    is_folder = Path(path).is_dir()
    if split is not None and not is_folder:
        raise InputError("`split` chooses from a folder, and this is a file", Source(display_name(path)))
    if not is_folder and not kind_of(path):
        check_file_size(path)
        for value, source in json_values(path):
            yield fields_of(value, ("tokens",), "a record", source), Columns({}, None), "huggingface", source
        return
    files = table_files(Path(path), split, remarks) if is_folder else [Path(path)]
    format = "parquet" if kind_of(files[0]) == "parquet" else "datasets"
    for row, columns, source in chain.from_iterable(table_rows(file, remarks) for file in files):
        row |= {key: plain(row[key]) for key in columns.beyond_json}
        for key, names in columns.classes.items():
            if key in row:
                row[key] = _named(row[key], names, key, source)
        yield row, columns, format, source


def _named(value: Any, names: list[str], key: str, source: Source) -> Any:
    """A `ClassLabel` by its name. A negative number is no label."""
    if isinstance(value, list):
        return [_named(member, names, key, source) for member in value]
    if type(value) is not int:
        return value
    if value >= len(names):
        raise InputError(f"`{key}` holds the number {value}, and has {counted(len(names), 'name')}", source)
    return names[value] if value >= 0 else None
