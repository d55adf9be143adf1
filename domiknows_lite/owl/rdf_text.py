"""Turtle and JSON-LD to triples, by rdflib."""

from __future__ import annotations

import json
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from domiknows_lite.ontology.model import MAX_CONCEPTS
from domiknows_lite.owl.places import place_at, place_in, too_deep, too_many
from domiknows_lite.owl.terms import OWL, RDFS, SKOS, TYPE, OwlDocument, RdfLiteral, Triple
from domiknows_lite.util.errors import InputError, Source

_POINTS_AT_A_CLASS = frozenset({SKOS + "narrower", "http://www.w3.org/ns/shacl#targetClass"})


def rdf_document(path: Path, triples: list[Triple], prefixes: dict[str, str]) -> OwlDocument:
    """A document with its header read, which is enough to follow its imports."""
    if not triples:
        raise InputError("the file holds no statement, so it is not an ontology", Source(str(path)))
    headers, versions, imports = set(), set(), set()
    ontology, version_iri, imports_iri = OWL + "Ontology", OWL + "versionIRI", OWL + "imports"
    for subject, predicate, value in triples:
        if predicate == TYPE and value == ontology:
            headers.add(subject)
        elif predicate == version_iri and isinstance(value, str):
            versions.add(value)
        elif predicate == imports_iri:
            imports.add(value if isinstance(value, str) else value.text.strip())
    # Older files also give what they import the type owl:Ontology.
    iris = [*sorted(headers - imports), *sorted(versions)]
    return OwlDocument(path, iris, sorted(imports), prefixes, triples=triples)


def parse_turtle(text: str, path: Path) -> OwlDocument:
    from rdflib.plugins.parsers.notation3 import BadSyntax

    graph, triples = _listing_graph(path)
    with _rdflib_errors(path, "Turtle"):
        try:
            graph.parse(data=text, format="turtle", publicID=path.absolute().as_uri())
        except BadSyntax as error:
            place = place_at(text, path, error._i if error._i >= 0 else len(text.rstrip()))
            raise InputError(f"this is not valid Turtle: {error._why}", place) from None
        except IndexError:
            place = place_at(text, path, len(text.rstrip()))
            raise InputError("this is not valid Turtle: the file ends inside a statement", place) from None
    return _document(path, graph, triples)


def parse_json_ld(text: str, path: Path) -> OwlDocument:
    from rdflib.plugins.parsers.jsonld import to_rdf

    def local_only(members: dict[str, Any]) -> dict[str, Any]:
        pending = [members.get("@context"), members.get("@import")]
        while pending:
            context = pending.pop()
            if isinstance(context, str):
                message = f"the JSON-LD context `{context}` is another document, and nothing is ever fetched"
                place = place_at(text, path, max(0, text.find(json.dumps(context))))
                raise InputError(message, place, "Put the context in the file, or save the ontology as RDF/XML.")
            if isinstance(context, list):
                pending += context
        return members

    graph, triples = _listing_graph(path)  # It has no named graphs, so theirs all land in it.
    with _rdflib_errors(path, "JSON-LD"):
        try:
            content = json.loads(text, object_hook=local_only)
        except json.JSONDecodeError as error:
            place = place_in(text, path, error.lineno, error.colno)
            raise InputError(f"this is not valid JSON: {error.msg}", place) from None
        to_rdf(content, graph, base=path.absolute().as_uri(), version=1.1)
    return _document(path, graph, triples)


@contextmanager
def _rdflib_errors(path: Path, syntax: str) -> Iterator[None]:
    """rdflib fails in many types, and logs a traceback for a literal that is not of its datatype, which is harmless."""
    logger = logging.getLogger("rdflib.term")
    was_disabled, logger.disabled = logger.disabled, True
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except RecursionError:
        raise too_deep(Source(str(path))) from None
    except (InputError, MemoryError):
        raise
    except Exception as error:
        cause = str(error).partition("\n")[0][:200]
        raise InputError(f"this is not valid {syntax}: {cause}", Source(str(path))) from None
    finally:
        logger.disabled = was_disabled


def _listing_graph(path: Path) -> tuple[Any, list[Triple]]:
    """A graph that only lists what is added to it, which is quicker, and stops the parser at too many classes."""
    import rdflib

    triples: list[Triple] = []
    classes: set[object] = set()

    def node(value: Any) -> Any:
        if isinstance(value, rdflib.Literal):
            return RdfLiteral(str(value), value.language or "", str(value.datatype or ""))
        return f"_:{value}" if isinstance(value, rdflib.BNode) else str(value)

    class Listing(rdflib.Graph):
        def add(self, triple: Any) -> Any:
            subject, predicate, value = map(node, triple)
            subject = subject if isinstance(subject, str) else subject.text
            triples.append((subject, str(triple[1]), value))
            is_class = (predicate == TYPE and value in (OWL + "Class", RDFS + "Class")) or predicate == SKOS + "broader"
            if (is_class and not subject.startswith("_:")) or predicate in _POINTS_AT_A_CLASS:
                classes.add(subject if is_class else value)
                if len(classes) > MAX_CONCEPTS:
                    raise too_many(f"at least {len(classes):,}", path)
            return self

    return Listing(bind_namespaces="none"), triples


def _document(path: Path, graph: Any, triples: list[Triple]) -> OwlDocument:
    return rdf_document(path, triples, {prefix: str(iri) for prefix, iri in graph.namespaces()})
