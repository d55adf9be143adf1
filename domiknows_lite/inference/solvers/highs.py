"""HiGHS, through highspy."""

from __future__ import annotations

from typing import Any

import numpy as np

from domiknows_lite.inference.problem import Problem
from domiknows_lite.inference.solvers.answer import INFEASIBLE, UNKNOWN, LpResult, SolverResult

_OPTIONS = {"output_flag": False, "mip_rel_gap": 0.0, "mip_abs_gap": 0.0}


class Highs:
    def __init__(self) -> None:
        import highspy

        self._api = highspy

    def solve(self, problem: Problem, seconds: float, warm_start: bool) -> SolverResult:
        api, model, columns = self._api, self._model(problem, seconds), len(problem)
        model.changeColsIntegrality(columns, np.arange(columns, dtype=np.int32), np.ones(columns, np.uint8))
        model.run()
        status, solution = model.getModelStatus(), model.getSolution()
        if status in (api.HighsModelStatus.kInfeasible, api.HighsModelStatus.kUnboundedOrInfeasible):
            return INFEASIBLE
        if not solution.value_valid:
            return UNKNOWN
        values = np.array(solution.col_value) > 0.5
        return SolverResult(values, status == api.HighsModelStatus.kOptimal, -model.getInfo().mip_dual_bound)

    def solve_relaxation(self, problem: Problem, seconds: float) -> LpResult | None:
        model = self._model(problem, seconds)
        model.setOptionValue("presolve", "off")  # it takes longer than it saves
        model.run()
        if model.getModelStatus() != self._api.HighsModelStatus.kOptimal:
            return None
        solution = model.getSolution()
        return LpResult(np.array(solution.col_value), -np.array(solution.row_dual))

    def _model(self, problem: Problem, seconds: float) -> Any:
        model: Any = self._api.Highs()
        columns, rows = len(problem), len(problem.bound)
        for name, value in {**_OPTIONS, "time_limit": float(seconds)}.items():
            model.setOptionValue(name, value)
        model.addCols(columns, -problem.gain, np.zeros(columns), np.ones(columns), 0, [], [], [])
        terms = problem.row_starts()[:-1].astype(np.int32), problem.column.astype(np.int32), problem.coefficient
        model.addRows(rows, np.full(rows, -np.inf), problem.bound, len(problem.column), *terms)
        return model
