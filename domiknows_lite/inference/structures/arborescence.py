"""Dependency trees and forests: the maximum spanning arborescence, by the algorithm of Chu, Liu and Edmonds."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from domiknows_lite.grounding.arrays import grouped
from domiknows_lite.inference.presolve.enumeration import labellings
from domiknows_lite.inference.problem import Problem
from domiknows_lite.inference.solvers.answer import UNKNOWN, SolverResult
from domiknows_lite.inference.structures.algorithm import Algorithm
from domiknows_lite.util.deadline import check_deadline

MOST_ITEMS = 3000
_MOST_OTHERS = 4
"""Columns of one item that are no arcs, such as `root(x)`."""
_MOST_COUNTS = 4


class Arborescence(Algorithm):
    """Each item takes one of its options: a head or none, with values for its other columns.

    A row over several items, such as "one root", is kept if it only allows the least value that any tree gives it. Then
    a large cost on that value enforces it. Other such rows are just checked, and the answer stands if it obeys them.
    """

    name = "spanning arborescence"

    def __init__(self, problem: Problem, cells: np.ndarray, true: np.ndarray, size: int, shared: np.ndarray) -> None:
        """By option, `cells` numbers its item and head, and `true` has its true columns, or -1. `shared` is by row."""
        self._problem, self._cells, self._true, self._size = problem, cells, true, size
        starts, self._cost = problem.row_starts(), np.zeros(len(cells))
        total = np.zeros(len(cells))
        for row in sorted(np.flatnonzero(shared), key=lambda row: starts[row] - starts[row + 1])[:_MOST_COUNTS]:
            coefficients, terms = np.zeros(len(problem) + 1), slice(starts[row], starts[row + 1])
            coefficients[problem.column[terms]] = problem.coefficient[terms]
            total += (load := coefficients[true].sum(axis=1))
            if (least := self._best_options(-load)) is not None and load[least].sum() == problem.bound[row]:
                self._cost += load
        order = total.argsort(kind="stable")  # among options that tie, the one that suits those rows best
        self._cells, self._true, self._cost = cells[order], true[order], self._cost[order]

    @staticmethod
    def of(problem: Problem, columns: np.ndarray, ends: np.ndarray) -> Arborescence | None:
        """`ends` has the two items of each arc that may hold, and `columns` its column, or -1 if it must hold."""
        items, places = np.unique(ends, return_inverse=True)
        first, second = places.reshape(2, -1)
        if len(items) > MOST_ITEMS:
            return None
        size = len(items)
        return _oriented(problem, columns, first, second, size) or _oriented(problem, columns, second, first, size)

    def solve(self, gain: np.ndarray) -> SolverResult:
        weights = np.append(gain, 0)[self._true].sum(axis=1)
        if (chosen := self._best_options(weights - (self._size * np.ptp(weights) + 1) * self._cost)) is None:
            return UNKNOWN
        values = np.zeros(len(gain) + 1, bool)
        values[self._true[chosen]] = True
        return SolverResult(values[:-1], proven=True) if self._problem.allows(values[:-1]) else UNKNOWN

    def _best_options(self, weights: np.ndarray) -> np.ndarray | None:
        best = np.full(self._size * (self._size + 1), -np.inf)
        np.maximum.at(best, self._cells, weights)
        option, tops = np.empty(len(best), np.intp), np.flatnonzero(weights == best[self._cells])[::-1]
        option[self._cells[tops]] = tops
        cells = _chu_liu_edmonds(best.reshape(self._size, -1))
        return None if cells is None else option[cells]


def _oriented(
    problem: Problem, arcs: np.ndarray, heads: np.ndarray, items: np.ndarray, size: int
) -> Arborescence | None:
    """If the rows give each of these `items` at most one of its `heads`."""
    is_open, item, head = arcs >= 0, np.full(len(problem), -1), np.full(len(problem), -1)
    item[arcs[is_open]], head[arcs[is_open]] = items[is_open], heads[is_open]
    given = np.full(size, size)
    given[items[~is_open]] = heads[~is_open]
    if (np.bincount(items)[items[~is_open]] > 1).any():
        return None
    starts = problem.row_starts()[:-1]
    for _ in range(_MOST_OTHERS):  # a column that is no arc belongs to the one item that shares a row with it
        of_term = item[problem.column]
        of_row = np.maximum.reduceat(of_term, starts)
        of_row[np.minimum.reduceat(np.where(of_term < 0, size, of_term), starts) != of_row] = -1
        if not (found := (of_term < 0) & (of_row[problem.row] >= 0)).any():
            break
        item[problem.column[found]] = of_row[problem.row[found]]
    else:
        return None
    if (item < 0).any():
        return None
    columns, column_starts, column_place = grouped(item, size)
    rows, row_starts, row_place = grouped(of_row + 1, size + 1)
    terms, term_starts, _ = grouped(of_row[problem.row] + 1, size + 1)
    by_item, loose = list[np.ndarray](), list[int]()
    for number, (first, end) in enumerate(pairwise(column_starts.tolist())):
        own, own_terms = columns[first:end], terms[term_starts[number + 1] : term_starts[number + 2]]
        bound = problem.bound[rows[row_starts[number + 1] : row_starts[number + 2]]]
        matrix = np.zeros((len(bound), len(own)))
        places = row_place[problem.row[own_terms]], column_place[problem.column[own_terms]]
        matrix[places] = problem.coefficient[own_terms]
        if (head[own] < 0).sum() > _MOST_OTHERS:
            return None
        options, is_single = _options(matrix, bound, own, head[own] >= 0)
        by_item.append(options)
        loose += [number] * (not is_single)
    if loose:
        # Some item has no head. If every other must have one, it is this one, whatever its own rows allow.
        may_be_roots = [n for n, options in enumerate(by_item) if given[n] == size and (options[:, 0] < 0).any()]
        if len(loose) > 1 or may_be_roots != loose:
            return None
        by_item[loose[0]] = by_item[loose[0]][by_item[loose[0]][:, 0] < 0]
    true, owner = np.concatenate(by_item), np.arange(size).repeat([len(options) for options in by_item])
    cells = owner * (size + 1) + np.where(true[:, 0] < 0, given[owner], head[true[:, 0]])
    used = 1 + int(np.bincount(item, head < 0).max())
    return Arborescence(problem, cells, true[:, :used], size, of_row < 0) if len(true) else None


def _options(matrix: np.ndarray, bound: np.ndarray, columns: np.ndarray, is_arc: np.ndarray) -> tuple[np.ndarray, bool]:
    """The true columns, arc first, of each labelling that an item's rows allow; and whether none can have two arcs."""
    check_deadline(matrix.size)
    others, arcs = labellings((~is_arc).sum()), matrix[:, is_arc]
    slack = bound[:, None] - matrix[:, ~is_arc] @ others
    if not (is_single := bool(is_arc.sum() < 2)):
        limits, room = (array[(arcs >= 0).all(axis=1)] for array in (arcs, slack))
        no_two = (np.partition(limits, 1, axis=1)[:, :2].sum(axis=1)[:, None] > room).any(axis=0)
        is_single = bool((no_two | ((limits[:, :, None] <= room[:, None]).all(axis=0).sum(axis=0) < 2)).all())
    arc, other = (np.pad(arcs, ((0, 0), (1, 0)))[:, :, None] <= slack[:, None]).all(axis=0).nonzero()
    true = np.full((len(arc), 1 + _MOST_OTHERS), -1)
    true[:, 0] = np.append(-1, columns[is_arc])[arc]
    true[:, 1 : 1 + len(others)] = np.where(others.T[other], columns[~is_arc], -1)
    return true, is_single


def _chu_liu_edmonds(weights: np.ndarray) -> np.ndarray | None:
    """The cell that each item takes. `weights`, which it changes, is by item and head, and then for no head."""
    size = len(weights)
    np.fill_diagonal(weights, -np.inf)
    cell, items, heads = np.arange(weights.size).reshape(weights.shape), np.arange(size), np.arange(size + 1)
    head, merged_into, is_rooted = weights.argmax(axis=1), items.copy(), [False] * size + [True]
    if (weights[items, head] == -np.inf).any():
        return None
    contracted = []
    for start in range(size):
        path, node = dict[int, int](), int(merged_into[start])
        while not is_rooted[node]:
            if node not in path:
                path[node], node = len(path), int(head[node])
                continue
            check_deadline()
            cycle = np.array([path.popitem()[0] for _ in range(len(path) - path[node])][::-1])
            contracted.append((cycle, cell[cycle, head[cycle]], merged_into.copy()))
            entering = weights[cycle] - weights[cycle, head[cycle]][:, None]
            weights[node], cell[node] = entering.max(axis=0), cell[cycle[entering.argmax(axis=0)], heads]
            leaving = cycle[weights[:, cycle].argmax(axis=1)]
            weights[:, node], cell[:, node] = weights[items, leaving], cell[items, leaving]
            weights[:, cycle[1:]] = weights[node, node] = -np.inf
            renamed = heads.copy()
            renamed[cycle] = node
            head, merged_into = renamed[head], renamed[merged_into]
            head[node] = weights[node].argmax()
            if weights[node, head[node]] == -np.inf:
                return None
        for node in path:
            is_rooted[node] = True
    taken = cell[items, head]
    for cycle, inside, before in reversed(contracted):
        entry = taken[cycle[0]]
        taken[cycle] = inside
        taken[before[entry // (size + 1)]] = entry
    return taken
