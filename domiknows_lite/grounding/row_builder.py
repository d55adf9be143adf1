"""Weighted sums of literals as rows, and the helper atoms that rows may use."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from domiknows_lite.grounding.arrays import numbered
from domiknows_lite.grounding.rows import Rows, stacked
from domiknows_lite.util.deadline import check_deadline


class Sums(NamedTuple):
    """Sum i adds the weights of the true literals that it owns, and is compared with `bound[i]`.

    Where one of its `unless` literals is true, it need not hold.
    """

    example: np.ndarray
    owner: np.ndarray
    literals: np.ndarray
    weights: np.ndarray
    bound: np.ndarray
    unless: list[np.ndarray]

    def by_sum(self, combine: np.ufunc) -> np.ndarray:
        """Each sum's weights, combined exactly."""
        combined = np.zeros(len(self.example), np.int64)
        combine.at(combined, self.owner, self.weights)
        return combined

    def take(self, rows: np.ndarray) -> Sums:
        kept, place = rows[self.owner], rows.cumsum() - 1
        terms = place[self.owner[kept]], self.literals[kept], self.weights[kept]
        return Sums(self.example[rows], *terms, self.bound[rows], [codes[rows] for codes in self.unless])

    def of_false_literals(self) -> Sums:
        """The sums that reach their bounds where these do not exceed theirs."""
        return self._replace(literals=self.literals ^ 1, bound=self.by_sum(np.add) - self.bound)


class RowBuilder:
    """Each row is credited to the current `axiom`. Helper atoms are numbered after the frame's `atoms`."""

    def __init__(self, atoms: int) -> None:
        self.axiom, self._next_atom = -1, atoms
        self._rows: list[Rows] = []
        self._helper_gains = [np.empty(0)]

    def result(self) -> tuple[Rows, np.ndarray]:
        """The rows, and the gains of the helper atoms."""
        return stacked(self._rows), np.concatenate(self._helper_gains)

    def helpers(self, count: int, gain: float = 0.0) -> np.ndarray:
        """The literals of some new helper atoms."""
        self._helper_gains.append(np.full(count, gain))
        self._next_atom += count
        return 2 * np.arange(self._next_atom - count, self._next_atom)

    def add(self, sums: Sums, exact: bool = False) -> None:
        """A row per sum, which any of its `unless` satisfies alone, and for an equation a second row."""
        if exact:
            self.add(sums.of_false_literals())
        example, owner, literals, weights, bound, unless = sums
        count, bound = len(example), bound.clip(min=0)
        check_deadline(5 * (len(owner) + count * len(unless)))
        owner = np.concatenate([owner, *[np.arange(count)] * len(unless)])
        atoms, negative = np.divmod(np.concatenate([literals, *unless]), 2)
        weights = np.concatenate([weights, *[bound] * len(unless)]).astype(float)
        bounds = np.bincount(owner, weights * negative, count) - bound.astype(float)
        # An atom can occur twice in a grounding, and a row holds it once.
        keys, places = numbered(owner * self._next_atom + atoms)
        coefficients = np.bincount(places, np.where(negative, weights, -weights), len(keys)).astype(float)
        owner, atoms = np.divmod(keys[coefficients != 0], self._next_atom)
        coefficients = coefficients[coefficients != 0]
        self._rows.append(Rows(owner, atoms, coefficients, bounds, example, np.full(count, self.axiom)))
