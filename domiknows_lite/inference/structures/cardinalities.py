"""Reads a problem as limits on how many of each group of decisions hold."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from domiknows_lite.inference.problem import Problem


class Cardinalities(NamedTuple):
    """From `low` to `high` of each group's columns hold. Groups are in the order of their first rows."""

    group: np.ndarray
    column: np.ndarray
    low: np.ndarray
    high: np.ndarray

    @staticmethod
    def of(problem: Problem) -> Cardinalities | None:
        """None unless every row is a plain count. The rows that count the same columns become one group."""
        starts = problem.row_starts()
        sizes, sign = np.diff(starts), problem.coefficient[starts[:-1]]
        if (np.abs(sign) != 1).any() or (problem.coefficient != sign.repeat(sizes)).any():
            return None
        codes = _codes(len(problem))
        sums = np.add.reduceat(codes[problem.column], starts[:-1])
        _, firsts, same = np.unique(sums, return_index=True, return_inverse=True)
        is_first = np.zeros(len(sizes), bool)
        is_first[firsts] = True
        group = (is_first.cumsum() - 1)[firsts[same]]
        low, high, bound = np.zeros(len(firsts), np.intp), sizes[is_first], problem.bound.astype(np.intp)
        np.minimum.at(high, group[sign > 0], bound[sign > 0])
        np.maximum.at(low, group[sign < 0], -bound[sign < 0])
        if (low > high).any():
            return None
        return Cardinalities(
            np.arange(len(low)).repeat(sizes[is_first]), problem.column[is_first.repeat(sizes)], low, high
        )

    def without_twins(self, columns: int) -> Cardinalities:
        """Less each group whose columns are all in the same other groups too, such as the types of one span.

        Every group must allow one column, so that those others imply it.
        """
        sums = np.zeros(columns, np.uint64)
        np.add.at(sums, self.column, (codes := _codes(len(self.low)))[self.group])
        starts, own = self.group.searchsorted(np.arange(len(codes))), sums[self.column]
        least = np.minimum.reduceat(own, starts)
        kept = (least != np.maximum.reduceat(own, starts)) | (least == codes) | (self.low > 0)
        terms = kept[self.group]
        return Cardinalities(
            (kept.cumsum() - 1)[self.group[terms]], self.column[terms], self.low[kept], self.high[kept]
        )

    def ends(self, columns: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each column: its first group, its last, and how many it is in."""
        first, last = np.full(columns, len(self.low)), np.zeros(columns, np.intp)
        np.minimum.at(first, self.column, self.group)
        np.maximum.at(last, self.column, self.group)
        return first, last, np.bincount(self.column, minlength=columns)


def _codes(count: int) -> np.ndarray:
    """Random numbers, whose sums tell sets apart: two different sets have one chance in 2^64 to agree."""
    return np.random.default_rng(0).integers(2**64, size=count, dtype=np.uint64)
