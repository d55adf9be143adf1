"""Learning-rate schedules. Each is a pure function of how far training is, so a resumed run needs no state for it."""

from __future__ import annotations

import math
from collections.abc import Callable

Schedule = Callable[[float, int], float]
"""From the share of the stage that is done, and the epochs that are, to a factor on the rate."""


def _warming(warmup: float, shape: Callable[[float], float]) -> Schedule:
    return lambda done, _: done / warmup if done < warmup else shape((done - warmup) / (1 - warmup))


def linear(warmup: float) -> Schedule:
    return _warming(warmup, lambda done: 1 - done)


def cosine(warmup: float) -> Schedule:
    return _warming(warmup, lambda done: (1 + math.cos(math.pi * done)) / 2)


def constant(warmup: float) -> Schedule:
    return _warming(warmup, lambda _: 1.0)


def steps(every: int, factor: float) -> Schedule:
    return lambda _, epochs: factor ** (epochs // every)
