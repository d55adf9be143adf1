"""Solves a problem whose LP relaxation is nearly tight, given a good answer to beat.

A MIP solver spends far longer in presolve on such a problem than the LP takes, so it gets only what the LP leaves open.
"""

from __future__ import annotations

import time

import numpy as np

from domiknows_lite.inference.passes import solve_batch
from domiknows_lite.inference.problem import PartialSolution, Problem
from domiknows_lite.inference.solvers.answer import UNKNOWN, SolverResult
from domiknows_lite.inference.solvers.choice import Solver

_TOLERANCE = 1e-6


def improve_on(incumbent_gain: float, problem: Problem, solver: Solver, seconds: float) -> SolverResult:
    """The best values of a problem of one example, if they gain more than the incumbent.

    No values with `proven` means that the incumbent is optimal. `problem.atom` must number the columns from 0, and
    the terms must be in row order.
    """
    deadline = time.monotonic() + seconds
    if (lp := solver.solve_relaxation(problem, seconds)) is None:
        return UNKNOWN
    # Any duals that are not negative give a valid bound, so the proof does not rest on the solver's tolerances.
    duals = lp.duals.clip(min=0)
    reduced_gain = problem.gain - np.bincount(problem.column, problem.coefficient * duals[problem.row], len(problem))
    upper_bound = float(duals @ problem.bound + reduced_gain.clip(min=0).sum())
    best, lower_bound = None, incumbent_gain

    def solve_rest(fixed: np.ndarray, values: np.ndarray) -> SolverResult:
        nonlocal best, lower_bound
        answer = _solve_with_fixed(problem, fixed, values, solver, deadline - time.monotonic())
        if answer.values is not None and (gain := float(problem.gain @ answer.values)) > lower_bound + _TOLERANCE:
            best, lower_bound = answer.values, gain
        return answer

    if upper_bound > lower_bound + _TOLERANCE:
        # RENS (Berthold, 2014): keep the LP's integral values, which are often all, and solve for the others.
        solve_rest(np.minimum(lp.values, 1 - lp.values) < _TOLERANCE, lp.values > 0.5)
    if upper_bound > lower_bound + _TOLERANCE:
        # Reduced-cost fixing: to go against a column's reduced gain lowers the bound by that much.
        rest = solve_rest(np.abs(reduced_gain) > upper_bound - lower_bound + _TOLERANCE, reduced_gain > 0)
        if not rest.proven:
            return SolverResult(best, False, max(min(upper_bound, rest.upper_bound), lower_bound))
    return SolverResult(best, True, lower_bound)


def _solve_with_fixed(
    problem: Problem, fixed: np.ndarray, values: np.ndarray, solver: Solver, seconds: float
) -> SolverResult:
    """The best answer in which the `fixed` columns have these `values`."""
    solution = PartialSolution(problem.gain > 0, 1)
    solve_batch(problem.fix(fixed, values, solution), solution, solver, np.array([seconds]), presolve=True)
    if solution.infeasible[0] or solution.unanswered[0]:
        return SolverResult(None, proven=bool(solution.infeasible[0]))
    return SolverResult(
        solution.labels, not solution.unproven[0], float(problem.gain @ solution.labels + solution.gap[0])
    )
