"""Dynamic programming on a component that is a tree, a chain, or nearly one.

Decisions of which at most one holds become one variable with a state for each, and one for none. Variables are then
eliminated smallest table first, which on a chain is Viterbi's algorithm.
"""

from __future__ import annotations

import heapq
from collections import defaultdict
from itertools import pairwise
from math import prod

import numpy as np

from domiknows_lite.grounding.arrays import sorted_set
from domiknows_lite.inference.problem import Problem
from domiknows_lite.inference.solvers.answer import INFEASIBLE, SolverResult
from domiknows_lite.util.deadline import check_deadline

MOST_CELLS = 2**14
"""In any one table. Past this a solver is the better tool."""
_MOST_CELLS_A_TERM = 500

_Scope = tuple[int, ...]


def elimination(problem: Problem) -> SolverResult | None:
    """The optimum by variable elimination, or None if its tables would be too large."""
    check_deadline(5 * len(problem.row))
    columns, starts = problem.column.tolist(), problem.row_starts().tolist()
    variable, state, sizes = _merge_exclusive(problem, columns, starts)
    variables, states = np.array(variable), np.array(state)
    if _is_dense(problem, variables, sizes):
        return None
    rows_by_scope = defaultdict(list)
    for number, (start, end) in enumerate(pairwise(starts)):
        check_deadline()
        rows_by_scope[tuple(sorted({variable[column] for column in columns[start:end]}))].append(number)
    order = _cheap_order(list(rows_by_scope), sizes)
    if order is None:
        return None
    work = sum(len(numbers) * prod(sizes[v] for v in scope) for scope, numbers in rows_by_scope.items())
    if work > _MOST_CELLS_A_TERM * (len(columns) + 1000):
        return None
    check_deadline(30 * len(columns) + work)
    factors = _gain_tables(problem, variables, states, sizes) + _row_tables(
        problem, rows_by_scope, variables, states, sizes
    )
    chosen = _best_states(factors, order, sizes)
    return INFEASIBLE if chosen is None else SolverResult(np.array(chosen)[variables] == states, proven=True)


def _is_dense(problem: Problem, variables: np.ndarray, sizes: list[int]) -> bool:
    """A quick way out: whether the variables have too many neighbours on average, or the one in the fewest rows."""
    of_term, starts = variables[problem.column], problem.row_starts()
    before = np.arange(len(of_term)) - 1
    before[starts[:-1]] = starts[1:] - 1
    edges = sorted_set(np.minimum(of_term, of_term[before]) * len(sizes) + np.maximum(of_term, of_term[before]))
    if len(edges) > MOST_CELLS.bit_length() * len(sizes):  # to eliminate a variable removes fewer edges than this
        return True
    touched = np.zeros(len(problem.bound), bool)
    touched[problem.row[of_term == np.bincount(of_term).argmin()]] = True
    return prod(sizes[variable] for variable in sorted_set(of_term[touched[problem.row]])[:64]) > MOST_CELLS


def _merge_exclusive(problem: Problem, columns: list[int], starts: list[int]) -> tuple[list[int], list[int], list[int]]:
    """Each column's variable and state, and each variable's number of states."""
    at_most_one = (problem.bound == 1) & (problem.row_sums(problem.coefficient != 1) == 0)
    groups = sorted(
        (columns[starts[n] : starts[n + 1]] for n in at_most_one.nonzero()[0].tolist()), key=len, reverse=True
    )
    variable, state = [-1] * len(problem), [1] * len(problem)
    sizes: list[int] = []
    for group in groups:
        if len(left := [column for column in group if variable[column] < 0]) > 1:
            for place, column in enumerate(left, start=1):
                variable[column], state[column] = len(sizes), place
            sizes.append(len(left) + 1)
    for column, merged_into in enumerate(variable):
        if merged_into < 0:
            variable[column] = len(sizes)
            sizes.append(2)
    return variable, state, sizes


def _cheap_order(scopes: list[_Scope], sizes: list[int]) -> list[int] | None:
    most_variables = MOST_CELLS.bit_length()
    if any(len(scope) > most_variables for scope in scopes):
        return None
    near = [{variable} for variable in range(len(sizes))]
    for scope in scopes:
        check_deadline()
        for variable in scope:
            near[variable].update(scope)

    def cells(variable: int) -> int:
        return prod([sizes[v] for v in near[variable]]) if len(near[variable]) <= most_variables else MOST_CELLS + 1

    current = [cells(variable) for variable in range(len(sizes))]
    heap = [(size, variable) for variable, size in enumerate(current) if size <= MOST_CELLS]
    heapq.heapify(heap)
    order = []
    while heap:
        check_deadline()
        size, variable = heapq.heappop(heap)
        if size == current[variable]:
            order.append(variable)
            current[variable] = 0
            near[variable].discard(variable)
            for other in near[variable]:
                near[other].discard(variable)
                near[other] |= near[variable]
                current[other] = cells(other)
                if current[other] <= MOST_CELLS:
                    heapq.heappush(heap, (current[other], other))
    return order if len(order) == len(sizes) else None


def _gain_tables(
    problem: Problem, variables: np.ndarray, states: np.ndarray, sizes: list[int]
) -> list[tuple[_Scope, np.ndarray]]:
    starts = np.cumsum([0, *sizes])
    gains = np.zeros(starts[-1])
    gains[starts[variables] + states] = problem.gain
    return [((variable,), gains[start:end]) for variable, (start, end) in enumerate(pairwise(starts.tolist()))]


def _row_tables(
    problem: Problem,
    rows_by_scope: dict[_Scope, list[int]],
    variables: np.ndarray,
    states: np.ndarray,
    sizes: list[int],
) -> list[tuple[_Scope, np.ndarray]]:
    """For each set of variables, a table that is minus infinity where its rows forbid those states."""
    # Every row gets a strip per variable in its scope, holding its coefficient for each state.
    strip_of: dict[tuple[int, int], int] = {}
    end = 0
    for scope, numbers in rows_by_scope.items():
        for variable in scope:
            for number in numbers:
                strip_of[number, variable] = end
                end += sizes[variable]
    strips = np.zeros(end)
    places = [strip_of[term] for term in zip(problem.row.tolist(), variables[problem.column].tolist(), strict=True)]
    strips[places + states[problem.column]] = problem.coefficient
    tables = []
    for scope, numbers in rows_by_scope.items():
        excess = -problem.bound[numbers].reshape(-1, *[1] * len(scope))
        for variable in scope:
            start = strip_of[numbers[0], variable]
            shape = [sizes[other] if other == variable else 1 for other in scope]
            excess = excess + strips[start : start + len(numbers) * sizes[variable]].reshape(-1, *shape)
        tables.append((scope, np.where(excess.max(axis=0) > 0, -np.inf, 0.0)))
    return tables


def _best_states(factors: list[tuple[_Scope, np.ndarray]], order: list[int], sizes: list[int]) -> list[int] | None:
    turn = {variable: place for place, variable in enumerate(order)}
    buckets = defaultdict(list)
    for factor in factors:
        buckets[min(factor[0], key=turn.__getitem__)].append(factor)
    choices = []
    for variable in order:
        check_deadline()
        bucket = buckets.pop(variable)
        scope = sorted({other for axes, _ in bucket for other in axes})
        first, *others = (table.reshape([sizes[v] if v in axes else 1 for v in scope]) for axes, table in bucket)
        total, axis = sum(others, first), scope.index(variable)
        rest, best = (*scope[:axis], *scope[axis + 1 :]), total.max(axis)
        choices.append((variable, rest, total.argmax(axis)))
        if rest:
            buckets[min(rest, key=turn.__getitem__)].append((rest, best))
        elif best == -np.inf:
            return None
    chosen = [0] * len(sizes)
    for variable, rest, best_state in reversed(choices):
        chosen[variable] = best_state[tuple(chosen[other] for other in rest)]
    return chosen
