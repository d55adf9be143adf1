"""The general method: solve a relaxation, add the groundings that its optimum violates, and repeat until none."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from domiknows_lite.grounding.arrays import sorted_set
from domiknows_lite.grounding.grounder import Grounder
from domiknows_lite.grounding.rows import Rows, stacked
from domiknows_lite.inference.passes import Start, solve_batch
from domiknows_lite.inference.presolve.choices import ChoiceReduction
from domiknows_lite.inference.presolve.cycle_cuts import CycleCuts
from domiknows_lite.inference.presolve.lazy_rules import LazyRules
from domiknows_lite.inference.problem import PartialSolution, Problem
from domiknows_lite.inference.solvers.choice import Solver
from domiknows_lite.inference.time_sharing import shared_step


class RowGeneration:
    def __init__(self, choices: ChoiceReduction, solver: Solver) -> None:
        self._choices, self._solver = choices, solver

    def solve(
        self,
        grounder: Grounder,
        gains: np.ndarray,
        solution: PartialSolution,
        pending: np.ndarray,
        seconds: np.ndarray,
        start: Start | None = None,
        more: Sequence[Rows] = (),
    ) -> None:
        """The `pending` examples, whose labels in `solution` are the best in the is-a tree. `more` rows hold too."""
        frame = grounder.frame
        with shared_step(seconds, pending, solution):
            reduced = self._choices.reduced(frame, gains, 1 + sum(len(rows.bound) for rows in more))
            rules, cuts = LazyRules(grounder, reduced, solution.labels, pending), CycleCuts(grounder, reduced)
        while len(pending := pending[~solution.unanswered[pending]]):
            penalty = np.zeros(len(seconds))
            with shared_step(seconds, pending, solution):
                solution.restart(pending)
                rule_rows, helper_gains = rules.rows()
                rows = stacked([rule_rows, *cuts.rows(pending), *more])
                problem = _relaxation(grounder, reduced, pending, rows, helper_gains, solution)
                solve_batch(problem, solution, self._solver, seconds, True, start)
                solved = pending[~(solution.infeasible | solution.unanswered)[pending]]
                penalty = rules.add_failing(solution.labels, solved)
                penalty[cuts.add_failing(solution.labels, solved, rule_rows)] = np.inf
                if len(pending := penalty.nonzero()[0]):
                    reached = frame.totals(np.where(solution.labels & np.isfinite(gains), gains, 0)) + solution.gap
                    solution.upper_bound[pending] = np.minimum(solution.upper_bound, reached)[pending]
                    rules.keep(pending)
            late = pending[(seconds[pending] <= 0) & ~solution.unanswered[pending] & ~solution.infeasible[pending]]
            solution.unproven[late], solution.unanswered[late] = True, np.isinf(penalty[late])
            solution.gap[late] += penalty[late]
            pending = pending[(seconds[pending] > 0) & ~solution.infeasible[pending]]


def _relaxation(
    grounder: Grounder,
    gains: np.ndarray,
    pending: np.ndarray,
    rule_rows: Rows,
    helper_gains: np.ndarray,
    solution: PartialSolution,
) -> Problem:
    """The problem of the `pending` examples, with an atom fixed to false unless it gains or a row may need it."""
    frame, constraints = grounder.frame, grounder.constraints
    is_pending = np.zeros(len(frame.examples), bool)
    is_pending[pending] = True
    positive = (gains > 0).nonzero()[0]
    helpful = rule_rows.atom[(rule_rows.coefficient < 0) & (rule_rows.atom < frame.absent)]
    seeds = sorted_set(np.concatenate([positive[is_pending[frame.examples_of(positive)]], helpful]))
    atoms = constraints.templates.forward_closure(frame, seeds)
    solution.labels[atoms] = gains[atoms] > 0
    rows = stacked([constraints.tight_templates.ground(frame, atoms), rule_rows])
    problem = Problem.of(rows, gains, helper_gains)
    is_reached = np.zeros(frame.size + len(helper_gains), bool)
    is_reached[atoms] = is_reached[frame.size :] = True
    return problem.fix(~is_reached[problem.atom] | np.isinf(problem.gain), problem.gain > 0, solution)
