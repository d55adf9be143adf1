"""RDF/XML to triples, by owlready2's parser, which follows no import and runs no code.

That parser knows the RDF/XML that Protégé writes. On the rest of the standard it loses triples in silence (attributes
as properties, `parseType="Resource"`, an inner `xml:base`), and it alters some IRIs and literals. So it is given the
document with that shorthand spelt out, and with a number in place of every IRI and literal.
"""

from __future__ import annotations

import io
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urljoin

from domiknows_lite.owl.places import too_deep
from domiknows_lite.owl.rdf_text import rdf_document
from domiknows_lite.owl.safe_xml import MAX_DEPTH, XML, XmlReader
from domiknows_lite.owl.terms import RDF, TYPE, OwlDocument, RdfLiteral, Triple

_ABOUT, _ID, _NODE_ID, _RESOURCE = RDF + "about", RDF + "ID", RDF + "nodeID", RDF + "resource"
_PARSE_TYPE, _DESCRIPTION, _BASE, _LANGUAGE = RDF + "parseType", RDF + "Description", XML + "base", XML + "lang"
_SYNTAX_ATTRIBUTES = frozenset({_ABOUT, _ID, _NODE_ID, _RESOURCE, _PARSE_TYPE, RDF + "datatype"})
_ABSOLUTE = re.compile(r"[A-Za-z][\w+.-]*:")

# What an open element may hold next.
_NODES, _PROPERTIES, _VALUE, _NOTHING, _MARKUP = range(5)


def parse_rdf_xml(text: str, path: Path) -> OwlDocument:
    reader = XmlReader(text, path)
    plain = _PlainCopy(reader)
    reader.read(plain.start, plain.end, plain.characters.append)

    from owlready2.rdfxml_2_ntriples import parse

    iris = {f"r:{number}": iri for iri, number in plain.numbers.items()}
    iris |= {f"n{number}": iri for iri, number in plain.numbers.items()}
    triples: list[Triple] = []

    def add_link(subject: str, predicate: str, value: str) -> None:
        triples.append((iris.get(subject, subject), iris.get(predicate, predicate), iris.get(value, value)))

    def add_literal(subject: str, predicate: str, number: str, _datatype: str) -> None:
        triples.append((iris.get(subject, subject), iris[predicate], plain.literals[int(number)]))

    parse(io.BytesIO("".join(plain.pieces).encode()), add_link, add_literal)
    return rdf_document(path, triples, reader.prefixes)


@dataclass(slots=True)
class _Open:
    holds: int
    closing: str
    base: str
    language: str
    datatype: str = ""


class _PlainCopy:
    def __init__(self, reader: XmlReader) -> None:
        self.reader = reader
        self.pieces: list[str] = []
        self.numbers: dict[str, int] = {}
        self.literals: list[RdfLiteral] = []
        self.characters: list[str] = []
        self._open = [_Open(_NODES, "", reader.path.absolute().as_uri(), "")]

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        parent = self._open[-1]
        if len(self._open) > MAX_DEPTH:
            raise too_deep(self.reader.place())
        base = _resolved(attributes[_BASE], parent.base) if _BASE in attributes else parent.base
        element = _Open(_MARKUP, "", base, attributes.get(_LANGUAGE, parent.language))
        if len(self._open) == 1:
            self.pieces.append(f'<rdf:RDF xmlns:rdf="{RDF}">')
            element.holds, element.closing = _NODES, "</rdf:RDF>"
        elif parent.holds == _PROPERTIES:
            self._property(tag, attributes, element)
        elif parent.holds == _NOTHING:
            raise self.reader.error("a property element holds one value, and this is a second", "Repeat the property.")
        elif parent.holds != _MARKUP:
            if parent.holds == _VALUE:
                parent.holds = _NOTHING
            self._node(tag, attributes, element)
        if parent.holds != _MARKUP:
            self.characters.clear()
        self._open.append(element)

    def end(self, _tag: str) -> None:
        element = self._open.pop()
        if element.holds == _VALUE or (element.holds == _MARKUP and element.closing):
            self.pieces.append(self._literal("".join(self.characters), element))
        self.pieces.append(element.closing)

    def _node(self, tag: str, attributes: dict[str, str], element: _Open) -> None:
        if _RESOURCE in attributes:
            raise self.reader.error("`rdf:resource` belongs on a property element", "Name a node with `rdf:about`.")
        name = "rdf:Description" if tag == _DESCRIPTION else f"n{self._number(tag)}"
        self.pieces.append(f"<{name}{self._identity(attributes, _ABOUT, element)}>")
        if not attributes.keys() <= _SYNTAX_ATTRIBUTES:
            self._attribute_properties(attributes, element)
        element.holds, element.closing = _PROPERTIES, f"</{name}>"

    def _property(self, tag: str, attributes: dict[str, str], element: _Open) -> None:
        if _ABOUT in attributes:
            raise self.reader.error("`rdf:about` belongs on a node element", "Give a value with `rdf:resource`.")
        name, parse_type = f"n{self._number(tag)}", attributes.get(_PARSE_TYPE)
        element.closing = f"</{name}>"
        if parse_type == "Collection":
            self.pieces.append(f'<{name} rdf:parseType="Collection">')
            element.holds = _NODES
        elif parse_type == "Resource":
            self.pieces.append(f"<{name}><rdf:Description>")
            element.holds, element.closing = _PROPERTIES, f"</rdf:Description></{name}>"
        elif len(attributes) == 1 and _RESOURCE in attributes:
            self.pieces.append(
                f'<{name} rdf:resource="r:{self._number(_resolved(attributes[_RESOURCE], element.base))}">'
            )
            element.holds = _NOTHING
        elif attributes and (_RESOURCE in attributes or _NODE_ID in attributes or any(map(_is_property, attributes))):
            self.pieces.append(f"<{name}><rdf:Description{self._identity(attributes, _RESOURCE, element)}>")
            self._attribute_properties(attributes, element)
            element.holds, element.closing = _NOTHING, f"</rdf:Description></{name}>"
        else:
            self.pieces.append(f"<{name}>")
            element.holds = _MARKUP if parse_type else _VALUE
            if datatype := attributes.get(RDF + "datatype"):
                element.datatype = _resolved(datatype, element.base)

    def _identity(self, attributes: dict[str, str], key: str, element: _Open) -> str:
        if key in attributes:
            return f' rdf:about="r:{self._number(_resolved(attributes[key], element.base))}"'
        if _NODE_ID in attributes:
            return f' rdf:nodeID="b{self._number(attributes[_NODE_ID])}"'
        if key == _ABOUT and _ID in attributes:
            name = attributes[_ID]  # Some files have a whole IRI here, against the standard.
            return f' rdf:about="r:{self._number(name if "://" in name else _resolved("#" + name, element.base))}"'
        return ""

    def _attribute_properties(self, attributes: dict[str, str], element: _Open) -> None:
        for key in filter(_is_property, attributes):
            name = f"n{self._number(key)}"
            if key == TYPE:
                self.pieces.append(
                    f'<{name} rdf:resource="r:{self._number(_resolved(attributes[key], element.base))}"/>'
                )
            elif ":" in key:
                self.pieces.append(f"<{name}>{self._literal(attributes[key], element)}</{name}>")
            else:
                raise self.reader.error(f"the attribute `{key}` has no namespace", f"Is `rdf:{key}` meant?")

    def _number(self, iri: str) -> int:
        return self.numbers.setdefault(iri, len(self.numbers))

    def _literal(self, text: str, element: _Open) -> str:
        self.literals.append(RdfLiteral(text, element.language, element.datatype))
        return str(len(self.literals) - 1)


def _is_property(attribute: str) -> bool:
    return attribute not in _SYNTAX_ATTRIBUTES and not attribute.startswith(XML)


def _resolved(reference: str, base: str) -> str:
    if not reference or reference[0] == "#":
        return base.partition("#")[0] + reference
    if _ABSOLUTE.match(reference):
        return reference
    try:
        return urljoin(base, reference)
    except ValueError:  # A malformed host: the reference still serves as a name.
        return reference
