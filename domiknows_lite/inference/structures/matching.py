"""Bipartite matchings and assignments, by SciPy's `linear_sum_assignment`."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple, Self

import numpy as np

from domiknows_lite.grounding.arrays import ranges
from domiknows_lite.inference.presolve.components import component_roots
from domiknows_lite.inference.problem import Problem
from domiknows_lite.inference.solvers.answer import INFEASIBLE, SolverResult
from domiknows_lite.inference.structures.algorithm import Algorithm
from domiknows_lite.inference.structures.cardinalities import Cardinalities
from domiknows_lite.util.deadline import check_deadline, within_deadline

MOST_CELLS = 25_000_000
_MOST_CELLS_A_COLUMN = 500
"""The matrix is dense, so a very sparse graph is better left to a solver."""
_SURELY_QUICK = 100_000


class _Side(NamedTuple):
    """A node has a place for each edge that it may take. The first few must be filled."""

    size: int
    node: np.ndarray
    is_required: np.ndarray

    @staticmethod
    def of(low: np.ndarray, high: np.ndarray) -> _Side:
        node, rank = ranges(np.zeros_like(high), high)
        return _Side(len(high), node, rank < low[node])


class Matching(Algorithm):
    """Each column is an edge between the two counts that it is in, of which one at least allows a single edge."""

    name = "bipartite matching"

    def __init__(self, cells: np.ndarray, left: _Side, right: _Side) -> None:
        self._cells, self._left, self._right = cells, left, right

    @classmethod
    def recognise(cls, problem: Problem, owners: np.ndarray | None) -> Self | None:
        if not (nodes := Cardinalities.of(problem)) or len(nodes.column) > 2 * len(problem):
            return None
        one, other, count = nodes.ends(len(problem))
        loose = np.flatnonzero(count == 1)  # each gets a node of its own at the other end
        other[loose] = len(nodes.low) + np.arange(len(loose))
        low, high = np.append(nodes.low, np.zeros_like(loose)), np.append(nodes.high, np.ones_like(loose))
        if (count > 2).any() or ((high > 1)[one] & (high > 1)[other]).any():
            return None
        # Each node has a copy for either side. The graph is bipartite if no path joins a node's two copies.
        roots = component_roots(np.append(2 * one, 2 * one + 1), np.append(2 * other + 1, 2 * other), 2 * len(low))
        if (roots[::2] == roots[1::2]).any():
            return None
        is_left = roots[::2] < roots[1::2]
        if int(high[is_left].sum()) * int(high[~is_left].sum()) > min(MOST_CELLS, _MOST_CELLS_A_COLUMN * len(problem)):
            return None
        left, right = (_Side.of(low[side], high[side]) for side in (is_left, ~is_left))
        part = np.where(is_left, (is_left.cumsum() - 1) * right.size, (~is_left).cumsum() - 1)
        return cls(part[one] + part[other], left, right)

    def solve(self, gain: np.ndarray) -> SolverResult:
        from scipy.optimize import linear_sum_assignment  # slow to import, and few ontologies need it

        left, right = self._left, self._right
        check_deadline(2 * len(left.node) * len(right.node))
        best = np.full(left.size * right.size, -np.inf)
        np.maximum.at(best, self._cells, gain)
        weights = best.reshape(left.size, right.size)
        if weights.shape != (len(left.node), len(right.node)):
            weights = weights[np.ix_(left.node, right.node)]
        if required := left.is_required.sum() + right.is_required.sum():
            bonus = 2 * min(weights.shape) * max(gain.max(), -gain.min()) + 1  # more than any two matchings differ
            weights = weights + bonus * left.is_required[:, None] + bonus * right.is_required
        assign = partial(linear_sum_assignment, np.maximum(weights, 0), maximize=True)
        rows, columns = assign() if weights.size < _SURELY_QUICK else within_deadline(assign)
        rows, columns = (places[weights[rows, columns] > 0] for places in (rows, columns))
        if left.is_required[rows].sum() + right.is_required[columns].sum() < required:
            return INFEASIBLE
        is_taken, values = np.zeros(len(best), bool), np.zeros(len(gain), bool)
        is_taken[left.node[rows] * right.size + right.node[columns]] = True
        edges = np.flatnonzero(is_taken[self._cells])
        edges = edges[gain[edges] == best[self._cells[edges]]]
        values[edges[np.unique(self._cells[edges], return_index=True)[1]]] = True
        return SolverResult(values, proven=True)
