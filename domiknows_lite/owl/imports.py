"""Finding what an ontology imports, on disk alone: by Protégé's catalog, then among the files beside it."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from domiknows_lite.ontology.model import Skipped
from domiknows_lite.owl.catalogs import Catalog, key_of, local_path, read_catalogs
from domiknows_lite.owl.syntaxes import SUFFIXES, looks_like_owl, ontology_source, parse_file
from domiknows_lite.owl.terms import OwlDocument
from domiknows_lite.util.errors import InputError, listing

CATALOG = "catalog-v001.xml"


@dataclass
class Closure:
    """A document and all that it imports, directly or not."""

    documents: list[OwlDocument] = field(default_factory=list)
    catalogs: list[Path] = field(default_factory=list)
    missing: list[Skipped] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def import_closure(path: Path) -> Closure:
    finder = _Finder(path)
    closure = finder.closure
    asked: set[str] = set()
    for document in closure.documents:  # The list grows as imports are found.
        for iri in document.imports:
            if key_of(iri) in asked or any(_is_named(loaded, iri) for loaded in closure.documents):
                continue
            asked.add(key_of(iri))
            imported = finder.find(iri, document)
            if imported and not any(imported is loaded for loaded in closure.documents):
                closure.documents.append(imported)
    return closure


class _Finder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._parsed: dict[Path, OwlDocument] = {}
        self._catalogs: dict[Path, list[Catalog]] = {}
        self._neighbours: dict[Path, list[Path]] = {}
        self.closure = Closure([self._parse(root)])

    def find(self, iri: str, importer: OwlDocument) -> OwlDocument | None:
        folders = list(dict.fromkeys([self.root.parent, importer.path.parent]))
        notes: list[str] = []
        for catalog in (catalog for folder in folders for catalog in self._catalogs_in(folder)):
            notes += [
                f"{catalog.path} names the next catalog {name}, which is not on disk." for name in catalog.unusable
            ]
            if listed := catalog.find(iri):
                if os.path.isfile(listed):
                    return self._parse(listed)
                notes.append(f"{catalog.path} points to {listed}, which is not there.")
        if iri.startswith("file:") and (named := local_path(iri, importer.path.parent)) and os.path.isfile(named):
            return self._parse(named)
        for folder in folders:
            if imported := self._among_neighbours(iri, folder, notes):
                return imported
        remedy = f'Save it beside {importer.path.name}, or add <uri name="{iri}" uri="FILE"/> to {CATALOG} there.'
        problem = f"{importer.path}: the import {iri} is not on disk and is never fetched, so its axioms do not bind."
        self.closure.warnings.append(" ".join([problem, *notes, remedy]))
        self.closure.missing.append(Skipped(f"Import {iri}", "the imported ontology is missing", str(importer.path)))
        return None

    def _parse(self, path: Path) -> OwlDocument:
        real = Path(os.path.realpath(path))
        if real not in self._parsed:
            self._parsed[real] = parse_file(path)
        return self._parsed[real]

    def _mentions(self, path: Path, name: str) -> bool:
        return Path(os.path.realpath(path)) in self._parsed or name in ontology_source(path)

    def _among_neighbours(self, iri: str, folder: Path, notes: list[str]) -> OwlDocument | None:
        if folder not in self._neighbours:
            files = (path for path in sorted(folder.glob("*")) if path.suffix.lower() in {*SUFFIXES, ".json", ""})
            self._neighbours[folder] = [path for path in files if os.path.isfile(path) and looks_like_owl(path)]
        last = unquote(key_of(iri).rpartition("/")[2])
        word = re.sub(r"\.(owl|obo)$", "", key_of(iri).rpartition("/")[2])  # OBO gives its name without the suffix.
        matches = []
        for path in self._neighbours[folder]:
            same_name = last in (path.name, path.stem)
            try:
                # A file that never mentions the name cannot have it, and is not worth parsing.
                if not same_name and not self._mentions(path, word):
                    continue
                document = self._parse(path)
            except InputError as error:
                notes += [f"{error.source} cannot be read: {error.message}."] if same_name else []
                continue
            if _is_named(document, iri):
                matches.append(document)
            elif same_name:
                notes.append(f"{path} has another ontology IRI ({listing(document.iris) or 'none'}).")
        matches.sort(key=lambda document: (document.path.name != last, document.path.stem != last))
        if len(matches) > 1:
            names = listing(document.path.name for document in matches)
            self.closure.warnings.append(
                f"{folder}: {names} each hold the import {iri}; {matches[0].path.name} is used. Choose in {CATALOG}."
            )
        return matches[0] if matches else None

    def _catalogs_in(self, folder: Path) -> list[Catalog]:
        if folder not in self._catalogs:
            self._catalogs[folder] = read_catalogs(folder / CATALOG) if os.path.isfile(folder / CATALOG) else []
            self.closure.catalogs += [catalog.path for catalog in self._catalogs[folder]]
        return self._catalogs[folder]


def _is_named(document: OwlDocument, iri: str) -> bool:
    return key_of(iri) in map(key_of, document.iris)
