"""Exact MAP inference: the best labels of a batch, each example by the cheapest method that proves them best."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property

import numpy as np

from domiknows_lite.grounding.batching import halve_and_retry
from domiknows_lite.grounding.constraints import Constraints
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.grounding.grounder import Grounder, GroundingTooLarge
from domiknows_lite.grounding.rows import Rows
from domiknows_lite.inference.anytime.search import AnytimeSearch
from domiknows_lite.inference.passes import solve_batch
from domiknows_lite.inference.presolve.choices import ChoiceReduction
from domiknows_lite.inference.presolve.taxonomy import Taxonomy
from domiknows_lite.inference.problem import PartialSolution, Problem
from domiknows_lite.inference.row_generation import RowGeneration
from domiknows_lite.inference.solvers.choice import Solver
from domiknows_lite.inference.structures.dispatch import Structures
from domiknows_lite.inference.time_sharing import shared_step
from domiknows_lite.util.collector import gc_paused

DEFAULT_TIME_LIMIT = 60.0
_SHORT_TIME_LIMIT = 5.0
_EXACT_SHARE = 0.8
"""Of the time limit. If no proof is found by then, the rest goes to improving the best valid labels."""
_SLOW_SHARE = 0.02
"""If just to check the scores' own labels takes this share, good valid labels are found before a proof is tried."""
_LONGEST, _LARGE = 1e6, 100_000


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
    algorithms: Mapping[int, Counter[str]] | None = field(default=None, kw_only=True)
    """After exact inference, by example, how many decisions each algorithm was given."""

    @property
    def answered(self) -> np.ndarray:
        return self.status <= Status.FEASIBLE

    def true_atoms(self, frame: Frame) -> np.ndarray:
        """`labels`, with none in an example that has no answer."""
        return self.labels & frame.spread(self.answered) if self.status.any() else self.labels.copy()


class Ilp:
    """Finds the labels that satisfy the hard constraints and maximise the gains less the soft penalties.

    `time_limit` is in seconds of wall time per example. Without `presolve`, each whole example goes to the solver.
    Unless it is `reused`, it does not learn the structures of whole examples, which pays only from the second call.
    """

    @gc_paused()
    def __init__(
        self,
        constraints: Constraints,
        solver: Solver,
        time_limit: float = DEFAULT_TIME_LIMIT,
        presolve: bool = True,
        reused: bool = True,
    ) -> None:
        self.constraints, self.solver, self.time_limit, self.presolve = constraints, solver, time_limit, presolve
        self._simplified = simplified = constraints.simplified()
        self._taxonomy, self._rows = Taxonomy(simplified), RowGeneration(ChoiceReduction(constraints), solver)
        has_rules = bool(simplified.exclusions or simplified.acyclic)  # which compiles them, outside any limit
        self._learns_shapes = has_rules and reused
        self._checks_quickly = simplified.templates.are_few and not has_rules and not constraints.schema.choices

    @cached_property
    def structures(self) -> Structures:
        return Structures(self._simplified, self._taxonomy)

    def prepare(self, wait: bool, time_limit: float | None = None) -> None:
        """Under a short time limit, start the solvers before an example has to wait for them."""
        if (time_limit or self.time_limit) < _SHORT_TIME_LIMIT:
            self.solver.start(wait)

    def decode(self, frame: Frame, gains: np.ndarray, time_limit: float | None = None) -> Assignment:
        """The best labels of each example of the frame.

        An atom's gain is what the objective gains if it is true: its log-odds, or an infinity where its value is given.
        A frame that is too large to ground is decoded in parts.
        """
        count = len(frame.examples)
        if (
            self.presolve
            and self._checks_quickly
            and not len(self._simplified.templates.broken(frame, best := gains > 0))
        ):
            return Assignment(best, np.zeros(count, np.int8), np.zeros(count), algorithms={})

        def attempt(numbers: range) -> tuple[np.ndarray | slice, Assignment]:
            part, atoms = (frame, slice(None)) if len(numbers) == count else frame.part(numbers)
            return atoms, self._decode(part, gains[atoms], time_limit or self.time_limit)

        parts = list(halve_and_retry(attempt, range(count), GroundingTooLarge))
        return parts[0][1] if len(parts) == 1 else _merged(frame, parts)

    def decode_next(self, frame: Frame, gains: np.ndarray, cuts: Rows) -> Assignment:
        """The next best labels, where each of the `cuts` rules out a better labelling."""
        return self._decode(frame, gains, self.time_limit, [cuts])

    def _decode(self, frame: Frame, gains: np.ndarray, time_limit: float, cuts: Sequence[Rows] = ()) -> Assignment:
        count, time_limit = len(frame.examples), min(time_limit, _LONGEST)
        grounder, solution = Grounder(self._simplified, frame), PartialSolution(gains > 0, count)
        pending, seconds = np.arange(count), np.full(count, _EXACT_SHARE * time_limit)
        search = AnytimeSearch(
            grounder, gains, self._taxonomy, self._rows, (lambda: self.structures) if self.presolve else None
        )
        with shared_step(seconds, pending, solution):
            if cuts:
                solution.labels = self._taxonomy.best(frame, gains)
            elif self.presolve:
                pending = self._solve_directly(grounder, gains, solution)
            else:
                pending = self._solve_whole(Grounder(self.constraints, frame), gains, solution, seconds)
        for group in self._groups(frame, pending) if len(pending) and not solution.unanswered.any() else ():
            if len(group) == 1 and not cuts and seconds[group[0]] < (_EXACT_SHARE - _SLOW_SHARE) * time_limit:
                with shared_step(seconds, group, solution):
                    search.prepare(int(group[0]), seconds[group[0]])
            self._rows.solve(grounder, gains, solution, group, seconds, None if cuts else search.start, cuts)
        late = (solution.unanswered | solution.unproven) & ~solution.infeasible
        for number in late.nonzero()[0].tolist() if not cuts else ():
            search.finish(number, solution, seconds[number] + (1 - _EXACT_SHARE) * time_limit)
        status = solution.unproven.astype(np.int8)
        status[solution.unanswered], status[solution.infeasible] = Status.UNKNOWN, Status.INFEASIBLE
        return Assignment(solution.labels, status, solution.gap, solution.solver_calls, algorithms=solution.algorithms)

    def _groups(self, frame: Frame, pending: np.ndarray) -> list[np.ndarray]:
        """A large example is solved alone, so that it cannot use up the time of the others."""
        degree = max((rule.degree for rule in self._simplified.rules), default=0)
        is_large = degree * np.log(np.diff(frame.items.starts)[pending].clip(1)) > np.log(_LARGE)
        return [group for group in (pending[~is_large], *pending[is_large, None]) if len(group)]

    def _solve_directly(self, grounder: Grounder, gains: np.ndarray, solution: PartialSolution) -> np.ndarray:
        """By the is-a tree or a textbook algorithm. Returns the examples that need more."""
        frame, pending = grounder.frame, np.arange(len(grounder.frame.examples))
        # On a shape that is known, its algorithm takes less time than the check of the tree's labels would.
        if self._learns_shapes and self.structures.have_served:
            pending = self.structures.solve(frame, gains, pending, solution, only_seen=True)
        if len(pending) == len(frame.examples):
            solution.labels = self._taxonomy.best(frame, gains)
        elif len(pending):
            part, atoms = frame.part(pending.tolist())
            solution.labels[atoms] = self._taxonomy.best(part, gains[atoms])
        pending = grounder.violated(solution.labels, pending) if len(pending) else pending
        return (
            self.structures.solve(frame, gains, pending, solution) if self._learns_shapes and len(pending) else pending
        )

    def _solve_whole(
        self, grounder: Grounder, gains: np.ndarray, solution: PartialSolution, seconds: np.ndarray
    ) -> np.ndarray:
        rows, helper_gains = grounder.all_rows(gains)
        problem = Problem.of(rows, gains, helper_gains)
        problem = problem.fix(np.isinf(problem.gain), problem.gain > 0, solution)
        solve_batch(problem, solution, self.solver, seconds, presolve=False)
        return np.arange(0)


def _merged(frame: Frame, parts: list[tuple[np.ndarray | slice, Assignment]]) -> Assignment:
    """One assignment from those of consecutive parts of a frame, each given with the places of its atoms."""
    labels, algorithms, first = np.zeros(frame.size, bool), dict[int, Counter[str]](), 0
    for atoms, part in parts:
        labels[atoms] = part.labels
        algorithms |= {first + number: counts for number, counts in (part.algorithms or {}).items()}
        first += len(part.status)
    status, gap = np.concatenate([part.status for _, part in parts]), np.concatenate([part.gap for _, part in parts])
    return Assignment(labels, status, gap, sum(part.solver_calls for _, part in parts), algorithms=algorithms)
