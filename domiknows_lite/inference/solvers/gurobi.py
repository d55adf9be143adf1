"""Gurobi, through gurobipy."""

from __future__ import annotations

import os
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from domiknows_lite.inference.problem import Problem
from domiknows_lite.inference.solvers.answer import INFEASIBLE, UNKNOWN, LpResult, SolverResult, SolverUnavailable

_SIZE_LIMIT_EXCEEDED = 10010
_FREE_SIZE = 2000
"""The variables, and the rows, that the free licence allows."""
_SETTINGS = {"OutputFlag": 0, "MIPGap": 0, "MIPGapAbs": 0, "Threads": 1}


class Gurobi:
    def __init__(self) -> None:
        try:
            import gurobipy
        except ImportError as error:
            raise SolverUnavailable(f"gurobipy cannot be imported ({error})") from None
        self._api = gurobipy
        self._idle = defaultdict[int, list[Any]](list)
        """Environments by process, since one may serve neither two threads at once nor a forked child."""

    def start(self, wait: bool) -> None:
        if wait:  # an environment may take one of a licence's tokens, and it is quick to make
            self._idle[os.getpid()].append(self._environment())

    def solve(self, problem: Problem, deadline: float, start: np.ndarray | None) -> SolverResult:
        codes = self._api.GRB
        with self._model_of(problem, codes.BINARY) as (model, decisions, _):
            if start is not None:
                decisions.Start = np.where(np.isnan(start), codes.UNDEFINED, start)
            self._optimize(model, deadline)
            if model.Status in (codes.INFEASIBLE, codes.INF_OR_UNBD):
                return INFEASIBLE
            if not model.SolCount:
                return UNKNOWN
            return SolverResult(np.asarray(decisions.X) > 0.5, model.Status == codes.OPTIMAL, -model.ObjBound)

    def solve_relaxation(self, problem: Problem, deadline: float) -> LpResult | None:
        codes = self._api.GRB
        with self._model_of(problem, codes.CONTINUOUS) as (model, decisions, rows):
            self._optimize(model, deadline)
            return LpResult(np.asarray(decisions.X), -np.asarray(rows.Pi)) if model.Status == codes.OPTIMAL else None

    def _optimize(self, model: Any, deadline: float) -> None:
        """In Gurobi's own thread. Its plain `optimize` takes Ctrl-C for itself, and prints that it has."""
        started = time.monotonic()
        model.optimizeAsync()
        try:
            while model.Status == self._api.GRB.INPROGRESS and (now := time.monotonic()) < deadline:
                time.sleep(min((now - started) / 20, 0.01))
        finally:
            model.terminate()
            model.sync()

    @cached_property
    def _is_limited(self) -> bool:
        """Asked with a trivial model, since Gurobi refuses a large one only after it has been built."""
        with self._model() as model:
            model.addMVar(_FREE_SIZE + 1)
            try:
                self._optimize(model, np.inf)
            except self._api.GurobiError as error:
                return bool(error.errno == _SIZE_LIMIT_EXCEEDED)
        return False

    @contextmanager
    def _model_of(self, problem: Problem, variable_type: str) -> Iterator[tuple[Any, Any, Any]]:
        """Gurobi's model, with its variables and its rows."""
        rows, columns = shape = len(problem.bound), len(problem)
        if max(shape) > _FREE_SIZE and self._is_limited:
            message = f"Gurobi's licence is too small for {columns:,} decisions and {rows:,} rows"
            raise SolverUnavailable(message, for_size=True)
        matrix = csr_array((problem.coefficient, problem.column, problem.row_starts()), shape)
        with self._model() as model:
            decisions = model.addMVar(columns, ub=1, vtype=variable_type, obj=-problem.gain)
            yield model, decisions, model.addMConstr(matrix, decisions, "<", problem.bound)

    @contextmanager
    def _model(self) -> Iterator[Any]:
        idle, environment = self._idle[os.getpid()], self._environment()
        try:
            with self._api.Model(env=environment) as model:
                yield model
        except self._api.GurobiError as error:
            if error.errno == _SIZE_LIMIT_EXCEEDED:
                raise SolverUnavailable("Gurobi's licence is too small for this problem", for_size=True) from None
            raise SolverUnavailable(f"Gurobi failed ({error})") from None
        finally:
            idle.append(environment)

    def _environment(self) -> Any:
        try:
            return self._idle[os.getpid()].pop()
        except IndexError:
            pass
        try:
            return self._api.Env(params=_SETTINGS)
        except self._api.GurobiError as error:
            raise SolverUnavailable(f"Gurobi has no valid licence ({error})") from None
