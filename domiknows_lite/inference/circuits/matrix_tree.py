"""The matrix-tree theorem: the total weight of all arborescences is a determinant.

It is found by Gaussian elimination with no subtraction (Grassmann, Taksar and Heyman, 1985), on logarithms. The usual
determinant loses every digit when the best heads form a cycle.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from domiknows_lite.inference.circuits.backend import NUMPY, Array, Backend
from domiknows_lite.inference.circuits.circuit import LOG_ZERO
from domiknows_lite.inference.circuits.semirings import Sum, draw

_DRAWS_AT_ONCE = 20_000_000
"""Cells of the eliminations that are held together."""


def log_total(weights: Array, one_root: bool, backend: Backend) -> tuple[Array, Array]:
    """From log-weights by head (the last is no head), item and column: each column's log total, and the marginals."""
    xp, like, weights = backend.xp, weights, backend.cast(weights, None)
    count, discount = weights.shape[1], 0.0
    if one_root:
        # With roots this much less likely, no forest with a second root adds anything.
        finite = backend.numpy(weights)
        discount = 2 * count * (np.abs(finite[finite > LOG_ZERO / 2]).max(initial=0) + np.log(count + 1)) + 40
        weights = xp.concatenate([weights[:-1], weights[-1:] - discount])
    total, steps, semiring = discount, list[Any](), Sum(backend)
    for _ in range(count):
        pivot, memo = semiring.up(weights[None, 1:, 0], None)
        kept, through = weights[1:, 1:], (weights[1:, :1] - pivot) + weights[:1, 1:]
        weights = xp.logaddexp(kept, through)
        steps.append((memo, xp.exp(through - weights).clip(max=1)))
        total = total + pivot
    flows = weights
    for memo, share in reversed(steps):
        through = flows * share
        into = through.sum(1) + semiring.down(memo, 1 - through.sum(0).sum(0))
        first_row = xp.concatenate([into[:1] * 0, through.sum(0)])
        flows = xp.concatenate([first_row[None], xp.concatenate([into[:, None], flows - through], 1)])
    if one_root:
        total = xp.where(flows[-1].sum(0) < 1.5, total, LOG_ZERO)
    return backend.cast(total, like), backend.cast(flows.clip(0, 1), like)


def sample(weights: np.ndarray, one_root: bool, draws: int, generator: np.random.Generator) -> np.ndarray:
    """By head, item, column and draw, whether the arc is used. Each item's head is drawn given the earlier ones."""
    heads, count, columns = weights.shape
    given = weights.repeat(draws, axis=2)
    used = np.zeros(given.shape, bool)
    for part in np.array_split(np.arange(columns * draws), 1 + columns * draws * count**3 // _DRAWS_AT_ONCE):
        for item in range(count):
            used[:, item, part] = draw(log_total(given[..., part], one_root, NUMPY)[1][:, item], part.shape, generator)
            given[:, item, part] = np.where(used[:, item, part], 0, LOG_ZERO)
    return used.reshape(heads, count, columns, draws)
