"""Spans that may not overlap, or that must tile a text: weighted interval scheduling, by dynamic programming."""

from __future__ import annotations

from typing import Self

import numpy as np

from domiknows_lite.inference.problem import Problem
from domiknows_lite.inference.solvers.answer import INFEASIBLE, SolverResult
from domiknows_lite.inference.structures.algorithm import Algorithm
from domiknows_lite.inference.structures.cardinalities import Cardinalities
from domiknows_lite.util.deadline import check_deadline


class Intervals(Algorithm):
    """At most one column, or exactly one, covers each point. The points of a column are consecutive.

    A point that may stay uncovered gets an interval of its own, which gains nothing and has the column -1.
    """

    name = "interval scheduling"

    def __init__(self, starts: np.ndarray, ends: np.ndarray, is_required: np.ndarray) -> None:
        skipped, required_before = np.flatnonzero(~is_required), np.append(0, is_required.cumsum())
        columns = np.append(np.full(len(skipped), -1), np.arange(len(starts)))
        starts, ends = np.append(skipped, starts), np.append(skipped + 1, ends)
        order = ends.argsort(kind="stable")
        self._columns, self._starts, self._ends = columns[order], starts[order], ends[order]
        self._may_be_needed = (self._columns < 0) | (required_before[self._ends] > required_before[self._starts])
        self._points = len(is_required)

    @classmethod
    def recognise(cls, problem: Problem, owners: np.ndarray | None) -> Self | None:
        if not (points := Cardinalities.of(problem)) or (points.high != 1).any():
            return None
        points = points.without_twins(len(problem))
        first, last, count = points.ends(len(problem))
        return cls(first, last + 1, points.low > 0) if (last - first + 1 == count).all() else None

    def solve(self, gain: np.ndarray) -> SolverResult:
        gains = np.append(gain, 0)[self._columns]
        useful = np.flatnonzero((gains > 0) | self._may_be_needed)
        check_deadline(5 * len(useful))
        starts, ends = self._starts[useful].tolist(), self._ends[useful].tolist()
        best, last = [0.0, *[-np.inf] * self._points], [0] * (self._points + 1)
        for place, (start, end, more) in enumerate(zip(starts, ends, gains[useful].tolist(), strict=True)):
            if (total := best[start] + more) > best[end]:
                best[end], last[end] = total, place
        if best[-1] == -np.inf:
            return INFEASIBLE
        chosen, point = [], self._points
        while point:
            chosen.append(last[point])
            point = starts[last[point]]
        values = np.zeros(len(gain) + 1, bool)
        values[self._columns[useful[chosen]]] = True
        return SolverResult(values[:-1], proven=True)
