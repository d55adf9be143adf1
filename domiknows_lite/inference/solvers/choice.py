"""Picks a solver when one is first needed, falls back from Gurobi to CBC, and checks every answer."""

from __future__ import annotations

import copy
import logging
from collections.abc import Callable, Iterator
from dataclasses import replace
from pkgutil import resolve_name
from typing import Protocol, TypeVar

import numpy as np

from domiknows_lite.inference.problem import TIE, Problem
from domiknows_lite.inference.solvers.answer import UNKNOWN, LpResult, SolverResult, SolverUnavailable
from domiknows_lite.util.errors import InputError, did_you_mean

log = logging.getLogger(__name__)

_BACKENDS = {
    "gurobi": ("gurobi:Gurobi", "gurobipy"),
    "cbc": ("cbc:Cbc", "cylp"),
    "highs": ("highs:Highs", "highspy"),
}
SOLVERS = ("auto", *_BACKENDS)

_SCALE, _LARGEST_COST = 1e4, 1e8
_Result = TypeVar("_Result")


class Backend(Protocol):
    def solve(self, problem: Problem, seconds: float, warm_start: bool) -> SolverResult:
        """`warm_start` matters only to a solver whose own root LP ignores the time limit."""

    def solve_relaxation(self, problem: Problem, seconds: float) -> LpResult | None: ...


class Solver:
    """The solver of this `name`. "auto" is Gurobi where its licence allows, and otherwise CBC."""

    def __init__(self, name: str = "auto") -> None:
        if name not in SOLVERS:
            raise InputError(
                f"there is no solver `{name}`", hint=did_you_mean(name, SOLVERS, f"Choose from {SOLVERS}.")
            )
        self.name = name
        self._order = ["gurobi", "cbc"] if name == "auto" else [name]
        self._started: dict[str, Backend] = {}
        self._said: set[str] = set()
        self._warm_start = False

    def warm_started(self) -> Solver:
        """The same solver, set to start each MIP from a basis of its LP relaxation that it finds within the limit."""
        solver = copy.copy(self)
        solver._warm_start = True
        return solver

    def require(self) -> None:
        """Fail now, rather than hours into a run, if a solver that was asked for by name cannot start."""
        try:
            if self.name != "auto":
                self._backend(self.name)
        except SolverUnavailable as reason:
            self._fall_back(self.name, reason)

    def solve(self, problem: Problem, seconds: float) -> SolverResult:
        """The best 0-1 values found in that time. The problem's terms must be in row order."""
        scaled, scale = _scaled(problem)
        for name, answer in self._attempts(lambda backend: backend.solve(scaled, seconds, self._warm_start)):
            if answer.values is None or problem.allows(answer.values):
                return replace(answer, upper_bound=answer.upper_bound / scale)
            self._say_once("wrong", f"{name} gave an answer that breaks a constraint; it was not used")
        return UNKNOWN

    def solve_relaxation(self, problem: Problem, seconds: float) -> LpResult | None:
        """The optimum of the LP relaxation. None if there is none, or if the time runs out."""
        scaled, scale = _scaled(problem)
        _, answer = next(self._attempts(lambda backend: backend.solve_relaxation(scaled, seconds)))
        return answer and LpResult(answer.values, answer.duals / scale)

    def _attempts(self, call: Callable[[Backend], _Result]) -> Iterator[tuple[str, _Result]]:
        """The name and the result of each solver that can run, in order of preference."""
        for name in list(self._order):
            try:
                yield name, call(self._backend(name))
            except SolverUnavailable as reason:
                self._fall_back(name, reason)

    def _backend(self, name: str) -> Backend:
        if name not in self._started:
            target, package = _BACKENDS[name]
            try:
                self._started[name] = resolve_name(f"{__package__}.{target}")()
            except ImportError:
                raise SolverUnavailable(f"{package} is not installed (pip install {package})") from None
        return self._started[name]

    def _fall_back(self, name: str, reason: SolverUnavailable) -> None:
        if name == self._order[-1]:
            others = [other for other in SOLVERS if other not in (name, self.name)]
            raise InputError(str(reason), hint=f"Choose another solver: {', '.join(others)}.") from None
        self._say_once("fallback", f"{reason}; using CBC{' for problems past its limit' if reason.for_size else ''}")
        if not reason.for_size:
            self._order.remove(name)

    def _say_once(self, topic: str, message: str) -> None:
        if topic not in self._said:
            self._said.add(topic)
            log.warning(message)


def _scaled(problem: Problem) -> tuple[Problem, float]:
    """Solvers pass over gains below their tolerances, about 1e-5, so the objective is magnified, by this factor."""
    scale = min(_SCALE, _LARGEST_COST / max(np.abs(problem.gain).max(), 1))
    return replace(problem, gain=np.where(problem.gain == TIE, 0, problem.gain * scale)), scale
