"""CBC, through CyLP, which has no way to give it a first answer."""

from __future__ import annotations

import signal
import time
from typing import Any

import numpy as np

from domiknows_lite.inference.problem import Problem
from domiknows_lite.inference.solvers.answer import INFEASIBLE, UNKNOWN, LpResult, SolverResult

_OPTIMAL = 0
_LEAST_CARRY = 10
_SHARE_OF_TIME = 0.9
"""CBC counts processor time, and looks at it seldom. If it is killed, its answer is lost."""


class Cbc:
    def __init__(self) -> None:
        from cylp import cy

        self._api = cy

    def solve(self, problem: Problem, deadline: float, start: np.ndarray | None) -> SolverResult:
        relaxation = self._relaxation(problem)
        relaxation.dual()  # CBC's own first LP can stall for minutes on a large, degenerate problem
        relaxation.copyInIntegerInformation(np.ones(len(problem), np.uint8))
        model = relaxation.getCbcModel()
        model.logLevel = 0
        model.allowableGap = model.allowableFractionGap = 0
        started = time.monotonic()
        if (seconds := _SHARE_OF_TIME * (deadline - started)) <= 0:
            return UNKNOWN
        model.maximumSeconds = seconds
        handler = signal.getsignal(signal.SIGINT)
        model.solve()
        signal.signal(signal.SIGINT, handler)  # CBC leaves its own, which points at this model
        # CBC can call a problem infeasible when its preprocessing was merely stopped.
        in_time = time.monotonic() - started < seconds
        if "infeasible" in model.status:
            return _infeasible(problem, deadline) if in_time else UNKNOWN
        values = np.array(model.primalVariableSolution) > 0.5
        if model.status == "solution":
            return SolverResult(values, proven=in_time, upper_bound=-model.bestPossibleObjValue)
        return SolverResult(values, False, -model.bestPossibleObjValue) if problem.allows(values) else UNKNOWN

    def solve_relaxation(self, problem: Problem, deadline: float) -> LpResult | None:
        (relaxation := self._relaxation(problem)).dual()
        if relaxation.getStatusCode() != _OPTIMAL:
            return None
        return LpResult(np.array(relaxation.primalVariableSolution), -np.array(relaxation.dualConstraintSolution))

    def _relaxation(self, problem: Problem) -> Any:
        terms = problem.row.astype(np.int32), problem.column.astype(np.int32), problem.coefficient.astype(float)
        matrix = self._api.CyCoinPackedMatrix(True, *terms)
        relaxation = self._api.CyClpSimplex()
        relaxation.logLevel = 0
        no_floor = np.full(len(problem.bound), -relaxation.getCoinInfinity())
        limits = np.zeros(len(problem)), np.ones(len(problem))
        relaxation.loadProblem(matrix, *limits, -problem.gain, no_floor, problem.bound.astype(float))
        return relaxation


def _infeasible(problem: Problem, deadline: float) -> SolverResult:
    """CBC's preprocessing, which CyLP cannot switch off, wrongly rules out some sums with carries. HiGHS checks."""
    if np.abs(problem.coefficient).max(initial=0) < _LEAST_CARRY:
        return INFEASIBLE
    from domiknows_lite.inference.solvers.highs import Highs

    return Highs().solve(problem, deadline, None)
