"""Tuples of distinct items."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations

import numpy as np

_LARGEST_KEPT = 20_000


def distinct_product(options: Sequence[np.ndarray]) -> np.ndarray:
    """Every way to take one of each part's options without taking an item twice, in order."""
    tuples = np.stack(np.meshgrid(*options, indexing="ij"), axis=-1).reshape(-1, len(options))
    is_distinct = np.ones(len(tuples), bool)
    for one, other in combinations(tuples.T, 2):
        is_distinct &= one != other
    return tuples.compress(is_distinct, axis=0)


def permutations(count: int, arity: int) -> np.ndarray:
    """Every tuple of `arity` distinct numbers below `count`, a row each. It may be cached, so do not change it."""
    return (_kept_permutations if count**arity < _LARGEST_KEPT else _permutations)(count, arity)


def _permutations(count: int, arity: int) -> np.ndarray:
    return distinct_product([np.arange(count)] * arity)


_kept_permutations = lru_cache(maxsize=256)(_permutations)


def shared_rows(one: np.ndarray, other: np.ndarray, items: int) -> tuple[np.ndarray, np.ndarray]:
    """Where the tuples that both lists hold are in each. Neither repeats a tuple."""
    first, second = (np.ravel_multi_index(rows.T, [items or 1] * rows.shape[1]) for rows in (one, other))
    return np.intersect1d(first, second, assume_unique=True, return_indices=True)[1:]
