"""Bundled programs as commit 073e8af had them, with the labels that it inferred from generated scores."""

import json
import shutil
from pathlib import Path

import pytest
from support import ROOT, read_jsonl
from toy_task import metrics_in

RELEASED = Path(__file__).parent / "released"
LABELS = json.loads((RELEASED / "labels.json").read_text())


@pytest.mark.parametrize("name", LABELS)
def test_it_infers_the_labels_that_it_did(cli, name):
    results = read_jsonl(cli("infer", RELEASED / f"{name}.kb", RELEASED / f"scores/{name}.jsonl").out)
    assert [" ".join("+".join(item["labels"]) or "-" for item in result["items"]) for result in results] == LABELS[name]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "least"), [("tagging", 0.9), ("intents", 0.75), ("taxonomy", 0.65)])
def test_it_still_learns(cli, name, least):
    shutil.copytree(ROOT / "programs/samples", "samples")
    assert cli("run", shutil.copy(RELEASED / f"{name}.kb", "."), "--out", "out").status == 0
    metrics = metrics_in(Path("out"))
    assert (metrics["averages"]["inferred"]["all"]["micro_f1"] > least, metrics["violations"]["inferred"]) == (True, 0)
