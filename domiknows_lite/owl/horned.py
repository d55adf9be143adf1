"""Functional syntax, Manchester syntax and OWL/XML to terms, by py-horned-owl."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Callable
from html import escape
from pathlib import Path
from typing import Any, get_args

from domiknows_lite.ontology.model import MAX_NESTING
from domiknows_lite.owl import terms as t
from domiknows_lite.owl.places import place_at, place_in, too_deep
from domiknows_lite.owl.safe_xml import XML, XmlReader
from domiknows_lite.owl.terms import OwlDocument, RdfLiteral, Term
from domiknows_lite.util.errors import InputError, Source, listing

_MAX_BRACKETS = MAX_NESTING + 5
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|<[^<>\s]*+>|#[^\n]*+|[(),]|[^\s(),"<#]++', re.DOTALL)
_NESTING_WORDS = frozenset({"some", "only", "min", "max", "exactly", "not", "inverse", "Annotations:"})
_ENTITIES = frozenset({t.CLASS, t.OBJECT_PROPERTY, t.DATA_PROPERTY, t.ANNOTATION_PROPERTY, t.DATATYPE})
_FIELDS = [
    "kind",
    "n",
    "ope",
    "dp",
    "ap",
    "pred",
    "ce",
    "sub",
    "sup",
    "first",
    "second",
    "bce",
    "dr",
    "i",
    "source",
    "target",
    "l",
    "arg",
    "args",
    "vpe",
    "range",
    "iri",
]
"""Every field of py-horned-owl's classes, in the order that functional syntax gives them."""


def parse_functional(text: str, path: Path) -> OwlDocument:
    return _parse_nested(text, path, "ofn", "functional syntax")


def parse_manchester(text: str, path: Path) -> OwlDocument:
    return _parse_nested(text, path, "omn", "Manchester syntax")


def _parse_nested(text: str, path: Path, serialization: str, syntax: str) -> OwlDocument:
    _check_depth(text, path)

    def locate(offset: int) -> Source:
        return place_at(text, path, len(text.encode()[:offset].decode(errors="ignore")))

    return parse_text(text, path, serialization, syntax, locate)


def _check_depth(text: str, path: Path) -> None:
    """The parser recurses in native code, where too deep a text would end the process."""
    outer: list[int] = []
    depth, previous = 0, ""
    for match in _TOKEN.finditer(text):
        token = match[0]
        if token == "(":
            outer.append(depth + (previous not in _NESTING_WORDS))
            depth = outer[-1]
        elif token in _NESTING_WORDS:  # Manchester nests without brackets too: `p some q some A`.
            depth += 1
        elif token in (")", ",", "and", "or") or token.endswith(":") or token.startswith('"'):
            if token == ")" and outer:
                outer.pop()
            depth = outer[-1] if outer else 0
        if depth > _MAX_BRACKETS:
            raise too_deep(place_at(text, path, match.start()))
        previous = token


def parse_owl_xml(text: str, path: Path) -> OwlDocument:
    """The parser knows neither entities nor `xml:base`, so it gets a copy that has no need of them."""
    reader = XmlReader(text, path)
    copy = bytearray()
    offsets: list[int] = []
    positions: list[tuple[int, int]] = []
    bases: list[str] = []
    characters: list[str] = []

    def absolute(iri: str) -> str:
        # Joined, as the OWL API does, and not resolved as a URL would be.
        return (
            iri
            if re.match(r"[A-Za-z][\w+.-]*:", iri)
            else (bases[-1].rstrip("#") if iri[:1] == "#" else bases[-1]) + iri
        )

    def start(tag: str, attributes: dict[str, str]) -> None:
        if len(bases) > _MAX_BRACKETS:
            raise too_deep(reader.place())
        if not tag.startswith(t.OWL) or (len(bases) == 1 and not _is_component(tag.removeprefix(t.OWL))):
            raise reader.error(f"`{tag.removeprefix(t.OWL)}` is not an element that OWL/XML has here")
        inherited = bases[-1] if bases else attributes.get("ontologyIRI", path.absolute().as_uri())
        bases.append(attributes.get(XML + "base", inherited))
        if "IRI" in attributes:
            attributes["IRI"] = absolute(attributes["IRI"])
        kept = {
            key.replace(XML, "xml:"): value
            for key, value in attributes.items()
            if ":" not in key or key == XML + "lang"
        }
        if len(bases) == 1:
            kept["xmlns"] = t.OWL
        offsets.append(len(copy))
        positions.append((reader.parser.CurrentLineNumber, reader.parser.CurrentColumnNumber + 1))
        spelt = "".join(f' {key}="{escape(value)}"' for key, value in kept.items())
        copy.extend(f"<{tag.removeprefix(t.OWL)}{spelt}>".encode())
        characters.clear()

    def end(tag: str) -> None:
        name, content = tag.removeprefix(t.OWL), "".join(characters)
        content = content if name == "Literal" else absolute(content.strip()) if name == "IRI" else content.strip()
        copy.extend(f"{escape(content, quote=False)}</{name}>".encode())
        characters.clear()
        bases.pop()

    def locate(offset: int) -> Source:
        return place_in(text, path, *positions[max(0, bisect_left(offsets, offset) - 1)])

    reader.read(start, end, characters.append)
    return parse_text(copy.decode(), path, "owx", "OWL/XML", locate)


def _is_component(name: str) -> bool:
    """The parser passes over an unknown element in silence, and over all that follows it."""
    from pyhornedowl.model import Component

    axioms = {kind.__name__ for kind in get_args(Component)}
    return name in axioms or name in ("Prefix", "Annotation", "Declaration", "DLSafeRule")


def parse_text(text: str, path: Path, serialization: Any, syntax: str, locate: Callable[[int], Source]) -> OwlDocument:
    import pyhornedowl

    try:
        ontology = pyhornedowl.open_ontology_from_string(text, serialization)
    except BaseException as error:
        if not isinstance(error, ValueError) and type(error).__name__ != "PanicException":
            raise
        offsets = re.findall(r"Byte(?:Position|Span)\((\d+)", str(error))
        place = locate(int(offsets[-1])) if offsets else Source(str(path))
        raise InputError(f"this is not valid {syntax}: {_cause(str(error))}", place) from None
    document = OwlDocument(path, prefixes=dict(ontology.prefix_mapping))
    for annotated in ontology.get_components():
        _add(annotated, document)
    document.imports.sort()
    return document


def _cause(report: str) -> str:
    if expected := re.search(r"positives: \[(.*?)\]", report):
        return (
            f"expected one of {listing(expected[1].split(', '), 5)}"
            if "," in expected[1]
            else f"expected {expected[1]}"
        )
    quoted = re.search(r'"((?:[^"\\]|\\.)*)"', report)
    return (quoted[1] if quoted else report.removeprefix("Failed to open ontology: "))[:200]


def _add(annotated: Any, document: OwlDocument) -> None:
    component = annotated.component
    kind = type(component).__name__
    if kind == "OntologyID":
        document.iris += [str(iri) for iri in (component.iri, component.viri) if iri is not None]
    elif kind == "Import":
        document.imports.append(str(component.first))
    elif kind == "OntologyAnnotation":
        document.annotations.append(_annotation(t.THE_ONTOLOGY, component.first, document))
    elif kind == "AnnotationAssertion":
        document.annotations.append(_annotation(_term(component.subject, document), component.ann, document))
    elif kind.startswith("Declare"):
        _term(component.first, document)
    elif kind != "DocIRI" and "AnnotationProperty" not in kind:
        axiom = _term(component, document)
        document.axioms.append(axiom)
        for _, key, value in (_annotation("", annotation, document) for annotation in annotated.ann):
            if key == t.LABEL and isinstance(value, RdfLiteral):
                document.axiom_labels[axiom] = value.text


def _annotation(subject: str, annotation: Any, document: OwlDocument) -> t.Triple:
    return subject, str(annotation.ap.first), _term(annotation.av, document)


def _term(value: Any, document: OwlDocument) -> Term:
    kind = type(value).__name__

    def each(values: Any) -> list[Term]:
        return [_term(inner, document) for inner in values]

    if kind in _ENTITIES:
        document.entities.add((kind, str(value.first)))
        return str(value.first)
    match kind:
        case "int":
            return value
        case "IRI":
            return str(value)
        case "NamedIndividual":
            return str(value.first)
        case "AnonymousIndividual":
            return f"_:{value.first}"
        case "SimpleLiteral" | "LanguageLiteral" | "DatatypeLiteral":
            return RdfLiteral(value.literal, getattr(value, "lang", ""), str(getattr(value, "datatype_iri", "")))
        case "FacetRestriction":
            facet = str(value.f).rpartition(".")[2]
            return (kind, facet[:1].lower() + facet[1:], _term(value.l, document))
        case "InverseObjectProperty":
            return t.inverse(_term(value.first, document))
        case "ObjectPropertyAtom" if str(getattr(value.pred, "first", "")) in t.SAMENESS:
            return (f"{t.SAMENESS[str(value.pred.first)]}Atom", *each(value.args))
        case "Rule":
            return ("DLSafeRule", t.term("Body", *each(value.body)), t.term("Head", *each(value.head)))
        case "SubObjectPropertyOf" if isinstance(value.sub, list):
            return (kind, (t.CHAIN, *each(value.sub)), _term(value.sup, document))
    fields = [getattr(value, name) for name in _FIELDS if hasattr(value, name)]
    return t.term(
        kind, *each(one for field in fields for one in (field if isinstance(field, list | tuple) else [field]))
    )
