"""Many assignments of items to variables, as arrays, and the joins that extend them."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

import numpy as np

from domiknows_lite.grounding.arrays import numbered, ranges
from domiknows_lite.util.deadline import check_deadline

MAX_GROUNDINGS = 10_000_000
"""Of one rule on one example, at any step of its join."""

_lower_limit = ContextVar("groundings", default=np.inf)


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


def band_join(
    partial: Groundings, examples: np.ndarray, items: dict[str, np.ndarray], *orders: tuple[np.ndarray, np.ndarray]
) -> Groundings:
    """With at least every item of the same example that lies within two bounds.

    Each of the two `orders` has a number per item and one per grounding. The item's may not be greater in the first,
    nor less in the second.
    """
    keys = []
    for of_items, of_groundings in orders:
        distinct, ranks = numbered(np.concatenate([of_items, of_groundings]))
        keys += np.split(np.concatenate([examples, partial.example]) * len(distinct) + ranks, [len(examples)])
    order = keys[0].argsort(kind="stable")
    first, last = (
        np.maximum.accumulate(keys[2][order]).searchsorted(keys[3]),
        keys[0][order].searchsorted(keys[1], "right"),
    )
    return expand(partial, first, (last - first).clip(min=0), {name: column[order] for name, column in items.items()})


def expand(partial: Groundings, first: np.ndarray, counts: np.ndarray, items: dict[str, np.ndarray]) -> Groundings:
    refuse_past_limit(int(counts.sum()))
    owners, places = ranges(first, counts)
    extended = partial.take(owners)
    extended.items.update({variable: column[places] for variable, column in items.items()})
    return extended


def refuse_past_limit(size: int) -> None:
    if size > min(MAX_GROUNDINGS, _lower_limit.get()):
        raise TooManyGroundings(size)
    check_deadline(5 * size)


@contextmanager
def lower_limit(size: int) -> Iterator[None]:
    """For a caller that has another way to go if grounding is not cheap."""
    token = _lower_limit.set(size)
    try:
        yield
    finally:
        _lower_limit.reset(token)
