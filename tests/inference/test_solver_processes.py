"""Solvers stop when told to, stay silent, and let a `Decoder` be copied, forked and shared. Nothing here is timed."""

import copy
import os
import pickle
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
import spellings
from support import SOLVERS, WITH_CPSAT

import domiknows_lite as dk
from domiknows_lite.inference.problem import Problem
from domiknows_lite.inference.solvers import choice, process
from domiknows_lite.inference.solvers.choice import Solver
from domiknows_lite.util.errors import InputError

BUDGET = "concept chosen\nrule sum(x: x.index * x.index if chosen(x)) == 2000"

HARD = """
import sys, threading, numpy as np, domiknows_lite as dk
from domiknows_lite.inference.solvers.choice import Solver
sizes = np.random.default_rng(0).integers(99, size=(6, 50))  # a market split, which takes hours
rules = "".join(f"\\nrule sum(x: x.s{n} if a(x)) == {row.sum() // 2}" for n, row in enumerate(sizes))
decoder = dk.Decoder(dk.parse_ontology("concept a" + rules), solver=sys.argv[1], time_limit=3600)
Solver(sys.argv[1]).require()
solve, say = Solver.solve, lambda word: print(word, file=sys.stderr, flush=True)
Solver.solve = lambda *arguments: threading.Timer(0.3, say, ["solving"]).start() or solve(*arguments)
for _ in range(2):
    try:
        decoder.decode(np.ones((1, 50, 1)), attributes={f"s{n}": row[None] for n, row in enumerate(sizes)})
    except KeyboardInterrupt:
        say("stopped")
"""

WORKERS = """
import sys, numpy as np, torch, domiknows_lite as dk

class Answers(torch.utils.data.Dataset):
    def __init__(self, decoder):
        self.decoder = decoder
    def __len__(self):
        return 2
    def __getitem__(self, seed):
        return self.decoder.decode(np.random.default_rng(seed).normal(size=(1, 30, 1))).labels.tobytes()

if __name__ == "__main__":
    data = [Answers(dk.Decoder(dk.parse_ontology(sys.argv[1]), solver=name)) for name in sys.argv[2:]]
    expected = list(data := torch.utils.data.ConcatDataset(data))
    for method in ("fork", "spawn"):
        loader = torch.utils.data.DataLoader(data, None, num_workers=1, multiprocessing_context=method, timeout=200)
        assert list(loader) == expected, method
    assert list(data) == expected
"""


def ring():
    """At most two of five, no two of them neighbours."""
    places = np.arange(5)
    columns = np.column_stack([places, np.roll(places, 1)]).ravel()
    return Problem(places, 1.0 + places, places.repeat(2), columns, np.ones(10), np.ones(5), 0 * places)


def have_ended(processes):
    for _ in range(600):
        if not any(one.is_running() and one.status() != psutil.STATUS_ZOMBIE for one in processes):
            return True
        time.sleep(0.05)
    return False


def start_hard(solver):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    code = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler){HARD}"
    return subprocess.Popen([sys.executable, "-c", code, solver], **streams)


@pytest.mark.slow
@pytest.mark.parametrize("solver", WITH_CPSAT)
def test_ctrl_c_stops_a_solver_every_time_and_nothing_is_printed(solver):
    with start_hard(solver) as child:
        try:
            for _ in range(2):
                assert child.stderr.readline() == "solving\n"
                solvers = psutil.Process(child.pid).children()
                child.send_signal(signal.SIGINT)
                assert child.stderr.readline() == "stopped\n"
                assert have_ended(solvers)
            assert child.communicate(timeout=60) == ("", "")
        finally:
            child.kill()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere it ends at its time limit")
def test_a_solver_does_not_outlive_a_killed_program():
    with start_hard("cbc") as child:
        assert child.stderr.readline() == "solving\n"
        solvers = psutil.Process(child.pid).children()
        child.kill()
    assert solvers and have_ended(solvers)


@pytest.mark.slow
def test_a_used_decoder_works_in_forked_and_spawned_loader_workers(tmp_path):
    (tmp_path / "load.py").write_text(WORKERS)
    subprocess.run([sys.executable, tmp_path / "load.py", BUDGET, *SOLVERS], check=True, timeout=400)


@pytest.mark.slow
@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize(("text", "width"), [(BUDGET, 1), (spellings.bio(2)["exists"], 5)], ids=["sum", "chain"])
def test_a_used_decoder_can_be_copied_and_shared_by_threads(solver, text, width):
    decoder, rng = dk.Decoder(dk.parse_ontology(text), solver=solver), np.random.default_rng(0)
    batches = [rng.normal(size=(1, 22 + n % 3, width)) for n in range(6)]
    expected = [decoder.decode(logits).labels.tolist() for logits in batches]
    decoder.distribution(batches[0][:, :4]).marginals  # noqa: B018
    for other in (copy.deepcopy(decoder), pickle.loads(pickle.dumps(decoder))):
        assert other.decode(batches[0]).labels.tolist() == expected[0]
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda logits: decoder.decode(logits).labels.tolist(), batches)) == expected


@pytest.mark.slow
def test_a_process_is_replaced_before_its_leaks_add_up(monkeypatch):
    monkeypatch.setattr(process, "MOST_SOLVES", 3)
    process.stop_all()
    solver = Solver("highs")
    solver.require()
    (first,) = process._alive
    while first.is_alive():
        assert solver.solve(ring(), 60).values.tolist() == [False, False, True, False, True]
    assert len(process._alive) == 1


class Stubborn:
    """A solver that overruns, crashes or answers, as the number of seconds says."""

    def solve(self, problem, deadline, start):
        print("chatter", flush=True)
        if deadline - time.monotonic() > 500:
            os.abort()
        time.sleep(3600 * (deadline - time.monotonic() < 5))
        return choice.SolverResult(np.zeros(len(problem), bool), proven=True)


@pytest.mark.slow
def test_a_solver_that_overruns_or_crashes_is_replaced(monkeypatch, caplog):
    monkeypatch.syspath_prepend(os.path.dirname(__file__))
    monkeypatch.setitem(choice._BACKENDS, "cbc", choice._Entry("test_solver_processes:Stubborn", "cylp"))
    solver = Solver("cbc")
    for seconds in (0.05, 1000):
        solver.require()
        assert solver.solve(ring(), seconds).values is None
        assert solver.solve(ring(), 100).proven
    assert ["crashed" in message for message in caplog.messages] == [True]


def test_a_solver_that_cannot_be_imported_is_an_error_that_says_why(monkeypatch):
    monkeypatch.setitem(choice._BACKENDS, "cbc", choice._Entry("no_such_module:Cbc", "cylp"))
    with pytest.raises(InputError, match="No module named 'no_such_module'"):
        Solver("cbc").solve(ring(), 60)
