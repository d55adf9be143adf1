"""log Z, marginals and the top k equal enumeration."""

import math
import os
import random

import pytest
from brute_force import true_atoms
from enumerated import Enumerated, marginals_of
from random_problems import random_ontology, random_record
from random_terms import NUMBERS, RandomLanguage
from support import ontology_of

import domiknows_lite as dk
from domiknows_lite.inference.circuits import compiler, variables
from domiknows_lite.inference.ilp import Ilp

SEEDS = range(int(os.environ.get("PROPERTY_SEEDS", 60)))


def scoring_all(rng, ontology, record):
    for entry in [*record["items"], *record["tuples"]]:
        names = [concept.name for concept in ontology.concepts if len(concept.parts) == len(entry.get("of", ()))]
        entry["scores"] = {name: rng.random() for name in names}
    return record


def assert_equals_enumeration(text, ontology, records):
    try:
        results = list(dk.infer(ontology, records, marginals=True, top=4))
    except dk.InputError as error:
        assert "this soft rule reads" in str(error) and " weight " in text
        assert any(set(truth.decisions) - truth.scores.keys() for truth in (Enumerated(ontology, r) for r in records))
        return
    for record, result in zip(records, results, strict=True):
        truth = Enumerated(ontology, record)
        if not truth.weights:
            assert result["status"] == "infeasible" and not result.keys() & {"log_partition", "alternatives"}
            continue
        assert result["exact"] is True and "standard_error" not in result
        assert result["log_partition"] == pytest.approx(truth.log_partition, abs=1e-6), (text, record)
        assert marginals_of(result) == pytest.approx(truth.marginals(), abs=1e-6), (text, record)
        assert result["probability"] == pytest.approx(math.exp(truth.best() - truth.log_partition), abs=1e-6)
        others, best = result["alternatives"], sorted(truth.weights.values(), reverse=True)[:4]
        assert [other["objective"] for other in others] == pytest.approx(best, abs=1e-6), (text, record)
        assert [truth.objective(true_atoms(other)) for other in others] == pytest.approx(best, abs=1e-6)
        assert len({frozenset(true_atoms(other) & truth.scores.keys()) for other in others}) == len(others)
        assert true_atoms(others[0]) & truth.scores.keys() == true_atoms(result) & truth.scores.keys()


@pytest.mark.slow
@pytest.mark.parametrize("rules", [False, True], ids=["structure", "rules"])
@pytest.mark.parametrize("seed", SEEDS)
def test_random_ontologies(seed, rules):
    rng = random.Random(seed)
    ontology = ontology_of(text := random_ontology(rng, rules))
    records = [random_record(rng, ontology, 9 if rules else 10) for _ in range(4)]
    assert_equals_enumeration(text, ontology, records[:2])
    assert_equals_enumeration(text, ontology, [scoring_all(rng, ontology, record) for record in records[2:]])


@pytest.mark.slow
@pytest.mark.parametrize("numbers", NUMBERS)
@pytest.mark.parametrize("seed", SEEDS)
def test_choices_sums_values_and_acyclic(seed, numbers):
    language = RandomLanguage(rng := random.Random(f"{seed} {numbers}"), numbers)
    ontology = ontology_of(language.text)
    records = [language.record(ontology, 9) for _ in range(3)]
    assert_equals_enumeration(language.text, ontology, records[:1])
    assert_equals_enumeration(language.text, ontology, [scoring_all(rng, ontology, record) for record in records[1:]])


@pytest.mark.parametrize("seed", SEEDS[:10])
def test_merged_implications(seed, monkeypatch):
    monkeypatch.setattr(variables, "_LONG_CLAUSE", 2)
    rng, text = random.Random(seed), "concept top, z\nconcept a, b, c is-a top\npartition a: d, e, f\n"
    text += "rule top(x) -> a(x) or b(x) or c(x)\nrule d(x) or e(x) or b(x) -> z(x)\nrule e(x) or f(x) -> not c(x)"
    ontology = ontology_of(text)
    scores = {concept.name: rng.random() for concept in ontology.concepts if rng.random() < 0.8}
    assert_equals_enumeration(text, ontology, [{"items": [{"id": 0, "scores": scores}]}])


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS[:15])
def test_past_the_budget_every_rank_is_exact_and_no_problem_grows_with_it(seed, monkeypatch):
    def decode_next(ilp, frame, gains, cuts, real=Ilp.decode_next):
        assert len(cuts.bound) <= 3
        return real(ilp, frame, gains, cuts)

    monkeypatch.setattr(compiler, "MOST_STEPS", 0)
    monkeypatch.setattr(compiler, "STEPS_PER_ATOM", 0)
    monkeypatch.setattr(Ilp, "decode_next", decode_next)
    rng = random.Random(seed)
    while True:
        language = RandomLanguage(rng, "small")
        ontology = ontology_of(language.text)
        record = scoring_all(rng, ontology, language.record(ontology, 9))
        if 6 < len((truth := Enumerated(ontology, record)).weights) < 50:
            break
    (result,) = dk.infer(ontology, [record], top=50)
    others, best = result["alternatives"], sorted(truth.weights.values(), reverse=True)
    assert [other["objective"] for other in others] == pytest.approx(best, abs=1e-6)
    assert [truth.objective(true_atoms(other)) for other in others] == pytest.approx(best, abs=1e-6)
    assert {frozenset(true_atoms(other) & truth.scores.keys()) for other in others} == truth.weights.keys()


def test_no_field_of_an_earlier_result_passes_for_the_new_one():
    ontology, scored = ontology_of("concept a, b\ndisjoint a, b"), {"id": 0, "scores": {"a": 0.6}}
    (first,) = dk.infer(ontology, [{"items": [scored]}], marginals=True, top=2)
    (second,) = dk.infer(ontology, [first | {"standard_error": 0.1}], marginals=True)
    assert second["exact"] and "standard_error" not in second and second["input_standard_error"] == 0.1
    first["items"][0]["known"] = {"a": True, "b": True}
    (third,) = dk.infer(ontology, [first], marginals=True, top=2)
    assert third["status"] == "infeasible"
    assert not {*third, *third["items"][0]} & {"log_partition", "probability", "exact", "alternatives", "marginals"}
