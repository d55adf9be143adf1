"""Runs a solver in a process of its own, which can be killed.

CBC and HiGHS overrun their time limits and ignore Ctrl-C. CBC also leaks memory and takes over the handler of Ctrl-C,
and HiGHS hangs after a fork. `multiprocessing` would not do: it imports the user's script again, and a DataLoader's
workers may not use it.
"""

from __future__ import annotations

import atexit
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections import defaultdict
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np

from domiknows_lite.inference.problem import Problem
from domiknows_lite.inference.solvers.answer import UNKNOWN, LpResult, SolverCrashed, SolverResult, SolverUnavailable

MOST_SOLVES = 2000
"""Then the process is replaced, which frees what it has leaked."""
_LONGEST_START = 120


class SolverProcess:
    """Stands in for the backend `target`. Each call borrows a process, so threads do not wait for each other."""

    def __init__(self, target: str) -> None:
        self._target = target

    def start(self, wait: bool) -> None:
        _idle[self._target].append(child := self._borrowed())
        if wait:
            child.is_ready(time.monotonic() + _LONGEST_START)

    def solve(self, problem: Problem, deadline: float, start: np.ndarray | None) -> SolverResult:
        return self.call("solve", problem, deadline, start) or UNKNOWN

    def solve_relaxation(self, problem: Problem, deadline: float) -> LpResult | None:
        return self.call("solve_relaxation", problem, deadline)

    def _borrowed(self) -> _Child:
        with suppress(IndexError):
            while True:
                if (child := _idle[self._target].pop()).is_alive():
                    return child
        return _Child(self._target)

    def call(self, method: str, problem: object, deadline: float, *more: Any) -> Any:
        """What that method of the backend returns, or None if it is not in time."""
        child = self._borrowed()
        try:
            if not child.is_ready(deadline) or time.monotonic() >= deadline:
                return None
            # A solver that stops at its limit needs a moment more to hand over its answer.
            end = deadline + 0.1 * (deadline - time.monotonic()) + 0.02
            return child.call((method, (problem, deadline, *more), end), deadline, end)
        finally:
            if (child := child.renewed()).is_alive():
                _idle[self._target].append(child)


class _Child:
    def __init__(self, target: str) -> None:
        self._target, self._replies = target, SimpleQueue[Any]()
        self._solves, self._started = 0, False
        self._successor: _Child | None = None
        threading.Thread(target=self._run, daemon=True).start()
        if isinstance(process := self._replies.get(), OSError):
            raise SolverUnavailable(f"the solver's process cannot start ({process})")
        self._process: subprocess.Popen[bytes] = process
        _alive.add(self)

    def _run(self) -> None:
        """This thread starts the process, because Linux ends that with the thread that started it."""
        settings = {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)), "OPENBLAS_NUM_THREADS": "1"}
        command = [sys.executable, "-P", "-m", f"{__package__}.serving", self._target]
        streams: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        try:
            process = subprocess.Popen(command, env=os.environ | settings, start_new_session=True, **streams)
        except OSError as error:
            self._replies.put(error)
            return
        self._replies.put(process)
        with suppress(EOFError, OSError, pickle.UnpicklingError), process:
            while process.stdout:
                self._replies.put(pickle.load(process.stdout))
        _alive.discard(self)
        self._replies.put(SolverCrashed(process.wait()))

    def is_alive(self) -> bool:
        return self in _alive

    def is_ready(self, deadline: float) -> bool:
        """Waits until the deadline for it to have imported its solver."""
        try:
            self._started = self._started or self._reply(deadline)
        except SolverCrashed as crash:
            raise SolverUnavailable(f"the solver's process cannot start ({crash})") from None
        except Empty:
            pass
        return self._started

    def call(self, request: object, deadline: float, end: float) -> Any:
        """The reply, or None if there is none by the `end`."""
        assert self._process.stdin
        self._solves += 1
        try:
            with suppress(OSError, ValueError):  # it has crashed, and the reply will say so
                pickle.dump(request, self._process.stdin, pickle.HIGHEST_PROTOCOL)
                self._process.stdin.flush()
            with suppress(Empty):
                return self._reply(deadline)
            if os.name == "posix":  # CBC's own limit is in processor time, but this makes it hand over its answer
                self._process.send_signal(signal.SIGINT)
            return self._reply(end)
        except Empty:
            self.kill()
            self._successor = self._successor or _Child(self._target)
            return None
        except BaseException:
            self.kill()
            raise

    def _reply(self, deadline: float) -> Any:
        reply = self._replies.get(timeout=min(max(deadline - time.monotonic(), 0), threading.TIMEOUT_MAX))
        if isinstance(reply, Exception):
            self.kill()
            raise reply
        return reply

    def renewed(self) -> _Child:
        """Itself or its successor, which starts early so that no solve has to wait for it."""
        if self._solves >= MOST_SOLVES:
            self._successor = self._successor or _Child(self._target)
        if not self._successor or (self.is_alive() and not self._successor.is_ready(0)):
            return self
        self.kill()
        return self._successor

    def kill(self) -> None:
        _alive.discard(self)
        self._process.kill()


_idle = defaultdict[str, list[_Child]](list)
_alive = set[_Child]()
_inherited = list[_Child]()


@atexit.register
def stop_all() -> None:
    for child in list(_alive):
        child.kill()


def _forget_after_fork() -> None:
    """They are the parent's. Even to close their pipes would wait for a lock that no thread here will release."""
    _inherited.extend(_alive)
    _alive.clear()
    _idle.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_after_fork)
