"""Binds circuits to the atoms of a flat array: examples of one shape as columns, and odd ones side by side."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from domiknows_lite.grounding.arrays import offsets
from domiknows_lite.inference.circuits.automata import OverBudget
from domiknows_lite.inference.circuits.circuit import LOG_ZERO, Circuit, joined
from domiknows_lite.inference.counting.shapes import Shape, Shapes, whole_targets

_LEAST_COLUMNS = 8
"""Shapes with fewer examples are joined into one circuit, so that a batch takes no more layers than its longest."""
_LARGEST_JOINED = 20_000
"""Slots. A larger circuit gains less from that than joining it costs."""
_MOST_CELLS = 20_000_000
"""Slots times columns that are evaluated at once."""


class Block(NamedTuple):
    """`atoms` is by input and column, and `owners` has the example of each root and column.

    `root_of` and `constants` are by input. `digits` is as in a `Shape`, and `scales` has one number for each.
    """

    circuit: Circuit
    atoms: np.ndarray
    owners: np.ndarray
    root_of: np.ndarray
    constants: np.ndarray
    digits: np.ndarray
    scales: np.ndarray

    @staticmethod
    def of(shape: Shape, firsts: np.ndarray, owners: np.ndarray) -> Block:
        """`firsts` has, by table and column, the example's first atom. Its last row is the place that is always 0."""
        (tables, places), scales = shape.places, shape.scales[shape.digits[:, 1]]
        atoms = firsts[tables] + places[:, None]
        return Block(shape.circuit, atoms, owners[None], np.zeros_like(places), shape.constants, shape.digits, scales)

    def columns(self, first: int, end: int) -> Block:
        return self._replace(atoms=self.atoms[:, first:end], owners=self.owners[:, first:end])

    def in_parts(self, depth: int) -> Iterator[Block]:
        """With few enough columns to hold `depth` numbers for each slot."""
        step = max(1, _MOST_CELLS // (depth * (self.circuit.slots.shape[1] + len(self.circuit.level))))
        return (self.columns(first, first + step) for first in range(0, self.atoms.shape[1], step))

    def constants_for(self, targets: np.ndarray) -> np.ndarray:
        """By input and column, or with one column for all: the logarithm of each input that is no atom, and else 0."""
        if not len(self.digits):
            return self.constants[:, None]
        places, residues = self.digits[:, 0], self.digits[:, -1:]
        # Inputs that test one digit for different residues lie together, and the digit is found once.
        tested = np.column_stack([self.root_of[places], self.digits[:, 1:-1]])
        is_first = np.append(True, (tested[1:] != tested[:-1]).any(axis=1))
        root, value, bound, low, high = tested[is_first].T[..., None]
        whole, is_whole = whole_targets(targets[value, self.owners[root[:, 0]]], self.scales[is_first, None])
        wanted, constants = bound - whole, self.constants[:, None].repeat(self.atoms.shape[1], axis=1)
        digits = np.where(high, wanted % np.maximum(high, 1), wanted) - wanted % low
        digits[~is_whole] = np.iinfo(np.int64).min
        constants[places] = (digits[is_first.cumsum() - 1] != residues) * LOG_ZERO
        return constants


def merged(blocks: Sequence[Block]) -> list[Block]:
    """The same examples, with those of the small blocks in one column of one circuit."""
    is_small = [
        b.atoms.shape[1] < _LEAST_COLUMNS and b.circuit.slots.shape[1] < _LARGEST_JOINED and not b.circuit.arborescences
        for b in blocks
    ]
    if sum(is_small) < 2:
        return list(blocks)
    small, large = ([b for b, small in zip(blocks, is_small, strict=True) if small == s] for s in (True, False))
    circuits, *fields = zip(*(b.columns(n, n + 1) for b in small for n in range(b.atoms.shape[1])), strict=True)
    block, starts = Block(joined(circuits), *map(np.concatenate, fields)), offsets([one.inputs for one in circuits])
    block.root_of[:] = np.arange(len(circuits)).repeat(np.diff(starts))
    block.digits[:, 0] += starts[:-1].repeat([len(scales) for scales in fields[-1]])
    return [block, *large]


def row_blocks(
    shapes: Shapes, arity: int, states: np.ndarray, owners: np.ndarray, last: int, ancestors: bool
) -> list[Block]:
    """For the rows of a table that begins a flat array, each by itself. May raise `OverBudget`."""
    width = states.shape[1]
    if (states == states[:1]).all():
        groups = [np.arange(len(states))] if len(states) else []
    else:
        pattern = np.unique(np.ascontiguousarray(states).view(f"V{width}")[:, 0], return_inverse=True)[1]
        groups = np.split(pattern.argsort(kind="stable"), np.bincount(pattern).cumsum()[:-1])
    blocks = []
    for rows in groups:
        if not (shape := shapes.of_row(arity, states[rows[0]], ancestors)) or shape.remainders:
            raise OverBudget
        firsts = np.tile(rows * width, (len(shape.table_ends), 1))
        firsts[-1] = last
        blocks.append(Block.of(shape, firsts, owners[rows]))
    return merged(blocks)
