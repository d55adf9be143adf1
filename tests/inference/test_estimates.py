"""Past the budget, figures are estimates that fall within their stated error of an independent truth."""

import itertools
import math
import random

import numpy as np
import pytest
from brute_force import true_atoms
from enumerated import Enumerated, marginals_of
from random_problems import random_ontology, random_record
from scipy.special import logsumexp
from support import ontology_of

import domiknows_lite as dk
from domiknows_lite.inference.circuits import compiler
from domiknows_lite.inference.counting import conditioning, shapes

TYPES = """concept person, firm, place
disjoint person, firm, place
concept works has-a who: person, where: firm
concept lives has-a who: person, where: place
"""


@pytest.fixture
def no_budget(monkeypatch):
    monkeypatch.setattr(compiler, "MOST_STEPS", 0)
    monkeypatch.setattr(compiler, "STEPS_PER_ATOM", 0)


def assert_within_error(result, log_partition, marginals, most_error=0.06):
    assert result["exact"] is False and 0 < result["standard_error"] < most_error
    assert marginals_of(result) == pytest.approx(marginals, abs=4 * result["standard_error"])
    assert result["log_partition"] == pytest.approx(log_partition, abs=0.4)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(25))
def test_annealing_on_random_ontologies(seed, no_budget):
    rng = random.Random(seed)
    while True:
        ontology = ontology_of(random_ontology(rng, True))
        record = random_record(rng, ontology, 9)
        try:
            (result,) = dk.infer(ontology, [record], marginals=True, top=3)
        except dk.InputError:  # a soft rule on an unscored decision
            continue
        if result.get("exact") is False:
            break
    truth = Enumerated(ontology, record)
    assert_within_error(result, truth.log_partition, truth.marginals())
    best = sorted(truth.weights.values(), reverse=True)[:3]
    assert [truth.objective(true_atoms(other)) for other in result["alternatives"]] == pytest.approx(best)


def typed_record(rng, size, chance):
    items = [{"id": n, "scores": {c: rng.random() for c in ("person", "firm", "place")}} for n in range(size)]
    pairs = itertools.permutations(range(size), 2)
    return {"items": items, "tuples": [{"of": [*of], "scores": {"works": chance(), "lives": chance()}} for of in pairs]}


def by_listing_types(record):
    """Given the types, each relation is on its own."""
    size, names = len(record["items"]), ("person", "firm", "place")
    types = np.array([*itertools.product(range(4), repeat=size)], np.int8)
    logs, holds = np.zeros(len(types)), {}
    for item in record["items"]:
        for number, name in enumerate(names):
            holds[name, item["id"]] = true = types[:, item["id"]] == number
            logs += np.log(np.where(true, item["scores"][name], 1 - item["scores"][name]))
    fits = {}
    for entry in record["tuples"]:
        for name, part in (("works", "firm"), ("lives", "place")):
            fits[name, *entry["of"]] = (
                holds["person", entry["of"][0]] & holds[part, entry["of"][1]],
                entry["scores"][name],
            )
            logs += np.log1p(-entry["scores"][name]) * ~fits[name, *entry["of"]][0]
    weights = np.exp(logs - logsumexp(logs))
    marginals = {atom: weights @ true for atom, true in holds.items()}
    return logsumexp(logs), marginals | {atom: weights @ true * chance for atom, (true, chance) in fits.items()}


@pytest.mark.slow
@pytest.mark.parametrize("scores", ["weak", "uniform", "confident"])
def test_all_pairs_of_typed_items(scores, monkeypatch):
    monkeypatch.setitem(conditioning._MOST_STATES, True, 1)
    rng = random.Random(scores)
    draws = {"weak": lambda: rng.random() / 20, "uniform": rng.random, "confident": lambda: rng.random() ** 30 + 1e-6}
    record = typed_record(rng, 8, draws[scores])
    (result,) = dk.infer(ontology_of(TYPES), [record], marginals=True)
    assert_within_error(result, *by_listing_types(record))


def test_a_relation_that_retypes_unlikely_parts_is_not_missed(monkeypatch):
    monkeypatch.setitem(conditioning._MOST_STATES, True, 1)
    record = typed_record(random.Random(0), 4, lambda: 1e-6)
    record["items"][0]["scores"]["person"] = record["items"][1]["scores"]["firm"] = 1e-4
    record["tuples"][0]["scores"]["works"] = 1 - 1e-9
    (result,) = dk.infer(ontology_of(TYPES), [record], marginals=True)
    log_partition, marginals = by_listing_types(record)
    assert marginals["works", 0, 1] > 0.2
    assert_within_error(result, log_partition, marginals)


def test_a_few_items_that_split_the_pairs_are_conditioned_on():
    rng = random.Random(0)
    record = typed_record(rng, 6, rng.random)
    (result,) = dk.infer(ontology_of(TYPES), [record], marginals=True)
    log_partition, marginals = by_listing_types(record)
    assert result["exact"] and result["log_partition"] == pytest.approx(log_partition)
    assert marginals_of(result) == pytest.approx(marginals)


def test_known_types_make_any_number_of_pairs_exact():
    record = typed_record(random.Random(0), 30, lambda: 0.25)
    for item in record["items"]:
        item["known"], item["scores"] = {"person": item["id"] < 10, "firm": item["id"] >= 10, "place": False}, {}
    (result,) = dk.infer(ontology_of(TYPES), [record], marginals=True)
    assert result["exact"] and result["log_partition"] == pytest.approx((2 * 30 * 29 - 200) * math.log(0.75))


@pytest.mark.slow
def test_cycles_are_sampled_away(no_budget):
    ontology, rng = ontology_of("concept r has-a a: thing, b: thing\nacyclic r"), random.Random(0)
    pairs = itertools.permutations(range(4), 2)
    record = {
        "items": [{"id": n} for n in range(4)],
        "tuples": [{"of": [*of], "scores": {"r": rng.random()}} for of in pairs],
    }
    (result,), truth = dk.infer(ontology, [record], marginals=True), Enumerated(ontology, record)
    assert_within_error(result, truth.log_partition, truth.marginals())


def test_past_every_limit_the_best_labels_stand_in(monkeypatch, caplog):
    monkeypatch.setattr(shapes, "MOST_TERMS", 2)
    record = {"items": [{"id": n, "scores": {"a": chance}} for n, chance in enumerate([0.9, 0.8, 0.1])]}
    (result,) = dk.infer(ontology_of("concept a\nrule count(x: a(x)) <= 1"), [record], marginals=True)
    assert (result["exact"], result["standard_error"]) == (False, 0.5)
    assert list(marginals_of(result).values()) == [1, 0, 0] and "only its best labels" in caplog.text
