"""Each example's own wall time, while a batch is solved together."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from domiknows_lite.inference.problem import PartialSolution
from domiknows_lite.util.deadline import OutOfTime, deadline

GRACE = 0.05
"""Seconds, so that under a tiny limit an easy example is still solved."""


@contextmanager
def shared_step(seconds: np.ndarray, examples: np.ndarray, solution: PartialSolution) -> Iterator[None]:
    """These examples pay equally for the time that is not taken from the `seconds` of any one of them.

    If all their time runs out, the step is abandoned and they are unanswered.
    """
    started, before = time.monotonic(), seconds[examples].sum()
    try:
        with deadline(before + GRACE):
            yield
    except OutOfTime:
        solution.unanswered[examples] = ~solution.infeasible[examples]
    seconds[examples] -= (time.monotonic() - started - before + seconds[examples].sum()) / max(len(examples), 1)
