"""Telling a file's syntax by its content, and handing it to the parser for that."""

from __future__ import annotations

import codecs
import re
import zlib
from pathlib import Path

from domiknows_lite.owl.horned import parse_functional, parse_manchester, parse_owl_xml
from domiknows_lite.owl.obo import parse_obo
from domiknows_lite.owl.rdf_text import parse_json_ld, parse_turtle
from domiknows_lite.owl.rdf_xml import parse_rdf_xml
from domiknows_lite.owl.safe_xml import root_tag
from domiknows_lite.owl.terms import OWL, RDF, OwlDocument
from domiknows_lite.util.errors import InputError, Source
from domiknows_lite.util.files import read_text

MAX_FILE_CHARACTERS = 128 * 2**20
SUFFIXES = frozenset({".owl", ".rdf", ".rdfs", ".xml", ".owx", ".ttl", ".n3", ".nt", ".ofn", ".omn", ".jsonld", ".obo"})

_HEAD_BYTES = 2**16
_FORMATS = "An ontology is RDF/XML, OWL/XML, Turtle, functional syntax, Manchester syntax, JSON-LD or OBO."
_COMMENTS = re.compile(r"(?:\s+|[#!][^\r\n]*)*+")
_OPENINGS = {
    "turtle": re.compile(r"@prefix\b|@base\b|(?i:prefix\s+[\w.-]*:\s*<|base\s+<)|<(\w+:/|urn:|#)[^\s<>]*>|<>|_:\w"),
    "xml": re.compile(r"<[?!A-Za-z]"),
    "functional": re.compile(r"(Prefix|Ontology)\s*\("),
    "manchester": re.compile(r"(Prefix|Ontology|Class|ObjectProperty):\s"),
    "json-ld": re.compile(r'[\[{](?!.*"items"\s*:).*?"@(context|graph|id|type)"\s*:', re.DOTALL),
    "obo": re.compile(
        r"(?i:format-version|data-version|ontology|default-namespace|idspace):|(?:[\w-]++:.*+\s++)*+\[(Term|Typedef)\]"
    ),
}
_DECLARED_ENCODING = re.compile(r"""<\?xml[^>]*encoding\s*=\s*["'](?!utf)([\w.-]+)""", re.IGNORECASE)
_PARSERS = {
    "turtle": parse_turtle,
    "functional": parse_functional,
    "manchester": parse_manchester,
    "json-ld": parse_json_ld,
    "obo": parse_obo,
}


def looks_like_owl(path: Path | str) -> bool:
    """Whether the file is one for `read_owl` to read, or to refuse with a reason, as it does a web page."""
    path = Path(path)
    head = _head(path)
    return bool(_syntax(head)) if head.strip() else path.suffix.lower() in SUFFIXES


def parse_file(path: Path) -> OwlDocument:
    text, place = ontology_source(path), Source(str(path))
    if not text.strip():
        raise InputError("the file is empty", place, _FORMATS)
    syntax = _syntax(text)
    if syntax == "xml":
        return _parse_xml(text, path)
    if not syntax:
        raise InputError("this is not an ontology in any syntax of OWL", place, _FORMATS)
    return _PARSERS[syntax](text, path)


def ontology_source(path: Path) -> str:
    """The file's text. XML may name an encoding of its own."""
    declared = _DECLARED_ENCODING.match(_head(path))
    if not declared:
        return read_text(path, MAX_FILE_CHARACTERS)
    if path.stat().st_size > MAX_FILE_CHARACTERS:
        raise InputError(f"the file is over the limit of {MAX_FILE_CHARACTERS:,} characters", Source(str(path)))
    try:
        return path.read_text(declared[1])
    except (LookupError, UnicodeError):
        message = f"the file cannot be read as {declared[1]}, the encoding that it declares"
        raise InputError(message, Source(str(path), 1), "Save the file as UTF-8.") from None


def _parse_xml(text: str, path: Path) -> OwlDocument:
    if re.search(r"<(!doctype\s+html|html)[\s>]", text[:1000], re.IGNORECASE):
        hint = "If it was downloaded, fetch the raw file and not the page that shows it."
        raise InputError("this is a web page, not an ontology", Source(str(path)), hint)
    root = root_tag(text, path)
    if root == RDF + "RDF":
        return parse_rdf_xml(text, path)
    if root == OWL + "Ontology":
        return parse_owl_xml(text, path)
    raise InputError(
        "this is XML but not an ontology: its root is not rdf:RDF or owl:Ontology", Source(str(path)), _FORMATS
    )


def _syntax(text: str) -> str:
    comments = _COMMENTS.match(text)
    opening = text[comments.end() if comments else 0 :][:_HEAD_BYTES]
    return next((syntax for syntax, pattern in _OPENINGS.items() if pattern.match(opening)), "")


def _head(path: Path) -> str:
    """The start of the file, or nothing where it cannot be read. A pipe is left unread, as it could not be rewound."""
    try:
        if not path.is_file():
            return ""
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
        if head.startswith(b"\x1f\x8b"):
            head = zlib.decompressobj(wbits=31).decompress(head, _HEAD_BYTES)
    except (OSError, zlib.error):
        return ""
    wide = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return head.decode("utf-16" if wide else "utf-8-sig", errors="replace")
