"""Exact MAP inference: the best labels of a batch, grounding only the constraints that could change the answer."""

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
from domiknows_lite.inference.passes import solve_batch
from domiknows_lite.inference.presolve.choices import ChoiceReduction
from domiknows_lite.inference.presolve.cycle_cuts import CycleCuts
from domiknows_lite.inference.presolve.lazy_rules import LazyRules
from domiknows_lite.inference.presolve.taxonomy import Taxonomy
from domiknows_lite.inference.problem import PartialSolution, Problem
from domiknows_lite.inference.solvers.choice import Solver

DEFAULT_TIME_LIMIT = 60.0


class Status(IntEnum):
    OPTIMAL = 0
    FEASIBLE = 1
    INFEASIBLE = 2
    UNKNOWN = 3


@dataclass(slots=True)
class Assignment:
    """The result of inference on a frame: a label per atom, and a `Status` and a gap per example.

    `labels` means nothing in an example that is infeasible or unknown.
    """

    labels: np.ndarray
    status: np.ndarray
    gap: np.ndarray
    """How much higher the best objective may be; NaN where no bound is known."""
    solver_calls: int = 0

    @property
    def answered(self) -> np.ndarray:
        return self.status <= Status.FEASIBLE

    def true_atoms(self, frame: Frame) -> np.ndarray:
        """`labels`, with none in an example that has no answer."""
        return self.labels & frame.spread(self.answered)


class Ilp:
    """Finds the labels that satisfy the hard constraints and maximise the gains less the soft penalties.

    `time_limit` is in seconds per example. Without `presolve`, each whole example goes to the solver.
    """

    def __init__(
        self, constraints: Constraints, solver: Solver, time_limit: float = DEFAULT_TIME_LIMIT, presolve: bool = True
    ) -> None:
        self.constraints, self.solver, self.time_limit, self.presolve = constraints, solver, time_limit, presolve
        self._taxonomy, self._choices = Taxonomy(constraints), ChoiceReduction(constraints)

    def decode(self, frame: Frame, gains: np.ndarray, time_limit: float | None = None) -> Assignment:
        """The best labels of each example of the frame.

        An atom's gain is what the objective gains if it is true: its log-odds, or an infinity where its value is given.
        A frame that is too large to ground is decoded in parts.
        """
        count = len(frame.examples)
        method = self._solve_lazily if self.presolve else self._solve_whole

        def attempt(numbers: range) -> tuple[np.ndarray | slice, Grounder, PartialSolution]:
            part, atoms = (frame, slice(None)) if len(numbers) == count else frame.part(numbers)
            grounder = Grounder(self.constraints, part)
            seconds = np.full(len(numbers), time_limit or self.time_limit, float)
            return atoms, grounder, method(grounder, gains[atoms], seconds)

        parts = [
            (atoms, self._assignment(grounder, gains[atoms], solution))
            for atoms, grounder, solution in halve_and_retry(attempt, range(count), GroundingTooLarge)
        ]
        return parts[0][1] if len(parts) == 1 else _merged(frame, parts)

    def decode_next(self, frame: Frame, gains: np.ndarray, cuts: Rows) -> Assignment:
        """The next best labels, where each of the `cuts` rules out a better labelling. If time runs out, any."""
        grounder, seconds = Grounder(self.constraints, frame), np.full(len(frame.examples), self.time_limit, float)
        return self._assignment(grounder, gains, self._solve_lazily(grounder, gains, seconds, cuts))

    def _assignment(self, grounder: Grounder, gains: np.ndarray, solution: PartialSolution) -> Assignment:
        if solution.unanswered.any():
            self._fallback(grounder, gains, solution)
        status = solution.unproven.astype(np.int8)
        status[solution.unanswered], status[solution.infeasible] = Status.UNKNOWN, Status.INFEASIBLE
        return Assignment(solution.labels, status, solution.gap, solution.solver_calls)

    def _solve_whole(self, grounder: Grounder, gains: np.ndarray, seconds: np.ndarray) -> PartialSolution:
        solution = PartialSolution(gains > 0, len(seconds))
        rows, helper_gains = grounder.all_rows(gains)
        problem = Problem.of(rows, gains, helper_gains)
        problem = problem.fix(np.isinf(problem.gain), problem.gain > 0, solution)
        solve_batch(problem, solution, self.solver, seconds, presolve=False)
        return solution

    def _solve_lazily(self, grounder: Grounder, gains: np.ndarray, seconds: np.ndarray, *more: Rows) -> PartialSolution:
        """Row generation: solve a relaxation, add the groundings that its optimum violates, and repeat until none."""
        solution = PartialSolution(self._taxonomy.best(grounder.frame, gains), len(seconds))
        pending = np.arange(len(seconds)) if more else sorted_set(grounder.violations(solution.labels)[0])
        if not len(pending):
            return solution
        gains = self._choices.reduced(grounder.frame, gains, 1 + sum(len(rows.bound) for rows in more))
        rules, cuts = LazyRules(grounder, gains, solution.labels, pending), CycleCuts(grounder, gains)
        while len(pending):
            started, budget = time.monotonic(), seconds.sum()
            solution.unproven[pending], solution.gap[pending] = False, 0
            rule_rows, helper_gains = rules.rows()
            rows = stacked([rule_rows, *cuts.rows(pending), *more])
            problem = self._relaxation(grounder.frame, gains, pending, rows, helper_gains, solution)
            solve_batch(problem, solution, self.solver, seconds, presolve=True)
            pending = pending[~(solution.infeasible | solution.unanswered)[pending]]
            penalty = rules.add_failing(solution.labels, pending)
            penalty[cuts.add_failing(solution.labels, pending, rule_rows)] = np.inf
            pending, penalty = penalty.nonzero()[0], penalty[penalty > 0]
            seconds[pending] -= (time.monotonic() - started - (budget - seconds.sum())) / max(len(pending), 1)
            if (late := seconds[pending] <= 0).any():
                solution.unproven[pending[late]] = True
                solution.unanswered[pending[late]] = np.isinf(penalty[late])
                solution.gap[pending[late]] += penalty[late]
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
        solution: PartialSolution,
    ) -> Problem:
        """The problem of the `pending` examples, with an atom fixed to false unless it gains or a row may need it."""
        is_pending = np.zeros(len(frame.examples), bool)
        is_pending[pending] = True
        positive = (gains > 0).nonzero()[0]
        helpful = rule_rows.atom[(rule_rows.coefficient < 0) & (rule_rows.atom < frame.absent)]
        seeds = sorted_set(np.concatenate([positive[is_pending[frame.examples_of(positive)]], helpful]))
        atoms = self.constraints.templates.forward_closure(frame, seeds)
        solution.labels[atoms] = gains[atoms] > 0
        rows = stacked([self.constraints.tight_templates.ground(frame, atoms), rule_rows])
        problem = Problem.of(rows, gains, helper_gains)
        dropped = (problem.atom < frame.size) & (
            atoms.searchsorted(problem.atom) == atoms.searchsorted(problem.atom, "right")
        )
        return problem.fix(dropped | np.isinf(problem.gain), problem.gain > 0, solution)

    def _fallback(self, grounder: Grounder, gains: np.ndarray, solution: PartialSolution) -> None:
        """Where time ran out with no answer, try to keep the items' labels, and then only what the evidence needs."""
        frame = grounder.frame
        for first in (frame.items.end, 0):
            capped = gains.copy()
            capped[first:] = np.where(gains[first:] == np.inf, np.inf, np.minimum(gains[first:], 0))
            labels = self._taxonomy.best(frame, capped)
            usable = solution.unanswered.copy()
            where, axioms = grounder.violations(labels, usable.nonzero()[0])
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
