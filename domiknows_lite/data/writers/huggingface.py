"""Documents as rows of tokens and BIO tags: in JSON Lines, in Parquet, or as a folder for `load_from_disk`."""

from __future__ import annotations

import json
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path
from typing import Any

from domiknows_lite.data.documents import Document
from domiknows_lite.data.example import Record
from domiknows_lite.data.parsing.arrow_tables import METADATA, STATE, arrow_module
from domiknows_lite.data.writers.answers import tags_of
from domiknows_lite.util.errors import InputError


def _column(document: Document, key: str, usual: str) -> str:
    return name if isinstance(name := document.style.get(key), str) else usual


def tagged_row(document: Document) -> Record:
    row = document.fields | ({} if document.text is None else {"text": document.text})
    word, tag = _column(document, "word", "tokens"), _column(document, "tag", "ner_tags")
    return row | {word: document.tokens, tag: tags_of(document)}


def _table(documents: Iterable[Document]) -> Any:
    """The tags keep the numbers that they had in the input."""
    pyarrow, rows, tag, numbers = arrow_module(), [], "ner_tags", dict[str, int]()
    for document in documents:
        tag = _column(document, "tag", "ner_tags")
        numbers = numbers or {name: n for n, name in enumerate(dict.fromkeys(document.style.get("names") or ["O"]))}
        rows.append(row := tagged_row(document))
        row[tag] = row[tag] and [numbers.setdefault(name, len(numbers)) for name in row[tag]]
    columns = {}
    for key in dict.fromkeys(key for row in rows for key in row):
        try:
            columns[key] = pyarrow.array(
                [row.get(key) for row in rows], pyarrow.list_(pyarrow.int64()) if key == tag else None
            )
        except (pyarrow.ArrowException, OverflowError) as error:
            raise InputError(f"the field `{key}` cannot be a column, which has one type ({error})") from None
    info = {"features": {tag: {"feature": {"names": list(numbers), "_type": "ClassLabel"}, "_type": "Sequence"}}}
    return pyarrow.table(columns, metadata={METADATA: json.dumps({"info": info})})


def write_parquet(documents: Iterable[Document], path: Path) -> None:
    arrow_module("pyarrow.parquet").write_table(_table(documents), path)


def write_dataset(documents: Iterable[Document], folder: Path) -> None:
    table, data = _table(documents), folder / "data-00000-of-00001.arrow"
    with arrow_module("pyarrow.ipc").new_stream(str(data), table.schema) as writer:
        writer.write_table(table)
    state = {"_data_files": [{"filename": data.name}], "_fingerprint": sha256(data.read_bytes()).hexdigest()[:16]}
    unformatted: Record = {
        "_format_columns": None,
        "_format_kwargs": {},
        "_format_type": None,
        "_output_all_columns": False,
    }
    (folder / STATE).write_text(json.dumps(state | unformatted | {"_split": None}))
    (folder / "dataset_info.json").write_text("{}")  # `datasets` then takes the features from the table
