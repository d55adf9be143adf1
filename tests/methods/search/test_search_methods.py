"""Every method for whole outputs, from a program to its predictions."""

import json
import random
from pathlib import Path

import pytest
from brute_force import BruteForce, true_atoms
from safetensors.torch import load_file
from search_tasks import CHAIN_PROGRAM, METHODS, write_chains
from support import ontology_of, read_jsonl, write_jsonl
from toy_task import metrics_in

from domiknows_lite.learning.training.checkpoints import Checkpoints

TAXONOMY = """partition thing: animal, plant
partition animal: cat, dog
partition plant: tree, herb
concept pet is-a animal
concept living
rule animal(x) -> living(x)
rule one_dog: count(x: dog(x)) <= 1
rule tree(x) -> exists y: animal(y) and not pet(y)
"""
TAXONOMY_PROGRAM = """let e = label_set(features)
let c = label_set()
let method = none
data train = jsonl("train.jsonl")
data test = jsonl("test.jsonl")
learn animal, plant, cat, dog, tree, herb, pet with mlp(hidden = 8)
train with nll, epochs = 1, batch = 16
train with method, epochs = 2, batch = 16, optimizer = adam(lr = 0.05)
"""


def write_taxonomy(program=TAXONOMY_PROGRAM):
    """Features that say nothing, so that the learners break many constraints."""
    rng = random.Random(0)
    for name, count in (("train", 32), ("test", 12)):
        labels = [[["cat", "pet"], ["herb"], ["cat"]][: rng.randint(0, 3)] for _ in range(count)]
        items = [[{"id": n, "features": [rng.random()], "labels": own} for n, own in enumerate(row)] for row in labels]
        write_jsonl(Path(f"{name}.jsonl"), [{"items": own} for own in items])
    Path("task.kb").write_text(TAXONOMY + program)


@pytest.mark.slow
@pytest.mark.parametrize(
    "method", [*METHODS, "hc_nets(beam(expected_f1(most = 2)))", "spen_e2e(gradient(expected_f1))"]
)
def test_no_method_breaks_a_constraint_or_evidence(cli, method):
    write_taxonomy()
    done = cli("run", "task.kb", "--set", f"method={method}", "--out", "out")
    assert done.status == 0, done.err
    metrics = metrics_in(Path("out"))
    assert metrics["violations"]["local"] > 0 == metrics["violations"]["inferred"]
    known = [{"tree": True}, {}, {"cat": False}, {}]
    told = [{"items": [{"id": n, "features": [n / 3], "known": own} for n, own in enumerate(known)]}]
    impossible = {"items": [{"id": n, "features": [0], "known": {"dog": True}} for n in range(2)]}
    write_jsonl(Path("new.jsonl"), [*told, impossible, {"items": []}])
    done = cli("predict", "out", "new.jsonl")
    results = read_jsonl(done.out)
    assert "time limit" not in done.err
    assert "this model answers with" in cli("predict", "out", "new.jsonl", "--explain").err
    assert [result["status"] for result in results] == ["feasible", "infeasible", "feasible"]
    assert BruteForce(ontology_of(TAXONOMY), told[0]).objective(true_atoms(results[0])) == 0
    assert all(("living" in item["labels"]) == ("animal" in item["labels"]) for item in results[0]["items"])


@pytest.mark.slow
@pytest.mark.parametrize(
    "method",
    [
        "hc_nets(greedy(e, depth = 3))",
        "hc_nets(beam(none, e, width = 4, depth = 2, stop = depth))",
        "hc_nets(beam(e, width = 2, depth = 2, stop = depth), regression)",
        "search_hinge(greedy(nlstruct(neighbours), depth = 3))",
        "spen(gradient(e))",
        "spen_e2e(gradient(e))",
        "dvn(gradient(e))",
        "infnet(amortised(e))",
    ],
)
def test_each_method_learns_what_independent_labels_cannot_and_is_saved(cli, method):
    write_chains()
    longer = ("--set", "epochs=20", "--set", "lr=0.05") * ("regression" in method)
    assert cli("run", "task.kb", "--set", f"method={method}", *longer, "--out", "out").status == 0
    summary = metrics_in(Path("out"))["summary"]
    assert summary["item_accuracy"] > summary["item_accuracy_ilp"] + 0.05
    items = [item for result in read_jsonl(cli("predict", "out", "test.jsonl").out) for item in result["items"]]
    right = sum(item["labels"] == item["input_labels"] for item in items)
    assert right / len(items) == pytest.approx(summary["item_accuracy"])


@pytest.mark.slow
def test_accuracy_by_depth_runs_from_the_ilp_to_the_answer(cli):
    write_chains()
    assert cli("run", "task.kb", "--out", "plain").status == 0
    method = "method=hc_nets(beam(e, sequence(hidden = 8), width = 2, depth = 3))"
    assert cli("run", "task.kb", "--set", method, "--out", "out").status == 0
    metrics = metrics_in(Path("out"))
    rows = metrics["tables"]["Accuracy by search depth"]
    assert list(rows) == ["0", "1", "2", "3"]
    assert list(rows["0"].values()) == pytest.approx([metrics_in(Path("plain"))["summary"]["item_accuracy"]] * 3)
    assert rows["3"]["real"] == pytest.approx(metrics["summary"]["item_accuracy"])
    assert rows["0"]["generation"] < rows["1"]["generation"] < rows["3"]["generation"] > rows["3"]["real"]
    assert {entry["stage"] for entry in metrics["history"]} == {1, 2, 3}


@pytest.mark.slow
def test_a_run_stopped_while_it_trains_the_cost_resumes_to_the_same_model(cli, monkeypatch):
    write_taxonomy()
    command = ("run", "task.kb", "--set", f"method={METHODS[0]}", "--out")
    assert cli(*command, "whole").status == 0
    save = Checkpoints.save

    def save_and_stop(self, progress, *state):
        save(self, progress, *state)
        if progress.stage == 2:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Checkpoints, "due", lambda *_: True)
        patch.setattr(Checkpoints, "save", save_and_stop)
        assert cli(*command, "stopped").status != 0
    assert "of stage 3" in cli(*command, "stopped", "--resume").err
    whole, stopped = (next(Path(name).glob("*.safetensors")).read_bytes() for name in ("whole", "stopped"))
    assert whole == stopped


@pytest.mark.slow
def test_a_users_own_network_scores_whole_outputs(cli):
    write_chains()
    Path("nets.py").write_text(
        """import torch

class Agreement(torch.nn.Module):
    def __init__(self, concepts):
        super().__init__()
        self.left, self.weight = concepts.index("left"), torch.nn.Parameter(torch.zeros(()))

    def forward(self, vectors, labels):
        return 10 * self.weight * (2 * labels[:, :, self.left] - labels[:, :, 0]).sum(dim=1).abs()
"""
    )
    settings = ("--set", 'e=python("nets.py:Agreement")', "--set", "method=hc_nets(greedy(e, depth = 3))")
    assert cli("run", "task.kb", *settings, "--out", "out").status == 0
    summary = metrics_in(Path("out"))["summary"]
    assert summary["item_accuracy"] > summary["item_accuracy_ilp"] + 0.05


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("train with nll\ntrain with spen(beam(e))", "`spen` learns from the outputs that gradient steps reach"),
        ("train with nll\ntrain with hc_nets(gradient(e))", "cannot train through `gradient`"),
        ("train with nll\ntrain with hc_nets(beam)", "has no network to train"),
        ("train with hc_nets(beam(e))", "no earlier stage trains the learners"),
        ("train with nll\ninfer with beam(e)", "no stage trains the `heuristic`"),
        ("train with nll\ntrain with search_hinge(beam(e, label_set))", "no stage trains the `cost`"),
        ("train with nll\ntrain with dvn(gradient(e))\ninfer with amortised(e)", "no stage trains this inference"),
        ("train with nll\ntrain with dvn(gradient(e)), thresholds = 0.3", "Tune them in the stage before"),
        ("train with nll\ntrain with dvn(gradient(e))\ntrain with nll", "changes the learners' scores, after `dvn`"),
        ("train with nll\ntrain with dvn(e)", "Put it inside"),
        ("train with nll\ninfer with beam(exact = greedy)", "`greedy` is not exact"),
        ("train with nll\ntrain with dvn(gradient(mlp))", "takes a network that scores a whole output"),
    ],
)
def test_check_refuses_a_pairing_that_makes_no_sense(cli, lines, message):
    Path("task.kb").write_text(f'concept a\nlet e = label_set\ndata train = jsonl("x")\nlearn a with mlp\n{lines}\n')
    done = cli("check", "task.kb")
    assert done.status == 2
    assert message in done.err and "task.kb:" in done.err


def test_a_stage_without_labels_is_refused_at_its_line(cli):
    write_chains()
    Path("task.kb").write_text(
        CHAIN_PROGRAM.replace("with method,", "with dvn(gradient(e)), data = unlabelled(train),")
    )
    assert "task.kb:10:1: none of the 128 examples in the data of `dvn` has labels" in cli("run", "task.kb").err


@pytest.mark.parametrize("rule", ["left(x) -> u(x) weight 50", "left(x) -> (u(x) and v(x)) or (v(x) and w(x))"])
def test_a_wide_beam_equals_the_ilp_where_a_rule_needs_a_concept_with_no_learner(cli, rule):
    rng = random.Random(0)
    sides = [rng.choice([-1, 1]) for _ in range(40)]
    items = [{"id": 0, "features": [side], "labels": ["left"] * (side < 0), "unknown": list("uvw")} for side in sides]
    write_jsonl(Path("all.jsonl"), [{"items": [item]} for item in items])
    Path("task.kb").write_text(
        f"""concept left, u, v, w\nrule {rule}\ndata train = jsonl("all.jsonl")\nlearn left with mlp(hidden = 4)
train with nll, epochs = 3, optimizer = adam(0.1)\ninfer with beam(width = 16, start = random, stop = depth)"""
    )
    assert cli("run", "task.kb", "--out", "out").status == 0
    summary = metrics_in(Path("out"))["summary"]
    assert summary["item_accuracy"] == summary["item_accuracy_ilp"] == 1


@pytest.mark.slow
def test_the_headline_compares_with_the_ilp_and_the_table_agrees_with_it(cli):
    write_taxonomy(TAXONOMY_PROGRAM.replace("0.05)", "0.05), metric = item_accuracy"))
    assert cli("run", "task.kb", "--out", "plain").status == 0
    done = cli("run", "task.kb", "--set", f"method={METHODS[0]}", "--out", "out")
    metrics, plain = metrics_in(Path("out")), metrics_in(Path("plain"))["summary"]["item_accuracy"]
    assert f"inferred, from {plain:.3f} by the ILP" in done.out
    assert metrics["tables"]["Accuracy by search depth"]["3"]["real"] == metrics["summary"]["item_accuracy"]


@pytest.mark.slow
def test_a_network_trained_one_way_can_answer_another_way(cli):
    write_chains()
    Path("task.kb").write_text(CHAIN_PROGRAM + "infer with greedy(e, depth = 2)\n")
    assert cli("run", "task.kb", "--set", "method=dvn(gradient(e))", "--out", "out").status == 0
    assert list(metrics_in(Path("out"))["tables"]["Accuracy by search depth"]) == ["0", "1", "2"]


@pytest.mark.parametrize("thresholds", ["shared", "0.2"])
def test_a_lower_threshold_finds_labels_that_never_reach_a_half(cli, thresholds):
    rng = random.Random(0)
    rows = [{"items": [{"id": 0, "features": [0], "labels": rng.sample("abcdefgh", 3)}]} for _ in range(200)]
    write_jsonl(Path("all.jsonl"), rows)
    Path("task.kb").write_text(
        f"""concept a, b, c, d, e, f, g, h
data train, dev = split(jsonl("all.jsonl"), 0.8)
learn * with mlp(hidden = 2)
train with nll, epochs = 1, metric = example_f1, thresholds = {thresholds}"""
    )
    assert cli("run", "task.kb", "--out", "out").status == 0
    metrics = json.loads(Path("out/metrics.json").read_text())
    assert metrics["history"][0]["dev_f1"] == 0
    assert metrics["summary"]["example_f1"] == pytest.approx(2 * 3 / (8 + 3))


@pytest.mark.slow
def test_an_inference_networks_anchor_keeps_the_learners_threshold(cli):
    rng = random.Random(0)
    write_jsonl(
        Path("all.jsonl"),
        [{"items": [{"id": 0, "features": [0], "labels": rng.sample("abcdefgh", 3)}]} for _ in range(100)],
    )
    Path("task.kb").write_text(
        """concept a, b, c, d, e, f, g, h\ndata train = jsonl("all.jsonl")\nlearn * with mlp(hidden = 2)
train with nll, epochs = 1, thresholds = 0.15
train with infnet(amortised(label_set, hidden = 4), anchor = 100), epochs = 4, batch = 20, optimizer = adam(0.05)"""
    )
    assert cli("run", "task.kb", "--out", "out").status == 0
    assert metrics_in(Path("out"))["summary"]["example_f1"] == pytest.approx(2 * 3 / (8 + 3))


@pytest.mark.slow
def test_only_joint_training_changes_the_learners_and_its_weight_matters(cli):
    write_chains()
    Path("task.kb").write_text(CHAIN_PROGRAM.replace("lr = 0.05)", "lr = 0.05), thresholds = 0.4"))
    learners = []
    for method in ("none", *(f"hc_nets(greedy(e, depth = 3), joint = {weight})" for weight in (0, 0.1, 10))):
        settings = "--set", f"method={method}", "--set", "epochs=2"
        assert cli("run", "task.kb", *settings, "--out", "out", "--overwrite").status == 0
        weights = load_file("out/model.safetensors")
        learners.append({name: tensor.tolist() for name, tensor in weights.items() if name.startswith("heads.")})
    assert learners[0] == learners[1] != learners[2] != learners[3]
    assert learners[0]["heads.0.shift"] == learners[3]["heads.0.shift"] != [0, 0]
