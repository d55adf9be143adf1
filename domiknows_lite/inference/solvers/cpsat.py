"""OR-Tools' CP-SAT, which works in whole numbers and has no LP to give."""

from __future__ import annotations

import time
from itertools import pairwise

import numpy as np

from domiknows_lite.inference.problem import Problem
from domiknows_lite.inference.solvers.answer import INFEASIBLE, UNKNOWN, SolverResult

_MOST_UNITS = 1e6
"""In a gain of one. `Solver` has magnified the gains already, so ten decimal places count."""


class CpSat:
    def __init__(self) -> None:
        from ortools.sat.python import cp_model

        self._api = cp_model

    def solve(self, problem: Problem, deadline: float, start: np.ndarray | None) -> SolverResult:
        api, model = self._api, self._api.CpModel()
        decisions = [model.new_bool_var("") for _ in range(len(problem))]
        columns, coefficients = problem.column.tolist(), problem.coefficient.astype(np.int64).tolist()
        for (first, end), bound in zip(pairwise(problem.row_starts().tolist()), problem.bound.tolist(), strict=True):
            row = model.proto.constraints.add().linear
            row.vars.extend(columns[first:end])
            row.coeffs.extend(coefficients[first:end])
            row.domain.extend([api.INT_MIN, int(bound)])
        units = min(_MOST_UNITS, 2**53 / (np.abs(problem.gain).sum() + 1))
        model.maximize(api.LinearExpr.weighted_sum(decisions, np.rint(units * problem.gain).astype(np.int64).tolist()))
        for decision, value in zip(decisions, [] if start is None else start.tolist(), strict=False):
            if not np.isnan(value):
                model.add_hint(decision, bool(value))
        solver = api.CpSolver()
        solver.parameters.max_time_in_seconds = max(deadline - time.monotonic(), 0)
        solver.parameters.num_workers = 1
        solver.parameters.linearization_level = 2  # by default, a single worker leaves clauses out of its LP
        solver.parameters.catch_sigint_signal = False
        if (status := solver.solve(model)) not in (api.OPTIMAL, api.FEASIBLE):
            return INFEASIBLE if status == api.INFEASIBLE else UNKNOWN
        values = np.array(list(solver.response_proto.solution), bool)
        return SolverResult(values, status == api.OPTIMAL, solver.best_objective_bound / units)
