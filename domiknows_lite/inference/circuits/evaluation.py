"""The evaluator: one pass up a circuit and one down, in any semiring, for many columns of inputs at once."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from domiknows_lite.inference.circuits import matrix_tree
from domiknows_lite.inference.circuits.backend import Array
from domiknows_lite.inference.circuits.circuit import Arborescences, Layer, Schedule
from domiknows_lite.inference.circuits.semirings import Max, Sample, Semiring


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
        for number, layer in enumerate(schedule.layers):
            children, mask = backend.take(values, layer.children), allowed[number] if allowed else None
            if isinstance(layer, Layer):
                found, memo = semiring.up(children, mask)
            else:
                found, memo = self._up_arborescences(layer, children, mask)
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
            elif isinstance(semiring, Sample):
                drawn = matrix_tree.sample(memo[0], layer.one_root, flows.shape[-1], semiring.generator)
                passed = drawn * flows[layer.start]
            else:
                passed = memo[1] * backend.span(flows, layer.start, 1)
            backend.add_at(flows, layer.children, passed)
        return flows[: schedule.inputs]
