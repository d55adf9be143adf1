"""The reasoner's flag, and former names in a saved run."""

import shutil
from pathlib import Path

import pytest
from owl.samples import functional, saved
from support import write_jsonl

import domiknows_lite as dk


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("java"), reason="the reasoner needs Java")
def test_the_reasoner_flag(cli, tmp_path):
    path = saved(tmp_path, functional("DisjointClasses(:A :B) EquivalentClasses(:C ObjectComplementOf(:B))"))
    assert "A is-a C" not in cli("export", path, "--to", "kb").out
    assert "A is-a C" in cli("export", path, "--to", "kb", "--reasoner").out
    assert "1 is-a" in cli("check", path, "--reasoner").out


@pytest.mark.slow
def test_a_run_whose_program_has_a_former_prefix(cli, tmp_path):
    saved(tmp_path, functional("SubClassOf(:A <http://a.invalid/contacts/0.1/A>)"))
    records = [{"items": [{"id": 0, "features": [n % 2], "labels": ["0:A"] * (n % 2)}]} for n in range(8)]
    write_jsonl(Path("train.jsonl"), records)
    program = 'import "sample.owl"\ndata train = jsonl("train.jsonl")\nlearn `0:A` with mlp(features)\n'
    assert cli("run", saved(tmp_path, f"{program}train with nll, epochs = 1\n", "a.kb"), "--out", "out").status == 0
    (result,) = dk.load("out").predict(records[:1])
    assert "contacts:A" in result["items"][0]["scores"]
