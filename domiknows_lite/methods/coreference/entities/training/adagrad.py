"""Sparse subgradient steps on hashed weights, by AdaGrad, with the weights averaged over all the steps."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np

from domiknows_lite.methods.coreference.entities.architectures.model import Use
from domiknows_lite.methods.coreference.entities.learners.base import Weights


class AveragedSteps:
    def __init__(self, rate: float, penalty: float) -> None:
        self._rate, self._penalty, self._steps = rate, penalty, 0
        self._squares: dict[Weights, np.ndarray] = {}
        self._timed_changes: dict[Weights, np.ndarray] = {}
        """Each change times the step that made it, from which the average follows."""

    def step(self, wanted: Iterable[Use], unwanted: Iterable[Use]) -> None:
        self._steps += 1
        for (weights, *gold), (_, *rival) in zip(wanted, unwanted, strict=True):
            width = weights.array.shape[1]
            ours, theirs = (
                rows * width + np.reshape(columns, (-1, 1)).astype(np.int32) for rows, columns in (gold, rival)
            )
            differs = ours != theirs
            places, owners = np.unique(np.concatenate([ours[differs], theirs[differs]]), return_inverse=True)
            slope = np.bincount(owners, np.repeat([1, -1], differs.sum()), len(places)) * (places >= width)
            if weights not in self._squares:
                self._squares[weights], self._timed_changes[weights] = np.zeros((2, weights.array.size), np.float32)
            self._squares[weights][places] += slope**2
            self._change(weights, places, self._rates(weights, places) * slope)

    def shrink(self) -> None:
        """The step for the penalty on the weights' squares, which is taken once for a pass over the data."""
        for weights, squares in self._squares.items():
            places = np.flatnonzero(squares > 0)
            values = weights.array.ravel()[places]
            self._change(weights, places, values / (1 + self._penalty * self._rates(weights, places)) - values)

    def _rates(self, weights: Weights, places: np.ndarray) -> np.ndarray:
        return weights.rate_factor * self._rate / np.sqrt(1 + self._squares[weights][places])

    def _change(self, weights: Weights, places: np.ndarray, amounts: np.ndarray) -> None:
        weights.array.ravel()[places] += amounts
        self._timed_changes[weights][places] += (self._steps - 1) * amounts

    @contextmanager
    def averaged(self) -> Iterator[None]:
        """Inside this block the weights are their averages over the steps so far."""
        moved = {weights: np.flatnonzero(squares > 0) for weights, squares in self._squares.items()}
        latest = {weights: weights.array.ravel()[places] for weights, places in moved.items()}
        for weights, places in moved.items():
            weights.array.ravel()[places] -= self._timed_changes[weights][places] / self._steps
        yield
        for weights, places in moved.items():
            weights.array.ravel()[places] = latest[weights]
