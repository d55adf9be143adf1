"""Chains and trees of items, as in BIO tagging: Viterbi's algorithm, for all the examples of a batch at once."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Self

import numpy as np

from domiknows_lite.grounding.arrays import grouped, numbered, offsets
from domiknows_lite.inference.presolve.components import column_roots, component_roots
from domiknows_lite.inference.problem import Problem
from domiknows_lite.inference.solvers.answer import INFEASIBLE, SolverResult
from domiknows_lite.inference.structures.algorithm import Algorithm
from domiknows_lite.inference.structures.factor_tables import MOST_STATES, Factor, Table, states_of, table_of
from domiknows_lite.inference.structures.forest import Forest


class Viterbi(Algorithm):
    """A node is an item or a tuple, with a state for each valid labelling of its columns. Rows join nodes in a forest.

    The values of helpers are not found: the tables hold only what they cost.
    """

    name = "Viterbi"

    def __init__(self, forest: Forest) -> None:
        self._forest = forest

    @classmethod
    def recognise(cls, problem: Problem, owners: np.ndarray | None) -> Self | None:
        if owners is None or not len(decided := np.flatnonzero(~problem.is_helper)):
            return None
        for row in (int(np.bincount(problem.row).argmax()), len(problem.bound) - 1):  # a quick way out
            own = problem.column[slice(*problem.row.searchsorted([row, row + 1]))]
            if len(set(owners[own[~problem.is_helper[own]]].tolist())) > 2:
                return None
        node = np.full(len(problem), -1)
        keys, node[decided] = numbered(owners[decided] * len(problem) + column_roots(problem)[decided])
        columns, starts, place = grouped(node[decided], len(keys))
        widths = np.diff(starts)
        if widths.max() > MOST_STATES or (scopes := _scopes(problem, node)) is None:
            return None
        if (rooted := _rooted(*scopes, len(keys))) is None:
            return None
        parent, depth = rooted
        child = np.where(depth[scopes[0]] > depth[scopes[1]], *scopes)
        places = np.zeros(len(problem), np.intp)
        places[decided] = place
        factors = list(_factors(problem, 2 * child + (scopes[0] != scopes[1]), node, places, widths, parent))
        states, members = [], defaultdict(list)
        for number, (factor, width) in enumerate(zip(factors[::2], widths.tolist(), strict=True)):
            if (found := states_of(factor, width)) is None:
                return None
            states.append(found)
            members[found].append(number)
        tables, numbers = dict[Table, int](), np.zeros(len(keys), np.intp)
        for number in np.flatnonzero(depth).tolist():
            if (table := table_of(factors[2 * number + 1], states[number], states[parent[number]])) is None:
                return None
            numbers[number] = tables.setdefault(table, len(tables))
        kinds = {
            kind: (np.array(nodes), decided[columns[starts[nodes][:, None] + np.arange(len(kind.values))]])
            for kind, nodes in members.items()
        }
        return cls(Forest(kinds, parent, depth, numbers, list(tables)))

    def solve(self, gain: np.ndarray) -> SolverResult:
        values, best = self._forest.best(gain)
        return SolverResult(values, proven=True) if best.min() > -np.inf else INFEASIBLE

    @classmethod
    def solve_batch(cls, jobs: Sequence[tuple[Self, np.ndarray]]) -> list[SolverResult]:
        if len(jobs) == 1:
            return super().solve_batch(jobs)
        order = sorted(range(len(jobs)), key=lambda place: -jobs[place][0]._forest.size)  # so that parents lie together
        starts = offsets([len(jobs[place][1]) for place in order]).tolist()
        forests = [jobs[place][0]._forest for place in order]
        whole = Forest.joined(forests, starts)
        values, best = whole.best(np.concatenate([jobs[place][1] for place in order]))
        totals = np.add.reduceat(best, offsets([forest.size for forest in forests])[:-1]).tolist()
        answers = [INFEASIBLE] * len(jobs)
        for place, (start, end), total in zip(order, pairwise(starts), totals, strict=True):
            if total > -np.inf:
                answers[place] = SolverResult(values[start:end], proven=True)
        return answers


def _scopes(problem: Problem, node: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """The two nodes of each row, which may be the same. Rows that share a helper count as one."""
    of_term, count = node[problem.column], len(problem.bound)
    is_helper = of_term < 0
    joint = component_roots(problem.row[is_helper], count + problem.column[is_helper], count + len(problem))[:count]
    rows, nodes = joint[problem.row[~is_helper]], of_term[~is_helper]
    first, last = np.full(count, len(node)), np.full(count, -1)
    np.minimum.at(first, rows, nodes)
    np.maximum.at(last, rows, nodes)
    if (last[joint] < 0).any() or ((nodes != first[rows]) & (nodes != last[rows])).any():
        return None
    return first[joint], last[joint]


def _rooted(one: np.ndarray, other: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray] | None:
    """Each node's parent and depth, if these edges make a forest."""
    edges = np.unique((one * size + other)[one != other])
    if len(edges) >= size:
        return None
    near, parent, depth = [list[int]() for _ in range(size)], list(range(size)), [-1] * size
    for a, b in zip((edges // size).tolist(), (edges % size).tolist(), strict=True):
        near[a].append(b)
        near[b].append(a)
    for root in (root for root in range(size) if depth[root] < 0):
        depth[root], reached = 0, [root]
        for above in reached:
            for below in (below for below in near[above] if below != parent[above]):
                if depth[below] >= 0:
                    return None
                parent[below], depth[below] = above, depth[above] + 1
                reached.append(below)
    return np.array(parent), np.array(depth)


def _factors(
    problem: Problem, of_row: np.ndarray, node: np.ndarray, place: np.ndarray, widths: np.ndarray, parent: np.ndarray
) -> Iterator[Factor]:
    """For each node, its own rows, and then those that it shares with its parent. `of_row` numbers them so."""
    count, of_term, helpers = 2 * len(widths), of_row[problem.row], np.flatnonzero(node < 0)
    of_column, place = np.empty(len(problem), np.intp), place.copy()
    of_column[problem.column] = of_term
    helper_order, helper_starts, place[helpers] = grouped(of_column[helpers], count)
    rows, row_starts, row_place = grouped(of_row, count)
    terms, term_starts, _ = grouped(of_term, count)
    child, is_shared = np.divmod(of_term, 2)
    own = node[problem.column]
    columns = place[problem.column] + (own != child) * widths[child] + (own < 0) * is_shared * widths[parent[child]]
    by_term = row_place[problem.row[terms]], columns[terms], problem.coefficient[terms].astype(float)
    arrays = (*by_term, problem.bound[rows].astype(float), problem.gain[helpers[helper_order]])
    pieces = (
        [array[start:end].tobytes() for start, end in pairwise(starts.tolist())]
        for array, starts in zip(arrays, (*[term_starts] * 3, row_starts, helper_starts), strict=True)
    )
    return zip(*pieces, strict=True)
