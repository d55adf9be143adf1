"""Gives a solver a good valid answer to start from, and improves the best one while time lasts."""

from __future__ import annotations

import time
from contextlib import suppress
from itertools import cycle

import numpy as np

from domiknows_lite.grounding.constraints import Grounder, GroundingTooLarge
from domiknows_lite.inference.anytime.incumbent import Incumbent
from domiknows_lite.inference.presolve.taxonomy import Taxonomy
from domiknows_lite.inference.problem import PartialSolution, Problem
from domiknows_lite.inference.row_generation import RowGeneration
from domiknows_lite.util.deadline import OutOfTime, deadline

LOCAL_SEARCH = "local search"

_GRACE, _LEAST = 0.1, 0.05
"""Seconds past the limit, and in any case, in which to find a first valid answer."""
_LEAST_STEP = 0.25
_PROVEN_GAP = 1e-9


class AnytimeSearch:
    """For one frame."""

    def __init__(self, grounder: Grounder, gains: np.ndarray, taxonomy: Taxonomy, rows: RowGeneration) -> None:
        self._grounder, self._gains, self._taxonomy, self._rows = grounder, gains, taxonomy, rows
        self._incumbents = dict[int, tuple[Incumbent, np.ndarray]]()

    def _incumbent(self, number: int) -> tuple[Incumbent, np.ndarray]:
        """It has a frame of its own, so it comes with the places of its atoms."""
        if number not in self._incumbents:
            frame, atoms = self._grounder.frame.part([number])
            grounder = Grounder(self._grounder.constraints, frame)
            self._incumbents[number] = Incumbent(grounder, self._gains[atoms], self._taxonomy), atoms
        return self._incumbents[number]

    def start(self, part: Problem, seconds: float) -> np.ndarray | None:
        incumbent, atoms = self._incumbent(int(part.example[0]))
        with suppress(OutOfTime), deadline(seconds / 2):
            incumbent.build()
        return _values(part, incumbent, atoms)

    def finish(self, number: int, solution: PartialSolution, seconds: float) -> None:
        """Spends these seconds on an example that is unanswered or unproven, and records its best labels."""
        end, (incumbent, atoms) = time.monotonic() + seconds, self._incumbent(number)
        last, upper_bound = solution.labels[atoms], min(incumbent.upper_bound, solution.upper_bound[number])
        with suppress(OutOfTime), deadline(max(seconds + _GRACE, _LEAST)):
            if not solution.unanswered[number]:
                upper_bound = min(upper_bound, incumbent.offer(last) + solution.gap[number])
            incumbent.build()
        with suppress(OutOfTime, GroundingTooLarge), deadline(end - time.monotonic()):
            if solution.unanswered[number] and incumbent.labels is not None:
                with suppress(OutOfTime), deadline((end - time.monotonic()) / 3):
                    incumbent.offer_repaired(last)
            elif solution.unanswered[number]:
                incumbent.offer_repaired(last)
            self._improve(incumbent, upper_bound, end)
        if incumbent.labels is not None:
            gap = max(upper_bound - incumbent.objective, 0)
            solution.labels[atoms], solution.gap[number] = incumbent.labels, gap
            solution.unanswered[number], solution.unproven[number] = False, gap > _PROVEN_GAP
            solution.algorithms[number][LOCAL_SEARCH] = int(np.isfinite(incumbent.gains).sum())
        del self._incumbents[number]

    def _improve(self, incumbent: Incumbent, upper_bound: float, end: float) -> None:
        """Large neighbourhood search: free the decisions of a few items, keep the others, and solve that exactly.

        It frees in turn the tuples that touch those items and the tuples among them, and adapts how many they are.
        """
        frame, gains, generator = incumbent.grounder.frame, incumbent.gains, np.random.default_rng(0)
        step, sizes = max((end - time.monotonic()) / 8, _LEAST_STEP), {np.any: 1.0, np.all: 8.0}
        for touches in cycle(sizes):
            seconds = min(step, end - (started := time.monotonic()))
            if incumbent.labels is None or seconds <= 0 or incumbent.objective >= upper_bound - _PROVEN_GAP:
                return
            is_free = generator.permutation(frame.items.rows) < sizes[touches]
            free = [touches(is_free[table.members], axis=1).repeat(table.width) for table in frame.tables.values()]
            fixed = np.where(np.concatenate([*free, [False]]), gains, np.where(incumbent.labels, np.inf, -np.inf))
            solution, only = PartialSolution(incumbent.local(fixed), 1), np.zeros(1, np.intp)
            self._rows.solve(incumbent.grounder, fixed, solution, only, np.array([seconds]))
            if not solution.unanswered[0] and not solution.infeasible[0]:
                incumbent.offer(solution.labels)
            was_quick = time.monotonic() - started < step / 8
            sizes[touches] = min(max(sizes[touches] * (1.2 if was_quick else 0.8), 1), frame.items.rows)


def _values(part: Problem, incumbent: Incumbent, atoms: np.ndarray) -> np.ndarray | None:
    if incumbent.labels is None:
        return None
    return np.where(part.is_helper, np.nan, incumbent.labels[atoms[:-1].searchsorted(part.atom)])
