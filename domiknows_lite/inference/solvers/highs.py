"""HiGHS, through highspy."""

from __future__ import annotations

import numpy as np

from domiknows_lite.inference.problem import Problem
from domiknows_lite.inference.solvers.answer import INFEASIBLE, UNKNOWN, SolverResult

_OPTIONS = {"output_flag": False, "mip_rel_gap": 0.0, "mip_abs_gap": 0.0}


class Highs:
    def __init__(self) -> None:
        import highspy

        self._api = highspy

    def solve(self, problem: Problem, seconds: float) -> SolverResult:
        api, columns, rows = self._api, len(problem), len(problem.bound)
        model = api.Highs()
        for name, value in {**_OPTIONS, "time_limit": float(seconds)}.items():
            model.setOptionValue(name, value)  # type: ignore[call-overload]
        model.addCols(columns, -problem.gain, np.zeros(columns), np.ones(columns), 0, [], [], [])  # type: ignore[arg-type]
        model.changeColsIntegrality(columns, np.arange(columns, dtype=np.int32), np.ones(columns, np.uint8))
        terms = problem.row_starts()[:-1].astype(np.int32), problem.column.astype(np.int32), problem.coefficient
        model.addRows(rows, np.full(rows, -np.inf), problem.bound, len(problem.column), *terms)
        model.run()
        status, solution = model.getModelStatus(), model.getSolution()
        if status in (api.HighsModelStatus.kInfeasible, api.HighsModelStatus.kUnboundedOrInfeasible):
            return INFEASIBLE
        if not solution.value_valid:
            return UNKNOWN
        values = np.array(solution.col_value) > 0.5
        return SolverResult(values, status == api.HighsModelStatus.kOptimal, -model.getInfo().mip_dual_bound)
