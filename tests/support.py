"""Short ways for tests to compile text and to run inference or a command."""

import copy
import json
import warnings
from importlib.util import find_spec
from pathlib import Path

from domiknows_lite.data.example import Example
from domiknows_lite.grounding.constraints import Constraints
from domiknows_lite.grounding.schema import Schema
from domiknows_lite.inference.ilp import Ilp
from domiknows_lite.inference.results import decode, scores_of, write_results
from domiknows_lite.inference.solvers.choice import Solver
from domiknows_lite.language.declarations import build_ontology
from domiknows_lite.language.parsing import parse
from domiknows_lite.ontology.model import Ontology
from domiknows_lite.util.errors import InputError, Source

ROOT = Path(__file__).parent.parent


def _usable_solvers():
    """The free licence that comes with gurobipy expires, and the other tests must outlive it."""
    try:
        Solver("gurobi").require()
    except InputError as error:
        warnings.warn(f"Gurobi is not tested: {error}", stacklevel=1)
        return ["cbc", "highs"]
    return ["gurobi", "cbc", "highs"]


SOLVERS = _usable_solvers()
WITH_CPSAT = SOLVERS + ["cpsat"] * bool(find_spec("ortools"))


def ontology_of(text):
    return build_ontology(parse(text, "test.kb"), Ontology((), ()))


def ilp_of(ontology, solver="auto", **options):
    ontology = ontology_of(ontology) if isinstance(ontology, str) else ontology
    return Ilp(Constraints(Schema(ontology)), Solver(solver), **options)


def examples_of(records):
    return [Example(copy.deepcopy(record), Source("test.jsonl", line)) for line, record in enumerate(records, start=1)]


def infer(ontology, records, solver="auto", explained=False, **options):
    ilp = ilp_of(ontology, solver, **options)
    scores = scores_of(ilp, examples_of(records))
    return write_results(ilp, scores, decode(ilp, scores.evidence, scores.gains), explained)


def write_jsonl(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def read_jsonl(text):
    return [json.loads(line) for line in text.splitlines()]
