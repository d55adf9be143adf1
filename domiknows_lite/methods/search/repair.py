"""Extends moves with further flips until they violate no linear constraint, many moves at a time."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from domiknows_lite.grounding.arrays import offsets, ranges, run_heads
from domiknows_lite.grounding.rows import Rows
from domiknows_lite.methods.search.beam import top_of_each
from domiknows_lite.methods.search.layout import Layout
from domiknows_lite.methods.search.states import Moves, States

_LARGEST_SINGLE = 2**24
"""Up to here single precision, which is faster, holds every whole number."""


class Repairer:
    """While a move breaks a row, it also flips the free decision of that row that helps it at the least cost.

    A move never flips a decision twice, so this ends. One that is left with nothing to flip is dropped.
    """

    def __init__(self, layout: Layout, rows: Rows, gains: np.ndarray) -> None:
        """`gains` has a row per example. A row with a helper atom is left to the caller."""
        frame, self._gains, self._places = layout.frame, gains, layout.places
        plain = np.bincount(rows.row, rows.atom >= frame.size, len(rows.bound)) == 0
        order = np.flatnonzero(plain)[rows.example[plain].argsort(kind="stable")]
        counts = np.bincount(rows.example[order], minlength=layout.examples)
        number = np.zeros(len(plain), np.intp)
        number[order] = ranges(np.zeros_like(counts), counts)[1]
        self.most_rows = int(counts.max(initial=0))
        totals = np.bincount(rows.row, np.abs(rows.coefficient), len(plain)) + np.abs(rows.bound)
        number_type = np.float32 if totals[plain].max(initial=0) < _LARGEST_SINGLE else np.float64
        self._bounds = np.zeros((layout.examples, self.most_rows), number_type)
        self._bounds[rows.example[order], number[order]] = rows.bound[order]
        terms = plain[rows.row] & (rows.atom != frame.absent)
        row, cell = rows.row[terms], layout.cells()[rows.atom[terms]]
        weight = rows.coefficient[terms].astype(number_type)
        self._by_cell = sparse.csr_array((weight, (cell, number[row])), (gains.size, self.most_rows))
        self._by_row = sparse.csr_array(
            (weight, (rows.example[row] * self.most_rows + number[row], cell % layout.places)),
            (self._bounds.size, layout.places),
        )

    def repaired(self, states: States, moves: Moves) -> Moves:
        """The moves that can be repaired, with their extra flips. The states themselves must violate no row."""
        if not self.most_rows:
            return moves
        holders, true = states.values.nonzero()
        used = self._row_sums(holders, states.example[holders], true, np.ones(len(true), "f"), len(states))
        slack = self._bounds[states.example] - used.toarray()
        # A change is its move and its place in one number. They stay sorted.
        changes = np.sort(moves.owner * self._places + moves.place, kind="stable")
        finished = [changes[:0]]
        while len(changes):
            broken, rows = self._first_broken(states, moves.parent, changes, slack)
            is_broken = np.zeros(len(moves), bool)
            is_broken[broken] = True
            finished.append(changes[~is_broken[changes // self._places]])
            added = self._cheapest_flips(states, moves.parent, broken, rows, changes)
            goes_on = np.zeros(len(moves), bool)
            goes_on[added // self._places] = True
            changes = np.sort(np.concatenate([changes[goes_on[changes // self._places]], added]), kind="stable")
        owner, place = np.divmod(np.sort(np.concatenate(finished), kind="stable"), self._places)
        sizes = np.bincount(owner, minlength=len(moves))
        return Moves(moves.parent[sizes > 0], sizes[sizes > 0], place, ~states.values[moves.parent[owner], place])

    def _row_sums(
        self, owners: np.ndarray, examples: np.ndarray, places: np.ndarray, amounts: np.ndarray, count: int
    ) -> sparse.csr_array:
        """What each of `count` sorted owners adds to each row of its example."""
        starts, shape = offsets(np.bincount(owners, minlength=count)), (count, self._gains.size)
        return sparse.csr_array((amounts, examples * self._places + places, starts), shape) @ self._by_cell

    def _first_broken(
        self, states: States, parents: np.ndarray, changes: np.ndarray, slack: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The moves that break a row, and the first such row of each."""
        owner, place = np.divmod(changes, self._places)
        signs = np.where(states.values[parents[owner], place], np.float32(-1), np.float32(1))
        sums = self._row_sums(owner, states.example[parents[owner]], place, signs, len(parents))
        sums.sort_indices()
        move = np.arange(len(parents)).repeat(np.diff(sums.indptr))
        broken = np.flatnonzero(sums.data > slack[parents[move], sums.indices])
        first = broken[run_heads(move[broken])]
        return move[first], sums.indices[first]

    def _cheapest_flips(
        self, states: States, parents: np.ndarray, broken: np.ndarray, rows: np.ndarray, changes: np.ndarray
    ) -> np.ndarray:
        starts, rows = self._by_row.indptr, states.example[parents[broken]] * self.most_rows + rows
        owners, terms = ranges(starts[rows], starts[rows + 1] - starts[rows])
        move, place = broken[owners], self._by_row.indices[terms]
        true = states.values[parents[move], place]
        helps = true == (self._by_row.data[terms] > 0)
        move, place, true = move[helps], place[helps], true[helps]
        gains, flips = self._gains[states.example[parents[move]], place], move * self._places + place
        allowed = np.isfinite(gains) & (changes[np.minimum(changes.searchsorted(flips), len(changes) - 1)] != flips)
        return flips[allowed][top_of_each(move[allowed], np.where(true, -gains, gains)[allowed], 1)]
