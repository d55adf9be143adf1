"""Calibration against figures worked by hand, and in a run's metrics, table and report."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy.special import logit
from support import examples_of, ilp_of, read_jsonl, write_jsonl
from toy_task import metrics_in

import domiknows_lite as dk
from domiknows_lite.grounding.evidence import Evidence
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.grounding.gold import Gold
from domiknows_lite.grounding.scores import read_probabilities
from domiknows_lite.inference.counting.counter import Count, Method
from domiknows_lite.inference.results import decode
from domiknows_lite.learning.metrics.calibration import CountedCalibration, LocalCalibration
from domiknows_lite.learning.metrics.reliability import Reliability
from domiknows_lite.learning.network import Scored
from domiknows_lite.runs.results import merged_metrics
from domiknows_lite.runs.sweep_results import figures

PETS = {"cat": 0.75, "dog": 0.5}
DIGITS = "choice digit: 0..2\nvalue total = sum(x: digit(x))"


def example(*items, **fields):
    return {"items": [{"id": number} | item for number, item in enumerate(items)], **fields}


def calibration(ontology, *records):
    """With the records' `scores` as the network's."""
    ilp = ilp_of(ontology)
    frame = Frame(ilp.constraints.schema, examples_of(records))
    probabilities, evidence = read_probabilities(frame), Evidence(frame)
    logits = np.nan_to_num(np.where(frame.in_choice, np.log(probabilities), logit(probabilities)))
    scored, found = Scored(evidence, torch.from_numpy(logits), ~np.isnan(probabilities), None), {}
    for measure in (LocalCalibration(), CountedCalibration(ilp)):
        measure(Gold(evidence), scored, None, decode(ilp, evidence, scored.gains))
        found |= measure.by_view()
    return found


def means(view):
    return pytest.approx((view["count"], view["confidence"], view["accuracy"]))


def reliability(probabilities, right):
    found = Reliability()
    found.add(np.array(probabilities, float), np.array(right, bool))
    return found.figures()


def test_the_error_weighs_each_bin_by_its_size():
    found = reliability([0.2, 0.24, 0.9, 0.95, 1], [1, 0, 1, 1, 0])
    assert [one["from"] for one in found["bins"]] == [0.2, 0.9]
    assert list(map(means, found["bins"])) == [(2, 0.22, 0.5), (3, 0.95, 2 / 3)]
    assert found["ece"] == pytest.approx(2 / 5 * (0.5 - 0.22) + 3 / 5 * (0.95 - 2 / 3))
    assert found["brier"] == pytest.approx((0.8**2 + 0.24**2 + 0.1**2 + 0.05**2 + 1) / 5)


def test_folds_are_pooled_so_that_their_errors_can_cancel():
    folds = [reliability([0.75] * 3, [1] * 3), reliability([0.75], [0]), reliability([], [])]
    pooled = Reliability.pooled([fold | {"sure_negatives": 2} for fold in folds])
    assert (pooled["count"], pooled["ece"], pooled["brier"], pooled["sure_negatives"]) == (4, 0, 0.1875, 6)


def test_sure_negatives_are_only_counted_and_what_has_no_gold_is_not():
    scores = {"a": 0.65, "b": 0.001, "c": 0.002, "d": 0.5, "e": 0.5}
    item = {"scores": scores, "labels": ["a", "b"], "unknown": ["d"], "known": {"e": False}}
    local = calibration("concept a, b, c, d, e", example(item, {"scores": scores}))["local"]
    assert (means(local), local["sure_negatives"], local["wrong_negatives"]) == ((1, 0.65, 1), 2, 1)


def test_a_choice_is_one_decision_and_needs_its_whole_gold():
    golds = [
        {"labels": ["digit=1"]},
        {"labels": ["digit=2"]},
        {"labels": []},
        {"labels": [], "unknown": ["digit=0", "digit=2"]},
    ]
    golds.append({"labels": ["digit=2"], "known": {"digit=2": True}})
    found = calibration(
        DIGITS, example(*({"scores": {"digit=0": 0.1, "digit=1": 0.65, "digit=2": 0.25}} | gold for gold in golds))
    )
    assert [means(found[view]) for view in ("local", "marginals")] == [(2, 0.65, 0.5)] * 2


def test_marginals_and_answers_are_under_the_ontology():
    # Cat, dog and neither weigh 3/8, 1/8 and 1/8.
    found = calibration("concept cat, dog\ndisjoint cat, dog", example({"scores": PETS, "labels": ["dog"]}))
    assert found["local"]["ece"] == pytest.approx((0.75 + 0.5) / 2)
    assert list(map(means, found["marginals"]["bins"])) == [(1, 0.2, 1), (1, 0.6, 0)]
    assert means(found["answers"]) == (1, 0.6, 0)


def test_an_answer_claims_only_what_the_gold_can_judge():
    partial = example({"scores": PETS, "labels": [], "unknown": ["cat"]})
    assert means(calibration("concept cat, dog\ndisjoint cat, dog", partial)["answers"]) == (1, 0.8, 1)

    digit = {"scores": {"digit=0": 0.1, "digit=1": 0.6, "digit=2": 0.3}}
    sums = [example(digit, digit, values={"total": total}) for total in (2, 2, 3)]
    found = calibration(DIGITS, *sums, example(digit, digit))
    assert means(found["answers"]) == (3, 0.6 * 0.6 + 2 * 0.1 * 0.3, 2 / 3)
    assert found["local"]["count"] == found["marginals"]["count"] == 0


def test_a_best_labelling_is_no_probability(monkeypatch):
    totals, methods = Count.totals, np.array([Method.EXACT, Method.ANNEALING, Method.BEST_LABELLING])
    monkeypatch.setattr(Count, "totals", lambda *given, **named: totals(*given, **named)._replace(method=methods))
    found = calibration("concept cat, dog", *(example({"scores": PETS, "labels": []}) for _ in methods))
    for view, count in (("marginals", 4), ("answers", 2)):
        assert [found[view][key] for key in ("count", "estimated", "too_large")] == [count, 1, 1]


@pytest.mark.slow
@pytest.mark.parametrize("loss", ["nll", "semantic_loss", "likelihood"])
def test_a_run_reports_what_its_objective_gives(cli, loss):
    chance = np.random.default_rng(0)
    records = [
        example(
            {"features": (np.eye(3)[n] + 0.5 * chance.normal(size=3)).tolist(), "labels": ["cat", "dog"][n : n + 1]}
        )
        for n in chance.integers(3, size=60)
    ]
    write_jsonl(Path("test.jsonl"), records)
    write_jsonl(Path("train.jsonl"), [*records, example({"features": [1, 1, 0], "labels": ["cat", "dog"]})])
    Path("a.kb").write_text(
        'concept cat, dog\ndisjoint cat, dog\ndata train = jsonl("train.jsonl")\ndata test = jsonl("test.jsonl")\n'
        f"learn * with mlp\ntrain with {loss}, epochs = 4"
    )
    printed, metrics = cli("run", "a.kb", "--out", "out").out, metrics_in(Path("out"))
    found, page = metrics["calibration"], Path("out/report.html").read_text()
    assert list(found) == (["local"] if loss == "nll" else ["local", "marginals", "answers"])
    assert dk.load("out").evaluate(records)["calibration"] == found
    assert figures(metrics)["calibration.ece"] == {"": found.get("marginals", found["local"])["ece"]}
    assert 'id="calibration"' in page
    assert ("over all steps: 244 exact." in printed) == ("over all steps" in page) == (loss != "nll")
    for sentence in ("local figures mean little", "matches the gold answer: 1 example."):
        assert (sentence in printed) == (sentence in page) == (loss == "likelihood")
    if loss != "nll":
        results = read_jsonl(cli("predict", "out", "test.jsonl", "--marginals").out)
        assert found["answers"]["confidence"] == pytest.approx(np.mean([result["probability"] for result in results]))
        assert found["answers"]["accuracy"] == pytest.approx(metrics["summary"]["exact_match"])

    (fold,) = json.loads(Path("out/run.json").read_text())["folds"]
    older = {key: value for key, value in fold.items() if key not in ("calibration", "globally_normalised")}
    assert merged_metrics([older, fold, fold])["calibration"]["local"]["count"] == 2 * found["local"]["count"]
    assert merged_metrics([older])["calibration"] == {}
