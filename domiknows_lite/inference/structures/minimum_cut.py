"""Implications between single decisions, hard or soft, as in an is-a DAG: the best closure, by SciPy's maximum flow."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from domiknows_lite.grounding.arrays import offsets
from domiknows_lite.inference.problem import PartialSolution, Problem
from domiknows_lite.inference.solvers.answer import SolverResult
from domiknows_lite.inference.structures.algorithm import Algorithm
from domiknows_lite.util.deadline import check_deadline

LEAST_BATCH = 2000
"""Columns."""
_SOURCE, _SINK = 0, 1
_UNITS = 2**29
"""In the largest capacity. SciPy's flows are 32-bit integers."""
_TOLERANCE = 1e-13


class MinimumCut(Algorithm):
    """An edge from a true column to a false one costs its weight. The true columns are the source's side of the cut.

    Column c is node c + 2. An edge from the source, or to the sink, is a soft rule on a single column.
    """

    name = "minimum cut"

    def __init__(self, tails: np.ndarray, heads: np.ndarray, penalties: np.ndarray) -> None:
        self._tails, self._heads, self._penalties = tails, heads, penalties
        """For each edge, the helper that pays for cutting it, or -1."""

    @classmethod
    def recognise(cls, problem: Problem, owners: np.ndarray | None) -> Self | None:
        if len(problem.row) > 3 * len(problem.bound) or (np.abs(problem.coefficient) != 1).any():
            return None
        is_penalty, is_premise = problem.is_helper[problem.column], problem.coefficient > 0
        ends = []
        for terms, missing in ((is_premise, _SOURCE), (~is_premise & ~is_penalty, _SINK), (is_penalty, 1)):
            if (problem.row_sums(terms) > 1).any():
                return None
            ends.append(np.full(len(problem.bound), missing))
            ends[-1][problem.row[terms]] = problem.column[terms] + 2
        tails, heads, penalties = ends[0], ends[1], ends[2] - 2
        is_whole = (penalties >= 0) | ((tails != _SOURCE) & (heads != _SINK))
        if (is_premise & is_penalty).any() or not is_whole.all() or (problem.bound != -1 * (tails == _SOURCE)).any():
            return None
        # A penalty is paid once, so two edges may share one only if they cannot both be cut, as in a soft `<->`.
        soft = np.flatnonzero(penalties >= 0)
        soft = soft[penalties[soft].argsort(kind="stable")]
        one, other = (edges[penalties[soft[1:]] == penalties[soft[:-1]]] for edges in (soft[1:], soft[:-1]))
        if (tails[one] != heads[other]).any() or (heads[one] != tails[other]).any() or np.isin(one, other).any():
            return None
        return cls(tails, heads, penalties)

    def solve(self, gain: np.ndarray) -> SolverResult:
        return self.solve_batch([(self, gain)])[0]

    @classmethod
    def solve_batch(cls, jobs: Sequence[tuple[Self, np.ndarray]]) -> list[SolverResult]:
        starts, edges = offsets([len(gain) for _, gain in jobs]), []
        for (graph, gain), start in zip(jobs, starts, strict=False):
            nodes, is_positive, own = np.arange(2, len(gain) + 2), gain > 0, np.append(np.abs(gain), np.inf)
            tails = np.append(graph._tails, np.where(is_positive, _SOURCE, nodes))
            heads = np.append(graph._heads, np.where(is_positive, nodes, _SINK))
            weights = np.append(own[graph._penalties], own[:-1])
            edges.append((tails + start * (tails > _SINK), heads + start * (heads > _SINK), weights))
        tails, heads, weights = map(np.concatenate, zip(*edges, strict=True))
        sides = _source_side(tails, heads, weights, starts[-1] + 2)[2:]
        return [graph._result(values) for (graph, _), values in zip(jobs, np.split(sides, starts[1:-1]), strict=True)]

    def _result(self, values: np.ndarray) -> SolverResult:
        sides = np.append([True, False], values)
        values[self._penalties[sides[self._tails] & ~sides[self._heads]]] = True
        return SolverResult(values, proven=True)


def closure(problem: Problem, solution: PartialSolution) -> Problem:
    """A reduction that leaves nothing, if the whole of a large batch is one minimum cut."""
    if len(problem) < LEAST_BATCH or not (graph := MinimumCut.recognise(problem, None)):
        return problem
    values = graph.solve(problem.gain).values
    assert values is not None
    solution.record(problem.atom, values)
    examples = np.empty(len(problem), np.intp)
    examples[problem.column] = problem.example[problem.row]
    for number, count in enumerate(np.bincount(examples[~problem.is_helper]).tolist()):
        solution.algorithms[number] += Counter({graph.name: count})
    return problem.take(np.zeros(len(problem), bool))


def _source_side(tails: np.ndarray, heads: np.ndarray, weights: np.ndarray, size: int) -> np.ndarray:
    """The least side of a minimum cut, for real weights.

    Each round pushes a flow that is rounded down. The cut that it finds bounds the flow that is left, so no minimum
    cut has an edge with more room than that. This settles nearly all nodes, and the next round has a finer unit.
    """
    from scipy.sparse import csr_array  # slow to import, and few ontologies need it
    from scipy.sparse.csgraph import maximum_flow

    node = np.arange(size, dtype=np.int32)
    largest = 64 * weights[np.isfinite(weights)].max()
    while True:
        check_deadline(10 * len(tails))
        kept = (tails != heads) & (tails != _SINK) & (heads != _SOURCE) & ((tails != _SOURCE) | (heads != _SINK))
        room = csr_array((weights[kept], (tails[kept].astype(np.int32), heads[kept].astype(np.int32))), (size, size))
        unit = max(largest, _TOLERANCE) / _UNITS
        rounded = csr_array(
            ((np.minimum(room.data, largest) / unit).astype(np.int32), room.indices, room.indptr), room.shape
        )
        flow = maximum_flow(rounded, _SOURCE, _SINK).flow
        side, room = _reached(rounded - flow, 0, _SOURCE), room - flow * unit
        tails, heads, weights = np.arange(size).repeat(np.diff(room.indptr)), room.indices, room.data
        if (left := weights[side[tails] & ~side[heads]].sum()) <= _TOLERANCE:
            return side[node]
        true, false = _reached(room, left, _SOURCE), _reached(room.T.tocsr(), left, _SINK)
        merged = np.where(true, _SOURCE, np.where(false, _SINK, 1 + (~true & ~false).cumsum()))
        node, tails, heads, size = merged[node], merged[tails], merged[heads], merged.max() + 1
        largest = 2 * min(left, largest)


def _reached(room: Any, least: float, start: int) -> np.ndarray:
    """The nodes that edges with more room than this lead to."""
    from scipy.sparse.csgraph import breadth_first_order

    reached = np.zeros(room.shape[0], bool)
    reached[breadth_first_order(room > least, start, return_predecessors=False)] = True
    return reached
