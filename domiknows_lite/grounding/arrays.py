"""Small array idioms that grounding and inference share."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain

import numpy as np

NO_INDICES = np.empty(0, np.intp)


def offsets(counts: Sequence[int] | np.ndarray) -> np.ndarray:
    """Where each run starts, and then where the last one ends."""
    starts = np.zeros(len(counts) + 1, np.intp)
    np.cumsum(counts, out=starts[1:])
    return starts


def ranges(starts: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """All of `range(start, start + count)` laid end to end: which range each number is from, and the number."""
    owners = np.arange(len(counts)).repeat(counts)
    return owners, np.arange(len(owners)) + (starts + counts - counts.cumsum())[owners]


def run_heads(ordered: np.ndarray) -> np.ndarray:
    """True at the first of each run of equal values."""
    heads = np.empty(len(ordered), bool)
    heads[:1] = True
    heads[1:] = ordered[1:] != ordered[:-1]
    return heads


def sorted_set(values: np.ndarray) -> np.ndarray:
    """`np.unique`, which is several times slower on small arrays."""
    ordered = np.sort(values)
    return ordered[run_heads(ordered)]


def numbered(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct values in order, and the place of each value among them."""
    if len(values) > 1000 and values.dtype.kind == "i" and values.min() >= 0 and values.max() < 4 * len(values):
        present = np.zeros(values.max() + 1, bool)  # dense enough to need no sorting
        present[values] = True
        return present.nonzero()[0], (present.cumsum() - 1)[values]
    distinct = sorted_set(values)
    return distinct, distinct.searchsorted(values)


def grouped(groups: np.ndarray, count: int = 0) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The order that sorts by group, where each group starts in it, and each element's place within its group."""
    order = groups.argsort(kind="stable")
    starts = offsets(np.bincount(groups, minlength=count))
    place = np.empty(len(groups), np.intp)
    place[order] = np.arange(len(groups))
    return order, starts, place - starts[groups]


class Ragged:
    """Lists of numbers, of any lengths, that can be looked up many at a time."""

    def __init__(self, lists: Sequence[Sequence[int]]) -> None:
        self.counts = np.fromiter(map(len, lists), np.intp, len(lists))
        self.starts = offsets(self.counts)
        self.values = np.fromiter(chain.from_iterable(lists), np.intp, self.starts[-1])

    def expand(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each member of each key's list: the key's place in `keys`, and the member."""
        owners, places = ranges(self.starts[keys], self.counts[keys])
        return owners, self.values[places]
