"""What an exact algorithm for one kind of problem provides."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Self

import numpy as np

from domiknows_lite.inference.problem import Problem
from domiknows_lite.inference.solvers.answer import SolverResult


class Algorithm:
    """It is made from a problem's rows alone, so it serves for any gains. The terms must be in row order."""

    name: str

    @classmethod
    def recognise(cls, problem: Problem, owners: np.ndarray | None) -> Self | None:
        """`owners`, if it is known, has a number by column that is equal within an item or a tuple."""
        raise NotImplementedError

    def solve(self, gain: np.ndarray) -> SolverResult:
        """The optimum, or that there is none. Any other result leaves the problem to the general method."""
        raise NotImplementedError

    @classmethod
    def solve_batch(cls, jobs: Sequence[tuple[Self, np.ndarray]]) -> list[SolverResult]:
        return [algorithm.solve(gain) for algorithm, gain in jobs]
