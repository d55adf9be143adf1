"""Picks a solver when one is first needed, falls back from Gurobi to CBC, and checks every answer."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from importlib.util import find_spec
from pkgutil import resolve_name
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from domiknows_lite.inference.problem import TIE, Problem
from domiknows_lite.inference.solvers.answer import UNKNOWN, LpResult, SolverCrashed, SolverResult, SolverUnavailable
from domiknows_lite.util.errors import InputError, did_you_mean

log = logging.getLogger(__name__)


class _Entry(NamedTuple):
    target: str
    package: str
    in_process: bool = False
    """Only a solver that stops when it is told to."""
    for_lps: str | None = None
    """The solver that stands in for one that solves no LPs."""


_BACKENDS = {
    "gurobi": _Entry(f"{__package__}.gurobi:Gurobi", "gurobipy", in_process=True),
    "cbc": _Entry(f"{__package__}.cbc:Cbc", "cylp"),
    "highs": _Entry(f"{__package__}.highs:Highs", "highspy"),
    "cpsat": _Entry(f"{__package__}.cpsat:CpSat", "ortools", for_lps="highs"),
}
SOLVERS = ("auto", *_BACKENDS)

_SCALE, _LARGEST_COST = 1e4, 1e8
_Result = TypeVar("_Result")


class Backend(Protocol):
    """A `deadline` is a time on the monotonic clock."""

    def start(self, wait: bool) -> None:
        """Gets ready to solve, in the background unless `wait`."""

    def solve(self, problem: Problem, deadline: float, start: np.ndarray | None) -> SolverResult:
        """`start` is a valid answer to begin from, with NaN for the columns that the solver is to fill in."""

    def solve_relaxation(self, problem: Problem, deadline: float) -> LpResult | None: ...


class Solver:
    """The solver of this `name`. "auto" is Gurobi where its licence allows, and otherwise CBC.

    It can be copied, pickled, and shared by threads.
    """

    def __init__(self, name: str = "auto") -> None:
        if name not in SOLVERS:
            raise InputError(
                f"there is no solver `{name}`", hint=did_you_mean(name, SOLVERS, f"Choose from {SOLVERS}.")
            )
        self.name = name
        self._order = ["gurobi", "cbc"] if name == "auto" else [name]
        self._started: dict[str, Backend] = {}
        self._said: set[str] = set()

    def __reduce__(self) -> tuple[type[Solver], tuple[str]]:
        return Solver, (self.name,)

    def require(self) -> None:
        """Fail now, rather than hours into a run, if a solver that was asked for by name cannot start."""
        try:
            if self.name != "auto":
                self._backend(self.name).start(wait=True)
        except SolverUnavailable as reason:
            self._fall_back(self.name, reason)

    def start(self, wait: bool) -> None:
        """Start every solver that may be needed, since that would take up much of a short time limit."""
        for name in reversed(self._order):
            with suppress(SolverUnavailable):  # it is reported if the solver is ever needed
                self._backend(name).start(wait)

    def solve(self, problem: Problem, seconds: float, start: np.ndarray | None = None) -> SolverResult:
        """The best 0-1 values found in that wall time. The problem's terms must be in row order."""
        deadline, (scaled, scale) = time.monotonic() + seconds, _scaled(problem)
        for name, answer in self._attempts(lambda backend: backend.solve(scaled, deadline, start)):
            if answer.values is None or problem.allows(answer.values):
                return replace(answer, upper_bound=answer.upper_bound / scale, algorithm=name)
            self._say_once("wrong", f"{name} gave an answer that breaks a constraint; it was not used")
        return UNKNOWN

    def solve_relaxation(self, problem: Problem, seconds: float) -> LpResult | None:
        """The optimum of the LP relaxation. None if there is none, or if the time runs out."""
        deadline, (scaled, scale) = time.monotonic() + seconds, _scaled(problem)
        if time.monotonic() >= deadline:
            return None
        if self.name in _BACKENDS and (other := _BACKENDS[self.name].for_lps):
            return Solver(other).solve_relaxation(problem, seconds)
        _, answer = next(self._attempts(lambda backend: backend.solve_relaxation(scaled, deadline)), ("", None))
        return answer and LpResult(answer.values, answer.duals / scale)

    def _attempts(self, call: Callable[[Backend], _Result]) -> Iterator[tuple[str, _Result]]:
        """The name and the result of each solver that can run, in order of preference."""
        for name in self._order:
            try:
                yield name, call(self._backend(name))
            except SolverUnavailable as reason:
                self._fall_back(name, reason)
            except SolverCrashed as crash:
                self._say_once("crash", f"{name} crashed, perhaps for want of memory ({crash})")

    def _backend(self, name: str) -> Backend:
        if name not in self._started:
            target, package, in_process, _ = _BACKENDS[name]
            if not find_spec(package):
                raise SolverUnavailable(f"{package} is not installed (pip install {package})")
            make = resolve_name(target if in_process else f"{__package__}.process:SolverProcess")
            self._started[name] = make() if in_process else make(target)
        return self._started[name]

    def _fall_back(self, name: str, reason: SolverUnavailable) -> None:
        if name == self._order[-1]:
            others = [other for other in SOLVERS if other not in (name, self.name)]
            raise InputError(str(reason), hint=f"Choose another solver: {', '.join(others)}.") from None
        self._say_once("fallback", f"{reason}; using CBC{' for problems past its limit' if reason.for_size else ''}")
        if not reason.for_size:
            self._order = [other for other in self._order if other != name]

    def _say_once(self, topic: str, message: str) -> None:
        if topic not in self._said:
            self._said.add(topic)
            log.warning(message)


def _scaled(problem: Problem) -> tuple[Problem, float]:
    """Solvers pass over gains below their tolerances, about 1e-5, so the objective is magnified, by this factor."""
    scale = min(_SCALE, _LARGEST_COST / max(np.abs(problem.gain).max(), 1))
    return replace(problem, gain=np.where(problem.gain == TIE, 0, problem.gain * scale)), scale
