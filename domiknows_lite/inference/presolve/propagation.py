"""Fixes the decisions that some row leaves no choice."""

from __future__ import annotations

import numpy as np

from domiknows_lite.inference.problem import PartialSolution, Problem

_MOST_ROUNDS = 24


def propagation(problem: Problem, solution: PartialSolution) -> Problem:
    for _ in range(_MOST_ROUNDS):
        slack = problem.bound - problem.row_sums(np.minimum(problem.coefficient, 0))
        forcing = np.abs(problem.coefficient) > slack[problem.row]
        if not forcing.any():
            break
        fixed, values = np.zeros((2, len(problem)), bool)
        fixed[problem.column[forcing]] = True
        values[problem.column[forcing]] = problem.coefficient[forcing] < 0
        problem = problem.fix(fixed, values, solution)
    return problem
