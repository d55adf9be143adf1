"""Ontologies from files and text, and inference on records."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any

from domiknows_lite.data.records import read_records
from domiknows_lite.grounding.constraints import Constraints
from domiknows_lite.grounding.schema import Schema
from domiknows_lite.grounding.trust import checked_trust
from domiknows_lite.inference.asked import Asked
from domiknows_lite.inference.ilp import DEFAULT_TIME_LIMIT, Ilp
from domiknows_lite.inference.solvers.choice import Solver
from domiknows_lite.inference.streaming import Answerer
from domiknows_lite.language.loading import REASONER_SECONDS, LoadedFile, load_file
from domiknows_lite.ontology.model import Ontology
from domiknows_lite.runs.data_files import DataFileReader
from domiknows_lite.util.errors import InputError

log = logging.getLogger(__name__)


def load_ontology(
    path: str | PathLike[str], *, reasoner: bool = False, time_limit: float = REASONER_SECONDS
) -> Ontology:
    """The ontology of a `.kb` or OWL file, with its imports. What it skips is logged, and listed in `skipped`.

    With `reasoner`, HermiT classifies each OWL file within `time_limit` seconds. That needs Java.
    """
    if not isinstance(reasoner, bool):
        raise InputError("`reasoner` is True or False")
    seconds = checked_time_limit(time_limit)
    return _ontology_of(load_file(Path(path), reader=DataFileReader(), reasoner=seconds if reasoner else None))


def parse_ontology(text: str) -> Ontology:
    """The ontology of `.kb` text. Its imports are relative to the working directory."""
    return _ontology_of(load_file(Path("<text>"), text, reader=DataFileReader()))


def _ontology_of(file: LoadedFile) -> Ontology:
    for warning in file.warnings:
        log.warning(warning)
    return file.ontology


def make_ilp(ontology: Ontology, solver: str, time_limit: float) -> Ilp:
    if not isinstance(ontology, Ontology):
        hint = "Make one with load_ontology(path) or parse_ontology(text)."
        raise InputError(f"expected an Ontology, not a {type(ontology).__name__}", hint=hint)
    return Ilp(Constraints(Schema(ontology)), Solver(solver), checked_time_limit(time_limit))


def checked_time_limit(seconds: Any) -> float:
    if not isinstance(seconds, Real) or not float(seconds) > 0:
        raise InputError("`time_limit` is a number of seconds above 0")
    return float(seconds)


def infer(
    ontology: Ontology,
    records: Iterable[dict[str, Any]],
    *,
    solver: str = "auto",
    time_limit: float = DEFAULT_TIME_LIMIT,
    explain: bool = False,
    marginals: bool = False,
    top: int | None = None,
    trust: float | None = None,
) -> Iterator[dict[str, Any]]:
    """The `infer` command on dictionaries. The records that are passed in stay as they are."""
    examples = read_records(records)
    ilp, asked = make_ilp(ontology, solver, time_limit), Asked(explain, marginals, top)
    answers = Answerer(ilp, asked, checked_trust(trust)).stream(examples)
    return (result for _, results in answers for result in results)
