"""Weighted model counting of a batch: exact by each example's circuit, and estimated where that is past the budget."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from domiknows_lite.inference.circuits.automata import OverBudget
from domiknows_lite.inference.circuits.backend import NUMPY, Array, Backend
from domiknows_lite.inference.circuits.circuit import LOG_ZERO
from domiknows_lite.inference.counting import annealing
from domiknows_lite.inference.counting.batched import Block, Circuits, Sums, row_blocks
from domiknows_lite.inference.counting.conditioning import Conditioning
from domiknows_lite.inference.counting.estimates import Estimate, annealed, best_only
from domiknows_lite.inference.counting.query import SCORED, Query
from domiknows_lite.inference.counting.shapes import Shape, Shapes
from domiknows_lite.inference.ilp import Ilp

_QUICK_DRAWS, _LEAST_DRAWS, _MOST_DRAWS = 16, 256, 4096
_MOST_DRAWN = 4_000_000
"""Tuples and atoms of items, times draws."""
_LEAST_EFFECTIVE_SHARE = 0.1


class Method(IntEnum):
    """How an example was counted. Each is less exact than those before it."""

    EXACT = 0
    IMPORTANCE_SAMPLING = 1
    ANNEALING = 2
    BEST_LABELLING = 3


class Counts(NamedTuple):
    """By example, but the `marginals` by atom. Where no labelling is `valid`, every figure is 0.

    `log_total` is the logarithm of the sum, over the labellings, of exp(their true atoms' gains - their penalties).
    """

    log_total: Array
    penalty: Array
    """The expected cost of the soft rules."""
    marginals: Array
    valid: np.ndarray
    method: np.ndarray
    standard_error: np.ndarray


class Counter:
    """Keeps the circuits of an ontology. Unless `thorough`, estimates are rough and quick, which suits training."""

    def __init__(self, ilp: Ilp, thorough: bool = True, time_limit: float | None = None) -> None:
        self.ilp, self.thorough, self.time_limit = ilp, thorough, time_limit
        self.shapes = Shapes(ilp.constraints)
        self.conditioning = Conditioning(ilp.constraints, self.shapes)


class Count:
    """The circuits of one query. With `whole`, each example is one root, and no items are sampled."""

    def __init__(self, counter: Counter, query: Query, whole: bool = False) -> None:
        self._counter, self.query, frame = counter, query, query.frame
        self._sampled: list[int] = []
        self._inexact: dict[int, Shape | None] = {}
        self._blocks: list[Block] = []
        if whole or not self._bind_rows():
            self._bind_examples(may_sample=not whole)
        true_counts = frame.totals(query.given > 0) if query.given.any() else np.zeros(len(frame.examples))
        true_counts[[*self._sampled, *(number for number, shape in self._inexact.items() if not shape)]] = 0
        self._circuits = Circuits(self._blocks, query.given, true_counts)
        self._true_counts = true_counts

    def _bind_rows(self) -> bool:
        """Where nothing ties items together, each is a column of one small circuit."""
        query, frame, shapes = self.query, self.query.frame, self._counter.shapes
        if not shapes.has_rules and frame.absent == frame.items.end and np.isnan(query.targets).all():
            with suppress(OverBudget):
                states = frame.items.view(query.states)
                self._blocks = row_blocks(shapes, 0, states, frame.items.example, frame.absent, query.ancestors)
                return True
        return False

    def _bind_examples(self, may_sample: bool) -> None:
        query, frame, counter = self.query, self.query.frame, self._counter
        shapes, conditioning = counter.shapes, counter.conditioning
        applies = conditioning.applies(query)
        too_wide = applies & conditioning.is_too_wide(query, False) if applies.any() else applies
        alike, left = defaultdict[Shape, list[int]](list), list[int]()
        for number, key in enumerate(shapes.keys(query)):
            shape = None if too_wide[number] else shapes.of_example(key, query, number)
            (alike[shape] if shape and not shape.remainders else left).append(number)
        if left and counter.thorough and applies.any():
            applies &= conditioning.is_too_wide(query, True) | (frame.totals(query.given != 0) == 0)
        for number in left:
            if applies[number] and may_sample:
                self._sampled.append(number)
                continue
            if shape := self._given_shape(number):
                alike[shape].append(number)
            if not shape or shape.remainders:
                self._inexact[number] = shape
        firsts = np.array([table.atoms(table.starts[:-1], 0) for table in frame.tables.values()])
        firsts = np.vstack([firsts, np.full(len(frame.examples), frame.absent)])
        self._blocks = [Block.of(s, firsts[:, n], np.array(n), query.targets[:, n]) for s, n in alike.items()]

    def _given_shape(self, number: int) -> Shape | None:
        shapes, alone = self._counter.shapes, self.query.part([number])[0]
        with_given = bool(alone.given.any() or not np.isnan(alone.targets).all())
        return shapes.of_example(next(shapes.keys(alone, with_given)), alone, 0, with_given)

    def totals(self, gains: Array, backend: Backend = NUMPY, generator: np.random.Generator | None = None) -> Counts:
        """`gains` is 0 where an atom is not scored. What is estimated is a constant to autograd."""
        query, frame, count = self.query, self.query.frame, len(self.query.frame.examples)
        method, error = np.zeros(count, int), np.zeros(count)
        sums = self._of_one_labelling(gains, backend) or self._circuits.sums(gains, backend)
        if self._sampled or self._inexact:
            more = Sums(np.zeros(count), np.zeros(count), np.zeros(frame.size))
            self._estimate(backend.numpy(gains).astype(float), generator or backend.generator(), more, method, error)
            whole = method != Method.BEST_LABELLING
            kept = (backend.array(mask, gains) for mask in (whole, whole, frame.spread(whole)))
            sums = Sums(*(a * mask + backend.array(b, gains) for a, b, mask in zip(sums, more, kept, strict=True)))
        valid = (backend.numpy(sums.log_total) > LOG_ZERO / 2) & ~query.impossible
        sums.marginals[-1] = 0
        if not valid.all():
            sums = Sums(
                *(a * backend.array(m, gains) for a, m in zip(sums, (valid, valid, frame.spread(valid)), strict=True))
            )
        return Counts(*sums, valid, method, error)

    def _of_one_labelling(self, gains: Array, backend: Backend) -> Sums | None:
        """Where every scored atom is given, there is nothing to add up."""
        query, frame, constraints = self.query, self.query.frame, self._counter.ilp.constraints
        if self._sampled or self._inexact or query.ancestors or self._circuits.has_determinants:
            return None
        if np.isfinite(constraints.weights).any() or ((query.states == SCORED) & (query.given == 0)).any():
            return None
        true, zeros = np.flatnonzero(query.given > 0), backend.zeros((len(frame.examples),), gains)
        log_total = backend.array(~self._circuits.allows_given(backend) * LOG_ZERO, gains)
        backend.add_at(log_total, frame.examples_of(true), backend.take(gains, true))
        return Sums(log_total, zeros, backend.array(query.given > 0, gains))

    def _estimate(
        self, gains: np.ndarray, generator: np.random.Generator, sums: Sums, method: np.ndarray, error: np.ndarray
    ) -> None:
        """Fills in the last three for the examples, or their parts, that have no circuit."""
        counter = self._counter
        for numbers in self._sampled_together():
            part, atoms = self.query.part(numbers)
            rows = part.frame.items.end + sum(table.rows for table in part.frame.tables.values())
            draws = int(np.clip(_MOST_DRAWN // rows, _LEAST_DRAWS, _MOST_DRAWS)) if counter.thorough else _QUICK_DRAWS
            unsure = numbers
            with suppress(OverBudget):
                found = counter.conditioning.estimate(part, gains[atoms], draws, generator)
                sums.log_total[numbers], sums.marginals[atoms] = found.log_total, found.marginals
                method[numbers], error[numbers] = ~found.exact * Method.IMPORTANCE_SAMPLING, found.standard_error
                degenerate = (found.effective_share < _LEAST_EFFECTIVE_SHARE) & counter.thorough
                unsure = np.array(numbers)[(degenerate | (found.log_total < LOG_ZERO / 2)) & ~found.exact].tolist()
            for number in unsure:
                alone, atoms = self.query.part([number])
                again = Count(counter, alone, whole=True).totals(gains[atoms], NUMPY, generator)
                sums.log_total[number] = again.log_total[0] if again.valid[0] else LOG_ZERO
                sums.marginals[atoms], method[number], error[number] = (
                    again.marginals,
                    *again.method,
                    *again.standard_error,
                )
        for number, atoms, method[number], estimates in self._estimates(gains, generator):
            for estimate in estimates:
                sums.log_total[number] += estimate.log_total
                sums.penalty[number] += estimate.penalty
                sums.marginals[atoms[estimate.atoms]] = estimate.labels @ estimate.weights
                error[number] = max(error[number], estimate.standard_error)

    def _sampled_together(self) -> Sequence[list[int]]:
        return (
            [[number] for number in self._sampled] if self._counter.thorough else [self._sampled] * bool(self._sampled)
        )

    def _estimates(
        self, gains: np.ndarray, generator: np.random.Generator
    ) -> Iterator[tuple[int, np.ndarray, Method, list[Estimate]]]:
        counter = self._counter
        for number, shape in self._inexact.items():
            alone, atoms = self.query.part([number])
            effort = annealing.THOROUGH if counter.thorough else annealing.QUICK
            if shape and (estimates := annealed(shape, gains[atoms], effort, generator)):
                yield number, atoms, Method.ANNEALING, estimates
            else:
                yield (
                    number,
                    atoms,
                    Method.BEST_LABELLING,
                    [best_only(counter.ilp, alone, gains[atoms], counter.time_limit)],
                )

    def sample(self, gains: np.ndarray, draws: int, generator: np.random.Generator) -> np.ndarray:
        """By atom and draw, whether it is true. The count must be `whole`."""
        labels = self._circuits.sample(gains, draws, generator)
        for _, atoms, _, estimates in self._estimates(gains, generator):
            for estimate in estimates:
                labels[atoms[estimate.atoms]] = estimate.sample(draws, generator)
        return labels

    def top(self, gains: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """As `Circuits.top`, and the examples that have no plain circuit. The count must be `whole`."""
        left_out = np.zeros(len(self._true_counts), bool)
        left_out[list(self._inexact)] = True
        for block in self._blocks:
            left_out[block.owners] |= bool(block.circuit.arborescences)
        blocks = [block for block in self._blocks if not left_out[block.owners].any()]
        weights, labels = Circuits(blocks, self.query.given, self._true_counts).top(gains, k)
        weights[self.query.impossible] = LOG_ZERO
        return weights, labels, left_out & ~self.query.impossible
