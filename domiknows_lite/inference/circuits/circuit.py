"""A circuit: sums of products over inputs, in layers that one array operation evaluates each.

Its terms, multiplied out, are the valid labellings, each once. A labelling is the product of its true atoms, and a
false atom is no factor, so an input is an atom's gain and a part that is all false costs nothing.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from domiknows_lite.grounding.arrays import numbered, offsets, ranges, run_heads

ZERO, ONE = 0, 1
"""The first two nodes of every circuit."""
LOG_ZERO = -1e30
"""Finite, so that no difference of two of them is NaN."""
_MOST_PADDING = 128
"""Slots that cost less than one more layer does."""


class Penalty(NamedTuple):
    """The input for a broken grounding of a soft rule."""

    weight: float


class Digit(NamedTuple):
    """An input that is one where a digit of `bound - target` is `residue`, and else zero.

    The digit runs from the place value `low` to `high`, or without end if that is 0. The target is what an example
    gives for value number `value`, so examples that differ only in their targets share a circuit.
    """

    value: int
    bound: int
    low: int
    high: int
    residue: int


Input = int | Penalty | Digit
"""A whole number is an atom."""


@dataclass(frozen=True)
class Layer:
    """The nodes from `start` on. Each is a sum of products, and `children` is by factor, term and node."""

    start: int
    children: np.ndarray

    @cached_property
    def sparse(self) -> tuple[csr_array, np.ndarray, csr_array]:
        """Without the padding: a matrix of terms by earlier nodes, the nodes that are used, and those by terms."""
        children = self.children.reshape(len(self.children), -1).T
        terms, nodes = np.nonzero(children != ONE)[0], children[children != ONE]
        ones, (used, places) = np.ones(len(nodes), np.float32), numbered(nodes)
        by_term = csr_array((ones, (terms, nodes)), (len(children), self.start))
        return by_term, used, csr_array((ones, (places, terms)), (len(used), len(children)))


class Arborescences(NamedTuple):
    """A node that sums over the ways to give each of n items a head, with no cycle.

    `children` is n + 1 by n: the node of the arc from a head to an item, and in the last row of the item as a root.
    """

    start: int
    children: np.ndarray
    one_root: bool


@dataclass(frozen=True)
class Circuit:
    """The first `inputs` nodes are given. Each later node has a `level` above its children's.

    `slots` has a column for each factor of each term: its node, the term's place, the factor's place, and the child.
    """

    inputs: int
    level: np.ndarray
    slots: np.ndarray
    arborescences: tuple[Arborescences, ...]
    roots: np.ndarray

    @cached_property
    def schedule(self) -> Schedule:
        return _schedule(self)


@dataclass(frozen=True, eq=False)
class Schedule:
    """A circuit whose nodes are numbered layer by layer."""

    size: int
    inputs: int
    layers: list[Layer | Arborescences]
    roots: np.ndarray


def _schedule(circuit: Circuit) -> Schedule:
    size, inputs, (node, term, factor, child) = len(circuit.level), circuit.inputs, circuit.slots
    terms, factors = np.ones((2, size), np.intp)
    np.maximum.at(terms, node, term + 1)
    np.maximum.at(factors, node, factor + 1)
    keys = _layer_keys(circuit, terms, factors)
    order = np.concatenate([np.arange(inputs), inputs + keys[inputs:].argsort(kind="stable")])
    place = np.empty(size, np.intp)
    place[order] = np.arange(size)
    starts = inputs + np.flatnonzero(run_heads(keys[order[inputs:]]))
    counts = np.diff(starts, append=size)
    most_terms, most_factors = (np.maximum.reduceat(sizes[order], starts) for sizes in (terms, factors))
    firsts = offsets(most_factors * most_terms * counts)
    # A missing factor is one. A missing term is zero, by its first factor.
    children = np.full(firsts[-1], ONE)
    children[ranges(firsts[:-1], most_terms * counts)[1]] = ZERO
    layer = starts.searchsorted(place[node], "right") - 1
    cells = (factor * most_terms[layer] + term) * counts[layer] + place[node] - starts[layer]
    children[firsts[layer] + cells] = place[child]
    special = {int(place[one.start]): one for one in circuit.arborescences}
    layers: list[Layer | Arborescences] = []
    for start, first, *shape in np.column_stack([starts, firsts[:-1], most_factors, most_terms, counts]).tolist():
        if start in special:
            layers.append(special[start]._replace(start=start, children=place[special[start].children]))
        else:
            layers.append(Layer(start, children[first : first + shape[0] * shape[1] * shape[2]].reshape(shape)))
    return Schedule(size, inputs, layers, place[circuit.roots])


def _layer_keys(circuit: Circuit, terms: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """A level is one layer unless padding its nodes to one shape is wasteful. Then nodes of like shape make one."""
    level = circuit.level
    widest = np.ones((2, level.max() + 1), np.intp)
    np.maximum.at(widest[0], level, terms)
    np.maximum.at(widest[1], level, factors)
    wasteful = widest.prod(axis=0) * np.bincount(level) > 2 * np.bincount(level, terms * factors) + _MOST_PADDING
    shape = (np.ceil(np.log2(terms) / 1.5) * 64 + np.ceil(np.log2(factors) / 1.5)).astype(np.intp) * wasteful[level]
    shape[[one.start for one in circuit.arborescences]] = 4096 + np.arange(len(circuit.arborescences))
    return level * (4096 + len(circuit.arborescences)) + shape


def joined(circuits: Sequence[Circuit]) -> Circuit:
    """These side by side as one circuit, with their inputs and their roots end to end. None may have a determinant."""
    level, slots = np.concatenate([one.level for one in circuits]), np.hstack([one.slots for one in circuits])
    order, starts = (level > 0).argsort(kind="stable"), offsets([len(one.level) for one in circuits])[:-1]
    place, shift = np.empty_like(order), starts.repeat([one.slots.shape[1] for one in circuits])
    place[order] = np.arange(len(order))
    slots[0], slots[3] = place[slots[0] + shift], place[slots[3] + shift]
    roots = place[np.concatenate([one.roots + start for one, start in zip(circuits, starts, strict=True)])]
    return Circuit(sum(one.inputs for one in circuits), level[order], slots, (), roots)


class Builder:
    """Makes nodes from their children. Equal nodes are one, and those that the root does not use are dropped."""

    def __init__(self) -> None:
        self._terms: list[tuple[tuple[int, ...], ...]] = [(), ()]
        self._levels = [0, 0]
        self._numbers: dict[Hashable, int] = {}
        self._inputs: dict[int, Input] = {}
        self._arborescences: dict[int, Arborescences] = {}

    def _node(self, key: Hashable, terms: tuple[tuple[int, ...], ...]) -> int:
        if (number := self._numbers.setdefault(key, len(self._terms))) == len(self._terms):
            self._terms.append(terms)
            self._levels.append(1 + max(map(self._levels.__getitem__, chain(*terms))) if terms else 0)
        return number

    def input(self, what: Input) -> int:
        number = self._node((what, None), ())
        self._inputs[number] = what
        return number

    def product(self, factors: Iterable[int]) -> int:
        return self.sum([factors])

    def sum(self, products: Iterable[Iterable[int]]) -> int:
        listed = (tuple(sorted([node for node in factors if node != ONE])) or (ONE,) for factors in products)
        terms = [term for term in listed if term[0] != ZERO]
        if len(terms) > 1 and len(terms) * max(map(len, terms)) > 4 * sum(map(len, terms)):
            terms = [(self.product(term),) for term in terms]  # one long product would pad all the others
        if not terms:
            return ZERO
        return terms[0][0] if len(terms) == len(terms[0]) == 1 else self._node(key := tuple(terms), key)

    def arborescences(self, children: np.ndarray, one_root: bool) -> int:
        number = self._node(object(), (tuple(children.ravel().tolist()),))
        self._arborescences[number] = Arborescences(number, children, one_root)
        return number

    def circuit(self, root: int) -> tuple[Circuit, list[Input]]:
        """The circuit of this node, and what its inputs after `ZERO` and `ONE` stand for."""
        used = {ZERO, ONE, root}
        for number in range(root, ONE, -1):
            if number in used:
                used.update(*self._terms[number])
        nodes = np.array(sorted(used))
        levels, order = np.array(self._levels)[nodes], numbered(nodes)[1]
        order = order[(levels > 0).argsort(kind="stable")]
        nodes, levels, place = nodes[order], levels[order], np.zeros(len(self._terms), np.intp)
        place[nodes] = np.arange(len(nodes))
        sums = [() if number in self._arborescences else self._terms[number] for number in nodes.tolist()]
        node, term = ranges(np.zeros(len(sums), np.intp), np.fromiter(map(len, sums), np.intp))
        of_term, factor = ranges(np.zeros(len(node), np.intp), np.fromiter(map(len, chain(*sums)), np.intp))
        children = place[np.fromiter(chain.from_iterable(chain(*sums)), np.intp)]
        arborescences = tuple(
            one._replace(start=place[number], children=place[one.children])
            for number, one in self._arborescences.items()
            if number in used
        )
        inputs = [self._inputs[number] for number in nodes[levels == 0][2:].tolist()]
        slots = np.stack([node[of_term], term[of_term], factor, children])
        return Circuit(2 + len(inputs), levels, slots, arborescences, place[[root]]), inputs
