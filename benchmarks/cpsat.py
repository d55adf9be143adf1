"""OR-Tools' CP-SAT as a solver backend, for `solvers.py` to measure."""

import os
import time
from itertools import pairwise

import numpy as np

from domiknows_lite.inference.solvers.answer import INFEASIBLE, UNKNOWN, SolverResult


class CpSat:
    def __init__(self):
        from ortools.sat.python import cp_model

        self._api = cp_model

    def solve(self, problem, deadline, start):
        api, model = self._api, self._api.CpModel()
        decisions = [model.new_bool_var("") for _ in range(len(problem))]
        columns, coefficients = problem.column.tolist(), problem.coefficient.astype(int).tolist()
        for (first, end), bound in zip(pairwise(problem.row_starts().tolist()), problem.bound.tolist(), strict=True):
            row = model.proto.constraints.add().linear
            row.vars.extend(columns[first:end])
            row.coeffs.extend(coefficients[first:end])
            row.domain.extend([api.INT_MIN, int(bound)])
        units = 1e5  # of the gains as `Solver` scales them, which leaves nine decimal places
        model.maximize(api.LinearExpr.weighted_sum(decisions, np.rint(units * problem.gain).astype(int).tolist()))
        for column in np.flatnonzero(~np.isnan(start)) if start is not None else ():
            model.add_hint(decisions[column], bool(start[column]))
        solver = api.CpSolver()
        solver.parameters.max_time_in_seconds = max(deadline - time.monotonic(), 0)
        solver.parameters.num_workers = int(os.environ.get("CPSAT_WORKERS", 1))
        solver.parameters.linearization_level = 2  # by default, one worker leaves clauses out of its LP
        solver.parameters.catch_sigint_signal = False
        if (status := solver.solve(model)) not in (api.OPTIMAL, api.FEASIBLE):
            return INFEASIBLE if status == api.INFEASIBLE else UNKNOWN
        values = np.array(list(solver.response_proto.solution), bool)
        return SolverResult(values, status == api.OPTIMAL, solver.best_objective_bound / units)
