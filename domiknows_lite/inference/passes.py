"""The passes that take a ground problem to its solution. Each is exact.

In order: the `REDUCTIONS` fix variables; `components` splits what is left; the first of the `SHORTCUTS` that accepts a
component solves it; and any other component is tightened by `cliques` and goes to an ILP solver.
"""

from __future__ import annotations

import time
from dataclasses import replace

import numpy as np

from domiknows_lite.inference.presolve.cliques import cliques
from domiknows_lite.inference.presolve.components import components
from domiknows_lite.inference.presolve.dominance import dominance
from domiknows_lite.inference.presolve.elimination import elimination
from domiknows_lite.inference.presolve.enumeration import enumeration
from domiknows_lite.inference.presolve.propagation import propagation
from domiknows_lite.inference.problem import TIE, PartialSolution, Problem
from domiknows_lite.inference.solvers.answer import UNKNOWN, SolverResult
from domiknows_lite.inference.solvers.choice import Solver

REDUCTIONS = (propagation, dominance)
"""Each records the variables that it fixes in the solution, and returns the problem that is left."""
SHORTCUTS = (enumeration, elimination)
"""Each solves a component without a solver, or returns None if that would cost too much."""

_VISIBLE_COST = -1e-6


def solve_batch(
    problem: Problem, solution: PartialSolution, solver: Solver, seconds: np.ndarray, presolve: bool
) -> None:
    """Solve a problem of many examples into `solution`. The solver's time is subtracted from each one's `seconds`."""
    if presolve:
        for reduction in REDUCTIONS:
            problem = reduction(problem, solution)
    if not len(problem):
        return
    parts = components(problem) if presolve else _examples(problem)
    # Smallest first: a hard part must not use up the time that an easy one needs.
    for part in sorted(parts, key=len):
        example = part.example[0]
        if solution.infeasible[example] or solution.unanswered[example]:
            continue
        answer = _try_shortcuts(part) if presolve else None
        if answer is None:
            started = time.monotonic()
            helpers = part.atom >= len(solution.labels)
            answer = _call_solver(cliques(part) if presolve else part, helpers, solver, seconds[example], presolve)
            seconds[example] -= time.monotonic() - started
            solution.solver_calls += 1
        _record(part, answer, solution)


def _examples(problem: Problem) -> list[Problem]:
    example = np.empty(len(problem), np.intp)
    example[problem.column] = problem.example[problem.row]
    return problem.split(example)


def _try_shortcuts(part: Problem) -> SolverResult | None:
    return next(filter(None, (shortcut(part) for shortcut in SHORTCUTS)), None)


def _call_solver(part: Problem, helpers: np.ndarray, solver: Solver, seconds: float, presolve: bool) -> SolverResult:
    """Solve one part with the ILP solver, then break ties towards false.

    A gain of `TIE` is below a solver's tolerance, so it may set such decisions for no reason. A second, smaller problem
    over only those and the `helpers` keeps as few of them as it can.
    """
    answer = solver.solve(part, seconds) if seconds > 0 else UNKNOWN
    if answer.values is None or not (tied := answer.values & (part.gain == TIE)).any():
        return answer
    gain = np.where(tied, _VISIBLE_COST, part.gain)
    ties = replace(part, atom=np.arange(len(part)), gain=gain, example=np.zeros_like(part.example))
    fewest = PartialSolution(np.zeros(len(part), bool), 1)
    solve_batch(ties.fix(~tied & ~helpers, answer.values, fewest), fewest, solver, np.array([seconds]), presolve)
    as_good = part.allows(fewest.labels) and part.gain @ fewest.labels >= part.gain @ answer.values
    return replace(answer, values=fewest.labels) if as_good else answer


def _record(part: Problem, answer: SolverResult, solution: PartialSolution) -> None:
    example = part.example[0]
    if answer.values is None:
        (solution.infeasible if answer.proven else solution.unanswered)[example] = True
        return
    solution.record(part.atom, answer.values)
    if not answer.proven:
        solution.unproven[example] = True
        upper_bound = min(answer.upper_bound, np.maximum(part.gain, 0).sum())
        solution.gap[example] += max(upper_bound - part.gain @ answer.values, 0)
