"""The evaluator: one pass up a circuit and one down, in any semiring, for many columns of inputs at once."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from domiknows_lite.inference.circuits import matrix_tree
from domiknows_lite.inference.circuits.backend import Array
from domiknows_lite.inference.circuits.circuit import Arborescences, Layer, Schedule
from domiknows_lite.inference.circuits.semirings import Max, Sample, Semiring

_LEAST_SPARSE_COLUMNS = 16


class Evaluation:
    """The pass up, from `inputs` by node and column to the values of the `roots`.

    `allowed` is the `memos` of a pass in `Max`, and leaves only the labellings that were the best there. That is how
    evidence is kept: the labellings that hold the most of the atoms given as true are those that hold them all.
    """

    def __init__(self, schedule: Schedule, semiring: Semiring, inputs: Array, allowed: Sequence[Any] = ()) -> None:
        self._schedule, self._semiring, backend = schedule, semiring, semiring.backend
        values = backend.zeros((schedule.size, *inputs.shape[1:]), inputs)
        values[: schedule.inputs] = inputs
        self.memos = []
        # With many columns of plain numbers, a sparse product is faster than gathering every factor.
        self._is_sparse = (
            isinstance(inputs, np.ndarray) and inputs.ndim == 2 and inputs.shape[1] >= _LEAST_SPARSE_COLUMNS
        )
        for number, layer in enumerate(schedule.layers):
            mask = allowed[number] if allowed else None
            if not isinstance(layer, Layer):
                found, memo = self._up_arborescences(layer, backend.take(values, layer.children), mask)
            elif self._is_sparse:
                terms = layer.sparse[0] @ values[: layer.start]
                found, memo = semiring.up(terms.reshape(1, *layer.children.shape[1:], -1), mask)
            else:
                found, memo = semiring.up(backend.take(values, layer.children), mask)
            values[layer.start : layer.start + found.shape[0]] = found
            self.memos.append(memo)
        self.roots = backend.take(values, schedule.roots)

    def _up_arborescences(self, layer: Arborescences, children: Array, allowed: Array | None) -> tuple[Array, Any]:
        if isinstance(self._semiring, Max):
            # Each item's best head. That is enough for evidence, as the pass in `Sum` finds a cycle's total zero.
            best, memo = self._semiring.up(children[None], None)
            return best.sum(0)[None], memo
        weights = self._semiring.products(children[None], allowed)
        total, marginals = matrix_tree.log_total(weights, layer.one_root, self._semiring.backend)
        return total[None], (weights, marginals)

    def flows(self, at_roots: Array) -> Array:
        """The pass down: from the flows of the roots to those of the inputs."""
        schedule, semiring, backend = self._schedule, self._semiring, self._semiring.backend
        flows = backend.zeros((schedule.size, *at_roots.shape[1:]), at_roots)
        backend.add_at(flows, schedule.roots, at_roots)
        for layer, memo in zip(reversed(schedule.layers), reversed(self.memos), strict=True):
            if isinstance(layer, Layer):
                passed = semiring.down(memo, backend.span(flows, layer.start, layer.children.shape[2]))
                if self._is_sparse and flows.ndim == 2:
                    _, used, by_node = layer.sparse
                    flows[used] += by_node @ passed.reshape(-1, flows.shape[1])
                    continue
            elif isinstance(semiring, Sample):
                drawn = matrix_tree.sample(memo[0], layer.one_root, flows.shape[-1], semiring.generator)
                passed = drawn * flows[layer.start]
            else:
                passed = memo[1] * backend.span(flows, layer.start, 1)
            backend.add_at(flows, layer.children, passed)
        return flows[: schedule.inputs]
