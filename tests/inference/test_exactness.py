"""Every way of solving gives the optimum that enumeration finds."""

import math
import os
import random

import pytest
from brute_force import BruteForce, true_atoms
from random_problems import random_ontology, random_record
from random_terms import NUMBERS, RandomLanguage
from support import SOLVERS, WITH_CPSAT, infer, ontology_of

from domiknows_lite.inference import passes
from domiknows_lite.inference.presolve import lazy_rules
from domiknows_lite.inference.presolve.elimination import elimination
from domiknows_lite.inference.structures import cache, dispatch, minimum_cut, recognition
from domiknows_lite.ontology.text import ontology_text

# 693 has two soft rules that tie. 1065 made HiGHS miss the optimum when it was given costs near its tolerance.
SEEDS = sorted({*range(int(os.environ.get("PROPERTY_SEEDS", 60))), 693, 1065})


def every_way(ontology, records, monkeypatch):
    yield "presolve", infer(ontology, records)
    for solver in WITH_CPSAT:
        yield f"{solver} alone", infer(ontology, records, solver, presolve=False)
    with monkeypatch.context() as patch:
        patch.setattr(cache, "EXAMPLES_FOR_A_DIAGRAM", 1)
        yield "diagrams", infer(ontology, records)
        patch.setattr(dispatch.Structures, "solve", lambda _, frame, gains, examples, *more, **options: examples)
        patch.setattr(recognition, "LEAST_DECISIONS", 0)
        patch.setattr(minimum_cut, "LEAST_BATCH", 0)
        patch.setattr(passes, "SHORTCUTS", (recognition.textbook_algorithm, elimination))
        yield "textbook algorithms after presolve", infer(ontology, records)
        patch.setattr(passes, "REDUCTIONS", passes.REDUCTIONS[1:])
        patch.setattr(passes, "SHORTCUTS", (elimination,))
        yield "elimination", infer(ontology, records)
        patch.setattr(lazy_rules, "MOST_EAGER_TERMS", 0.5)
        yield "lazy rules", infer(ontology, records)
        patch.setattr(passes, "SHORTCUTS", ())
        for solver in SOLVERS:
            yield f"{solver} after presolve", infer(ontology, records, solver)


@pytest.mark.slow
@pytest.mark.parametrize("rules", [False, True], ids=["structure", "rules"])
@pytest.mark.parametrize("seed", SEEDS)
def test_equals_enumeration(seed, rules, monkeypatch):
    rng = random.Random(seed)
    text = random_ontology(rng, rules)
    ontology = ontology_of(text)
    records = [random_record(rng, ontology, 9 if rules else 11) for _ in range(4)]
    assert_equals_enumeration(text, ontology, records, monkeypatch)


@pytest.mark.slow
@pytest.mark.parametrize("numbers", NUMBERS)
@pytest.mark.parametrize("seed", SEEDS)
def test_choices_terms_values_and_acyclic_equal_enumeration(seed, numbers, monkeypatch):
    language = RandomLanguage(random.Random(f"{seed} {numbers}"), numbers)
    ontology = ontology_of(language.text)
    again = ontology_of(ontology_text(ontology))
    assert (set(again.axioms), again.choices) == (set(ontology.axioms), ontology.choices)
    records = [language.record(ontology, 10) for _ in range(3)]
    assert_equals_enumeration(language.text, ontology, records, monkeypatch)


def assert_equals_enumeration(text, ontology, records, monkeypatch):
    truths = [BruteForce(ontology, record) for record in records]
    optima = [truth.best() for truth in truths]
    monkeypatch.setattr("domiknows_lite.inference.results.find_conflict", lambda *_: NoConflict())
    for way, results in every_way(ontology, records, monkeypatch):
        for truth, optimum, result in zip(truths, optima, results, strict=True):
            context = f"{way}\n{text}\n{result}"
            assert result["status"] == ("infeasible" if optimum == -math.inf else "optimal"), context
            if optimum > -math.inf:
                chosen = true_atoms(result)
                assert truth.objective(chosen) == pytest.approx(optimum, abs=1e-8), context
                assert result["objective"] == pytest.approx(optimum, abs=1e-8), context
                values = {
                    name: v if v is None else pytest.approx(float(v), 1e-13) for name, v in truth.values(chosen).items()
                }
                assert result.get("values", {}) == values, context
                for unscored in chosen - set(truth.scores):
                    assert truth.objective(chosen - {unscored}) < optimum - 1e-8, f"{unscored} is not needed: {context}"


class NoConflict:
    """Conflicts have their own tests, and finding one nine times over would only slow these."""

    def records(self, frame):
        return []
