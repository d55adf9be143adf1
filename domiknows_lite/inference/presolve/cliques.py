"""Tightens rows that forbid pairs: three or more decisions that all exclude each other become one row."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

import numpy as np

from domiknows_lite.grounding.arrays import sorted_set
from domiknows_lite.inference.problem import Problem
from domiknows_lite.util.deadline import check_deadline

_MOST_PAIRS = 1_000_000
_MOST_DECISIONS = 20_000
"""The table of who excludes whom takes their square in bits."""


def cliques(problem: Problem) -> Problem:
    """`a + b + c <= 1` allows the labellings that its three pairs do, but not a half each, so solvers branch less."""
    sizes = np.diff(problem.row_starts())
    is_pair = (sizes == 2) & (problem.bound == 1) & (problem.row_sums(problem.coefficient == 1) == 2)
    if not 3 <= is_pair.sum() <= _MOST_PAIRS or len(problem) > _MOST_DECISIONS:
        return problem
    check_deadline(30 * int(is_pair.sum()))
    pairs = np.sort(problem.column[is_pair[problem.row]].reshape(-1, 2), axis=1)
    groups = _cover(np.column_stack(np.divmod(sorted_set(pairs @ [len(problem), 1]), len(problem))).tolist())
    kept, first = ~is_pair[problem.row], len(sizes) - is_pair.sum()
    members = np.concatenate(groups)
    rows = (~is_pair).cumsum()[problem.row[kept]] - 1, first + np.arange(len(groups)).repeat(list(map(len, groups)))
    return replace(
        problem,
        row=np.concatenate(rows),
        column=np.append(problem.column[kept], members),
        coefficient=np.append(problem.coefficient[kept], np.ones(len(members))),
        bound=np.append(problem.bound[~is_pair], np.ones(len(groups))),
        example=np.full(first + len(groups), problem.example[0]),
    )


def _cover(pairs: list[list[int]]) -> list[list[int]]:
    """Grow each pair that is in no clique yet, preferring members that cover more such pairs."""
    excludes: dict[int, int] = defaultdict(int)
    for a, b in pairs:
        excludes[a] |= 1 << b
        excludes[b] |= 1 << a
    uncovered, groups = dict(excludes), []
    for a, b in pairs:
        if uncovered[a] >> b & 1:
            group, options = [a, b], excludes[a] & excludes[b]
            while options:
                group.append((options & uncovered[a] or options).bit_length() - 1)
                options &= excludes[group[-1]]
            others = ~sum(1 << member for member in group)
            for member in group:
                uncovered[member] &= others
            groups.append(sorted(group))
    return groups
