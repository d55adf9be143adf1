"""The formats that can be written, and what each cannot hold."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from domiknows_lite.data.documents import Document
from domiknows_lite.data.offsets import UTF16
from domiknows_lite.data.readers.jsonl import json_line
from domiknows_lite.data.remarks import Remarks
from domiknows_lite.data.writers import brat, conll, huggingface, offset_json, token_json
from domiknows_lite.data.writers.answers import apart, json_list
from domiknows_lite.util.errors import InputError, Source
from domiknows_lite.util.files import replacing


@dataclass(frozen=True)
class Format:
    """One has `pieces`, the bytes of a text file, or else `save`, which fills a file or a `folder`."""

    reader: str
    """The built-in that reads it back."""
    pieces: Callable[[Iterable[Document]], Iterable[bytes]] | None = None
    save: Callable[[Iterable[Document], Path], None] | None = None
    folder: bool = False
    relations: bool = True
    overlaps: bool = True
    attributes: bool = False
    columns: bool = False
    utf16: bool = False
    """Whether its offsets are written in UTF-16 where the input's were."""

    def checked(self, document: Document, source: Source, remarks: Remarks) -> Document:
        """The same document, with a remark on each part that will not be written."""
        for what, is_held, count in (
            ("a relation", self.relations, len(document.relations)),
            ("an entity that overlaps another", self.overlaps, len(apart(document.entities or ())[1])),
            ("an entity's other fields", self.attributes, len(document.attributes)),
            ("a column of the tokens", self.columns, len(document.columns.keys() - document.fields.keys())),
        ):
            remarks.add(f"this format cannot hold {what}, so that is left out", source, 0 if is_held else count)
        if (unit := document.style.get("unit")) == UTF16 and self.utf16:
            remarks.add("from this text on, the offsets that are written count an emoji as two, as its own do", source)
        elif unit:
            remarks.add("the offsets that are written count each character as one, unlike the input's", source)
        return document

    def write(self, documents: Iterable[Document], path: Path) -> None:
        """The file or the folder appears only once it is whole."""
        if self.pieces:
            write_pieces(self.pieces(documents), path)
        elif self.save and not self.folder:
            with replacing(path) as scratch:
                self.save(documents, scratch)
        elif self.save:
            if path.exists() and (not path.is_dir() or any(path.iterdir())):
                raise InputError("this format is a folder, so -o must name a new or empty one", Source(str(path)))
            path.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".", dir=path) as folder:
                self.save(documents, Path(folder))
                for name in os.listdir(folder):
                    Path(folder, name).rename(path / name)


def write_pieces(pieces: Iterable[bytes], path: Path) -> None:
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.writelines(pieces)


def _lines(record_of: Callable[[Document], Any]) -> Callable[[Iterable[Document]], Iterator[bytes]]:
    return lambda documents: map(json_line, map(record_of, documents))


def _list(record_of: Callable[[Document], Any]) -> Callable[[Iterable[Document]], Iterator[bytes]]:
    return lambda documents: json_list(map(record_of, documents))


FORMATS = {
    "conll": Format("conll", conll.conll_lines, relations=False, overlaps=False, columns=True),
    "spert": Format("spert", _list(token_json.spert_sentence), attributes=True),
    "docred": Format("docred", _list(token_json.docred_document), attributes=True),
    "brat": Format("brat", save=brat.write_brat, folder=True, attributes=True),
    "spacy": Format("spacy", _list(offset_json.spacy_pair), relations=False, utf16=True),
    "spacy_doc": Format("spacy", _lines(offset_json.spacy_doc), relations=False, attributes=True),
    "prodigy": Format("prodigy", _lines(offset_json.prodigy_task), attributes=True),
    "doccano": Format("doccano", _lines(offset_json.doccano_record), utf16=True),
    "label_studio": Format("label_studio", _list(offset_json.label_studio_task), utf16=True),
    "huggingface": Format("huggingface", _lines(huggingface.tagged_row), relations=False, overlaps=False),
    "parquet": Format("parquet", save=huggingface.write_parquet, relations=False, overlaps=False),
    "datasets": Format("huggingface", save=huggingface.write_dataset, folder=True, relations=False, overlaps=False),
}
