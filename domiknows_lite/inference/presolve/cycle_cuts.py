"""Forbids the cycles of an acyclic relation one by one, as the answers of the relaxation show them."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from domiknows_lite.grounding.arrays import numbered
from domiknows_lite.grounding.cycles import Arcs
from domiknows_lite.grounding.grounder import Grounder
from domiknows_lite.grounding.rows import Rows


class CycleCuts:
    """The cuts that are in the relaxation so far.

    Where each item has at most one arc in, or at most one out, a set of n items holds at most n - 1 arcs. Those subtour
    elimination cuts make the linear relaxation of a tree exact, which the cuts of single cycles are far from doing.
    """

    def __init__(self, grounder: Grounder, gains: np.ndarray) -> None:
        self._grounder, self._gains = grounder, gains
        self._cuts: list[Rows] = []

    @cached_property
    def _possible(self) -> list[Arcs]:
        return self._grounder.arcs(self._gains > -np.inf)

    @cached_property
    def _clusters(self) -> list[np.ndarray]:
        """For each relation, a number per item that is equal among those that overlapping cycles have joined."""
        return [np.arange(self._grounder.frame.items.rows) for _ in self._possible]

    def rows(self, examples: np.ndarray) -> list[Rows]:
        pending = set(examples.tolist()) if self._cuts else set()
        self._cuts = [cut for cut in self._cuts if cut.example[0] in pending]
        return self._cuts

    def add_failing(self, labels: np.ndarray, examples: np.ndarray, rule_rows: Rows) -> np.ndarray:
        """Cuts off the cycles of these labels in these examples, and returns the example of each."""
        found = []
        for number, true in enumerate(self._grounder.arcs(labels)):
            if not (parts := true.take(np.isin(true.example, examples)).cyclic_parts()):
                continue
            possible, cluster = self._possible[number], self._clusters[number]
            single = [self._has_one_arc(possible, ends, rule_rows) for ends in (possible.heads, possible.tails)]
            for part in parts:
                found.append(part.example[0])
                arcs = possible.take(slice(*possible.example.searchsorted([found[-1], found[-1] + 1])))
                joined = np.flatnonzero(np.isin(cluster, cluster[part.tails]))
                cluster[joined] = joined[0]
                subtours = [
                    items
                    for items in {tuple(np.unique(part.tails)), tuple(joined)}
                    if any(at[list(items)].all() for at in single)
                ]
                for items in sorted(subtours):
                    self._cuts.append(
                        arcs.take(np.isin(arcs.tails, items) & np.isin(arcs.heads, items)).at_most(len(items) - 1)
                    )
                if not subtours:
                    self._cuts += [cycle.at_most(len(cycle.atoms) - 1) for cycle in part.short_cycles()]
        return np.array(found, np.intp)

    def _has_one_arc(self, arcs: Arcs, ends: np.ndarray, rows: Rows) -> np.ndarray:
        """For each item, whether some row lets at most one of the arcs with that end hold, however it was written."""
        items = self._grounder.frame.items.rows
        place = np.minimum(arcs.atoms.searchsorted(rows.atom), len(arcs.atoms) - 1)
        is_arc = arcs.atoms[place] == rows.atom
        given = np.where(is_arc, 0, np.append(self._gains, 0)[np.minimum(rows.atom, len(self._gains))])
        least = np.where(np.isinf(given), rows.coefficient * (given > 0), np.minimum(rows.coefficient, 0))
        slack = rows.bound - np.bincount(rows.row, least, len(rows.bound))
        excludes = is_arc & (rows.coefficient > 0) & (2 * rows.coefficient > slack[rows.row])
        keys, groups = numbered(rows.row[excludes] * items + ends[place[excludes]])
        degree = np.bincount(ends, minlength=items)
        single = degree <= 1
        single[keys[np.bincount(groups, minlength=len(keys)) == degree[keys % items]] % items] = True
        return single
