"""The circuits of many examples, bound to the atoms of one flat array and evaluated together."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from domiknows_lite.inference.circuits.automata import OverBudget
from domiknows_lite.inference.circuits.backend import NUMPY, Array, Backend
from domiknows_lite.inference.circuits.circuit import LOG_ZERO, Circuit, joined
from domiknows_lite.inference.circuits.evaluation import Evaluation
from domiknows_lite.inference.circuits.semirings import Max, Sample, Semiring, Sum, TopK
from domiknows_lite.inference.counting.query import SCORED
from domiknows_lite.inference.counting.shapes import Shape, Shapes

_LEAST_COLUMNS = 8
"""Shapes with fewer examples are joined into one circuit, so that a batch takes no more layers than its longest."""
_LARGEST_JOINED = 20_000
"""Slots. A larger circuit gains less from that than joining it costs."""
_MOST_CELLS = 20_000_000
"""Slots times columns that are evaluated at once."""


class Block(NamedTuple):
    """A circuit with a column per example. Each array is by input and column, but `owners` by root and column."""

    circuit: Circuit
    atoms: np.ndarray
    constants: np.ndarray
    examples: np.ndarray
    owners: np.ndarray

    @staticmethod
    def of(shape: Shape, firsts: np.ndarray, owners: np.ndarray, targets: np.ndarray) -> Block:
        """`firsts` has, by table and column, the example's first atom. Its last row is the place that is always 0."""
        tables, places = shape.places
        atoms = firsts[tables] + places[:, None]
        constants, examples = (np.broadcast_to(array, atoms.shape) for array in (shape.constants(targets), owners))
        return Block(shape.circuit, atoms, constants, examples, owners[None])

    def in_parts(self, depth: int = 1) -> Iterator[Block]:
        """With few enough columns to hold `depth` numbers for each slot."""
        step = max(1, _MOST_CELLS // (depth * (self.circuit.slots.shape[1] + len(self.circuit.level))))
        for first in range(0, self.atoms.shape[1], step):
            yield Block(self.circuit, *(array[:, first : first + step] for array in self[1:]))


def _merged(blocks: Sequence[Block]) -> list[Block]:
    few = [b for b in blocks if b.atoms.shape[1] < _LEAST_COLUMNS and b.circuit.slots.shape[1] < _LARGEST_JOINED]
    if len(few) < 2:
        return list(blocks)
    circuit = joined([block.circuit for block in few for _ in range(block.atoms.shape[1])])
    arrays = (
        np.concatenate([a.T.ravel() for a in of_field])[:, None] for of_field in zip(*(b[1:] for b in few), strict=True)
    )
    return [Block(circuit, *arrays), *(block for block in blocks if not any(block is one for one in few))]


def row_blocks(
    shapes: Shapes, arity: int, states: np.ndarray, owners: np.ndarray, last: int, ancestors: bool = False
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
        blocks.append(Block.of(shape, firsts, owners[rows], np.empty((0, len(rows)))))
    return blocks


class Sums(NamedTuple):
    """By example, the logarithm of the total weight and the expected penalty of soft rules. By atom, the marginals.

    Where no labelling is valid the first is about `LOG_ZERO`, and the others mean nothing.
    """

    log_total: Array
    penalty: Array
    marginals: Array


class Circuits:
    """`given` is 1 or -1 where an atom must be true or false, and `true_counts` says how many each example has true."""

    def __init__(self, blocks: Sequence[Block], given: np.ndarray, true_counts: np.ndarray) -> None:
        self._blocks, self._true_counts = _merged(blocks), true_counts
        self._given, self._keeps_true = given, bool(true_counts.any())
        self._barred = (given < 0) * np.float32(LOG_ZERO) if given.min() < 0 else None
        self.has_determinants = any(block.circuit.arborescences for block in blocks)

    @staticmethod
    def of_rows(shapes: Shapes, arity: int, states: np.ndarray, given: np.ndarray, ancestors: bool) -> Circuits:
        """Each row of these tables is an example. A flat array is a table's cells, and then a 0."""
        blocks = row_blocks(shapes, arity, states, np.arange(len(states)), states.size, ancestors)
        return Circuits(blocks, np.append(given, 0), ((given > 0) & (states == SCORED)).sum(axis=1))

    def _best_counts(self, block: Block, backend: Backend, remembers: bool = True) -> Evaluation:
        """How many of the atoms that are given as true a labelling can hold."""
        marks = np.array([0, 1, LOG_ZERO], np.float32)[self._given][block.atoms]
        marks[block.constants <= LOG_ZERO] = LOG_ZERO
        return Evaluation(block.circuit.schedule, Max(backend, remembers), backend.array(marks))

    def _passes(
        self, gains: Array, semiring: Semiring, kept: np.ndarray, depth: int = 1
    ) -> Iterator[tuple[Block, Evaluation]]:
        """Adds to `kept` how many true atoms of each example its labellings hold."""
        backend = semiring.backend
        gains = gains if self._barred is None else gains + backend.array(self._barred, gains)
        for block in (part for whole in self._blocks for part in whole.in_parts(depth)):
            allowed = []
            if self._keeps_true:
                best = self._best_counts(block, backend)
                np.add.at(kept, block.owners, backend.numpy(best.roots))
                allowed = best.memos
            constants = block.constants[:, :1] if not block.constants.strides[1] else block.constants
            inputs = backend.take(gains, block.atoms) + backend.array(constants.copy(), gains)
            if isinstance(semiring, TopK):
                inputs = np.pad(inputs[..., None], [(0, 0), (0, 0), (0, depth - 1)], constant_values=LOG_ZERO)
            yield block, Evaluation(block.circuit.schedule, semiring, inputs, allowed)

    def allows_given(self, backend: Backend) -> np.ndarray:
        """By example, whether some labelling keeps all that is given. It does not see into a determinant."""
        kept = np.zeros(len(self._true_counts))
        for block in (part for whole in self._blocks for part in whole.in_parts()):
            np.add.at(kept, block.owners, backend.numpy(self._best_counts(block, backend, False).roots))
        return kept == self._true_counts

    def sums(self, gains: Array, backend: Backend = NUMPY) -> Sums:
        """A labelling weighs the exponential of its true atoms' gains, less its penalties. The last gain must be 0."""
        kept = np.zeros(len(self._true_counts))
        sums = Sums(*(backend.zeros((size,), gains) for size in (len(kept), len(kept), len(gains))))
        for block, evaluation in self._passes(gains, Sum(backend), kept):
            flows = evaluation.flows(backend.xp.ones_like(evaluation.roots))
            backend.add_at(sums.log_total, block.owners, evaluation.roots)
            backend.add_at(sums.marginals, block.atoms, flows)
            if len(soft := np.flatnonzero((block.constants[:, 0] < 0) & (block.constants[:, 0] > LOG_ZERO))):
                penalties = backend.take(flows, soft) * backend.array(-block.constants[soft], gains)
                backend.add_at(sums.penalty, block.examples[soft], penalties)
        if self._keeps_true:
            sums = sums._replace(
                log_total=sums.log_total + backend.array((kept != self._true_counts) * LOG_ZERO, gains)
            )
        return sums

    def sample(self, gains: np.ndarray, draws: int, generator: np.random.Generator) -> np.ndarray:
        """By atom and draw, whether it is true."""
        labels = np.zeros((len(gains), draws), bool)
        for block, evaluation in self._passes(gains, Sample(generator), np.zeros(len(self._true_counts)), draws):
            labels[block.atoms] = evaluation.flows(np.ones((*evaluation.roots.shape, draws), np.int8))
        labels[-1] = False
        return labels

    def top(self, gains: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        """The k best labellings of each example, which must be one root: their weights, and their atoms as `sample`."""
        kept = np.zeros(len(self._true_counts))
        weights, labels = np.full((len(kept), k), LOG_ZERO), np.zeros((len(gains), k), bool)
        for block, evaluation in self._passes(gains, TopK(k), kept, k):
            weights[block.owners] = evaluation.roots
            labels[block.atoms] = evaluation.flows((evaluation.roots > LOG_ZERO / 2) * np.arange(1, k + 1))
        weights[kept != self._true_counts], labels[-1] = LOG_ZERO, False
        return weights, labels
