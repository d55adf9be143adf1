"""Run folders that earlier releases wrote still open. These files are never made again: a new format adds a folder."""

import json
import shutil
import tarfile
from pathlib import Path

import pytest
from brute_force import true_atoms
from support import read_jsonl
from toy_task import metrics_in


@pytest.fixture(params=sorted(Path(__file__).parent.glob("format-*")), ids=lambda path: path.name)
def stored(request, tmp_path):
    shutil.copytree(request.param, tmp_path, dirs_exist_ok=True)


def test_a_finished_run_predicts_as_it_did(cli, stored):
    now, then = (
        read_jsonl(text) for text in (cli("predict", "finished", "train.jsonl").out, Path("results.jsonl").read_text())
    )
    assert list(map(true_atoms, now)) == list(map(true_atoms, then))
    assert [result["objective"] for result in now] == pytest.approx([result["objective"] for result in then], abs=1e-3)


def test_an_unfinished_run_resumes(cli, stored):
    done = cli("run", "task.kb", "--out", "unfinished", "--resume")
    assert (done.status, "resuming at step 4 " in done.err) == (0, True)
    assert [epoch["epoch"] for epoch in metrics_in(Path("unfinished"))["history"]] == [1, 2, 3]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["hc_nets", "infnet", "chains", "analysis"])
def test_a_model_that_searches_predicts_as_it_did(cli, name):
    if name in ("chains", "analysis"):
        pytest.importorskip("domiknows_lite.methods.coreference.builtins")
    with tarfile.open(Path(__file__).parent / "methods-format-1.tar.xz") as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            Path(member.name).parent.mkdir(exist_ok=True)
            Path(member.name).write_bytes(archive.extractfile(member).read())
    then = json.loads(Path(f"{name}.json").read_text())
    now = read_jsonl(cli("predict", name, then["input"]).out)
    assert [sorted(map(list, true_atoms(result))) for result in now] == then["labels"]
