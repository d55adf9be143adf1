"""The bundled programs that search, on their samples."""

from pathlib import Path

import pytest
from support import ROOT
from toy_task import metrics_in

from domiknows_lite.language.loading import load_file
from domiknows_lite.runs.programs import checked_plan

METHODS = ["none", "hc_nets", "hc_regression", "spen", "spen_e2e", "dvn", "infnet", "nlstruct"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "epochs", "metric", "least"),
    [
        ("yeast", 60, "example_f1", 0.6),
        ("bibtex", 44, "example_f1", 0.5),
        ("delicious", 24, "example_f1", 0.4),
        ("words", 120, "item_accuracy", 0.6),
        ("horses", 30, "iou", 0.6),
    ],
)
def test_each_program_learns_its_sample_by_search(cli, name, epochs, metric, least):
    done = cli("run", f"programs/{name}.kb", "--set", f"epochs={epochs}", "--out", "out")
    assert done.status == 0, done.err
    metrics = metrics_in(Path("out"))
    assert metrics["sample"] and metrics["violations"]["inferred"] == 0
    assert metrics["summary"][metric] > least
    assert list(metrics["tables"]) == ["Accuracy by search depth"]


@pytest.mark.parametrize("name", ["yeast", "bibtex", "delicious", "words", "horses"])
def test_each_program_offers_every_method(name):
    document = load_file(ROOT / f"programs/{name}.kb")
    inference = [checked_plan(document, {"method": method}).inference.name for method in METHODS]
    assert inference == ["ilp", "beam", "beam", "gradient", "gradient", "gradient", "amortised", "greedy"]
