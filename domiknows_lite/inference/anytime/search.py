"""Gives a solver a good valid answer to start from, and improves the best one while time lasts."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from itertools import cycle

import numpy as np

from domiknows_lite.grounding.grounder import Grounder, GroundingTooLarge
from domiknows_lite.inference.anytime.incumbent import Incumbent
from domiknows_lite.inference.anytime.relations import acyclic_proposals, transitive_proposals
from domiknows_lite.inference.anytime.side_constraints import bound_by_relaxation
from domiknows_lite.inference.passes import Proven
from domiknows_lite.inference.presolve.taxonomy import Taxonomy
from domiknows_lite.inference.problem import PartialSolution, Problem
from domiknows_lite.inference.row_generation import RowGeneration
from domiknows_lite.inference.structures.dispatch import Structures
from domiknows_lite.util.deadline import OutOfTime, deadline, time_left

LOCAL_SEARCH = "local search"

_GRACE, _LEAST = 0.1, 0.05
"""Seconds past the limit, and in any case, in which to find a first valid answer."""
_LEAST_STEP = 0.25


class AnytimeSearch:
    """For one frame."""

    def __init__(
        self,
        grounder: Grounder,
        gains: np.ndarray,
        taxonomy: Taxonomy,
        rows: RowGeneration,
        structures: Callable[[], Structures] | None,
    ) -> None:
        self._grounder, self._gains, self._taxonomy, self._rows = grounder, gains, taxonomy, rows
        self._incumbents = dict[int, tuple[Incumbent, np.ndarray]]()
        self._structures, self._built = structures, set[int]()

    def _incumbent(self, number: int) -> tuple[Incumbent, np.ndarray]:
        """It has a frame of its own, so it comes with the places of its atoms."""
        if number not in self._incumbents:
            frame, atoms = self._grounder.frame.part([number])
            grounder = Grounder(self._grounder.constraints, frame)
            self._incumbents[number] = Incumbent(grounder, self._gains[atoms], self._taxonomy), atoms
        return self._incumbents[number]

    def prepare(self, number: int, seconds: float) -> None:
        """Finds good labels for an example now, in a share of these seconds."""
        with suppress(OutOfTime), deadline(seconds / 2):
            self._build(number, self._incumbent(number)[0])

    def start(self, part: Problem, seconds: float) -> np.ndarray | None:
        """Raises `Proven` if it finds the best labels of the whole example."""
        self.prepare(number := int(part.example[0]), seconds)
        incumbent, atoms = self._incumbent(number)
        if incumbent.is_proven:
            raise Proven
        if incumbent.labels is None:
            return None
        return np.where(part.is_helper, np.nan, incumbent.labels[atoms[:-1].searchsorted(part.atom)])

    def _build(self, number: int, incumbent: Incumbent) -> None:
        """Cheapest first, since the time may run out at any point."""
        if number in self._built:
            return
        grounder, gains = incumbent.grounder, incumbent.gains
        with suppress(OutOfTime):
            incumbent.offer_plain()
        local = incumbent.local(gains)
        incumbent.upper_bound, plain = min(incumbent.upper_bound, incumbent.gained(local)), incumbent.objective
        if not incumbent.offer_each(transitive_proposals(grounder, gains)) or incumbent.objective == plain:
            with suppress(OutOfTime), deadline(time_left() * 0.7):
                if self._structures:
                    bound_by_relaxation(incumbent, self._structures())
            if not incumbent.is_proven:
                incumbent.offer_each(acyclic_proposals(grounder, gains))
                incumbent.offer_repaired(local)
        self._built.add(number)

    def finish(self, number: int, solution: PartialSolution, seconds: float) -> None:
        """Spends these seconds on an example that is unanswered or unproven, and records its best labels."""
        end, (incumbent, atoms) = time.monotonic() + seconds, self._incumbent(number)
        last, method = solution.labels[atoms], incumbent.is_proven and incumbent.proof
        incumbent.upper_bound = min(incumbent.upper_bound, solution.upper_bound[number])
        with suppress(OutOfTime), deadline(max(seconds + _GRACE, _LEAST)):
            if not solution.unanswered[number] and (objective := incumbent.offer(last)) > -np.inf:
                incumbent.upper_bound = min(incumbent.upper_bound, objective + solution.gap[number])
            self._build(number, incumbent)
        share = 1 if incumbent.labels is None else 1 / 3
        with suppress(OutOfTime), deadline(share * (end - time.monotonic())):
            if solution.unanswered[number] and not incumbent.is_proven:
                incumbent.offer_repaired(last)
        with suppress(OutOfTime, GroundingTooLarge), deadline(end - time.monotonic()):
            self._improve(incumbent, end)
        if incumbent.labels is not None:
            solution.labels[atoms], solution.unanswered[number] = incumbent.labels, False
            solution.unproven[number] = not incumbent.is_proven
            solution.gap[number] = 0 if incumbent.is_proven else incumbent.upper_bound - incumbent.objective
            solution.algorithms[number] = Counter({method or LOCAL_SEARCH: int(np.isfinite(incumbent.gains).sum())})
        del self._incumbents[number]

    def _improve(self, incumbent: Incumbent, end: float) -> None:
        """Large neighbourhood search: free the decisions of a few items, keep the others, and solve that exactly.

        It frees in turn the tuples that touch those items and the tuples among them, and adapts how many they are.
        """
        frame, gains, generator = incumbent.grounder.frame, incumbent.gains, np.random.default_rng(0)
        step, sizes = max((end - time.monotonic()) / 8, _LEAST_STEP), {np.any: 1.0, np.all: 8.0}
        for touches in cycle(sizes):
            seconds = min(step, end - (started := time.monotonic()))
            if incumbent.labels is None or seconds <= 0 or incumbent.is_proven:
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
