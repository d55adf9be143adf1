"""Finding what an ontology imports, on disk alone: by Protégé's catalog, then among the files beside it."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from domiknows_lite.ontology.model import Skipped
from domiknows_lite.owl.safe_xml import XML, XmlReader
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
            if _key(iri) in asked or any(_is_named(loaded, iri) for loaded in closure.documents):
                continue
            asked.add(_key(iri))
            imported = finder.find(iri, document)
            if imported and not any(imported is loaded for loaded in closure.documents):
                closure.documents.append(imported)
    return closure


class _Finder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._parsed: dict[Path, OwlDocument] = {}
        self._catalogs: dict[Path, dict[str, Path]] = {}
        self._neighbours: dict[Path, list[Path]] = {}
        self.closure = Closure([self._parse(root)])

    def find(self, iri: str, importer: OwlDocument) -> OwlDocument | None:
        folders = list(dict.fromkeys([self.root.parent, importer.path.parent]))
        notes: list[str] = []
        for folder in folders:
            if listed := self._catalog(folder).get(_key(iri)):
                if os.path.isfile(listed):
                    return self._parse(listed)
                notes.append(f"{folder / CATALOG} points to {listed}, which is not there.")
        if iri.startswith("file:") and (named := _local_path(iri, importer.path.parent)) and os.path.isfile(named):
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
        last = unquote(_key(iri).rpartition("/")[2])
        matches = []
        for path in self._neighbours[folder]:
            same_name = last in (path.name, path.stem)
            try:
                # A file that never mentions the name cannot have it, and is not worth parsing.
                if not same_name and not self._mentions(path, _key(iri).rpartition("/")[2]):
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

    def _catalog(self, folder: Path) -> dict[str, Path]:
        if folder not in self._catalogs:
            self._catalogs[folder] = {}
            if os.path.isfile(folder / CATALOG):
                self._catalogs[folder] = _read_catalog(folder / CATALOG)
                self.closure.catalogs.append(folder / CATALOG)
        return self._catalogs[folder]


def _read_catalog(path: Path) -> dict[str, Path]:
    entries: dict[str, Path] = {}
    bases: list[Path | None] = [path.parent]

    def start(_tag: str, attributes: dict[str, str]) -> None:
        base = bases[-1] and _local_path(attributes.get(XML + "base", ""), bases[-1])
        bases.append(base)
        if base and "name" in attributes and "uri" in attributes and (target := _local_path(attributes["uri"], base)):
            entries.setdefault(_key(attributes["name"]), target)

    XmlReader(ontology_source(path), path).read(start, lambda _tag: bases.pop())
    return entries


def _local_path(reference: str, folder: Path) -> Path | None:
    """The file that a URI reference names, unless it is on another machine."""
    location = unquote(re.sub(r"^file:(//(localhost)?(?=/))?", "", reference))
    if re.match(r"[A-Za-z][\w+.-]+:|[/\\]{2}", location) or "\0" in location:
        return None
    return folder / re.sub(r"^/(?=[A-Za-z]:)", "", location)


def _key(iri: str) -> str:
    return iri.rstrip("#/")


def _is_named(document: OwlDocument, iri: str) -> bool:
    return _key(iri) in map(_key, document.iris)
