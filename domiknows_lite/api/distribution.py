"""The distribution over the valid labellings of a padded batch."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property, partial, wraps
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from domiknows_lite.api.answers import matching
from domiknows_lite.api.axes import like, shape_of
from domiknows_lite.api.padded import Padded
from domiknows_lite.inference.asked import MOST_ALTERNATIVES, require_count
from domiknows_lite.inference.circuits.backend import NUMPY, Backend
from domiknows_lite.inference.counting.alternatives import Alternatives, alternatives
from domiknows_lite.inference.counting.counter import Count, Counter, Counts
from domiknows_lite.inference.counting.method import Method
from domiknows_lite.inference.counting.query import SCORED, Query
from domiknows_lite.util.errors import InputError

Array = TypeVar("Array")
Figure = TypeVar("Figure")
_MOST_DRAWS = 1_000_000


class _Pair(NamedTuple):
    """Labellings with relations, which `log_prob` takes back as they are."""

    labels: Any
    relation_labels: Any


def _kept_with_gradient(figure: Callable[[Any], Figure]) -> cached_property[Figure]:
    """A figure that is first read under `no_grad` or `inference_mode` must have its gradient when it is read again."""

    @wraps(figure)
    def traced(self: Distribution[Any]) -> Figure:
        with self._tracing():
            return figure(self)

    return cached_property(traced)


class Distribution(Generic[Array]):
    """Made by `Decoder.distribution`. A figure is by example, and of the same sort as the logits.

    Labellings are booleans shaped like the logits, after a first axis. With `relation_logits` they are a pair.
    """

    def __init__(self, counter: Counter, padded: Padded, logits: Sequence[Any], gains: np.ndarray) -> None:
        self._counter, self._padded, self._like, self._numbers = counter, padded, logits[0], gains
        self._gains: Any = gains
        self._backend: Backend = NUMPY
        self._tracing: Callable[[], AbstractContextManager[Any]] = nullcontext
        self._last_ranked: tuple[int, Alternatives] | None = None
        if hasattr(logits[0], "detach"):
            import torch

            from domiknows_lite.api.torch_gains import torch_gains
            from domiknows_lite.learning.counting import TorchBackend

            self._backend, self._tracing = TorchBackend(logits[0].device), partial(torch.inference_mode, False)
            # The numbers are clipped as any score is, and the gradients are not.
            unclipped = torch_gains(padded, logits).double()
            self._gains = unclipped - unclipped.detach() + self._backend.array(gains)
        self._seed = self._backend.generator().integers(2**62)

    def _count(self, query: Query, gains: Any) -> Counts:
        return Count(self._counter, query).totals(gains, self._backend, np.random.default_rng(self._seed))

    def _constant(self) -> Any:
        return self._backend.array(self._numbers)

    @_kept_with_gradient
    def _counts(self) -> Counts:
        return self._count(self._padded.query, self._constant())

    @cached_property
    def _traced(self) -> Counts:
        """The same, with autograd following the evaluator, which is slower."""
        return (
            self._count(self._padded.query, self._gains) if getattr(self._gains, "requires_grad", 0) else self._counts
        )

    def _by_example(self, by_atom: Any) -> Any:
        frame = self._padded.frame
        totals = self._backend.zeros((len(frame.examples),), by_atom)
        self._backend.add_at(totals, frame.spread(np.arange(len(frame.examples)))[:-1], by_atom[:-1])
        return totals

    def _log_total(self, counts: Counts) -> Any:
        """Its gradient is the marginals."""
        return counts.log_total + self._by_example((self._gains - self._constant()) * counts.marginals)

    def _figure(self, values: Any, valid: np.ndarray | None = None) -> Any:
        """In the logits' precision, and minus infinity where not `valid`."""
        if valid is not None:
            values = self._backend.xp.where(self._backend.array(valid), values, -np.inf)
        return values.float() if self._backend is not NUMPY and self._like.itemsize < 8 else values

    @_kept_with_gradient
    def log_partition(self) -> Array:
        """log Z: without soft rules, the log-probability that the bare model obeys the ontology."""
        binary = self._backend.array((self._padded.query.states == SCORED) & ~self._padded.frame.in_choice)
        if_all_false = -self._by_example(self._backend.xp.logaddexp(self._gains, 0 * self._gains) * binary)
        return self._figure(self._log_total(self._counts) + if_all_false, self._counts.valid)

    @property
    def exact(self) -> list[bool]:
        """Whether `log_partition`, the marginals and the entropy are exact, and not estimates."""
        return (self._counts.method == Method.EXACT).tolist()

    @property
    def standard_error(self) -> Array:
        """The largest among each example's marginals, and 0 where they are exact."""
        return self._figure(self._backend.array(self._counts.standard_error))

    @_kept_with_gradient
    def marginals(self) -> Array:
        """The probability that each decision is true, shaped like the logits. Padding has 0."""
        return self._marginals(0)

    @_kept_with_gradient
    def relation_marginals(self) -> Array | None:
        return self._marginals(1) if self._padded.axes[1:] else None

    def _marginals(self, place: int) -> Any:
        padded, axis, backend = self._padded, self._padded.axes[place], self._backend
        table, true = padded.frame.tables[axis.arity], self._kinds() & padded.frame.spread(self._counts.valid)
        atoms = padded.spread(
            table.atoms(np.arange(table.rows)[:, None], axis.columns), axis.arity, padded.frame.absent
        )
        return self._figure(backend.take(self._traced.marginals + backend.array(true), atoms))

    def _kinds(self) -> np.ndarray:
        """The atoms that are true without being decisions."""
        return self._padded.query.bounds(False) > 0

    @_kept_with_gradient
    def entropy(self) -> Array:
        """In nats."""
        counts = self._traced
        return self._figure(counts.log_total - self._by_example(counts.marginals * self._gains) + counts.penalty)

    def log_prob(
        self, labels: Any = None, relation_labels: Any = None, values: Mapping[str, Any] | None = None
    ) -> Array:
        """Of labels as `IML` takes them, and of values by name. What is unknown or left out is summed over.

        Labellings with one more axis in front, as `sample` gives them, get a row each.
        """
        if isinstance(labels, _Pair) and relation_labels is None:
            labels, relation_labels = labels
        if (rows := self._rows(labels, relation_labels)) is not None:
            found = [self.log_prob(*row, values) for row in rows]
            return self._backend.xp.stack(found) if found else self.log_partition[None][:0]  # type: ignore[index]
        counts = self._count(matching(self._padded, labels, relation_labels, values), self._constant())
        logs = self._log_total(counts) - self._log_total(self._counts)
        excess = self._backend.numpy(logs).clip(min=0)  # only an estimate has one
        return self._figure(logs - self._backend.array(excess), counts.valid & self._counts.valid)

    def _rows(self, *labels: Any) -> list[tuple[Any, Any]] | None:
        """The labels and relation labels of each labelling, if either has an axis of labellings in front."""
        counts = {}
        for place, (axis, given) in enumerate(zip(self._padded.axes, labels, strict=False)):
            shape = () if given is None or isinstance(given, Mapping) else shape_of(given, "the labels")
            if len(shape) == len(self._padded.shapes[axis.arity]) + 2:
                counts[place] = shape[0]
        if len(set(counts.values())) > 1:
            raise InputError(f"`labels` hold {counts[0]} labellings, and `relation_labels` {counts[1]}")
        if not counts:
            return None
        each = [given if place in counts else [given] * max(counts.values()) for place, given in enumerate(labels)]
        return list(zip(*each, strict=True))

    def _alternatives(self, k: int) -> Alternatives:
        require_count(k, "`k`", MOST_ALTERNATIVES)
        if self._last_ranked is None or self._last_ranked[0] != k:  # `topk` and `kmax` are asked together
            self._last_ranked = k, alternatives(self._counter, self._padded.query, self._numbers, k)
        return self._last_ranked[1]

    def topk(self, k: int) -> Any:
        """The k most probable labellings, best first. Past an example's last one they are all false: see `kmax`."""
        weights, labels, _ = self._alternatives(k)
        found = np.isfinite(weights)[self._padded.frame.spread(np.arange(len(weights)))[:-1]]
        return self._labellings((labels | self._kinds()[:, None])[:-1] & found)

    def kmax(self, k: int) -> Array:
        """The log-probabilities of `topk(k)`, by rank and example, and minus infinity past the last. No gradient."""
        return self._figure(self._backend.array(self._alternatives(k).weights.T) - self._counts.log_total)

    def sample(self, n: int) -> Any:
        """n independent labellings. Tensors are drawn by torch's seed, and arrays by NumPy's."""
        require_count(n, "`n`", _MOST_DRAWS)
        query = self._padded.query
        labels = Count(self._counter, query, whole=True).sample(self._numbers, n, self._backend.generator())
        return self._labellings((labels | self._kinds()[:, None]) & query.frame.spread(self._counts.valid)[:, None])

    def _labellings(self, labels: np.ndarray) -> Any:
        padded, found = self._padded, []
        for axis in padded.axes:
            table = padded.frame.tables[axis.arity]
            by_row = labels[table.atoms(np.arange(table.rows)[:, None], axis.columns)]
            found.append(like(np.moveaxis(padded.spread(by_row, axis.arity, False), -1, 0).copy(), self._like))
        return _Pair(*found) if found[1:] else found[0]
