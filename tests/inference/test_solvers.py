"""Fallback, time limits, and what is done about a solver that errs."""

import random
import sys
from itertools import permutations

import gurobipy
import numpy as np
import pytest
from brute_force import BruteForce, true_atoms
from support import ROOT, SOLVERS, WITH_CPSAT, examples_of, ilp_of, infer, ontology_of

from domiknows_lite.inference.lp_file import lp_text
from domiknows_lite.inference.results import scores_of
from domiknows_lite.inference.solvers.answer import SolverResult
from domiknows_lite.inference.solvers.process import SolverProcess
from domiknows_lite.language.loading import load_ontology
from domiknows_lite.util.errors import InputError

CLUSTERS = """concept same has-a a: thing, b: thing
rule same(x, y) -> same(y, x)
rule same(x, y) and same(y, z) -> same(x, z)"""
PETS = "concept cat, dog\ndisjoint cat, dog"


def pets(count):
    return {"items": [{"id": n, "scores": {"cat": 0.9, "dog": 0.8}} for n in range(count)]}


def random_pairs(count, seed=0):
    rng = random.Random(seed)
    tuples = [{"of": list(of), "scores": {"same": rng.random()}} for of in permutations(range(count), 2)]
    return {"items": [{"id": n} for n in range(count)], "tuples": tuples}


def refuse(code):
    def fail(*_, **__):
        raise gurobipy.GurobiError(code, "refused")

    return fail


@pytest.mark.parametrize(
    ("trouble", "says"), [("missing", "not installed"), ("expired", "no valid licence"), ("small", "too small")]
)
def test_auto_falls_back_to_cbc_and_says_so_once(monkeypatch, caplog, trouble, says):
    if trouble == "missing":
        monkeypatch.setitem(sys.modules, "gurobipy", None)
    elif trouble == "expired":
        monkeypatch.setattr(gurobipy, "Env", refuse(10009))
    elif "gurobi" in SOLVERS:
        monkeypatch.setattr(gurobipy, "Model", refuse(10010))
    else:
        pytest.skip("Gurobi has no licence here")
    results = infer(PETS, [pets(2), pets(3)], presolve=False)
    assert [result["items"][0]["labels"] for result in results] == [["cat"], ["cat"]]
    assert [says in message and "using CBC" in message for message in caplog.messages] == [True]
    with pytest.raises(InputError, match=says):
        infer(PETS, [pets(2)], "gurobi", presolve=False)


def test_an_answer_that_breaks_a_row_is_never_returned(monkeypatch, caplog):
    monkeypatch.setattr(SolverProcess, "solve", lambda _, problem, *__: SolverResult(np.ones(len(problem), bool), True))
    (result,) = infer(PETS, [pets(1)], "cbc", presolve=False)
    assert (result["status"], result["items"][0]["labels"]) == ("optimal", ["cat"])  # by the is-a tree alone
    assert "breaks a constraint" in caplog.text


@pytest.mark.parametrize("solver", WITH_CPSAT)
def test_solvers_see_a_difference_of_a_millionth(solver):
    scores = [{"cat": 0.8 + sign * 2e-7, "dog": 0.8} for sign in (1, -1, -1, 1)]
    (result,) = infer(PETS, [{"items": [{"id": n, "scores": s} for n, s in enumerate(scores)]}], solver, presolve=False)
    assert [item["labels"] for item in result["items"]] == [["cat"], ["dog"], ["dog"], ["cat"]]


@pytest.mark.slow
@pytest.mark.parametrize("solver", ["auto", "cbc", "highs"])
@pytest.mark.parametrize("count", [20, 40], ids=["whole", "lazy"])
def test_a_time_limit_gives_valid_labels_and_an_honest_status(solver, count):
    record = random_pairs(count)
    (result,) = infer(CLUSTERS, [record], solver, time_limit=1e-4)
    assert result["status"] == "feasible"
    truth = BruteForce(ontology_of(CLUSTERS), record)
    assert truth.objective(true_atoms(result)) == pytest.approx(result["objective"])


def test_with_no_labels_in_time_the_status_is_unknown_and_the_next_example_is_answered():
    text = CLUSTERS + "\nrule count(x: thing(x)) > 1 -> count(y: same(x, y)) == 4"
    hard, easy = infer(text, [random_pairs(15), random_pairs(1)], "highs", time_limit=1e-9)
    assert (hard["status"], easy["status"]) == ("unknown", "optimal")
    assert "objective" not in hard
    assert not any("labels" in entry for entry in hard["items"] + hard["tuples"])


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_on_problems_past_enumeration_presolve_agrees_with_every_solver(seed):
    rng, ontology = random.Random(seed), load_ontology(ROOT / "ontologies/conll04.owl")
    names = {arity: [c.name for c in ontology.concepts if len(c.parts) == arity] for arity in (0, 2)}
    record = {
        "items": [{"id": n, "scores": {name: rng.random() for name in names[0]}} for n in range(7)],
        "tuples": [
            {"of": list(of), "scores": {name: rng.random() ** 2 for name in names[2]}}
            for of in permutations(range(7), 2)
        ],
    }
    for text, own in ((ontology, record), (CLUSTERS, random_pairs(7, seed))):
        found = [infer(text, [own], solver, presolve=on)[0] for solver in SOLVERS for on in (True, False)]
        assert {result["status"] for result in found} == {"optimal"}
        assert [result["objective"] for result in found] == pytest.approx(
            [found[0]["objective"]] * len(found), abs=1e-7
        )


def test_the_lp_file_has_the_same_optimum_and_holds_names_only_in_comments(tmp_path):
    import highspy

    ilp = ilp_of("concept `a-b`, a_b, `End <= 1`\ndisjoint `a-b`, a_b\nrule a_b(x) -> `End <= 1`(x) weight 0.2")
    record = {"items": [{"id": "x\nEnd", "scores": {"a-b": 0.6, "a_b": 0.9, "End <= 1": 0.1}, "known": {"a-b": False}}]}
    text = lp_text(ilp.constraints, scores_of(ilp, examples_of([record])), 0)
    assert [line for line in text.splitlines() if "End" in line and not line.startswith("\\")] == ["End"]
    (tmp_path / "a.lp").write_text(text)
    model = highspy.Highs()
    model.silent()
    model.readModel(str(tmp_path / "a.lp"))
    model.run()
    assert model.getObjectiveValue() == pytest.approx(np.log(0.4 * 0.9 * 0.9) - 0.2)
