"""The share of examples whose whole answer is right, and the averages over leaves."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from support import examples_of, ilp_of, read_jsonl, write_jsonl
from toy_task import metrics_in

from domiknows_lite.grounding.evidence import Evidence
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.grounding.gold import Gold
from domiknows_lite.learning.metrics.exact_match import ExactMatch

SCHEMA = ilp_of("concept a, b\nconcept r has-a one: thing, other: thing").constraints.schema
PAIR = np.array([[0, 1]])


def record(first=(), pair=(), of=(0, 1), **fields):
    items = [{"id": 0, "labels": list(first)}, {"id": 1, "labels": []}]
    return {"items": items, "tuples": [{"of": list(of), "labels": list(pair)}], **fields}


def scores(golds, answers, answered=True):
    def gold_of(records):
        return Gold(Evidence(Frame(SCHEMA, examples_of(records), [{2: PAIR}] * len(records))))

    measure, labels = ExactMatch(), gold_of(answers).labels
    measure(gold_of(golds), None, labels, SimpleNamespace(labels=labels, answered=np.full(len(golds), answered)))
    return measure.scores()


@pytest.mark.parametrize(
    ("gold", "answer", "is_right"),
    [
        (record("a", "r"), record("a", "r"), True),
        (record("a", "r"), record("ab", "r"), False),
        (record("a", "r"), record("a"), False),
        (record("a", unknown=["b", "r"]), record("ab", "r"), True),
        (record("a", missed=["b"]), record("a"), False),
        (record("a", "r", of=(1, 0)), record("a"), False),
    ],
)
def test_an_example_is_right_only_as_a_whole(gold, answer, is_right):
    unlabelled = {"items": [{"id": 0}, {"id": 1}]}
    found = scores([record("b"), unlabelled, gold, record()], [record("b"), record("a"), answer, record()])
    assert found == dict.fromkeys(["exact_match", "exact_match_local"], (2 + is_right) / 3)


def test_no_answer_is_wrong_even_where_nothing_is_true():
    assert scores([record()], [record()], answered=False) == {"exact_match": 0, "exact_match_local": 1}


def test_without_labels_there_is_no_figure():
    assert scores([{"items": [{"id": 0}, {"id": 1}]}], [record()]) == {}


@pytest.mark.slow
def test_it_chooses_epochs_and_thresholds_and_is_shown_everywhere(cli):
    names, chance = ["cat", "dog", "plant"], np.random.default_rng(0)
    for part in ("train", "dev"):
        classes = chance.integers(3, size=(60, 2))
        features = (np.eye(3)[classes] + 0.4 * chance.normal(size=(60, 2, 3))).tolist()
        rows = [
            [{"id": n, "features": features[row][n], "labels": [names[classes[row, n]]]} for n in range(2)]
            for row in range(60)
        ]
        write_jsonl(Path(f"{part}.jsonl"), [{"items": items} for items in rows])
    Path("a.kb").write_text(
        "partition thing: animal, plant\npartition animal: cat, dog\nlet epochs = 8\n"
        'data train = jsonl("train.jsonl")\ndata dev = jsonl("dev.jsonl")\nlearn * with mlp\n'
        "train with nll, epochs = epochs, patience = 3, thresholds = shared, metric = exact_match"
    )
    done = cli("run", "a.kb", "--out", "out")
    metrics, results = metrics_in(Path("out")), read_jsonl(cli("predict", "out", "dev.jsonl").out)
    right = [[item["input_labels"][0] in item["labels"] for item in result["items"]] for result in results]
    assert 0.2 < metrics["summary"]["exact_match"] == pytest.approx(np.mean(np.all(right, axis=1)))
    assert metrics["averages"]["inferred"]["leaves"]["micro_f1"] == pytest.approx(np.mean(right))
    assert f"Exact match: {metrics['summary']['exact_match']:.3f} inferred" in done.out
    assert "Exact match, inferred" in Path("out/report.html").read_text()
    assert "summary.exact_match" in cli("sweep", "a.kb", "--vary", "epochs=1", "--seeds", "0").out
