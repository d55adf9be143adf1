"""The objectives that IML is compared with, worked by hand, and each trained on a toy task."""

from math import log
from pathlib import Path

import numpy as np
import pytest
import torch
from support import examples_of, ilp_of
from toy_task import PROGRAM, metrics_in, write_task

from domiknows_lite.grounding.evidence import Evidence
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.learning.network import Scored
from domiknows_lite.learning.objectives.base import Step
from domiknows_lite.learning.objectives.iml import Iml
from domiknows_lite.learning.objectives.margin import Hinge
from domiknows_lite.learning.objectives.primal_dual import PrimalDual, violations_by_axiom
from domiknows_lite.learning.objectives.self_training import SelfTraining

PETS = "concept cat, dog\ndisjoint cat, dog"
PLAIN = {"focal": 0, "smoothing": 0, "weights": {}}


def step_of(ontology, labels, logits, progress=1.0):
    """One example, with a row of logits and a list of labels, or None, for each item."""
    ilp = ilp_of(ontology)
    frame = Frame(
        ilp.constraints.schema, examples_of([{"items": [{"id": n, "labels": own} for n, own in enumerate(labels)]}])
    )
    leaf = torch.as_tensor(logits, dtype=torch.float32).requires_grad_()
    flat = torch.cat([torch.nn.functional.pad(leaf, (1, 0)).flatten(), torch.zeros(1)])
    step = Step(Scored(Evidence(frame), flat, np.ones(frame.size, bool), None), ilp, 1, progress)
    step.rescored = lambda: step.scored
    return step, leaf


@pytest.mark.parametrize(
    ("margin", "logits", "loss", "gradient"),
    [
        (0, [1, 3], 2, [-1, 1]),
        (0, [3, 2], 0, [0, 0]),
        (1, [3, 2], 1, [-1, 1]),
        (1, [0.5, -4], 0.5, [-1, 0]),
        (1, [5, 2], 0, [0, 0]),
    ],
)
def test_the_perceptron_and_the_hinge(margin, logits, loss, gradient):
    step, leaf = step_of(PETS, [["cat"]], [logits])
    found = Hinge(margin)(step)
    found.backward()
    assert (found.item(), leaf.grad.tolist()) == (loss, [gradient])


def test_violations_in_lukasiewicz_logic():
    rules = "\nrule cat(x) -> exists y: y != x and dog(y)\nrule count(x: cat(x)) <= 1\nrule cat(x) and cat(y) -> dog(x)"
    step, _ = step_of(PETS + rules, [None, None], torch.tensor([[0.9, 0.6], [0.7, 0.2]]).logit())
    assert violations_by_axiom(step).tolist() == pytest.approx([0.5, 0.7 + 0.1, 0.6, 0 + 0.4], abs=1e-6)


def test_a_multiplier_grows_with_its_violation_and_a_soft_rule_caps_it():
    step, leaf = step_of(PETS + "\nrule not dog(x) weight 0.25", [None], torch.tensor([[0.9, 0.6]]).logit())
    objective = PrimalDual(step.ilp.constraints, 2, **PLAIN)
    assert objective(step).item() == 0
    objective.after_step(objective.statistics())
    assert objective.multipliers.tolist() == pytest.approx([1, 0.25])
    objective(step).backward()
    assert leaf.grad[0].tolist() == pytest.approx([0.9 * 0.1, 1.25 * 0.6 * 0.4])


def test_self_training_learns_the_inferred_labels_given_the_gold_ones():
    text = PETS + "\nrule count(x: cat(x)) <= 1"
    step, _ = step_of(text, [["cat"], None], torch.tensor([[0.3, 0.2], [0.9, 0.6]]).logit(), progress=0.25)
    assert SelfTraining(1, constrained=True, **PLAIN)(step).item() == pytest.approx(
        -log(0.3 * 0.8) - 0.5 * log(0.1 * 0.6)
    )
    thresholded = SelfTraining(1, constrained=False, **PLAIN)
    assert thresholded(step).item() == pytest.approx(-log(0.3 * 0.8) - 0.5 * log(0.9 * 0.6))


def test_lambda_moves_from_its_start():
    step, _ = step_of(PETS, [["cat"]], torch.tensor([[0.9, 0.6]]).logit(), progress=0.25)
    assert Iml(0.2, start=1, **PLAIN)(step).item() == pytest.approx(-0.8 * log(0.9 * 0.4))


@pytest.mark.slow
@pytest.mark.parametrize("loss", ["perceptron", "hinge", "primal_dual", "self_training"])
def test_each_learns_the_toy_task_with_unlabelled_data_beside_it(cli, loss):
    program = PROGRAM.replace('jsonl("train.jsonl")', '[jsonl("train.jsonl"), unlabelled(jsonl("dev.jsonl"))]')
    assert (
        cli("run", write_task(Path("."), program), "--set", f"loss={loss}", "--set", "epochs=10", "--out", "out").status
        == 0
    )
    assert metrics_in(Path("out"))["averages"]["inferred"]["all"]["macro_f1"] > 0.8


@pytest.mark.slow
def test_mixed_precision_changes_the_arithmetic_and_still_learns(cli):
    for precision in ("full", "mixed"):
        task = write_task(Path("."), PROGRAM.replace("epochs = epochs", f"epochs = epochs, precision = {precision}"))
        assert cli("run", task, "--out", precision).status == 0
    full, mixed = (metrics_in(Path(name)) for name in ("full", "mixed"))
    assert full["history"] != mixed["history"]
    assert mixed["averages"]["inferred"]["all"]["macro_f1"] > 0.85


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
@pytest.mark.parametrize("loss", ["iml", "hinge", "primal_dual", "self_training"])
def test_a_model_trained_on_a_gpu_predicts_the_same_on_a_cpu(cli, loss):
    program = PROGRAM.replace('jsonl("train.jsonl")', '[jsonl("train.jsonl"), unlabelled(jsonl("dev.jsonl"))]')
    program = program.replace("features", "[features, spans(bilstm(embedding))]").replace(
        "0.03)", "0.01), precision = mixed"
    )
    assert (
        cli("run", write_task(Path("."), program), "--set", f"loss={loss}", "--device", "cuda", "--out", "out").status
        == 0
    )
    assert metrics_in(Path("out"))["averages"]["inferred"]["all"]["macro_f1"] > 0.8
    on_gpu, on_cpu = (
        cli("predict", "out", "test.jsonl", "--brief", "--device", device).out for device in ("cuda", "cpu")
    )
    assert on_gpu == on_cpu
