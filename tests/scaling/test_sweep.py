import csv
import statistics
from pathlib import Path
from xml.etree import ElementTree

import pytest
from toy_task import metrics_in, write_task

from domiknows_lite.learning.training.gradient_steps import GradientUpdater

GRID = ("sweep", "task.kb", "--vary", "epochs=1,2", "--vary", "loss=nll,iml(0.5, focal = 1)", "--seeds", "0,1")


@pytest.mark.slow
def test_the_table_holds_the_mean_and_spread_of_single_runs(cli):
    write_task(Path("."), noise=0.5)
    done = cli(*GRID, "--metric", "person.f1", "--out", "out")
    alone = []
    for seed in (0, 1):
        cli("run", "task.kb", "--set", "epochs=2", "--set", "loss=iml(0.5, focal = 1)", "--seed", seed, "--out", seed)
        alone.append(metrics_in(Path(str(seed)))["inferred"]["person"]["f1"])
    *_, row = rows = list(csv.DictReader(Path("out/sweep.csv").read_text().splitlines()))
    assert (done.status, len(rows), row["epochs"], row["loss"]) == (0, 4, "2", "iml(0.5, focal = 1)")
    expected = statistics.mean(alone), statistics.stdev(alone)
    assert (float(row["person.f1 inferred mean"]), float(row["person.f1 inferred sd"])) == pytest.approx(expected)
    assert "{:.4f} ± {:.4f}".format(*expected) in done.out
    assert "nll, inferred" in ElementTree.parse("out/person.f1.svg").getroot().itertext()


@pytest.mark.slow
def test_a_stopped_sweep_keeps_its_finished_cells(cli, monkeypatch):
    write_task(Path("."))
    update, steps = GradientUpdater.update, []

    def counting(*arguments):
        steps.append(1)
        if len(steps) == 31:  # the first step of the third cell
            raise KeyboardInterrupt
        return update(*arguments)

    monkeypatch.setattr(GradientUpdater, "update", counting)
    assert cli(*GRID).status == 130
    assert cli(*GRID).status == 0
    assert len(steps) == 1 + 4 * (15 + 30)


def test_a_bad_value_is_refused_before_any_run_and_a_failing_run_spares_the_rest(cli):
    write_task(Path("."))
    assert "Did you mean `nll`?" in cli("sweep", "task.kb", "--vary", "loss=nll,nl").err
    assert not Path("runs").exists()
    done = cli("sweep", "task.kb", "--set", "epochs=1", "--vary", 'loss=python("gone.py:loss"),nll')
    assert (done.status, "there is no file gone.py" in done.err, "\nnll " in done.out) == (2, True, True)
