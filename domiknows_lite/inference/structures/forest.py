"""A forest of nodes with states, and the max-product algorithm on it, a level at a time."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from domiknows_lite.grounding.arrays import offsets, run_heads
from domiknows_lite.inference.structures.factor_tables import States, Table
from domiknows_lite.util.deadline import check_deadline

_CELLS_A_STEP = 100_000
"""So that a step's sums stay in the processor's cache."""

_Step = tuple[slice, slice | np.ndarray, Table]
"""Some nodes of one depth, their parents, and the table that they share."""


@dataclass(frozen=True)
class Forest:
    """`kinds` has the nodes with those states, and their columns. A node's `table` is its place among the `tables`."""

    kinds: Mapping[States, tuple[np.ndarray, ...]]
    parent: np.ndarray
    depth: np.ndarray
    table: np.ndarray
    tables: Sequence[Table]

    @property
    def size(self) -> int:
        return len(self.parent)

    @staticmethod
    def joined(forests: Sequence[Forest], first_columns: Sequence[int]) -> Forest:
        starts = offsets(sizes := [forest.size for forest in forests])[:-1]
        pieces, tables = defaultdict(list), dict[Table, int]()
        numbers, firsts = list[int](), list[int]()
        for forest, first_node, first_column in zip(forests, starts.tolist(), first_columns, strict=False):
            for kind, (nodes, columns) in forest.kinds.items():
                pieces[kind].append((nodes + first_node, columns + first_column))
            firsts.append(len(numbers))
            numbers += [tables.setdefault(table, len(tables)) for table in forest.tables]
        return Forest(
            {kind: tuple(map(np.concatenate, zip(*parts, strict=True))) for kind, parts in pieces.items()},
            np.concatenate([forest.parent for forest in forests]) + starts.repeat(sizes),
            np.concatenate([forest.depth for forest in forests]),
            np.array([*numbers, 0])[np.concatenate([forest.table for forest in forests]) + np.repeat(firsts, sizes)],
            list(tables),
        )

    @cached_property
    def _schedule(self) -> tuple[np.ndarray, list[_Step]]:
        """A place for each node, such that those of a step lie together, and the steps from the roots down."""
        keys = np.where(self.depth, self.depth * len(self.tables) + self.table, 0)
        order, place = keys.argsort(kind="stable"), np.empty(self.size, np.intp)
        place[order] = np.arange(self.size)
        starts, parents = np.flatnonzero(run_heads(keys[order]))[1:], place[self.parent[order]]
        jumps, steps = np.append(0, (np.diff(parents) != 1).cumsum()).tolist(), list[_Step]()
        for (start, end), number in zip(
            pairwise([*starts.tolist(), self.size]), self.table[order[starts]].tolist(), strict=True
        ):
            for first in range(start, end, most := _CELLS_A_STEP // self.tables[number].cells + 1):
                last = min(first + most, end) - 1
                above = (
                    slice(int(parents[first]), int(parents[last]) + 1)
                    if jumps[first] == jumps[last]
                    else parents[first : last + 1]
                )
                steps.append((slice(first, last + 1), above, self.tables[number]))
        return place, steps

    def best(self, gain: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The best values of the columns, and the best score of each node's subtree."""
        place, steps = self._schedule
        score = np.full((self.size, max(len(kind.penalties) for kind in self.kinds)), -np.inf)
        for kind, (nodes, columns) in self.kinds.items():
            score[place[nodes], : len(kind.penalties)] = gain[columns] @ kind.values + kind.penalties
        for below, parents, table in reversed(steps):
            check_deadline()
            above, own = table.by_parent.shape
            if isinstance(parents, slice):
                into = score[parents, :above]
                into += table.best(score[below, :own])
            else:
                np.add.at(score[:, :above], parents, table.best(score[below, :own]))
        state, values = score.argmax(axis=1), np.zeros(len(gain), bool)
        totals = score[place, state[place]]
        for below, parents, table in steps:
            totals_below = table.by_parent.take(state[parents], 0)
            totals_below += score[below, : totals_below.shape[1]]
            state[below] = totals_below.argmax(1)
        for kind, (nodes, columns) in self.kinds.items():
            values[columns] = kind.values.T[state[place[nodes]]]
        return values, totals
