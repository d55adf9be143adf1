"""Ontologies from files and text, and inference on records."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any

from domiknows_lite.data.example import Example
from domiknows_lite.grounding.constraints import Constraints
from domiknows_lite.grounding.schema import Schema
from domiknows_lite.inference.ilp import DEFAULT_TIME_LIMIT, Ilp
from domiknows_lite.inference.solvers.choice import Solver
from domiknows_lite.inference.streaming import answer_stream
from domiknows_lite.language.loading import LoadedFile, load_file
from domiknows_lite.ontology.model import Ontology
from domiknows_lite.util.errors import InputError, Source

log = logging.getLogger(__name__)


def load_ontology(path: str | PathLike[str]) -> Ontology:
    """The ontology of a `.kb` or OWL file, with its imports. What it skips is logged, and listed in `skipped`."""
    return _ontology_of(load_file(Path(path)))


def parse_ontology(text: str) -> Ontology:
    """The ontology of `.kb` text. Its imports are relative to the working directory."""
    return _ontology_of(load_file(Path("<text>"), text))


def _ontology_of(document: LoadedFile) -> Ontology:
    for warning in document.warnings:
        log.warning(warning)
    return document.ontology


def make_ilp(ontology: Ontology, solver: str, time_limit: float) -> Ilp:
    if not isinstance(ontology, Ontology):
        hint = "Make one with load_ontology(path) or parse_ontology(text)."
        raise InputError(f"expected an Ontology, not a {type(ontology).__name__}", hint=hint)
    if not isinstance(time_limit, Real) or not time_limit > 0:
        raise InputError("`time_limit` is a number of seconds above 0")
    return Ilp(Constraints(Schema(ontology)), Solver(solver), time_limit)


def _plain(value: Any) -> Any:
    """A copy as JSON would give it: lists for tuples, arrays and tensors, and Python's own numbers."""
    if isinstance(value, dict):
        return {key: _plain(own) for key, own in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(own) for own in value]
    return value.tolist() if hasattr(value, "tolist") else value


def infer(
    ontology: Ontology,
    records: Iterable[dict[str, Any]],
    *,
    solver: str = "auto",
    time_limit: float = DEFAULT_TIME_LIMIT,
    explain: bool = False,
) -> Iterator[dict[str, Any]]:
    """The `infer` command on dictionaries. The records that are passed in stay as they are."""
    examples = (Example(_plain(record), Source(f"record {n}")) for n, record in enumerate(records, start=1))
    answers = answer_stream(make_ilp(ontology, solver, time_limit), examples, explain)
    return (result for _, results in answers for result in results)
