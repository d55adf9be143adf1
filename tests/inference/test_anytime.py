"""What is returned when the time runs out. A solver that gives up stands in for the clock, so nothing is timed."""

import random
from itertools import permutations

import numpy as np
import pytest
import spellings
from brute_force import BruteForce, true_atoms
from random_problems import random_ontology, random_record
from support import ROOT, WITH_CPSAT, infer, ontology_of

from domiknows_lite.inference import ilp, passes, time_sharing
from domiknows_lite.inference.anytime import search
from domiknows_lite.inference.solvers.answer import UNKNOWN
from domiknows_lite.inference.solvers.choice import Solver
from domiknows_lite.language.loading import load_ontology
from domiknows_lite.util.deadline import OutOfTime, check_deadline, deadline

TRANSITIVE = "concept r has-a a: thing, b: thing\nrule r(x, y) and r(y, z) -> r(x, z)"
KINDS = {
    "clusters": (TRANSITIVE + "\nrule r(x, y) -> r(y, x)", lambda a, b: a % 3 == b % 3),
    "a preorder": (TRANSITIVE, lambda a, b: a % 3 == b % 3),
    "a total order": (TRANSITIVE + "\nrule r(x, y) <-> not r(y, x)", lambda a, b: a < b),
    "a partial order": (TRANSITIVE + "\nacyclic r", lambda a, b: a < b and a % 2 == b % 2),
    "soft clusters": (TRANSITIVE + " weight 3\nrule r(x, y) -> r(y, x)", lambda a, b: a % 3 == b % 3),
}


def noisy(size, planted, seed=0, concept="r"):
    rng = random.Random(seed)
    logits = {of: rng.gauss(1.5 if planted(*of) else -1.5, 1.5) for of in permutations(range(size), 2)}
    tuples = [{"of": list(of), "scores": {concept: 1 / (1 + np.exp(-logit))}} for of, logit in logits.items()]
    return {"items": [{"id": n} for n in range(size)], "tuples": tuples}


@pytest.fixture
def late(monkeypatch):
    """No exact method finishes, and there is time to find first labels but none to improve them."""
    monkeypatch.setattr(passes, "SHORTCUTS", ())
    monkeypatch.setattr(Solver, "solve", lambda *_: UNKNOWN)
    monkeypatch.setattr(search.AnytimeSearch, "_improve", lambda *_: None)
    return monkeypatch


def assert_honest(result, truth, optimum):
    assert truth.objective(true_atoms(result)) == pytest.approx(result["objective"])
    assert result["objective"] - 1e-7 <= optimum <= result["objective"] + result.get("gap", 0) + 1e-7


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_a_transitive_relation_gets_nearly_its_best_labels_without_a_solver(kind, request):
    (text, planted), record = KINDS[kind], noisy(12, KINDS[kind][1])
    (best,), truth = infer(text, [record]), BruteForce(ontology_of(text), record)
    request.getfixturevalue("late")
    (result,) = infer(text, [record], explained=False)
    assert result["status"] == "feasible"
    assert_honest(result, truth, best["objective"])
    assert result["objective"] >= truth.objective({("r", *of) for of in permutations(range(12), 2) if planted(*of)}) - 1


def test_labels_are_repaired_under_a_rule_whose_rows_need_helpers(late):
    text = "choice t: O, a, b\nrule (a(x) or b(x)) and (a(y) or b(y)) -> x.index + 2 < y.index or y.index < x.index"
    record = {"items": [{"id": n, "index": n, "scores": {"t": [0.1, 0.5 + n / 100, 0.3]}} for n in range(12)]}
    (result,) = infer(text + "\nrule count(x: a(x)) <= 3", [record])
    assert result["status"] == "feasible" and any(item["labels"] != ["O"] for item in result["items"])
    assert BruteForce(ontology_of(text), record).objective(true_atoms(result)) == pytest.approx(result["objective"])


def test_relations_are_repaired_and_not_discarded(late):
    ontology, rng = load_ontology(ROOT / "ontologies/conll04.owl"), random.Random(0)
    record = noisy(8, lambda a, b: a < b, concept="work_for")
    for item in record["items"]:
        item["scores"] = {"person": rng.uniform(0.3, 0.9), "organization": rng.uniform(0.3, 0.9)}
    (result,) = infer(ontology, [record])
    assert result["status"] == "feasible" and any("work_for" in entry["labels"] for entry in result["tuples"])
    assert BruteForce(ontology, record).objective(true_atoms(result)) == pytest.approx(result["objective"])


@pytest.mark.parametrize("spelling", spellings.TREES)
def test_a_tree_with_one_more_rule_still_gets_valid_labels(spelling, late):
    text, record = (
        f"{spellings.TREES[spelling]}\n{spellings.SPOILS_TREES}",
        noisy(12, lambda a, b: a == 0, concept="arc"),
    )
    (result,) = infer(text, [record])
    assert result["status"] in ("feasible", "optimal")
    assert BruteForce(ontology_of(text), record).objective(true_atoms(result)) == pytest.approx(result["objective"])


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(40))
@pytest.mark.parametrize("structures", [False, True], ids=["repair", "relaxations"])
def test_late_labels_are_valid_and_their_gap_holds_the_optimum(seed, structures, late):
    if not structures:
        late.setattr(ilp.Structures, "solve", lambda _, frame, gains, examples, *more, **options: examples)
    rng = random.Random(seed)
    ontology = ontology_of(random_ontology(rng, True))
    records = [random_record(rng, ontology, 9) for _ in range(4)]
    for record, result in zip(records, infer(ontology, records), strict=True):
        optimum = (truth := BruteForce(ontology, record)).best()
        if result["status"] in ("optimal", "feasible"):
            assert_honest(result, truth, optimum)
        else:
            assert result["status"] == "unknown" or optimum == -np.inf


@pytest.mark.slow
def test_the_search_improves_on_the_repaired_labels(monkeypatch):
    text = "concept r has-a a: thing, b: thing\nrule not (r(x, y) and r(y, z))\nrule count(y: r(x, y)) <= 4"
    record = noisy(12, lambda a, b: True)
    solve, steps = ilp.RowGeneration.solve, []

    def only_neighbourhoods(self, grounder, gains, solution, *rest):
        steps.append(None)
        if len(steps) > most:
            raise OutOfTime
        if len(steps) == 1:
            solution.unanswered[:] = True
        else:
            solve(self, grounder, gains, solution, *rest)

    monkeypatch.setattr(ilp.RowGeneration, "solve", only_neighbourhoods)
    objectives = []
    for most in (1, 8):  # noqa: B007
        steps.clear()
        (result,) = infer(text, [record])
        assert BruteForce(ontology_of(text), record).objective(true_atoms(result)) == pytest.approx(result["objective"])
        objectives.append(result["objective"])
    assert objectives[0] < objectives[1]


@pytest.mark.slow
@pytest.mark.parametrize("solver", WITH_CPSAT)
def test_a_solver_is_given_a_valid_start(solver, monkeypatch):
    monkeypatch.setattr(passes, "LEAST_TERMS_FOR_A_START", 0)
    text, record = KINDS["clusters"][0], noisy(9, lambda a, b: a % 2 == b % 2, seed=3)
    solve, valid = Solver.solve, []

    def checked(self, problem, seconds, start):
        valid.append(problem.allows(start))
        return solve(self, problem, seconds, start)

    (best,) = infer(text, [record], solver, presolve=False)
    monkeypatch.setattr(Solver, "solve", checked)
    assert infer(text, [record], solver)[0]["objective"] == pytest.approx(best["objective"])
    assert valid and all(valid)


def test_grounding_stops_at_the_deadline(monkeypatch):
    monkeypatch.setattr(time_sharing, "GRACE", 0)
    monkeypatch.setattr(search, "_LEAST", 60)
    monkeypatch.setattr(Solver, "solve", lambda *_: pytest.fail("the solver was reached"))
    (result,) = infer(KINDS["clusters"][0], [noisy(12, lambda a, b: a % 2 == b % 2)], explained=True, time_limit=1e-9)
    assert result["status"] == "feasible" and list(result["inference"]["algorithms"]) == ["local search"]


def test_an_inner_deadline_cannot_extend_an_outer_one():
    with deadline(3600):
        check_deadline()
        with pytest.raises(OutOfTime):
            check_deadline(10**15)
    with pytest.raises(OutOfTime), deadline(-1), deadline(3600):
        check_deadline()
    check_deadline(10**15)
