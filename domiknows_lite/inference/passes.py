"""The passes that take a ground problem to its solution. Each is exact.

In order: the `REDUCTIONS` fix variables; `components` splits what is left; the first of the `SHORTCUTS` that accepts a
component solves it; and any other component is tightened by `cliques` and goes to an ILP solver.
"""

from __future__ import annotations

import time
from collections.abc import Callable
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
from domiknows_lite.inference.structures.minimum_cut import closure
from domiknows_lite.inference.structures.recognition import textbook_algorithm
from domiknows_lite.inference.time_sharing import GRACE
from domiknows_lite.util.deadline import OutOfTime, check_deadline, time_left

REDUCTIONS = (closure, propagation, dominance)
"""Each records the variables that it fixes in the solution, and returns the problem that is left."""
SHORTCUTS = (enumeration, textbook_algorithm, elimination)
"""Each solves a component without a solver, or returns None if it cannot do so cheaply."""

LEAST_TERMS_FOR_A_START = 5000
"""A solver is done with a smaller part sooner than a first answer could be found for it."""
_VISIBLE_COST = -1e-6

Start = Callable[[Problem, float], np.ndarray | None]
"""Gives a valid answer for a part, from which a solver can begin. It is told the seconds that are left."""


class Proven(Exception):
    """A `Start` has found the best labels of the whole example, so it is left unanswered here."""


def solve_batch(
    problem: Problem,
    solution: PartialSolution,
    solver: Solver,
    seconds: np.ndarray,
    presolve: bool,
    start: Start | None = None,
) -> None:
    """Solve a problem of many examples into `solution`. The solver's time is subtracted from each one's `seconds`."""
    for reduction in REDUCTIONS if presolve else ():
        problem = reduction(problem, solution) if len(problem) else problem
    if not len(problem):
        return
    # Smallest first: a hard part must not use up the time that an easy one needs.
    for part in sorted(components(problem) if presolve else problem.by_example(), key=len):
        check_deadline()
        example = int(part.example[0])
        if solution.infeasible[example] or solution.unanswered[example]:
            continue
        answer = _try_shortcuts(part) if presolve else None
        if answer is None and presolve and (costless := _costless(part)).any():
            solve_batch(part.fix(costless, costless, solution), solution, solver, seconds, presolve, start)
            if not solution.unanswered[example]:
                solution.record(part.atom[costless], np.zeros(costless.sum(), bool))
                needed = part.fix(~costless, solution.labels[part.atom], solution)
                solve_batch(
                    replace(needed, gain=np.full(len(needed), _VISIBLE_COST)), solution, solver, seconds, presolve
                )
            continue
        if answer is None:
            # The steps before this one have not yet been taken from `seconds`.
            end = (started := time.monotonic()) + min(seconds[example], time_left() - GRACE)
            try:
                first = start(part, end - started) if start and len(part.row) >= LEAST_TERMS_FOR_A_START else None
            except Proven:
                answer = UNKNOWN
            else:
                answer = _call_solver(cliques(part) if presolve else part, solver, end, presolve, first)
                solution.solver_calls += 1
            seconds[example] -= time.monotonic() - started
        _record(part, answer, solution)


def _try_shortcuts(part: Problem) -> SolverResult | None:
    for shortcut in SHORTCUTS:
        if answer := shortcut(part):
            return answer if answer.algorithm else replace(answer, algorithm=shortcut.__name__)
    return None


def _costless(part: Problem) -> np.ndarray:
    """The unscored decisions that no row minds being true, such as the type of a relation's part.

    With those true, the rest may have a structure. They are then kept only where they are needed.
    """
    costless = (part.gain == TIE) & ~part.is_helper.any()
    costless[part.column[part.coefficient > 0]] = False
    return costless


def _call_solver(part: Problem, solver: Solver, end: float, presolve: bool, start: np.ndarray | None) -> SolverResult:
    """Solve one part with the ILP solver, then break ties towards false.

    A gain of `TIE` is below a solver's tolerance, so it may set such decisions for no reason. A second, smaller problem
    over only those and the helpers keeps as few of them as it can.
    """
    answer = solver.solve(part, seconds, start) if (seconds := end - time.monotonic()) > 0 else UNKNOWN
    if answer.values is None or not (tied := answer.values & (part.gain == TIE)).any():
        return answer
    gain = np.where(tied, _VISIBLE_COST, part.gain)
    ties = Problem(np.arange(len(part)), gain, part.row, part.column, part.coefficient, part.bound, 0 * part.example)
    fewest = PartialSolution(np.zeros(len(part), bool), 1)
    try:
        left = ties.fix(~tied & ~part.is_helper, answer.values, fewest)
        solve_batch(left, fewest, solver, np.array([end - time.monotonic()]), presolve)
    except OutOfTime:
        return answer
    as_good = part.allows(fewest.labels) and part.gain @ fewest.labels >= part.gain @ answer.values
    return replace(answer, values=fewest.labels) if as_good else answer


def _record(part: Problem, answer: SolverResult, solution: PartialSolution) -> None:
    example = int(part.example[0])
    if answer.algorithm:
        solution.algorithms[example][answer.algorithm] += int(part.atom.searchsorted(part.first_helper))
    if answer.values is None:
        (solution.infeasible if answer.proven else solution.unanswered)[example] = True
        return
    solution.record(part.atom, answer.values)
    if not answer.proven:
        solution.unproven[example] = True
        upper_bound = min(answer.upper_bound, np.maximum(part.gain, 0).sum())
        solution.gap[example] += max(upper_bound - part.gain @ answer.values, 0)
