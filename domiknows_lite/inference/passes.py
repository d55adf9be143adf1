"""The list of passes that takes a ground problem to its answer."""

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
from domiknows_lite.inference.problem import TIE, Problem, Solution
from domiknows_lite.inference.solvers.answer import UNKNOWN, Answer
from domiknows_lite.inference.solvers.choice import Solver

REDUCTIONS = (propagation, dominance)
SHORTCUTS = (enumeration, elimination)

_VISIBLE_COST = -1e-6


def solve(problem: Problem, solution: Solution, solver: Solver, seconds: np.ndarray, presolve: bool) -> None:
    """Answer a problem of many examples. A solver's time comes out of each example's `seconds`."""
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
        answer = next(filter(None, (shortcut(part) for shortcut in SHORTCUTS)), None) if presolve else None
        if answer is None:
            started = time.monotonic()
            answer = _solve(
                cliques(part) if presolve else part,
                part.atom >= len(solution.labels),
                solver,
                seconds[example],
                presolve,
            )
            seconds[example] -= time.monotonic() - started
            solution.solver_calls += 1
        if answer.values is None:
            (solution.infeasible if answer.proven else solution.unanswered)[example] = True
            continue
        solution.record(part.atom, answer.values)
        if not answer.proven:
            solution.unproven[example] = True
            ceiling = min(answer.ceiling, np.maximum(part.gain, 0).sum())
            solution.gap[example] += max(ceiling - part.gain @ answer.values, 0)


def _examples(problem: Problem) -> list[Problem]:
    example = np.empty(len(problem), np.intp)
    example[problem.column] = problem.example[problem.row]
    return problem.split(example)


def _solve(part: Problem, helpers: np.ndarray, solver: Solver, seconds: float, presolve: bool) -> Answer:
    """A solver cannot see a gain as small as a tie, so the costless decisions that it set are then cut to a minimum."""
    answer = solver.solve(part, seconds) if seconds > 0 else UNKNOWN
    if answer.values is None or not (spare := answer.values & (part.gain == TIE)).any():
        return answer
    gain = np.where(spare, _VISIBLE_COST, part.gain)
    own = replace(part, atom=np.arange(len(part)), gain=gain, example=np.zeros_like(part.example))
    fewest = Solution(np.zeros(len(part), bool), 1)
    solve(own.fix(~spare & ~helpers, answer.values, fewest), fewest, solver, np.array([seconds]), presolve)
    as_good = part.allows(fewest.labels) and part.gain @ fewest.labels >= part.gain @ answer.values
    return replace(answer, values=fewest.labels) if as_good else answer
