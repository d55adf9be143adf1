"""Many assignments of items to variables, as arrays, and the joins that extend them."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from domiknows_lite.grounding.arrays import ranges

MAX_GROUNDINGS = 10_000_000
"""Of one rule on one example, at any step of its join."""


class TooManyGroundings(Exception):
    def __init__(self, size: int) -> None:
        self.size = size


@dataclass(slots=True)
class Groundings:
    """Items for some variables, a grounding per index. `origin` says which earlier grounding each one extends."""

    example: np.ndarray
    items: dict[str, np.ndarray]
    origin: np.ndarray

    @staticmethod
    def of(example: np.ndarray, items: dict[str, np.ndarray]) -> Groundings:
        return Groundings(example, items, np.arange(len(example)))

    def __len__(self) -> int:
        return len(self.example)

    def take(self, which: np.ndarray) -> Groundings:
        return Groundings(self.example[which], {v: items[which] for v, items in self.items.items()}, self.origin[which])

    def table(self, variables: Collection[str]) -> np.ndarray:
        return np.stack([self.items[variable] for variable in variables], axis=1)


def join(partial: Groundings, keys: np.ndarray, others: np.ndarray, items: dict[str, np.ndarray]) -> Groundings:
    order = others.argsort(kind="stable")
    first, last = (others[order].searchsorted(keys, side) for side in ("left", "right"))
    return expand(partial, first, last - first, {variable: column[order] for variable, column in items.items()})


def expand(partial: Groundings, first: np.ndarray, counts: np.ndarray, items: dict[str, np.ndarray]) -> Groundings:
    refuse_past_limit(int(counts.sum()))
    owners, places = ranges(first, counts)
    extended = partial.take(owners)
    extended.items.update({variable: column[places] for variable, column in items.items()})
    return extended


def refuse_past_limit(size: int) -> None:
    if size > MAX_GROUNDINGS:
        raise TooManyGroundings(size)
