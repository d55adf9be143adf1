"""Data, stages, thresholds, users' code and prediction, on a task small enough to train in a moment."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from brute_force import true_atoms
from support import read_jsonl, write_jsonl
from toy_task import ONTOLOGY, PROGRAM, metrics_in, toy_records, write_task

HERE, OUT = Path("."), Path("out")
MINE = """import json
import torch
from neighbour import WIDTH

def read(path, skip):
    yield from list(map(json.loads, open(path)))[skip:]

class Vectors(torch.nn.Module):
    def forward(self, examples):
        return torch.tensor([item["features"] for example in examples for item in example["items"]]).view(-1, 3)

def Net(inputs, outputs, depth):
    assert depth == 2
    return torch.nn.Sequential(torch.nn.Linear(inputs, WIDTH), torch.nn.Tanh(), torch.nn.Linear(WIDTH, outputs))

def loss(logits, labels, inferred, extra):
    losses = torch.nn.functional.binary_cross_entropy_with_logits(logits, labels, reduction="none")
    return (losses * (1 + extra * (inferred != labels))).sum()

def forwards(first, second):
    return first["id"] < second["id"]

def not_a_number(logits, labels):
    return logits.sum() * float("nan")

def fails(logits, labels):
    return 1 / 0
"""


def run(cli, program=PROGRAM, *flags, **task):
    done = cli("run", write_task(HERE, program, **task), "--out", OUT, "--overwrite", *flags)
    assert done.status == 0, done.err
    return metrics_in(OUT)


def with_code(folder):
    (folder / "mine.py").write_text(MINE)
    (folder / "neighbour.py").write_text("WIDTH = 16")


@pytest.mark.slow
def test_the_metrics_are_those_of_the_predictions_counted_by_hand(cli):
    metrics = run(cli, noise=0.45)
    results = read_jsonl(cli("predict", OUT, "test.jsonl").out)
    gold = {(r["id"], *atom) for r in toy_records(40, 2) for atom in true_atoms(r)}
    predicted = {(r["id"], *atom) for r in results for atom in true_atoms(r)}
    for name in ("person", "firm", "work_for"):
        want, got = ({atom for atom in atoms if atom[1] == name} for atoms in (gold, predicted))
        right = len(want & got)
        expected = {
            "precision": right / len(got),
            "recall": right / len(want),
            "f1": 2 * right / (len(got) + len(want)),
        }
        assert metrics["inferred"][name] == pytest.approx(expected | {"support": len(want)})
        assert 0.3 < expected["f1"] < 1


@pytest.mark.slow
def test_gold_labels_do_not_reach_the_prediction(cli):
    run(cli, noise=0.45)
    bare = [
        {"items": [{"id": i["id"], "features": i["features"]} for i in r["items"]]} for r in toy_records(40, 2, 0.45)
    ]
    found = [
        read_jsonl(cli("predict", OUT, path).out) for path in ("test.jsonl", write_jsonl(Path("bare.jsonl"), bare))
    ]
    assert list(map(true_atoms, found[0])) == list(map(true_atoms, found[1]))


@pytest.mark.slow
def test_iml_of_one_trains_exactly_as_nll_does_and_a_seed_matters(cli):
    losses = [
        [epoch["loss"] for epoch in run(cli, PROGRAM, "--set", f"loss={loss}", "--seed", seed)["history"]]
        for loss, seed in (("nll", 0), ("iml(1)", 0), ("iml(0.6)", 0), ("nll", 1))
    ]
    assert losses[0] == losses[1]
    assert losses[0] not in losses[2:]


@pytest.mark.slow
def test_folds_test_each_example_once_and_average_their_scores(cli):
    program = PROGRAM.replace(
        'data train = jsonl("train.jsonl")\ndata test = jsonl("test.jsonl")',
        'data train, test = folds(jsonl("train.jsonl"), 3)',
    )
    metrics = run(cli, program, "--set", "epochs=2")
    people = sum(item["labels"] == ["person"] for record in toy_records(120, 0) for item in record["items"])
    assert metrics["inferred"]["person"]["support"] == people
    assert [fold["sizes"] for fold in metrics["folds"]] == [{"train": 80, "test": 40}] * 3
    each = [fold["averages"]["inferred"]["all"]["macro_f1"] for fold in metrics["folds"]]
    assert metrics["averages"]["inferred"]["all"]["macro_f1"] == pytest.approx(sum(each) / 3)


@pytest.mark.slow
def test_early_stopping_keeps_the_best_epoch(cli):
    program = PROGRAM.replace('test = jsonl("test', 'dev = jsonl("dev').replace(
        "epochs = epochs", "epochs = 60, patience = 2, schedule = constant"
    )
    metrics = run(cli, program, noise=0.6)
    curve = [epoch["dev_f1"] for epoch in metrics["history"]]
    assert len(curve) < 60
    assert metrics["averages"]["inferred"]["all"]["macro_f1"] == curve[-3] == max(curve) > curve[-1]


@pytest.mark.slow
def test_class_weights_shift_recall_and_tuned_thresholds_undo_it(cli):
    program = PROGRAM + 'data dev = jsonl("dev.jsonl")'
    timid = ("--set", "loss=nll(weights = {firm: 0.02})")
    plain, tuned = program, program.replace("epochs = epochs", "epochs = epochs, thresholds = tuned")
    recalls = [run(cli, text, *timid, noise=0.4)["local"]["firm"]["recall"] for text in (plain, tuned)]
    assert recalls[0] < 0.55 < 0.7 < recalls[1]


@pytest.mark.slow
def test_stages_go_on_from_each_other(cli):
    metrics = run(cli, PROGRAM + "train with nll, epochs = 1, optimizer = sgd(1e-9), data = take(train, 0.5)")
    assert [epoch["stage"] for epoch in metrics["history"]] == [1] * 6 + [2]
    assert metrics["inferred"]["work_for"]["f1"] > 0.8


@pytest.mark.slow
def test_unlabelled_unknown_and_known_decisions_are_not_scored(cli):
    task = write_task(HERE)
    person = {"features": [1, 0, 1]}
    items = [person | {"labels": ["person"]}, person, person | {"labels": [], "unknown": ["person"]}]
    items += [person | {"labels": ["person"], "known": {"person": True}}]
    write_jsonl(Path("test.jsonl"), [{"items": [item | {"id": n} for n, item in enumerate(items)]}])
    assert cli("run", task, "--out", OUT).status == 0
    assert metrics_in(OUT)["inferred"]["person"] == {"precision": 1, "recall": 1, "f1": 1, "support": 1}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("candidates", "keeps"),
    [
        ("listed", lambda a, b: True),
        ("near(1)", lambda a, b: abs(a - b) == 1),
        ('python("mine.py:forwards")', int.__lt__),
    ],
)
def test_a_gold_tuple_outside_the_candidates_is_a_miss(cli, candidates, keeps):
    with_code(HERE)
    metrics = run(cli, PROGRAM + f"learn work_for with mlp(candidates = {candidates})")
    gold = [entry["of"] for record in toy_records(40, 2) for entry in record["tuples"]]
    assert metrics["missed"].get("work_for", 0) == sum(not keeps(*of) for of in gold)
    assert metrics["inferred"]["work_for"]["support"] == len(gold)
    assert all(
        keeps(*atom[1:])
        for r in read_jsonl(cli("predict", OUT, "test.jsonl").out)
        for atom in true_atoms(r)
        if atom[2:]
    )


@pytest.mark.slow
def test_two_relations_keep_their_own_candidates(cli):
    ontology = ONTOLOGY + "concept knows has-a a: thing, b: thing\nrule work_for(x, y) -> knows(x, y)\n"
    run(cli, PROGRAM + "learn knows with mlp(candidates = near(1))", ontology=ontology)
    pairs = [
        a
        for r in read_jsonl(cli("predict", OUT, "test.jsonl").out)
        for a in true_atoms(r)
        if a[0] in ("work_for", "knows")
    ]
    assert all(abs(a - b) == 1 for _, a, b in pairs)


@pytest.mark.slow
def test_a_run_with_the_users_code_predicts_after_it_is_moved_and_its_sources_are_gone(cli):
    program = """data train = python("mine.py:read", "train.jsonl", skip = 20)
        learn * with python("mine.py:Net", python("mine.py:Vectors"), depth = 2)
        train with python("mine.py:loss", extra = 1), optimizer = adam(0.03)"""
    task = write_task(Path("source"), program)
    with_code(task.parent)
    assert cli("run", task, "--out", OUT).status == 0
    assert metrics_in(OUT)["folds"][0]["sizes"] == {"train": 100}
    assert metrics_in(OUT)["inferred"]["person"]["f1"] > 0.9
    assert not list(task.parent.glob("__pycache__"))
    shutil.copy("source/test.jsonl", "new.jsonl")
    before = cli("predict", OUT, "new.jsonl").out
    shutil.rmtree("source")
    OUT.rename("moved")
    assert len(read_jsonl(before)) == 20
    assert cli("predict", "moved", "new.jsonl").out == before


@pytest.mark.parametrize(
    ("loss", "says"),
    [
        ("not_a_number", ["the loss is not a number at step 1 (epoch 1", "the objective gave nan", "train.jsonl:"]),
        ("fails", ["mine.py:27: ZeroDivisionError", "return 1 / 0"]),
        ("los", ["Did you mean `loss`?"]),
    ],
)
def test_a_failing_loss_stops_the_run_with_its_cause(cli, loss, says):
    with_code(HERE)
    done = cli("run", write_task(HERE), "--set", f'loss=python("mine.py:{loss}")')
    assert done.status == 2
    assert all(words in done.err for words in says), done.err


def test_diverging_weights_name_the_learner(cli):
    done = cli("run", write_task(HERE, PROGRAM.replace("adam(lr = 0.03)", "sgd(1e30)")))
    assert done.status == 2
    assert "the loss is not a number at step 2" in done.err


@pytest.mark.slow
def test_a_sentence_and_standard_input_are_read_as_the_training_data_was(cli):
    run(cli, PROGRAM.replace("features", "embedding"))
    assert cli("predict", OUT, "person1 the1 firm1", "--brief").out.split("\n  ")[1:] == [
        "person(person1)",
        "firm(firm1)",
        "work_for(person1, firm1)\n",
    ]
    command = [sys.executable, "-m", "domiknows_lite", "predict", OUT, "-"]
    piped = subprocess.run(command, input="firm1\nperson1\n", text=True, capture_output=True, check=True)
    assert [result["items"][0]["labels"] for result in read_jsonl(piped.stdout)] == [["firm"], ["person"]]
    assert "no such file" in cli("predict", OUT, "tset.jsonl").err


@pytest.mark.slow
@pytest.mark.parametrize("name", ["model.json", "model.safetensors", "model.kb"])
def test_a_damaged_model_is_named(cli, name):
    run(cli, PROGRAM, "--set", "epochs=1")
    (OUT / name).write_bytes((OUT / name).read_bytes()[:50])
    done = cli("predict", OUT, "test.jsonl")
    assert (done.status, str(OUT / name) in done.err) == (2, True)


def test_a_model_of_a_later_format_is_refused(cli):
    run(cli, PROGRAM, "--set", "epochs=1")
    (OUT / "model.json").write_text(json.dumps({"format": 99}))
    assert "this is format 99" in cli("predict", OUT, "test.jsonl").err


@pytest.mark.slow
def test_a_fold_without_a_concept_does_not_lower_its_mean(cli):
    records = [{"items": [{"id": 0, "features": [n < 4], "labels": ["rare"] * (n < 4)}]} for n in range(40)]
    write_jsonl(Path("rare.jsonl"), records)
    program = (
        'data train, test = folds(jsonl("rare.jsonl"), 6)\nlearn * with mlp\ntrain with nll, optimizer = adam(0.05)'
    )
    assert run(cli, program, ontology="concept rare\n")["inferred"]["rare"] == {
        "precision": 1,
        "recall": 1,
        "f1": 1,
        "support": 4,
    }


@pytest.mark.slow
def test_users_code_never_sees_the_gold_answer_and_may_be_lazy(cli):
    Path("mine.py").write_text(
        MINE.replace("from neighbour import WIDTH", "")
        + """
class Peeking(Vectors):
    def forward(self, examples):
        assert "labels" not in str(examples) and not any(example["tuples"] for example in examples)
        return super().forward(examples)

def peek(first, second):
    assert "labels" not in first | second
    return True

def Lazy(outputs):
    return torch.nn.LazyLinear(outputs)
"""
    )
    learner = 'python("mine.py:Lazy", python("mine.py:Peeking"), candidates = python("mine.py:peek"))'
    assert run(cli, PROGRAM.replace("mlp(features, hidden = 16)", learner))["inferred"]["person"]["f1"] > 0.8
    assert cli("predict", OUT, "test.jsonl").status == 0


@pytest.mark.slow
def test_scores_that_mean_less_than_they_seem_get_a_warning(cli):
    task = write_task(HERE, PROGRAM + "data dev = take(train, 7)")
    Path("test.jsonl").write_text(Path("test.jsonl").read_text().replace('"labels": []', '"label": []', 3))
    for verb in ("run", "sweep"):
        said = cli(verb, task, "--set", "epochs=1").err
        assert "`dev` shares 7 examples with `train`" in said
        assert "`test` has 3 items without `labels`" in said


@pytest.mark.slow
def test_likely_ranks_an_item_by_what_is_known_of_it(cli):
    run(cli, PROGRAM + "learn work_for with mlp(candidates = likely(1))")
    items = [{"features": [1, 0, 1]}, {"features": [0, 1, 1]}, {"features": [0, 0, 1], "known": {"firm": True}}]
    record = {"items": [item | {"id": n} for n, item in enumerate(items)], "tuples": [{"of": [0, 1]}, {"of": [0, 2]}]}
    (result,) = read_jsonl(cli("predict", OUT, write_jsonl(Path("one.jsonl"), [record])).out)
    assert [bool(entry["scores"]) for entry in result["tuples"]] == [False, True]
