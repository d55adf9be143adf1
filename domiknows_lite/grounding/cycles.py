"""`acyclic`: the cycles among true arcs, and rows that forbid them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from domiknows_lite.grounding.arrays import run_heads
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.grounding.ground_formulas import Disjunction, GroundRule, Literals
from domiknows_lite.grounding.groundings import refuse_past_limit
from domiknows_lite.grounding.linearising import Lineariser
from domiknows_lite.grounding.rows import Rows

_MOST_ROOTS = 64
"""Of one strongly connected component, the items from which cycles are looked for."""


@dataclass(frozen=True, slots=True)
class Arcs:
    """Some atoms of one acyclic relation, each an arc from its first item to its second."""

    frame: Frame
    axiom: int
    atoms: np.ndarray
    tails: np.ndarray
    heads: np.ndarray

    @staticmethod
    def of(frame: Frame, axiom: int, relation: str, labels: np.ndarray) -> Arcs:
        """Those that are true in `labels`."""
        table, column = frame.tables[2], frame.schema.column[relation]
        rows = np.flatnonzero(table.view(labels)[:, column])
        return Arcs(frame, axiom, table.atoms(rows, column), *table.members[rows].T)

    def take(self, which: np.ndarray | slice) -> Arcs:
        return Arcs(self.frame, self.axiom, self.atoms[which], self.tails[which], self.heads[which])

    @property
    def example(self) -> np.ndarray:
        return self.frame.items.example[self.tails]

    def cyclic_parts(self) -> list[Arcs]:
        """The arcs that lie on a cycle, by strongly connected component."""
        if not len(self.atoms):
            return []
        from scipy.sparse.csgraph import connected_components  # slow to import, and few ontologies need it

        component = connected_components(_matrix(self.tails, self.heads, self.frame.items.rows), connection="strong")[1]
        inside = np.flatnonzero(component[self.tails] == component[self.heads])
        inside = inside[component[self.tails[inside]].argsort(kind="stable")]
        starts = np.flatnonzero(run_heads(component[self.tails[inside]]))
        return [self.take(part) for part in np.split(inside, starts)[1:]]

    def short_cycles(self) -> list[Arcs]:
        """Of a strongly connected component: for some of its items, a shortest cycle through each arc into them."""
        from scipy.sparse.csgraph import breadth_first_order

        items, (tails, heads) = _numbered_ends(self)
        if len(items) == len(self.atoms):
            return [self]
        matrix, place = (
            _matrix(tails, heads, len(items)),
            {arc: n for n, arc in enumerate(zip(tails, heads, strict=True))},
        )
        cycles: dict[frozenset[int], list[int]] = {}
        for root in range(min(len(items), _MOST_ROOTS)):
            before = breadth_first_order(matrix, root)[1]
            for item in tails[heads == root]:
                cycle = [place[item, root]]
                while item != root:
                    cycle.append(place[before[item], item])
                    item = before[item]
                cycles.setdefault(frozenset(cycle), cycle[::-1])
        return [self.take(np.array(cycle)) for cycle in cycles.values()]

    def at_most(self, bound: int) -> Rows:
        """The one row that lets no more than `bound` of these arcs hold."""
        count = len(self.atoms)
        return Rows(
            np.zeros(count, np.intp),
            self.atoms,
            np.ones(count),
            np.full(1, float(bound)),
            self.example[:1],
            np.full(1, self.axiom),
        )

    def cycle_rows(self) -> Iterator[Rows]:
        """For some of the cycles among these arcs, and one at least of each component, the row that forbids it."""
        return (cycle.at_most(len(cycle.atoms) - 1) for part in self.cyclic_parts() for cycle in part.short_cycles())


def add_ordering_rows(arcs: Arcs, lineariser: Lineariser) -> None:
    """Rows that forbid every cycle: the items of each component get a total order, and each true arc must follow it."""
    for part in arcs.cyclic_parts():
        items, (tails, heads) = _numbered_ends(part)
        count, example = len(items), part.example[:1]
        refuse_past_limit(count * (count - 1) * (count - 2) // 3)
        # precedes[a, b] is a literal, and on the diagonal it is the constant false.
        precedes, upper = np.full((count, count), 2 * arcs.frame.absent), np.triu_indices(count, 1)
        precedes[upper] = lineariser.helpers(len(upper[0]))
        precedes.T[upper] = precedes[upper] + 1
        a, b, c = np.array([*combinations(range(count), 3)], np.intp).reshape(-1, 3).T
        for clause in (
            (2 * part.atoms + 1, precedes[tails, heads]),
            (precedes[a, b], precedes[b, c], precedes[c, a]),
            (precedes[b, a], precedes[c, b], precedes[a, c]),
        ):
            formula = Disjunction(tuple(map(Literals, clause)))
            lineariser.add(GroundRule(formula, example.repeat(len(clause[0])), arcs.axiom, None))


def _numbered_ends(arcs: Arcs) -> tuple[np.ndarray, np.ndarray]:
    """The items that these arcs touch, and the arcs' tails and heads as places among them."""
    items, places = np.unique([arcs.tails, arcs.heads], return_inverse=True)
    return items, places.reshape(2, -1)


def _matrix(tails: np.ndarray, heads: np.ndarray, size: int) -> object:
    from scipy.sparse import csr_array

    return csr_array((np.ones(len(tails), bool), (tails.astype(np.int32), heads.astype(np.int32))), shape=(size, size))
