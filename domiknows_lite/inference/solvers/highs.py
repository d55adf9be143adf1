"""HiGHS, through highspy."""

from __future__ import annotations

import time
from typing import Any

import numpy as np

from domiknows_lite.inference.problem import Problem
from domiknows_lite.inference.solvers.answer import INFEASIBLE, UNKNOWN, LpResult, SolverResult

_OPTIONS = {"output_flag": False, "mip_rel_gap": 0.0, "mip_abs_gap": 0.0}


class Highs:
    def __init__(self) -> None:
        import highspy

        self._api = highspy

    def solve(self, problem: Problem, deadline: float, start: np.ndarray | None) -> SolverResult:
        api, model, columns = self._api, self._model(problem), len(problem)
        model.changeColsIntegrality(columns, np.arange(columns, dtype=np.int32), np.ones(columns, np.uint8))
        if start is not None:
            given = np.flatnonzero(~np.isnan(start))
            model.setSolution(len(given), given.astype(np.int32), start[given])
        _run(model, deadline)
        status, solution = model.getModelStatus(), model.getSolution()
        if status in (api.HighsModelStatus.kInfeasible, api.HighsModelStatus.kUnboundedOrInfeasible):
            return INFEASIBLE
        if not solution.value_valid:
            return UNKNOWN
        values = np.array(solution.col_value) > 0.5
        return SolverResult(values, status == api.HighsModelStatus.kOptimal, -model.getInfo().mip_dual_bound)

    def solve_relaxation(self, problem: Problem, deadline: float) -> LpResult | None:
        model = self._model(problem)
        model.setOptionValue("presolve", "off")  # it takes longer than it saves
        _run(model, deadline)
        if model.getModelStatus() != self._api.HighsModelStatus.kOptimal:
            return None
        solution = model.getSolution()
        return LpResult(np.array(solution.col_value), -np.array(solution.row_dual))

    def _model(self, problem: Problem) -> Any:
        model: Any = self._api.Highs()
        columns, rows = len(problem), len(problem.bound)
        for name, value in _OPTIONS.items():
            model.setOptionValue(name, value)
        model.addCols(columns, -problem.gain, np.zeros(columns), np.ones(columns), 0, [], [], [])
        terms = problem.row_starts()[:-1].astype(np.int32), problem.column.astype(np.int32), problem.coefficient
        model.addRows(rows, np.full(rows, -np.inf), problem.bound, len(problem.column), *terms)
        return model


def _run(model: Any, deadline: float) -> None:
    model.setOptionValue("time_limit", max(deadline - time.monotonic(), 0.0))
    model.run()
