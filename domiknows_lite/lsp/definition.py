"""Where a symbol is defined, in a `.kb` or an OWL file."""

from __future__ import annotations

import re
from pathlib import Path

from domiknows_lite.lsp.symbols import Category, Symbol, Symbols
from domiknows_lite.ontology.model import Concept
from domiknows_lite.owl.names import split_iri
from domiknows_lite.util.errors import Source
from domiknows_lite.util.files import read_text

# What stands before an entity's name where it is declared: RDF/XML, OWL/XML, functional, Manchester and Turtle syntax.
_DECLARATIONS = (
    r"""rdf:(?:about|ID)\s*=\s*["']|<Declaration>\s*<\w+\s+\w*IRI\s*=\s*["']|Declaration\(\s*\w+\(\s*<?"""
    r"|^[ \t]*(?:Class|ObjectProperty):\s*<?|^<?"
)


def definitions(symbols: Symbols, symbol: Symbol) -> list[Source]:
    """A concept may be declared several times."""
    if symbol.category is Category.FILE:
        return [Source(symbol.name, 1, 1)] if Path(symbol.name).is_file() else []
    concept = symbols.ontology.by_name[symbol.name] if symbol.category is Category.CONCEPT else None
    if concept and concept.iri:
        return [_in_owl(concept, concept.iri)]
    return [
        one.source
        for one in symbols.occurrences(symbol)
        if one.defines and not one.source.file.endswith(" (annotation)")
    ]


def _in_owl(concept: Concept, iri: str) -> Source:
    """The OWL parsers keep no positions, so the text is searched: for the declaration, or else for any mention."""
    text, (namespace, _) = read_text(concept.source.file), split_iri(iri)
    last = rf"""({re.escape(iri[len(namespace) :])})(?![^\s"'<>(),;])"""
    whole, short = re.escape(namespace), r"(?:#|&[\w.-]+;|[\w.-]*:)?"
    declared = f"(?:{_DECLARATIONS})"
    for before in (declared + whole, declared + short, whole, r"""[#/:;"']"""):
        if found := re.search(before + last, text, re.MULTILINE):
            start = text.rfind("\n", 0, found.start(1)) + 1
            line, column = text.count("\n", 0, start) + 1, found.start(1) - start + 1
            return Source(concept.source.file, line, column, text[start : found.end(1)], line, column + len(found[1]))
    return Source(concept.source.file, 1, 1)
