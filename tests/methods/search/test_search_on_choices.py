"""The methods for whole outputs, where the learners are softmaxes."""

from itertools import product
from pathlib import Path

import numpy as np
import pytest
import torch
from pets_task import PROGRAM, pet_records, write_pets
from search_tasks import CHAIN_PROGRAM, METHODS, write_chains
from support import examples_of
from toy_task import metrics_in

from domiknows_lite.learning.metrics.evaluation import score
from domiknows_lite.methods.search.networks.outputs import Outputs
from domiknows_lite.runs.saved_model import load_model

pytestmark = pytest.mark.slow

BRIEF = PROGRAM.replace("epochs = 6", "epochs = 2")


@pytest.mark.parametrize(
    "method",
    [
        "hc_nets(greedy(e, depth = 3))",
        "hc_nets(beam(none, e, width = 4, depth = 2, stop = depth))",
        "search_hinge(greedy(nlstruct(neighbours), depth = 3))",
        "spen(gradient(e))",
        "spen_e2e(gradient(e))",
        "dvn(gradient(e))",
        "infnet(amortised(e))",
    ],
)
def test_each_method_learns_what_independent_softmaxes_cannot(cli, method):
    write_chains()
    program = CHAIN_PROGRAM.replace("partition thing", "choice side").replace("item_accuracy", "accuracy")
    Path("task.kb").write_text(program)
    assert cli("run", "task.kb", "--set", f"method={method}", "--out", "out").status == 0
    summary = metrics_in(Path("out"))["summary"]
    assert summary["accuracy"] > summary["accuracy_ilp"] + 0.05


@pytest.mark.parametrize("method", [*METHODS, "spen_e2e(gradient(sequence))"])
def test_each_method_keeps_nested_choices_and_choices_of_relations(cli, method):
    stage = f"let e = label_set(features)\nlet c = label_set()\ntrain with {method}, epochs = 1, data = dev\n"
    write_pets(Path(), BRIEF + stage)
    done = cli("run", "pets.kb", "--out", "out")
    assert done.status == 0, done.err
    metrics = metrics_in(Path("out"))
    assert metrics["violations"]["inferred"] == 0
    assert metrics["choices"]["sort"]["accuracy"] > (0.6 if "random" in method else 0.9)


def test_a_relaxed_output_is_the_marginals_of_its_gains(cli):
    write_pets(Path(), BRIEF)
    assert cli("run", "pets.kb", "--out", "out").status == 0
    network, records = load_model(Path("out")).network, [r for r in pet_records(12, 0) if len(r["items"]) > 1]
    records[0]["items"][0]["known"] = {"cat": False}
    outputs = Outputs(score(network, examples_of(records)))
    torch.manual_seed(0)
    logits = torch.randn_like(outputs.logits)
    gains, found = (outputs.layout.flat(rows.numpy()) for rows in (logits, outputs.relaxed(logits)))
    frame, column = outputs.scored.frame, network.schema.column
    worlds = {0: ["cat", "stone", "dog collie", "dog poodle"], 2: ["", "chases play", "chases earnest"]}
    for arity, row in product(worlds, range(4)):
        view, possible = frame.tables[arity].view, [world.split() for world in worlds[arity][not (arity or row) :]]
        weights = np.exp([sum(view(gains)[row, column[name]] for name in world) for world in possible])
        for name in " ".join(worlds[arity]).split():
            expected = weights @ [name in world for world in possible] / weights.sum()
            assert view(found)[row, column[name]] == pytest.approx(expected, abs=1e-5)
