"""`export`."""

from __future__ import annotations

import json
import logging
from argparse import Namespace
from pathlib import Path
from pkgutil import resolve_name

from domiknows_lite.cli.common import reasoner_seconds, write_out
from domiknows_lite.cli.main import FINE
from domiknows_lite.data.detection import detect_reader
from domiknows_lite.data.drafting import draft_ontology
from domiknows_lite.data.readers.jsonl import read_jsonl
from domiknows_lite.grounding.batching import batches
from domiknows_lite.grounding.evidence import Evidence
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.grounding.gold import Gold
from domiknows_lite.grounding.schema import Schema
from domiknows_lite.methods.registry import REGISTRY
from domiknows_lite.ontology.drawing import graph_svg
from domiknows_lite.ontology.graph import ConstraintGraph
from domiknows_lite.ontology.json_schema import record_schema
from domiknows_lite.ontology.model import Ontology
from domiknows_lite.ontology.text import ontology_text
from domiknows_lite.owl.individuals import add_individuals
from domiknows_lite.owl.reading import looks_like_owl
from domiknows_lite.owl.writing import OntologyWriter
from domiknows_lite.runs.programs import find_file, open_plan
from domiknows_lite.util.errors import InputError, Source, counted
from domiknows_lite.util.files import write_file
from domiknows_lite.util.text import clipped, printable

log = logging.getLogger(__name__)

_MOST_LISTED = 25


def command(arguments: Namespace) -> int:
    if arguments.results and arguments.to != "owl":
        raise InputError("--results goes with --to owl")
    path = find_file(arguments.file)
    read = {Path(name).resolve() for name in (path, arguments.results) if name}
    is_ontology = not path.is_dir() and (path.suffix.lower() == ".kb" or not path.is_file() or looks_like_owl(path))
    if reader := arguments.reader or (not is_ontology and detect_reader(path)):
        ontology = draft_ontology(resolve_name(REGISTRY.reader(reader).target)(path))
    else:
        file = open_plan(str(path), reasoner=reasoner_seconds(arguments)).file
        ontology, read = file.ontology, read | file.files
    if arguments.out and arguments.out.resolve() in read:
        raise InputError("-o names a file that is being read", Source(str(arguments.out)))
    if arguments.to == "owl":
        text = _owl(ontology, arguments.results)
    elif arguments.to == "json-schema":
        text = json.dumps(record_schema(ontology), indent=2, ensure_ascii=False) + "\n"
    else:
        text = ontology_text(ontology) if arguments.to == "kb" else graph_svg(ConstraintGraph(ontology))
    write_file(arguments.out, text) if arguments.out else write_out(text)
    return FINE


def _owl(ontology: Ontology, results: str | None) -> str:
    writer = OntologyWriter(ontology)
    if results:
        add_individuals(writer, _results(ontology, results))
    if beyond := writer.beyond_owl:
        lines = [printable(clipped(statement, 200)) for statement in beyond[:_MOST_LISTED]]
        if len(beyond) > _MOST_LISTED:
            lines.append(f"and {len(beyond) - _MOST_LISTED:,} more, which the file's comments list")
        heading = (
            f"OWL cannot hold {counted(len(beyond), 'statement')}. "
            "The file's annotations bring them back when it is imported, but a reasoner ignores them:"
        )
        log.warning("\n    ".join([heading, *lines]))
    return writer.output.text()


def _results(ontology: Ontology, path: str) -> list[dict]:
    examples, schema = list(read_jsonl(path)), Schema(ontology)
    for batch in batches(examples, schema):
        Gold(Evidence(Frame(schema, batch)))  # refuses a label that is no concept, at its line
    return [example.record for example in examples]
