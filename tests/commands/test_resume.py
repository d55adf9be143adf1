"""A run that is stopped in any way resumes to the result of one that was not."""

import errno
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock
from toy_task import metrics_in, write_task

from domiknows_lite.learning import weights
from domiknows_lite.learning.training import checkpoints
from domiknows_lite.learning.training.gradient_steps import GradientUpdater

PROGRAM = """let loss = iml(0.6)
data rest, test = folds(jsonl("train.jsonl"), 3, first = 2)
data train, dev = split(rest, 0.7)
learn * with mlp(dense([features, embedding(8)], 16), hidden = 16)
train with nll, epochs = 2, optimizer = sgd()
train with loss, epochs = 4, optimizer = adam(lr = 0.03), patience = 2, thresholds = tuned
"""
KILL_MIDWAY = """import os, signal, sys
from domiknows_lite.cli.main import main
from domiknows_lite.learning.training import checkpoints
from domiknows_lite.learning.training.gradient_steps import GradientUpdater
checkpoints.SECONDS_BETWEEN_SAVES, checkpoints._MOST_TIME_SAVING = 0, 1e9
update, calls = GradientUpdater.update, iter(range(1000))
GradientUpdater.update = lambda *a: os.kill(os.getpid(), signal.SIGKILL) if next(calls) == 24 else update(*a)
main(sys.argv[1:])
"""


def outcome(cli, folder):
    metrics = metrics_in(Path(folder))
    del metrics["seconds"]
    return metrics, cli("predict", folder, "test.jsonl").out


@pytest.fixture
def unbroken(cli):
    assert cli("run", write_task(Path("."), PROGRAM, noise=0.5), "--out", "whole", "--seed", 3).status == 0
    return outcome(cli, "whole")


def stop_at(monkeypatch, owner, name, call, error):
    original, calls = getattr(owner, name), iter(range(10**6))

    def stopping(*arguments):
        if next(calls) == call:
            raise error
        return original(*arguments)

    monkeypatch.setattr(checkpoints, "_MOST_TIME_SAVING", 1e9)
    monkeypatch.setattr(owner, name, stopping)


@pytest.mark.slow
def test_a_killed_run_resumes_to_identical_predictions(cli, unbroken):
    arguments = ["run", "task.kb", "--out", "out", "--seed", "3"]
    assert (
        subprocess.run([sys.executable, "-c", KILL_MIDWAY, *arguments], capture_output=True).returncode
        == -signal.SIGKILL
    )
    assert "an unfinished run is here" in cli(*arguments).err
    assert "resuming at step 11 of stage 2" in cli(*arguments, "--resume").err
    assert outcome(cli, "out") == unbroken


@pytest.mark.slow
@pytest.mark.parametrize("step", [0, 15, 50])
def test_ctrl_c_then_resume(cli, unbroken, monkeypatch, step):
    stop_at(monkeypatch, GradientUpdater, "update", step, KeyboardInterrupt)
    assert cli("run", "task.kb", "--seed", 3).status == 130
    assert cli("run", "task.kb", "--seed", 3, "--resume").status == 0
    assert outcome(cli, "runs/task") == unbroken


@pytest.mark.slow
def test_a_full_disk_then_resume(cli, unbroken, monkeypatch):
    stop_at(monkeypatch, weights, "save_file", 3, OSError(errno.ENOSPC, "No space left on device"))
    done = cli("run", "task.kb", "--seed", 3, "--out", "out")
    assert (done.status, "No space left on device" in done.err) == (2, True)
    assert "resuming at step" in cli("run", "task.kb", "--seed", 3, "--out", "out", "--resume").err
    assert outcome(cli, "out") == unbroken


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "added", "flags", "says"),
    [
        ("task.kb", "# only a comment\n", [], None),
        ("task.kb", "rule person(x) -> exists y: firm(y)\n", [], "the ontology changed"),
        ("task.kb", "", ["--set", "loss=nll"], "the program or its --set values changed"),
        ("task.kb", "", ["--seed", 1], "the seed changed"),
        ("train.jsonl", '{"items": []}\n', [], "the data in train.jsonl changed"),
    ],
)
def test_a_change_is_noticed_on_resume(cli, monkeypatch, file, added, flags, says):
    stop_at(monkeypatch, GradientUpdater, "update", 10, KeyboardInterrupt)
    cli("run", write_task(Path("."), PROGRAM))
    Path(file).write_text(Path(file).read_text() + added)
    done = cli("run", "task.kb", "--resume", *flags)
    assert done.status == (2 if says else 0)
    assert (says or "resuming") in done.err


@pytest.mark.slow
def test_nothing_is_overwritten_unasked(cli, unbroken):
    assert "a finished run is here" in cli("run", "task.kb", "--out", "whole").err
    assert "already finished" in cli("run", "task.kb", "--out", "whole", "--seed", 3, "--resume").err
    with FileLock("whole/.run.lock"):
        assert "another run is using" in cli("run", "task.kb", "--out", "whole", "--overwrite").err
    assert outcome(cli, "whole") == unbroken
    Path("metrics.json").write_text("mine")
    assert cli("run", "task.kb", "--out", ".", "--overwrite").status == 2
    assert Path("metrics.json").read_text() == "mine"
