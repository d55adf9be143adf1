"""Large structured problems are answered exactly, and without a solver where the structure allows."""

import json
import math
import random
from itertools import permutations

import numpy as np
import pytest
from support import ROOT, examples_of, ilp_of, infer

from domiknows_lite.grounding import groundings
from domiknows_lite.inference.results import scores_of
from domiknows_lite.language.loading import load_ontology
from domiknows_lite.util.errors import InputError


def decoded(ontology, records, **options):
    ilp = ilp_of(ontology, **options)
    scores = scores_of(ilp, examples_of(records))
    answer = ilp.decode(scores.frame, scores.gains)
    return scores.log_likelihoods(answer.labels), answer


def test_a_long_chain_of_tags_equals_viterbi():
    ontology, rng = load_ontology(ROOT / "programs/tagging.kb"), np.random.default_rng(0)
    tags = [concept.name for concept in ontology.concepts]
    chances = rng.dirichlet(np.ones(len(tags)), 90)
    items = [
        {"id": n, "index": n, "scores": dict(zip(tags, row.tolist(), strict=True))} for n, row in enumerate(chances)
    ]
    allowed = np.array([[not after.startswith("I") or before[2:] == after[2:] for after in tags] for before in tags])
    best = np.where([tag == "O" for tag in tags], 0, -np.inf)
    for gains in np.log(chances):
        best = np.where(allowed, best[:, None], -np.inf).max(axis=0) + gains
    (objective,), answer = decoded(ontology, [{"items": items}])
    assert objective == pytest.approx(best.max())
    assert answer.solver_calls == 0


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(5))
def test_a_taxonomy_needs_no_solver(seed):
    rng, lines, names = random.Random(seed), ["concept n0"], ["n0"]
    for parent in names:
        if len(names) < 150:
            children = [f"n{len(names) + n}" for n in range(rng.randint(2, 4))]
            told = f"concept {', '.join(children)} is-a {parent}"
            pairwise = "".join(f"\ndisjoint {a}, {b}" for a in children for b in children if a < b)
            lines.append(rng.choice([told, told + pairwise, f"partition {parent}: {', '.join(children)}"]))
            names += children
    records = [
        {"items": [{"id": n, "scores": {name: rng.random() for name in names}} for n in range(2)]} for _ in range(3)
    ]
    objectives, answer = decoded("\n".join(lines), records)
    assert objectives == pytest.approx(decoded("\n".join(lines), records, solver="highs", presolve=False)[0])
    assert answer.solver_calls == 0


def test_transitivity_over_many_mentions_recovers_the_clusters():
    text = "concept same has-a a: thing, b: thing\nrule same(x, y) and same(y, z) -> same(x, z)"
    wrong = {(0, 1): 0.7, (0, 12): 0.3, (5, 30): 0.8}
    pairs = list(permutations(range(120), 2))
    tuples = [
        {"of": [a, b], "scores": {"same": wrong.get((a, b), 0.95 if a % 12 == b % 12 else 0.05)}} for a, b in pairs
    ]
    (result,) = infer(text, [{"items": [{"id": n} for n in range(120)], "tuples": tuples}])
    assert result["status"] == "optimal"
    assert [bool(entry["labels"]) for entry in result["tuples"]] == [a % 12 == b % 12 for a, b in pairs]


def test_sudoku_gives_valid_grids_that_score_at_least_as_well_as_the_true_ones():
    records = [json.loads(line) for line in (ROOT / "programs/samples/sudoku.jsonl").read_text().splitlines()]
    for result in infer(load_ontology(ROOT / "programs/sudoku.kb"), records):
        cells = result["items"]
        for unit in ("row", "column", "box"):
            assert len({(cell[unit], *cell["labels"]) for cell in cells}) == 81

        def log_chance(cell, digit):
            return math.log(max(cell["scores"]["digit"][digit - 1], 1e-9)) if "scores" in cell else 0

        found = sum(log_chance(cell, int(cell["labels"][0][-1])) for cell in cells)
        assert found >= sum(log_chance(cell, cell["answer"]) for cell in cells) - 1e-9


def test_a_rule_past_the_ground_limit_is_refused_by_name_and_size():
    text = "concept a\nrule wide: a(v) or a(w) or a(x)"
    with pytest.raises(InputError, match=r"test.kb:2:1: rule `wide` has at least 25,000,000 groundings on the 5,000"):
        infer(text, [{"items": [{"id": n} for n in range(5000)]}])


def test_nested_equivalences_are_refused_before_they_are_written_out():
    with pytest.raises(InputError, match="written out, this rule has"):
        ilp_of("concept a\nrule " + " <-> ".join(["a(x)"] * 40))


def test_a_batch_past_the_ground_limit_is_answered_in_parts(monkeypatch):
    text = "concept a\nrule a(x) -> not a(y)"
    records = [
        {"items": [{"id": n, "scores": {"a": 0.9 if n == best else 0.7}} for n in range(6)]} for best in range(5)
    ]
    monkeypatch.setattr(groundings, "MAX_GROUNDINGS", 40)
    assert [[item["id"] for item in r["items"] if item["labels"]] for r in infer(text, records)] == [
        [n] for n in range(5)
    ]
