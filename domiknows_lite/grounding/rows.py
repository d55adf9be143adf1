"""Sparse linear rows over atoms, each traceable to its axiom."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from domiknows_lite.grounding.arrays import NO_INDICES


@dataclass(slots=True)
class Rows:
    """Row r says that the sum of `coefficient * y[atom]`, over the terms with `row == r`, is at most `bound[r]`."""

    row: np.ndarray
    atom: np.ndarray
    coefficient: np.ndarray
    bound: np.ndarray
    example: np.ndarray
    axiom: np.ndarray

    def broken(self, labels: np.ndarray) -> np.ndarray:
        """For each row, whether these labels violate it."""
        return np.bincount(self.row, self.coefficient * labels[self.atom], len(self.bound)) > self.bound

    def take(self, kept: np.ndarray) -> Rows:
        """The rows where `kept` is true."""
        terms = kept[self.row]
        by_term = (kept.cumsum() - 1)[self.row[terms]], self.atom[terms], self.coefficient[terms]
        return Rows(*by_term, self.bound[kept], self.example[kept], self.axiom[kept])


def stacked(pieces: Sequence[Rows]) -> Rows:
    """All of these rows, renumbered in order."""
    if len(pieces) == 1:
        return pieces[0]
    if not pieces:
        return Rows(NO_INDICES, NO_INDICES, np.empty(0), np.empty(0), NO_INDICES, NO_INDICES)
    rows, first = [], 0
    for piece in pieces:
        rows.append(piece.row + first)
        first += len(piece.bound)
    fields = ("atom", "coefficient", "bound", "example", "axiom")
    return Rows(np.concatenate(rows), *(np.concatenate([getattr(piece, name) for piece in pieces]) for name in fields))
