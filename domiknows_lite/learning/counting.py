"""Counting in torch: the evaluator on the logits' device, and the likelihood of what is given."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from domiknows_lite.inference.circuits.backend import Backend
from domiknows_lite.inference.counting.counter import Count, Counter, Counts
from domiknows_lite.inference.counting.query import Query

_DEVICES_FOR_NUMPY = {"cpu"}
"""Where a tensor is an array too. A layer is small, and NumPy takes less time to start an operation."""


class _SeededByTorch(Backend):
    def generator(self) -> np.random.Generator:
        return np.random.default_rng(int(torch.randint(2**62, ())))


class TorchBackend(_SeededByTorch):
    xp = torch

    def __init__(self, device: torch.device) -> None:
        self._device, self._on_cpu = device, device.type == "cpu"

    def array(self, values: np.ndarray, like: Tensor | None = None) -> Tensor:
        tensor = torch.from_numpy(values)
        return (
            tensor if self._on_cpu and like is None else tensor.to(self._device, None if like is None else like.dtype)
        )

    def numpy(self, values: Tensor) -> np.ndarray:
        return values.detach().cpu().numpy()

    def cast(self, values: Tensor, like: Tensor | None) -> Tensor:
        return values.to(torch.float64 if like is None else like.dtype)

    def zeros(self, shape: tuple[int, ...], like: Tensor) -> Tensor:
        return like.new_zeros(shape)

    def take(self, values: Tensor, rows: np.ndarray) -> Tensor:
        return values.index_select(0, self.array(rows.reshape(-1))).view(rows.shape + values.shape[1:])

    def span(self, values: Tensor, start: int, count: int) -> Tensor:
        rows = values[start : start + count]
        return rows.clone() if torch.is_grad_enabled() else rows  # autograd reads them again later

    def add_at(self, totals: Tensor, rows: np.ndarray, values: Tensor) -> None:
        rest = totals.shape[1:]
        totals.index_add_(0, self.array(rows.reshape(-1)), values.expand(rows.shape + rest).reshape(rows.size, *rest))


def counted(counter: Counter, query: Query, gains: Tensor) -> Counts:
    """Without gradients. Those of `log_total` are the `marginals`."""
    count, backend = Count(counter, query), TorchBackend(gains.device)
    if gains.device.type in _DEVICES_FOR_NUMPY:
        counts = count.totals(backend.numpy(gains), _SeededByTorch())
        log_total, penalty, marginals = map(backend.array, counts[:3])
        return counts._replace(log_total=log_total, penalty=penalty, marginals=marginals)
    with torch.no_grad():
        return count.totals(gains, backend)


def with_gradient(value: Tensor, gains: Tensor, gradient: Tensor) -> Tensor:
    """This number, as a function of the gains that has this gradient."""
    product = gains @ gradient
    return value + (product - product.detach())


class Likelihoods(NamedTuple):
    """`loss` is summed over the examples. Those `left_out` have answers that no valid labelling matches."""

    loss: Tensor
    left_out: np.ndarray
    method: np.ndarray


def negative_log_likelihood(counter: Counter, free: Query, answered: Query, gains: Tensor) -> Likelihoods:
    """-log P(answers) = log Z(all valid labellings) - log Z(those that match the answers)."""
    everything, matching = counted(counter, free, gains), counted(counter, answered, gains)
    frame, backend = free.frame, TorchBackend(gains.device)
    losses, gradient = everything.log_total - matching.log_total, everything.marginals - matching.marginals
    method, used = np.maximum(everything.method, matching.method), everything.valid & matching.valid
    left_out = ~used
    if method.any():  # two estimates of one number would differ, and teach noise
        told = frame.totals((free.given != answered.given) | (free.states != answered.states)) > 0
        used &= told | (np.isnan(free.targets) != np.isnan(answered.targets)).any(axis=0)
    if not used.all():
        losses, gradient = losses * backend.array(used), gradient * backend.array(frame.spread(used))
    return Likelihoods(with_gradient(losses.sum(), gains, gradient), left_out, method)
