"""Programs with choices and values, from training to their metrics and predictions."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import torch
from brute_force import true_atoms
from pets_task import ONTOLOGY, PROGRAM, pet_records, write_pets
from support import examples_of, read_jsonl
from toy_task import metrics_in

import domiknows_lite as dk
from domiknows_lite.learning.metrics.evaluation import score
from domiknows_lite.learning.priors import start_at_priors
from domiknows_lite.runs.results import merged_metrics
from domiknows_lite.runs.saved_model import load_model
from domiknows_lite.runs.sweep_results import figures

pytestmark = pytest.mark.slow

WITH_VALUE = ONTOLOGY + "value dogs = count(x: dog(x))\n"
BRIEF = PROGRAM.replace("epochs = 6", "epochs = 1").replace("0.03", "0.004")
CODE = """import torch

def loss(logits, labels):
    return torch.nn.functional.binary_cross_entropy_with_logits(logits, labels, reduction="sum")

def net(inputs, outputs):
    return torch.nn.Sequential(torch.nn.Linear(inputs, 24), torch.nn.ReLU(), torch.nn.Linear(24, outputs))

class Spy(torch.nn.Module):
    def forward(self, records):
        with open("seen.txt", "a") as seen:
            print(*("values" in record for record in records), file=seen)
        return torch.tensor([item["features"] for record in records for item in record["items"]]).reshape(-1, 5)
"""


def with_value(record):
    dogs = sum(item["labels"][0] in ("collie", "poodle") for item in record["items"])
    return record | {"values": {"dogs": dogs + record["id"].endswith("7")}}  # some are out of any model's reach


def run(cli, *settings, **task):
    write_pets(Path(), **task)
    Path("code.py").write_text(CODE)
    done = cli("run", "pets.kb", "--out", "out", "--overwrite", *(x for one in settings for x in ("--set", one)))
    assert done.status == 0, done.err
    return metrics_in(Path("out")), done


@pytest.mark.parametrize(
    "setting",
    [
        *(f"loss={loss}" for loss in ("nll", "iml", "perceptron", "hinge", "self_training", "primal_dual")),
        'loss=python("code.py:loss")',
        'learner=python("code.py:net")',
        "learner=crossfit(mlp(hidden = 24), 2)",
        "learner=mlp(hidden = 24, candidates = likely(4))",
        "learner=mlp(hidden = 24, given_parts = false)",
    ],
)
def test_each_objective_and_learner_learns_choices_on_items_and_tuples(cli, setting):
    metrics, _ = run(cli, setting)
    assert list(metrics["choices"]) == ["sort", "breed", "mood"]
    assert min(scores["accuracy"] for scores in metrics["choices"].values()) > 0.85


@pytest.mark.parametrize("thresholds", ["half", "tuned", "shared", "0.2"])
def test_infer_on_the_scores_of_predict_gives_the_same_answers(cli, thresholds):
    run(cli, f"thresholds={thresholds}", program=BRIEF.replace("learn sort", "learn animal, sort"))
    records = pet_records(20, 9)
    for record in (record for record in records if record["items"]):
        del record["items"][0]["labels"]
        record["items"][0]["kind"] = "dog"
        record["tuples"] = [{"of": [a["id"], b["id"]]} for a in record["items"] for b in record["items"] if a is not b]
    model = dk.load("out")
    predicted = list(model.predict(records))
    for first, second in zip(predicted, dk.infer(model.ontology, predicted), strict=True):
        assert true_atoms(first) == true_atoms(second)
        assert first["objective"] == pytest.approx(second["objective"], abs=1e-3)
        for scores in (item["scores"] for item in first["items"]):
            assert scores["stone"] + scores["cat"] + scores["dog"] == pytest.approx(1, abs=1e-5)
    head = load_model(Path("out")).network.each_head()[0]
    assert not head.shift[1:].any() and (thresholds != "0.2" or head.shift[0] > 1)


def test_thresholds_that_change_nothing_are_warned_of(cli):
    write_pets(Path())
    assert "`thresholds` changes nothing" in cli("check", "pets.kb", "--set", "thresholds=0.2").err
    assert "changes nothing" not in cli("check", "pets.kb", "--set", "thresholds=tuned").err


def test_a_choice_starts_at_its_frequencies(cli):
    run(cli, program=BRIEF)
    network, records = load_model(Path("out")).network, pet_records(300, 0)
    start_at_priors(network, examples_of(records))
    counts = Counter(item["labels"][0] for record in records for item in record["items"])
    dogs = counts["collie"] + counts["poodle"]
    expected = [n / counts.total() for n in (counts["stone"], counts["cat"], dogs)] + [counts["collie"] / dogs]
    assert network.each_head()[0].prior.exp()[:4].tolist() == pytest.approx(expected, abs=0.002)


def test_accuracies_are_those_of_the_predictions(cli):
    program = BRIEF.replace("thresholds = thresholds", "metric = accuracy")
    metrics, done = run(
        cli, "learner=mlp(candidates = near(2))", program=program, ontology=WITH_VALUE, changed=with_value
    )
    results = read_jsonl(cli("predict", "out", "test.jsonl").out)
    entries = [entry for result in results for entry in result["items"] + result["tuples"]]
    totals = []
    for name, members in (("sort", "stone cat dog"), ("breed", "collie poodle"), ("mood", "play earnest")):
        golds = [
            [*(g := entry.get("input_labels", [])), *["dog"] * (g in (["collie"], ["poodle"]))] for entry in entries
        ]
        right = [
            m in entry["labels"]
            for entry, gold in zip(entries, golds, strict=True)
            for m in members.split()
            if m in gold
        ]
        assert metrics["choices"][name]["accuracy"] == pytest.approx(np.mean(right))
        assert metrics["choices"][name]["support"] == len(right)
        totals += right
    assert metrics["missed"]["play"] and metrics["summary"]["accuracy"] == pytest.approx(np.mean(totals))
    right = np.mean([result["values"] == result["input_values"] for result in results])
    assert 0 < right < 1 and metrics["values"]["dogs"]["accuracy"] == pytest.approx(right)
    items = [[item["scores"] for item in result["items"]] for result in results]
    local = [sum(s["dog"] > max(s["cat"], s["stone"]) for s in scores) for scores in items]
    right_locally = np.mean([n == result["input_values"]["dogs"] for n, result in zip(local, results, strict=True)])
    assert figures(metrics)["dogs.accuracy"] == pytest.approx({"local": right_locally, "inferred": right})
    assert "accuracy, breed" in done.out and "accuracy, dogs" in done.out
    assert "Choices and values" in Path("out/report.html").read_text()
    assert f"  dogs = {results[0]['values']['dogs']}\n" in cli("predict", "out", "test.jsonl", "--brief").out

    model, records = dk.load("out"), read_jsonl(Path("test.jsonl").read_text())
    assert model.evaluate(records)["choices"] == metrics["choices"]
    bare = [
        {"items": [{"id": i["id"], "features": i["features"]} for i in r["items"]], "values": r["values"]}
        for r in records
    ]
    assert model.evaluate(bare)["values"] == metrics["values"]
    assert model.evaluate([record | {"known": record["values"]} for record in records])["values"] == {}

    (fold,) = json.loads(Path("out/run.json").read_text())["folds"]
    older = {key: value for key, value in fold.items() if key not in ("choices", "values")}
    wrong = fold | {"values": {"dogs": {"accuracy": 0, "accuracy_local": 0, "support": 2}}}
    merged = merged_metrics([older, fold, wrong])["values"]["dogs"]
    assert (merged["accuracy"], merged["support"]) == (pytest.approx(right / 2), 42)


def test_accuracy_needs_a_choice(cli):
    Path("a.kb").write_text('concept a\ndata train = jsonl("x")\nlearn a with mlp\ntrain with nll, metric = accuracy')
    assert "`metric = accuracy` needs a `choice`" in cli("check", "a.kb").err


@pytest.mark.parametrize(("ontology", "seen"), [(WITH_VALUE, "False"), (ONTOLOGY, "True")])
def test_an_encoder_sees_values_only_where_they_are_no_gold_answer(cli, ontology, seen):
    program = BRIEF.replace("with loss,", "with self_training, data = [train, unlabelled(dev)],")
    run(cli, 'learner=mlp(python("code.py:Spy"))', program=program, ontology=ontology, changed=with_value)
    assert set(Path("seen.txt").read_text().split()) == {seen}


def test_unlabelled_data_has_no_gold_values(cli):
    write_pets(Path(), PROGRAM.replace('jsonl("test.jsonl")', "unlabelled(dev)"), WITH_VALUE, with_value)
    assert "in `test` has labels" in cli("run", "pets.kb").err


def test_an_implied_parent_is_listed_and_not_averaged(cli):
    def with_animals(record):
        for item in record["items"]:
            item["labels"] += ["animal"] * (item["labels"] != ["stone"])
        return record

    metrics, _ = run(cli, program=BRIEF, changed=with_animals)
    scores = {name: entry["f1"] for name, entry in metrics["inferred"].items()}
    assert scores.pop("animal") > 0
    assert metrics["averages"]["inferred"]["all"]["macro_f1"] == pytest.approx(np.mean(list(scores.values())))


@pytest.mark.parametrize("chases", ["learn chases with mlp", ""])
def test_a_choice_has_no_member_outside_its_candidates_unless_there_is_evidence(cli, chases):
    program = BRIEF.replace("chases, mood with learner", f"mood with mlp(candidates = near(1))\n{chases}")
    run(cli, program=program)
    items = [{"id": n, "features": [0, 1, 0, 0, size]} for n, size in enumerate([1, 1, 1, -1])]
    tuples = [{"of": [0, 3], "known": {"chases": True}}, {"of": [1, 3]}]
    (result,) = dk.load("out").predict([{"items": items, "tuples": tuples}])
    told, far = result["tuples"][:2]
    assert len(told["labels"]) == 2 and told["scores"]["play"] + told["scores"]["earnest"] == pytest.approx(1, abs=1e-5)
    assert far["labels"] == [] and "play" not in far["scores"]


PARTITIONED = ONTOLOGY.replace("choice sort", "partition thing").replace("choice breed of", "partition")
PARTITIONED = PARTITIONED.replace("choice mood of", "partition")


@pytest.mark.parametrize(
    ("ontology", "options", "gated"),
    [
        (ONTOLOGY, "", True),
        (ONTOLOGY, "implied_parts = false", False),
        (PARTITIONED, "", False),
        (PARTITIONED, "implied_parts = true", True),
        (PARTITIONED, "candidates = likely(2)", True),
    ],
    ids=["choice", "choice, off", "as ever", "on", "likely"],
)
def test_a_part_without_a_learner_has_the_probability_of_its_children(cli, ontology, options, gated):
    program = BRIEF.replace("sort, breed, chases, mood", "stone, cat, dog, collie, poodle, chases")
    run(cli, f"learner=mlp({options})", program=program, ontology=ontology)
    network = load_model(Path("out")).network
    with torch.no_grad():  # every pair that fits is surely related
        network.each_head()[1].learner.output.weight.zero_()
        network.each_head()[1].learner.output.bias.fill_(15)
    scored = score(network, examples_of([max(pet_records(9, 3), key=lambda record: len(record["items"]))]))
    chances, column, pairs = scored.probabilities().numpy(), network.schema.column, scored.frame.tables[2]
    animal = scored.frame.items.view(chances)[:, [column["cat"], column["dog"]]].sum(axis=1).clip(max=1)
    expected = animal[pairs.members].prod(axis=1) if gated else 1
    assert pairs.view(chances)[:, column["chases"]] == pytest.approx(expected, abs=1e-3)
    if "likely" in options:
        assert set(pairs.members.ravel()) == set((-animal).argsort(kind="stable")[:2])


def test_a_members_own_parts_gate_its_share_of_the_softmax(cli):
    run(cli, program=BRIEF, ontology=ONTOLOGY + "concept barks has-a at: dog, to: thing\nconcept earnest is-a barks\n")
    items = [{"id": n, "features": [0] * 5, "known": {"dog": False}} for n in range(2)]
    (result,) = dk.load("out").predict([{"items": items, "tuples": [{"of": [0, 1]}]}])
    assert result["tuples"][0]["scores"]["play"] == pytest.approx(1)


def test_likely_ranks_by_a_choice_of_the_parts_concept(cli):
    ontology = ONTOLOGY.replace("hunter: animal, prey: animal", "hunter: dog, prey: dog")
    run(cli, "learner=mlp(candidates = likely(2))", program=BRIEF.replace("sort, ", ""), ontology=ontology)
    network = load_model(Path("out")).network
    scored = score(network, examples_of([max(pet_records(9, 3), key=lambda record: len(record["items"]))]))
    best = scored.frame.items.view(scored.gains)[:, network.schema.choices["breed"].members].max(axis=1)
    assert set(scored.frame.tables[2].members.ravel()) == set((-best).argsort()[:2])
