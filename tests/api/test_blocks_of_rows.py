"""Scores are read a few rows at a time, which saves memory and must not change a bit of any result."""

import tracemalloc

import numpy as np
import pytest
import torch

import domiknows_lite as dk
from domiknows_lite.api.decoder import _gains
from domiknows_lite.api.records import make_ilp
from domiknows_lite.data.records import read_records
from domiknows_lite.grounding import scores as scores_module
from domiknows_lite.inference.results import scores_of

TEXT = "choice digit: 0..19\nconcept pet\npartition pet: cat, dog\nconcept likes has-a one: pet, other: pet"


def record(generator, size):
    def scores():
        return {"digit": generator.random(20).tolist(), "cat": generator.random()}

    tuples = [{"of": [0, n], "scores": {"likes": generator.random()}} for n in range(1, size)]
    return {"items": [{"id": n, "scores": scores()} for n in range(size)], "tuples": tuples}


@pytest.mark.parametrize("block", [1, 50, 100])
@pytest.mark.parametrize("size", [1, 2, 6, 7])
def test_the_objective_is_that_of_whole_arrays(monkeypatch, block, size):
    generator, ilp = np.random.default_rng(size), make_ilp(dk.parse_ontology(TEXT), "auto", 60)
    examples = list(read_records([record(generator, size), record(generator, 3)]))
    whole = scores_of(ilp, examples)
    monkeypatch.setattr(scores_module, "_BLOCK", block)
    scores = scores_of(ilp, examples)
    labels = generator.random(scores.frame.size) < 0.5
    np.testing.assert_array_equal(scores.probabilities, whole.probabilities)
    np.testing.assert_array_equal(scores.gains, whole.evidence.impose(whole.if_true - whole.if_false))
    expected = whole.frame.totals(np.where(labels, whole.if_true, whole.if_false))
    np.testing.assert_array_equal(scores.log_likelihoods(labels), expected)


@pytest.mark.parametrize("size", [1, 2, 6, 7])
@pytest.mark.parametrize("given", [np.asarray, torch.from_numpy])
def test_singles_in_blocks_give_the_gains_of_doubles(monkeypatch, size, given):
    decoder = dk.Decoder(dk.parse_ontology(TEXT))
    logits = np.random.default_rng(size).normal(0, 3, (1, size, len(decoder.concepts))).astype(np.float32)
    padded = decoder._padded(logits, None, None, {})
    expected = _gains(padded, [logits.astype(float)])
    monkeypatch.setattr(scores_module, "_BLOCK", 1)
    np.testing.assert_array_equal(_gains(padded, [given(logits)]), expected)


def test_nan_in_a_later_block_names_its_example(monkeypatch):
    monkeypatch.setattr(scores_module, "_BLOCK", 1)
    with pytest.raises(dk.InputError, match="example 4 hold NaN"):
        dk.Decoder(dk.parse_ontology("concept a")).decode(np.array([[0], [0], [0], [0], [np.nan], [0]]))


def test_scores_take_two_doubles_a_decision():
    ilp = make_ilp(dk.parse_ontology("concept " + ", ".join(f"c{n}" for n in range(2000))), "auto", 60)
    examples = list(read_records([{"items": [{"id": n, "scores": {"c1": 0.9}} for n in range(1000)]}]))
    tracemalloc.start()
    try:
        scores = scores_of(ilp, examples)
        scores.log_likelihoods(scores.gains > 0)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 20 * scores.frame.size
