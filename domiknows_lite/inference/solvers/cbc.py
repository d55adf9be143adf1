"""CBC, in process through CyLP."""

from __future__ import annotations

import time
from typing import Any

import numpy as np

from domiknows_lite.inference.problem import Problem
from domiknows_lite.inference.solvers.answer import INFEASIBLE, UNKNOWN, LpResult, SolverResult

_PIVOTS_BETWEEN_CLOCK_READS = 5000
_OPTIMAL, _STOPPED = 0, 3
_LEAST_CARRY = 10


class Cbc:
    def __init__(self) -> None:
        from cylp import cy

        self._api = cy

    def solve(self, problem: Problem, seconds: float, warm_start: bool) -> SolverResult:
        relaxation = self._relaxation(problem)
        if warm_start:
            # CBC's own first LP has no time limit, and can stall for minutes on a large, degenerate problem.
            deadline = time.monotonic() + seconds
            _dual_simplex(relaxation, seconds)
            if (seconds := deadline - time.monotonic()) <= 0:
                return UNKNOWN
        relaxation.copyInIntegerInformation(np.ones(len(problem), np.uint8))
        model = relaxation.getCbcModel()
        model.logLevel = 0
        model.allowableGap = model.allowableFractionGap = 0
        model.maximumSeconds = seconds
        started = time.monotonic()
        model.solve()
        # CBC can call a problem infeasible when its preprocessing was merely stopped.
        in_time = time.monotonic() - started < seconds
        if "infeasible" in model.status:
            return _infeasible(problem, seconds - (time.monotonic() - started)) if in_time else UNKNOWN
        values = np.array(model.primalVariableSolution) > 0.5
        if model.status == "solution":
            return SolverResult(values, proven=in_time, upper_bound=-model.bestPossibleObjValue)
        return SolverResult(values, False, -model.bestPossibleObjValue) if problem.allows(values) else UNKNOWN

    def solve_relaxation(self, problem: Problem, seconds: float) -> LpResult | None:
        if not _dual_simplex(relaxation := self._relaxation(problem), seconds):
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


def _infeasible(problem: Problem, seconds: float) -> SolverResult:
    """CBC's preprocessing, which CyLP cannot switch off, wrongly rules out some sums with carries. HiGHS checks."""
    if np.abs(problem.coefficient).max(initial=0) < _LEAST_CARRY:
        return INFEASIBLE
    from domiknows_lite.inference.solvers.highs import Highs

    return Highs().solve(problem, seconds, warm_start=False)


def _dual_simplex(relaxation: Any, seconds: float) -> bool:
    """Whether it reached the optimum. CyLP gives it no time limit, so it is stopped now and then, and resumed."""
    deadline, usual, status = time.monotonic() + seconds, relaxation.maxNumIteration, _STOPPED
    relaxation.maxNumIteration = _PIVOTS_BETWEEN_CLOCK_READS
    while status == _STOPPED and time.monotonic() < deadline:
        relaxation.dual()
        status = relaxation.getStatusCode()
    relaxation.maxNumIteration = usual
    return status == _OPTIMAL
