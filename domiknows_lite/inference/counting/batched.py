"""The circuits of many examples, bound to the atoms of one flat array and evaluated together."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from domiknows_lite.inference.circuits.backend import NUMPY, Array, Backend
from domiknows_lite.inference.circuits.circuit import LOG_ZERO
from domiknows_lite.inference.circuits.evaluation import Evaluation
from domiknows_lite.inference.circuits.semirings import Max, Sample, Semiring, Sum, TopK
from domiknows_lite.inference.counting.blocks import Block, row_blocks
from domiknows_lite.inference.counting.query import SCORED
from domiknows_lite.inference.counting.shapes import Shapes

_MARKS = np.array([0, 1, LOG_ZERO], np.float32)
"""By what is given of an atom."""


class Sums(NamedTuple):
    """By example, the logarithm of the total weight and the expected penalty of soft rules. By atom, the marginals.

    Where no labelling is valid the first is about `LOG_ZERO`, and the others mean nothing.
    """

    log_total: Array
    penalty: Array
    marginals: Array


class Circuits:
    """`given` is 1 or -1 where an atom must be true or false, and `true_counts` says how many each example has true."""

    def __init__(
        self, blocks: Sequence[Block], given: np.ndarray, true_counts: np.ndarray, targets: np.ndarray
    ) -> None:
        self._blocks, self._given, self._true_counts, self._targets = blocks, given, true_counts, targets
        self._keeps_true = bool(true_counts.any())
        self._barred = (given < 0) * np.float32(LOG_ZERO) if given.min() < 0 else None

    @staticmethod
    def of_rows(shapes: Shapes, arity: int, states: np.ndarray, given: np.ndarray, ancestors: bool) -> Circuits:
        """Each row of these tables is an example. A flat array is a table's cells, and then a 0."""
        blocks = row_blocks(shapes, arity, states, np.arange(len(states)), states.size, ancestors)
        return Circuits(blocks, np.append(given, 0), ((given > 0) & (states == SCORED)).sum(axis=1), np.empty(0))

    def _passes(
        self, gains: Array, semiring: Semiring, kept: np.ndarray, depth: int = 1
    ) -> Iterator[tuple[Block, Evaluation]]:
        """Adds to `kept` how many of each example's atoms that are given as true its labellings hold."""
        backend = semiring.backend
        gains = gains if self._barred is None else gains + backend.array(self._barred, gains)
        for block in (part for whole in self._blocks for part in whole.in_parts(depth)):
            constants, schedule, allowed = block.constants_for(self._targets), block.circuit.schedule, []
            if self._keeps_true:
                marks = np.where(constants <= LOG_ZERO, _MARKS[-1], _MARKS[self._given][block.atoms])
                best = Evaluation(schedule, Max(backend), backend.array(marks))
                np.add.at(kept, block.owners, backend.numpy(best.roots))
                allowed = best.memos
            inputs = backend.take(gains, block.atoms) + backend.array(constants, gains)
            if isinstance(semiring, TopK):
                inputs = np.pad(inputs[..., None], [(0, 0), (0, 0), (0, depth - 1)], constant_values=LOG_ZERO)
            yield block, Evaluation(schedule, semiring, inputs, allowed)

    def sums(self, gains: Array, backend: Backend = NUMPY) -> Sums:
        """A labelling weighs the exponential of its true atoms' gains, less its penalties. The last gain must be 0."""
        kept = np.zeros(len(self._true_counts))
        sums = Sums(*(backend.zeros((size,), gains) for size in (len(kept), len(kept), len(gains))))
        for block, evaluation in self._passes(gains, Sum(backend), kept):
            flows = evaluation.flows(backend.xp.ones_like(evaluation.roots))
            backend.add_at(sums.log_total, block.owners, evaluation.roots)
            backend.add_at(sums.marginals, block.atoms, flows)
            if len(soft := np.flatnonzero((block.constants < 0) & (block.constants > LOG_ZERO))):
                penalties = backend.take(flows, soft) * backend.array(-block.constants[soft, None], gains)
                backend.add_at(sums.penalty, block.owners[block.root_of[soft]], penalties)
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
