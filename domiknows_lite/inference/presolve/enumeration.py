"""Solves a component of a few decisions by trying every labelling."""

from __future__ import annotations

from functools import cache

import numpy as np

from domiknows_lite.inference.problem import Problem
from domiknows_lite.inference.solvers.answer import INFEASIBLE, SolverResult

MOST_DECISIONS = 10
_MOST_ROWS = 200


@cache
def labellings(size: int) -> np.ndarray:
    """By decision and labelling, 0 or 1."""
    return (np.arange(2**size) >> np.arange(size)[:, None] & 1).astype(float)


def enumeration(problem: Problem) -> SolverResult | None:
    if len(problem) > MOST_DECISIONS or len(problem.bound) > _MOST_ROWS:
        return None
    every = labellings(len(problem))
    matrix = np.zeros((len(problem.bound), len(problem)))
    matrix[problem.row, problem.column] = problem.coefficient
    allowed = (matrix @ every <= problem.bound[:, None]).all(axis=0)
    best = np.where(allowed, problem.gain @ every, -np.inf).argmax()
    return SolverResult(every[:, best] > 0, proven=True) if allowed[best] else INFEASIBLE
