"""Exact inference: the best labels of a batch, grounding only what stands between them and the local best."""

from __future__ import annotations

import time
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from domiknows_lite.grounding.arrays import sorted_set
from domiknows_lite.grounding.batching import halve_and_retry
from domiknows_lite.grounding.constraints import Constraints, Grounder, GroundingTooLarge
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.grounding.rows import Rows, stacked
from domiknows_lite.inference.passes import solve
from domiknows_lite.inference.presolve.lazy_rules import LazyRules
from domiknows_lite.inference.presolve.taxonomy import Taxonomy
from domiknows_lite.inference.problem import Problem, Solution
from domiknows_lite.inference.solvers.choice import Solver

DEFAULT_TIME_LIMIT = 60.0


class Status(IntEnum):
    OPTIMAL = 0
    FEASIBLE = 1
    INFEASIBLE = 2
    UNKNOWN = 3


@dataclass(slots=True)
class Assignment:
    """`labels` has a place per atom, and means nothing in an example that is infeasible or unknown."""

    labels: np.ndarray
    status: np.ndarray
    gap: np.ndarray
    """How much higher the best objective may be; NaN where no bound is known."""
    solver_calls: int = 0

    @property
    def answered(self) -> np.ndarray:
        return self.status <= Status.FEASIBLE


class Ilp:
    """`gains` holds each atom's log-odds, or an infinity where its value is given."""

    def __init__(
        self, constraints: Constraints, solver: Solver, time_limit: float = DEFAULT_TIME_LIMIT, presolve: bool = True
    ) -> None:
        self.constraints, self.solver, self.time_limit, self.presolve = constraints, solver, time_limit, presolve
        self._taxonomy = Taxonomy(constraints)

    def decode(self, frame: Frame, gains: np.ndarray, time_limit: float | None = None) -> Assignment:
        count = len(frame.examples)

        def attempt(numbers: range) -> tuple[np.ndarray | slice, Grounder, Solution]:
            part, atoms = (frame, slice(None)) if len(numbers) == count else frame.part(numbers)
            grounder = Grounder(self.constraints, part)
            seconds = np.full(len(numbers), time_limit or self.time_limit, float)
            return atoms, grounder, (self._presolved if self.presolve else self._plain)(grounder, gains[atoms], seconds)

        parts = [
            (atoms, self._assignment(grounder, gains[atoms], solution))
            for atoms, grounder, solution in halve_and_retry(attempt, range(count), GroundingTooLarge)
        ]
        return parts[0][1] if len(parts) == 1 else _merged(frame, parts)

    def _assignment(self, grounder: Grounder, gains: np.ndarray, solution: Solution) -> Assignment:
        if solution.unanswered.any():
            self._fallback(grounder, gains, solution)
        status = solution.unproven.astype(np.int8)
        status[solution.unanswered], status[solution.infeasible] = Status.UNKNOWN, Status.INFEASIBLE
        return Assignment(solution.labels, status, solution.gap, solution.solver_calls)

    def _plain(self, grounder: Grounder, gains: np.ndarray, seconds: np.ndarray) -> Solution:
        solution = Solution(gains > 0, len(seconds))
        rows, helper_gains = grounder.all_rows(gains)
        problem = Problem.of(rows, gains, helper_gains)
        solve(problem.fix(np.isinf(problem.gain), problem.gain > 0, solution), solution, self.solver, seconds, False)
        return solution

    def _presolved(self, grounder: Grounder, gains: np.ndarray, seconds: np.ndarray) -> Solution:
        """Solve relaxations that tighten until their answer breaks nothing, which makes it the best of all."""
        solution = Solution(self._taxonomy.best(grounder.frame, gains), len(seconds))
        pending = sorted_set(grounder.breaches(solution.labels)[0])
        if not len(pending):
            return solution
        rules = LazyRules(grounder, gains, solution.labels, pending)
        while len(pending):
            started, budget = time.monotonic(), seconds.sum()
            solution.unproven[pending], solution.gap[pending] = False, 0
            problem = self._relaxation(grounder.frame, gains, pending, *rules.rows(), solution)
            solve(problem, solution, self.solver, seconds, True)
            pending = pending[~(solution.infeasible | solution.unanswered)[pending]]
            pending, unpaid = rules.add_failing(solution.labels, pending)
            seconds[pending] -= (time.monotonic() - started - (budget - seconds.sum())) / max(len(pending), 1)
            if (late := seconds[pending] <= 0).any():
                solution.unproven[pending[late]] = True
                solution.unanswered[pending[late]] = np.isinf(unpaid[late])
                solution.gap[pending[late]] += unpaid[late]
                pending = pending[~late]
                rules.keep(pending)
        return solution

    def _relaxation(
        self,
        frame: Frame,
        gains: np.ndarray,
        pending: np.ndarray,
        rule_rows: Rows,
        helper_gains: np.ndarray,
        solution: Solution,
    ) -> Problem:
        """Drop the decisions that cannot help: those that gain nothing, and that nothing which gains may need."""
        is_pending = np.zeros(len(frame.examples), bool)
        is_pending[pending] = True
        wanted = (gains > 0).nonzero()[0]
        helpful = rule_rows.atom[(rule_rows.coefficient < 0) & (rule_rows.atom < frame.absent)]
        seeds = sorted_set(np.concatenate([wanted[is_pending[frame.examples_of(wanted)]], helpful]))
        atoms = self.constraints.templates.with_needs(frame, seeds)
        solution.labels[atoms] = gains[atoms] > 0
        rows = stacked([self.constraints.tight_templates.ground(frame, atoms), rule_rows])
        problem = Problem.of(rows, gains, helper_gains)
        dropped = (problem.atom < frame.size) & (
            atoms.searchsorted(problem.atom) == atoms.searchsorted(problem.atom, "right")
        )
        return problem.fix(dropped | np.isinf(problem.gain), problem.gain > 0, solution)

    def _fallback(self, grounder: Grounder, gains: np.ndarray, solution: Solution) -> None:
        """Where time ran out with no answer, try to keep the items' labels, and then only what the evidence needs."""
        frame = grounder.frame
        for first in (frame.items.end, 0):
            cautious = gains.copy()
            cautious[first:] = np.where(gains[first:] == np.inf, np.inf, np.minimum(gains[first:], 0))
            labels = self._taxonomy.best(frame, cautious)
            usable = solution.unanswered.copy()
            where, axioms = grounder.breaches(labels, usable.nonzero()[0])
            usable[where[np.isinf(self.constraints.weights[axioms])]] = False
            np.copyto(solution.labels, labels, where=frame.spread(usable))
            solution.unanswered[usable], solution.unproven[usable], solution.gap[usable] = False, True, np.nan


def _merged(frame: Frame, parts: list[tuple[np.ndarray | slice, Assignment]]) -> Assignment:
    """One assignment from those of consecutive parts of a frame, each given with the places of its atoms."""
    labels = np.zeros(frame.size, bool)
    for atoms, part in parts:
        labels[atoms] = part.labels
    status, gap = np.concatenate([part.status for _, part in parts]), np.concatenate([part.gap for _, part in parts])
    return Assignment(labels, status, gap, sum(part.solver_calls for _, part in parts))
