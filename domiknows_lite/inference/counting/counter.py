"""Weighted model counting of a batch: exact by each example's circuit, and estimated where that is past the budget."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import numpy as np

from domiknows_lite.grounding.grounder import Grounder, GroundingTooLarge
from domiknows_lite.inference.circuits.automata import OverBudget
from domiknows_lite.inference.circuits.backend import NUMPY, Array, Backend
from domiknows_lite.inference.circuits.circuit import LOG_ZERO
from domiknows_lite.inference.counting import annealing
from domiknows_lite.inference.counting.batched import Circuits, Sums
from domiknows_lite.inference.counting.binding import Binder, Binding
from domiknows_lite.inference.counting.blocks import Block
from domiknows_lite.inference.counting.estimates import Estimate, annealed, best_only
from domiknows_lite.inference.counting.method import Method
from domiknows_lite.inference.counting.query import HIDDEN, SCORED, TRUE, Query
from domiknows_lite.inference.ilp import Ilp

_QUICK_DRAWS, _LEAST_DRAWS, _MOST_DRAWS = 16, 256, 4096
_MOST_DRAWN = 4_000_000
"""Tuples and atoms of items, times draws."""
_AGREEMENT = 0.5
"""Between two estimates of a logarithm."""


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
        self.binder = Binder(ilp.constraints, thorough)


class Count:
    """The circuits of one query. With `whole`, each example is one root, and no items are sampled."""

    def __init__(self, counter: Counter, query: Query, whole: bool = False) -> None:
        self._counter, self.query, self._whole = counter, query, whole

    @cached_property
    def _binding(self) -> Binding:
        return self._counter.binder.bind(self.query, self._whole)

    def _circuits(self, blocks: Sequence[Block]) -> Circuits:
        query, (_, sampled, inexact) = self.query, self._binding
        counts = query.frame.totals(query.given > 0) if query.given.any() else np.zeros(len(query.frame.examples))
        counts[[*sampled, *(number for number, shape in inexact.items() if not shape)]] = 0
        return Circuits(blocks, query.given, counts, query.targets)

    def totals(self, gains: Array, backend: Backend = NUMPY, generator: np.random.Generator | None = None) -> Counts:
        """`gains` is 0 where an atom is not scored. What is estimated is a constant to autograd."""
        query, frame, count = self.query, self.query.frame, len(self.query.frame.examples)
        method, error = np.zeros(count, int), np.zeros(count)
        only = self._of_one_labelling(gains, backend)
        sums = only or self._circuits(self._binding.blocks).sums(gains, backend)
        if not only and (self._binding.sampled or self._binding.inexact):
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
        """Where every scored atom is given, there is nothing to add up, and the labelling need only be checked."""
        query, frame, constraints = self.query, self.query.frame, self._counter.ilp.constraints
        is_open = query.states == SCORED
        if self._whole or query.ancestors or np.isfinite(query.targets).any() or (is_open & (query.given == 0)).any():
            return None
        true, hidden = query.given > 0, query.states == HIDDEN
        labels = true | (query.states == TRUE)
        if has_hidden := hidden.any():
            labels |= frame.with_ancestors(labels) & hidden
        try:
            examples, axioms = Grounder(constraints, frame).violations(labels)
        except GroundingTooLarge:
            return None
        penalty = np.bincount(examples, constraints.weights[axioms], len(frame.examples))
        if has_hidden and penalty.any():  # other values of the hidden atoms may mend it
            return None
        atoms, log_total = true.nonzero()[0], backend.array(np.maximum(-penalty, LOG_ZERO), gains)
        backend.add_at(log_total, frame.examples_of(atoms), backend.take(gains, atoms))
        return Sums(log_total, backend.array(np.nan_to_num(penalty, posinf=0), gains), backend.array(true, gains))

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
                found = counter.binder.conditioning.estimate(part, gains[atoms], draws, generator)
                sums.log_total[numbers], sums.marginals[atoms] = found.log_total, found.marginals
                method[numbers], error[numbers] = ~found.exact * Method.IMPORTANCE_SAMPLING, found.standard_error
                degenerate = found.is_doubtful & counter.thorough
                unsure = np.array(numbers)[(degenerate | (found.log_total < LOG_ZERO / 2)) & ~found.exact].tolist()
            for number in unsure:
                self._count_again(number, gains, generator, sums, method, error)
        for number, atoms, method[number], estimates in self._estimates(gains, generator):
            for estimate in estimates:
                sums.log_total[number] += estimate.log_total
                sums.penalty[number] += estimate.penalty
                sums.marginals[atoms[estimate.atoms]] = estimate.labels @ estimate.weights
                error[number] = max(error[number], estimate.standard_error)

    def _count_again(
        self,
        number: int,
        gains: np.ndarray,
        generator: np.random.Generator,
        sums: Sums,
        method: np.ndarray,
        error: np.ndarray,
    ) -> None:
        """Without sampling the items. An estimate that misses likely labellings is too low, so the higher is kept."""
        alone, atoms = self.query.part([number])
        again = Count(self._counter, alone, whole=True).totals(gains[atoms], NUMPY, generator)
        log_total, errors = again.log_total[0] if again.valid[0] else LOG_ZERO, [again.standard_error[0], error[number]]
        has_first = method[number] != Method.EXACT and sums.log_total[number] > LOG_ZERO / 2
        if has_first and again.method[0] != Method.EXACT:
            agree = abs(log_total - sums.log_total[number]) < _AGREEMENT
            error[number] = min(errors) if agree else max(errors)
            if errors[1] <= errors[0] if agree else log_total < sums.log_total[number]:
                return
        else:
            error[number] = errors[0]
        sums.log_total[number], sums.marginals[atoms], method[number] = log_total, again.marginals, again.method[0]

    def _sampled_together(self) -> Sequence[list[int]]:
        sampled = self._binding.sampled
        return [[number] for number in sampled] if self._counter.thorough or not sampled else [sampled]

    def _estimates(
        self, gains: np.ndarray, generator: np.random.Generator
    ) -> Iterator[tuple[int, np.ndarray, Method, list[Estimate]]]:
        counter = self._counter
        for number, shape in self._binding.inexact.items():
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
        labels = self._circuits(self._binding.blocks).sample(gains, draws, generator)
        for _, atoms, _, estimates in self._estimates(gains, generator):
            for estimate in estimates:
                labels[atoms[estimate.atoms]] = estimate.sample(draws, generator)
        return labels

    def top(self, gains: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """As `Circuits.top`, and the examples that have no plain circuit. The count must be `whole`."""
        left_out = np.zeros(len(self.query.frame.examples), bool)
        for block in self._binding.blocks:
            left_out[block.owners] = bool(block.circuit.arborescences)
        left_out[list(self._binding.inexact)] = True
        weights, labels = self._circuits([b for b in self._binding.blocks if not b.circuit.arborescences]).top(gains, k)
        weights[self.query.impossible] = LOG_ZERO
        return weights, labels, left_out & ~self.query.impossible
