"""A concept is tried on its module alone, with the same verdict as on the whole ontology."""

import random

import numpy as np
import pytest
from brute_force import BruteForce
from support import ilp_of, ontology_of

from domiknows_lite.inference import satisfiability
from domiknows_lite.inference.modules import Modules
from domiknows_lite.inference.satisfiability import Satisfiability

FORMS = [
    "concept {0} is-a {1}",
    "disjoint {0}, {1}",
    "partition {0}: {1}, {2}",
    "rule {0}(x) -> {1}(x) or {2}(x)",
    "rule {0}(x) and {1}(x) -> not {2}(x)",
    "rule {0}(x) or {1}(x)",
    "rule {0}(x) -> forall y: {1}(y)",
]


@pytest.mark.parametrize("seed", range(30))
def test_the_concepts_that_never_hold_are_those_that_enumeration_finds(seed, monkeypatch):
    rng, names = random.Random(seed), list("abcdefg")
    monkeypatch.setattr(satisfiability, "_CHUNK", rng.choice([1, 3]))
    text = "\n".join(
        [f"concept {', '.join(names)}", *(rng.choice(FORMS).format(*rng.sample(names, 3)) for _ in range(6))]
    )
    truth, ilp = BruteForce(ontology_of(text), {"items": [{"id": 0}]}), ilp_of(text)
    valid = [labels for labels in truth.labellings() if truth.objective(labels) > -np.inf]
    never = {name for name in names if not any((name, 0) in labels for labels in valid)}
    assert set(Satisfiability(ilp.constraints, ilp.solver).unsatisfiable()) - {"thing"} == never


def test_a_module_leaves_out_what_cannot_matter():
    tree = [f"partition c{n}: c{2 * n + 1}, c{2 * n + 2}" for n in range(100)]
    parts = [f"rule c{n}(x) -> forall y: part(x, y) -> c{n + 1}(y)" for n in range(100)]
    constraints = ilp_of("\n".join(["concept c0\nconcept part has-a a: thing, b: thing", *tree, *parts])).constraints
    modules = Modules(constraints, range(len(constraints.axioms)))
    assert [concept.name for concept in modules.of(["c200"], narrowed=True).concepts] == [
        f"c{n}" for n in (0, 2, 5, 11, 24, 49, 99, 200)
    ]
    assert "part" not in modules.of(["c200"]).by_name
