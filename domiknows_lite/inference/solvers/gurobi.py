"""Gurobi, through gurobipy."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from domiknows_lite.inference.problem import Problem
from domiknows_lite.inference.solvers.answer import INFEASIBLE, UNKNOWN, LpResult, SolverResult, SolverUnavailable

_SIZE_LIMIT_EXCEEDED = 10010


class Gurobi:
    def __init__(self) -> None:
        import gurobipy

        self._api = gurobipy
        try:
            self._environment = gurobipy.Env(params={"OutputFlag": 0, "MIPGap": 0, "MIPGapAbs": 0, "Threads": 1})
        except gurobipy.GurobiError as error:
            raise SolverUnavailable(f"Gurobi has no valid licence ({error})") from None

    def solve(self, problem: Problem, seconds: float, warm_start: bool) -> SolverResult:
        codes = self._api.GRB
        with self._optimized(problem, codes.BINARY, seconds) as (model, decisions, _):
            if model.Status in (codes.INFEASIBLE, codes.INF_OR_UNBD):
                return INFEASIBLE
            if not model.SolCount:
                return UNKNOWN
            return SolverResult(np.asarray(decisions.X) > 0.5, model.Status == codes.OPTIMAL, -model.ObjBound)

    def solve_relaxation(self, problem: Problem, seconds: float) -> LpResult | None:
        codes = self._api.GRB
        with self._optimized(problem, codes.CONTINUOUS, seconds) as (model, decisions, rows):
            return LpResult(np.asarray(decisions.X), -np.asarray(rows.Pi)) if model.Status == codes.OPTIMAL else None

    @contextmanager
    def _optimized(self, problem: Problem, variable_type: str, seconds: float) -> Iterator[tuple[Any, Any, Any]]:
        """Gurobi's model after its run, with its variables and its rows."""
        matrix = csr_array(
            (problem.coefficient, problem.column, problem.row_starts()), (len(problem.bound), len(problem))
        )
        try:
            with self._api.Model(env=self._environment) as model:
                decisions = model.addMVar(len(problem), ub=1, vtype=variable_type, obj=-problem.gain)
                rows = model.addMConstr(matrix, decisions, "<", problem.bound)
                model.setParam("TimeLimit", seconds)
                model.optimize()
                if model.Status == self._api.GRB.INTERRUPTED:
                    raise KeyboardInterrupt
                yield model, decisions, rows
        except self._api.GurobiError as error:
            if error.errno == _SIZE_LIMIT_EXCEEDED:
                size = f"{len(problem):,} decisions and {len(problem.bound):,} rows"
                raise SolverUnavailable(f"Gurobi's licence is too small for {size}", for_size=True) from None
            raise SolverUnavailable(f"Gurobi failed ({error})") from None
