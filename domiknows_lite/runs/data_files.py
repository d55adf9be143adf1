"""Finds the data files that a program names, and gives an `import` of one its ontology."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from domiknows_lite.data.downloads import downloads_folder, published_as
from domiknows_lite.data.drafting import draft_ontology
from domiknows_lite.data.readers.arff import read_arff
from domiknows_lite.data.readers.beliefbank import beliefbank_ontology
from domiknows_lite.language.loading import FileReader
from domiknows_lite.ontology.model import Ontology
from domiknows_lite.ontology.text import axiom_text
from domiknows_lite.util.errors import InputError, Source, listing


def data_folders(beside: Path, given: Path | None) -> list[Path]:
    """Where to look, in order, for the data of a file in the folder `beside`. `given` is that of `--data`."""
    if given and not given.is_dir():
        raise InputError("--data names no folder", Source(str(given)))
    named = given or os.environ.get("DOMIKNOWS_DATA")
    return [beside, *([Path(named)] if named else []), downloads_folder()]


def find_data(name: str, folders: Sequence[Path]) -> Path | None:
    spellings = (name, name.removesuffix(".gz") if name.endswith(".gz") else f"{name}.gz")
    paths = (folder / spelling for folder in folders for spelling in spellings)
    return next((path for path in paths if os.path.lexists(path)), None)


def how_to_get(name: str, folders: Sequence[Path]) -> str:
    if published := published_as(name):
        return f"To get the real data: python -m domiknows_lite download {published[0]}"
    return f"It was looked for in {listing(map(str, folders))}. --data names another folder."


class DataFileReader(FileReader):
    """Looks for an imported data file where a `data` statement would."""

    def __init__(self, data_folder: Path | None = None) -> None:
        self._data_folder = data_folder

    def hierarchy(self, name: str, sample: str | None, importer: Path) -> tuple[Path, Ontology]:
        folders = data_folders(importer.parent, self._data_folder)
        path = find_data(name, folders) or (find_data(sample, folders[:1]) if sample else None)
        if path is None or not path.is_file():
            raise InputError(f"there is no file {name}", hint=how_to_get(name, folders))
        status = path.stat()
        return path, _declared(path, (path.resolve(), status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=4)
def _declared(path: Path, version: object) -> Ontology:
    """Kept by `version`, since an editor asks at each keystroke, and a sweep for each run."""
    is_graph = path.name.lower().removesuffix(".gz").endswith(".json")
    draft = beliefbank_ontology(path) if is_graph else draft_ontology(read_arff(path), statistical=False)
    # Messages quote the statement behind an axiom, and the file has none.
    axioms = (replace(axiom, source=Source(str(path), text=axiom_text(axiom, draft))) for axiom in draft.axioms)
    return Ontology(draft.concepts, tuple(axioms))
