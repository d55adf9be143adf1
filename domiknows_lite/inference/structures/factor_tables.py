"""The states that some rows allow an item, and the table of what they say of two items' states.

Both are remembered, so the many places with equal rows share one table, and can be computed in one step.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from domiknows_lite.inference.presolve.components import component_roots
from domiknows_lite.inference.presolve.enumeration import labellings
from domiknows_lite.util.deadline import check_deadline

MOST_STATES = 1024
_MOST_HELPERS = 6
"""That rows tie together."""
_MOST_CELLS = 20_000_000

Factor = tuple[bytes, bytes, bytes, bytes, bytes]
"""Some rows, as the bytes of arrays: each term's row, column and coefficient, the bounds, and the helpers' gains.

The columns are those of one variable, then those of the other, and then the helpers.
"""


@dataclass(frozen=True, eq=False)
class States:
    values: np.ndarray
    """By column and state, 0 or 1."""
    penalties: np.ndarray


class Table:
    """By the states of a child and its parent: less their penalties, or minus infinity where they may not go together.

    Most of a child's states score the same under every parent, as O and the B tags do. The few exceptions are listed.
    """

    def __init__(self, scores: np.ndarray) -> None:
        self.by_parent, self._usual = scores.T.copy(), scores.min(axis=1)
        is_exception = scores > self._usual[:, None]
        self._exceptions = np.argsort(~is_exception, axis=0, kind="stable")[: max(is_exception.sum(axis=0).max(), 1)]
        self._scores = np.take_along_axis(scores, self._exceptions, 0)
        self.cells = self._scores.size
        """What `best` adds up for one child."""

    def best(self, children: np.ndarray) -> np.ndarray:
        """From scores by child and state, to the best by child and its parent's state."""
        if len(children) == 1:  # fewer calls
            return np.maximum.reduce(children + self.by_parent, 1)
        exceptions = children.take(self._exceptions, 1) + self._scores
        best = exceptions[:, 0] if len(self._scores) == 1 else np.maximum.reduce(exceptions, 1)
        return np.maximum(best, np.maximum.reduce(children + self._usual, 1, keepdims=True))


@lru_cache(maxsize=256)
def states_of(factor: Factor, width: int) -> States | None:
    """The valid labellings of a variable's columns, in the order that ties prefer. None if there are too many."""
    if (dense := _dense(factor, width)) is None:
        return None
    matrix, bound, helper_gains = dense
    is_plain = ~matrix[:, width:].any(axis=1)
    plain = matrix[is_plain, :width]
    slack, true = (bound[is_plain] - np.minimum(plain, 0).sum(axis=1))[None], np.zeros((1, width), bool)
    for column, coefficients in enumerate(plain.T):
        check_deadline(slack.size)
        slack = np.concatenate([slack + np.minimum(coefficients, 0), slack - np.maximum(coefficients, 0)])
        true = np.concatenate([true, true | (np.arange(width) == column)])
        slack, true = (array[(slack >= 0).all(axis=1)] for array in (slack, true))
        if not 0 < len(true) <= MOST_STATES:
            return None
    values = true.T.astype(float)
    penalties = _table(matrix[~is_plain], bound[~is_plain], helper_gains, values, np.empty((0, 1)))
    return None if penalties is None else States(values, penalties[:, 0])


@lru_cache(maxsize=256)
def table_of(factor: Factor, one: States, other: States) -> Table | None:
    dense = _dense(factor, len(one.values) + len(other.values))
    scores = _table(*dense, one.values, other.values) if dense else None
    return None if scores is None else Table(scores)


def _dense(factor: Factor, width: int) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
    rows, columns = (np.frombuffer(part, np.intp) for part in factor[:2])
    coefficients, bound, helper_gains = map(np.frombuffer, factor[2:])
    if len(bound) * (width + len(helper_gains)) > _MOST_CELLS:
        return None
    matrix = np.zeros((len(bound), width + len(helper_gains)))
    matrix[rows, columns] = coefficients
    return matrix, bound, helper_gains


def _table(
    matrix: np.ndarray, bound: np.ndarray, helper_gains: np.ndarray, one: np.ndarray, other: np.ndarray
) -> np.ndarray | None:
    if (cells := len(bound) * one.shape[1] * other.shape[1]) > _MOST_CELLS:
        return None
    check_deadline(cells)
    first, second, helpers = np.split(matrix, [len(one), len(one) + len(other)], axis=1)
    excess = (first @ one - bound[:, None])[:, :, None] + (second @ other)[:, None, :]
    table = np.where((excess[~helpers.any(axis=1)] > 0).any(axis=0), -np.inf, 0)
    rows, columns = helpers.nonzero()
    roots = component_roots(columns, helpers.shape[1] + rows, sum(helpers.shape))
    for root in set(roots[columns].tolist()):
        tied, own = np.split(roots == root, [helpers.shape[1]])
        if tied.sum() > _MOST_HELPERS:
            return None
        best = np.full(table.shape, -np.inf)
        for values in labellings(tied.sum()).T:
            fits = (excess[own] + (helpers[own][:, tied] @ values)[:, None, None] <= 0).all(axis=0)
            best[fits] = np.maximum(best[fits], helper_gains[tied] @ values)
        table += best
    return table
