"""What sum and product mean, for each question that a circuit answers. All values are logarithms.

`up` takes a layer's children by factor, term, node and column, and gives the nodes' values and a memo. `down` takes the
memo and the nodes' flows, and gives the children's.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from domiknows_lite.inference.circuits.backend import NUMPY, Array, Backend
from domiknows_lite.inference.circuits.circuit import LOG_ZERO

_LEAST_EXPONENT = {4: -70.0, 8: -700.0}
"""By the bytes of a float. Below it `exp` is many times slower, and gives next to nothing."""


class Semiring:
    def __init__(self, backend: Backend = NUMPY) -> None:
        self.backend, self.xp = backend, backend.xp

    def products(self, children: Array, allowed: Array | None) -> Array:
        """Each term's value. Those that are not `allowed` are zero."""
        terms = children[0] if children.shape[0] == 1 else children.sum(0)
        return terms if allowed is None else self.xp.where(allowed, terms, LOG_ZERO)

    def up(self, children: Array, allowed: Array | None) -> tuple[Array, Any]:
        raise NotImplementedError

    def down(self, memo: Any, flows: Array) -> Array:
        raise NotImplementedError


class Max(Semiring):
    """The weight of the best labelling. The memo says which terms reach it."""

    def up(self, children: Array, allowed: Array | None) -> tuple[Array, Any]:
        terms = self.products(children, allowed)
        if terms.shape[0] == 1:
            return terms[0], None
        best = self.xp.amax(terms, 0)
        return best, terms == best


class Sum(Semiring):
    """The total weight. A flow is the probability that a labelling uses the node, so an input's is its marginal."""

    def up(self, children: Array, allowed: Array | None) -> tuple[Array, Any]:
        terms, xp = self.products(children, allowed), self.xp
        if terms.shape[0] == 1:
            return terms[0], None
        best = xp.amax(terms, 0)
        weights = xp.exp((terms - best).clip(min=_LEAST_EXPONENT[terms.itemsize]))
        total = weights.sum(0)
        return best + xp.log(total), (weights, total)

    def down(self, memo: Any, flows: Array) -> Array:
        return flows if memo is None else memo[0] * (flows / memo[1])


class Sample(Sum):
    """Flows have one more axis, for the draws, and are 1 where the drawn labelling uses the node."""

    def __init__(self, generator: np.random.Generator) -> None:
        super().__init__()
        self.generator = generator

    def down(self, memo: Any, flows: Array) -> Array:
        return flows if memo is None else draw(memo[0][..., None], flows.shape, self.generator) * flows


def draw(weights: np.ndarray, shape: tuple[int, ...], generator: np.random.Generator) -> np.ndarray:
    """For each place of `shape`, true at one place along the first axis, chosen in proportion to the weights."""
    totals = weights.cumsum(axis=0)
    passed = totals >= (1 - generator.random(shape)) * totals[-1]
    passed[1:] &= ~passed[:-1]
    return passed


class TopK(Semiring):
    """Values have one more axis: the k best weights, best first.

    Flows have it too, for each of the root's k labellings: one more than the rank that it uses at the node, or 0.
    """

    def __init__(self, k: int) -> None:
        super().__init__()
        # The i-th best of one factor and the j-th of another can be among the k best only if i * j <= k.
        self._k, self._pairs = k, np.array([(i, j) for i in range(k) for j in range(k // (i + 1))]).T

    def _best(self, candidates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        places = np.argsort(-candidates, axis=-1, kind="stable")[..., : self._k]
        return np.take_along_axis(candidates, places, -1), places

    def up(self, children: Array, allowed: Array | None) -> tuple[Array, Any]:
        (left, right), merges = self._pairs, []
        while (half := len(children) // 2) > 0:
            merged, places = self._best(children[:half][..., left] + children[half : 2 * half][..., right])
            children = np.concatenate([merged, children[2 * half :]])
            merges.append(places)
        terms = self.products(children, None if allowed is None else allowed[..., None])
        values, places = self._best(np.concatenate(terms, axis=-1))
        return values, (len(terms), places, merges)

    def down(self, memo: Any, flows: Array) -> Array:
        count, places, merges = memo

        def chosen(places: np.ndarray, flows: np.ndarray) -> np.ndarray:
            return np.take_along_axis(places, (flows - 1).clip(0, self._k - 1), -1)

        term, rank = np.divmod(chosen(places, flows), self._k)
        flows = ((term == np.arange(count)[:, None, None, None]) * (flows > 0) * (rank + 1))[None]
        for places in reversed(merges):
            merged, others = flows[: len(places)], flows[len(places) :]
            flows = np.concatenate([*((self._pairs[:, chosen(places, merged)] + 1) * (merged > 0)), others])
        return flows
