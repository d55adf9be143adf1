"""XML catalogs, such as Protégé's, which say what file stands for an IRI. Only local files are ever named."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from domiknows_lite.owl.safe_xml import XML, XmlReader
from domiknows_lite.owl.syntaxes import ontology_source

_REWRITES = {"rewriteURI": "uriStartString", "rewriteSystem": "systemIdStartString"}


@dataclass
class Catalog:
    path: Path
    entries: dict[str, Path] = field(default_factory=dict)
    rewrites: list[tuple[str, str, Path]] = field(default_factory=list)
    """The start of an IRI, what replaces it, and the folder that the result is relative to."""
    following: list[Path] = field(default_factory=list)
    unusable: list[str] = field(default_factory=list)
    """The next catalogs that are not on disk."""

    def find(self, iri: str) -> Path | None:
        """An exact entry comes first, and then the rewrite with the longest start."""
        if exact := self.entries.get(key_of(iri)):
            return exact
        fitting = [rewrite for rewrite in self.rewrites if iri.startswith(rewrite[0])]
        if not fitting:
            return None
        start, prefix, folder = max(fitting, key=lambda rewrite: len(rewrite[0]))
        return local_path(prefix + key_of(iri.removeprefix(start)), folder)


def read_catalogs(first: Path) -> list[Catalog]:
    """A catalog and those that it leads to, each once, in the order in which they are consulted."""
    found: dict[str, Catalog] = {}
    waiting = [first]
    while waiting:
        if (real := os.path.realpath(path := waiting.pop())) not in found:
            found[real] = _read(path)
            waiting += reversed(found[real].following)
    return list(found.values())


def _read(path: Path) -> Catalog:
    catalog = Catalog(path)
    bases: list[Path | None] = [path.parent]

    def start(tag: str, attributes: dict[str, str]) -> None:
        base = bases[-1] and local_path(attributes.get(XML + "base", ""), bases[-1])
        bases.append(base)
        tag = tag.removeprefix("urn:oasis:names:tc:entity:xmlns:xml:catalog")
        name = attributes.get("systemId" if tag == "system" else "name")
        if tag == "nextCatalog" and "catalog" in attributes:
            following = base and local_path(attributes["catalog"], base)
            if following and os.path.isfile(following):
                catalog.following.append(following)
            else:
                catalog.unusable.append(attributes["catalog"])
        elif base and _REWRITES.get(tag) in attributes and "rewritePrefix" in attributes:
            catalog.rewrites.append((attributes[_REWRITES[tag]], attributes["rewritePrefix"], base))
        elif base and name and "uri" in attributes and (target := local_path(attributes["uri"], base)):
            catalog.entries.setdefault(key_of(name), target)

    XmlReader(ontology_source(path), path).read(start, lambda _tag: bases.pop())
    return catalog


def local_path(reference: str, folder: Path) -> Path | None:
    """The file that a URI reference names, unless it is on another machine."""
    location = unquote(re.sub(r"^file:(//(localhost)?(?=/))?", "", reference))
    if re.match(r"[A-Za-z][\w+.-]+:|[/\\]{2}", location) or "\0" in location:
        return None
    return folder / re.sub(r"^/(?=[A-Za-z]:)", "", location)


def key_of(iri: str) -> str:
    return iri.rstrip("#/")
