"""Choices, sums and `acyclic` give the answers of the textbook algorithms."""

import itertools
import math
import random

import networkx as nx
import numpy as np
import pytest
from scipy.special import expit, softmax
from support import ROOT, WITH_CPSAT, infer

from domiknows_lite.language.loading import load_ontology
from domiknows_lite.util.errors import InputError

TAGS = ["O", "B-PER", "I-PER", "B-ORG", "I-ORG", "B-LOC", "I-LOC"]


def viterbi(logs):
    allowed = np.array([[not new.startswith("I-") or old[2:] == new[2:] for new in TAGS] for old in TAGS])
    best, back = np.where(allowed[0], logs[0], -np.inf), []
    for row in logs[1:]:
        options = np.where(allowed, best[:, None], -np.inf)
        best, back = options.max(0) + row, [options.argmax(0), *back]
    path = [best.argmax()]
    for pointers in back:
        path.insert(0, pointers[path[0]])
    return [TAGS[tag] for tag in path]


@pytest.mark.slow
def test_tags_equal_viterbis_on_every_sentence():
    rng = np.random.default_rng(0)
    chances = [softmax(rng.normal(0, 2, (rng.integers(1, 25), len(TAGS))), axis=1) for _ in range(300)]
    records = [
        {"items": [{"id": n, "index": n, "scores": {"tag": row.tolist()}} for n, row in enumerate(rows)]}
        for rows in chances
    ]
    results = infer(load_ontology(ROOT / "programs/tagging.kb"), records)
    expected = [viterbi(np.log(rows)) for rows in chances]
    assert [[tag for item in result["items"] for tag in item["labels"]] for result in results] == expected
    assert sum(tags != [TAGS[n] for n in rows.argmax(1)] for tags, rows in zip(expected, chances, strict=True)) > 200


@pytest.mark.slow
@pytest.mark.parametrize("solver", WITH_CPSAT)
def test_arcs_equal_the_maximum_spanning_arborescence(solver):
    rng, ontology = random.Random(0), load_ontology(ROOT / "programs/dependency.kb")
    for words in (2, 3, 5, 8, 12, 12, 16):
        logits = {arc: rng.gauss(0, 3) for arc in itertools.permutations(range(words), 2)}
        tuples = [{"of": list(arc), "scores": {"arc": expit(logit)}} for arc, logit in logits.items()]
        (result,) = infer(ontology, [{"items": [{"id": n} for n in range(words)], "tuples": tuples}], solver)
        graph = nx.DiGraph([(*arc, {"weight": 100 + logit}) for arc, logit in logits.items()])
        found = {tuple(entry["of"]) for entry in result["tuples"] if "arc" in entry["labels"]}
        assert (result["status"], found) == ("optimal", set(nx.maximum_spanning_arborescence(graph).edges))


def priced(prices, chances, **fields):
    items = [{"id": n, "n": p, "scores": {"a": c}} for n, (p, c) in enumerate(zip(prices, chances, strict=True))]
    return {"items": items, **fields}


SUM = "concept a\nvalue total = sum(x: x.n if a(x))\n"
RULES = {
    "rule total == example.high": lambda total, high: total == high,
    "rule total <= example.high": lambda total, high: total <= high,
    "rule total <= example.high and total >= example.high - 2": lambda total, high: high - 2 <= total <= high,
}


@pytest.mark.slow
@pytest.mark.parametrize("presolve", [True, False])
@pytest.mark.parametrize("solver", WITH_CPSAT)
@pytest.mark.parametrize("rule", RULES)
def test_a_sum_near_the_limit_of_exact_numbers_is_not_off_by_one(rule, solver, presolve):
    rng, records, optima = random.Random(1), [], []
    for _ in range(4):
        prices = [2**53 // 12 - rng.randint(0, 5) for _ in range(12)]
        chances = [rng.uniform(0.3, 0.99) for _ in prices]
        high = sum(rng.sample(prices, 7))
        valid = (
            bits
            for bits in itertools.product((0, 1), repeat=len(prices))
            if RULES[rule](sum(itertools.compress(prices, bits)), high)
        )
        optima.append(max(sum(math.log(abs(1 - b - c)) for b, c in zip(bits, chances, strict=True)) for bits in valid))
        records.append(priced(prices, chances, high=high))
    for result, optimum in zip(infer(SUM + rule, records, solver, presolve=presolve), optima, strict=True):
        total = sum(item["n"] for item in result["items"] if item["labels"])
        assert RULES[rule](total, result["high"])
        assert (result["values"], result["objective"]) == ({"total": total}, pytest.approx(optimum))


def test_a_sum_that_may_pass_the_limit_is_refused():
    with pytest.raises(InputError, match=r"test.jsonl:1.*may pass 2\^53"):
        infer(SUM + "rule total <= 5", [priced([2**52, 2**52, 1], [0.9] * 3)])


def test_decimal_fractions_add_up_as_written():
    (result,) = infer(SUM + "rule total == 0.3", [priced([0.1, 0.2, 0.4], [0.4] * 3)])
    assert [item["labels"] for item in result["items"]] == [["a"], ["a"], []]
