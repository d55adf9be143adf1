"""What a solver says of one problem."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


@dataclass(frozen=True, slots=True)
class SolverResult:
    """A 0-1 value per column. With `proven` they are optimal or, if there are none, the problem is infeasible."""

    values: np.ndarray | None
    proven: bool
    upper_bound: float = np.inf
    """No labelling gains more than this."""
    algorithm: str = ""


INFEASIBLE = SolverResult(None, proven=True)
UNKNOWN = SolverResult(None, proven=False)


class LpResult(NamedTuple):
    """The optimum of the LP relaxation, in which a column may take any value from 0 to 1."""

    values: np.ndarray
    duals: np.ndarray
    """For each row, how fast the optimum grows with the row's bound."""


class SolverUnavailable(Exception):
    """The solver is missing or unlicensed. With `for_size`, a smaller problem would still do."""

    def __init__(self, reason: str, for_size: bool = False) -> None:
        super().__init__(reason)
        self.for_size = for_size


class SolverCrashed(Exception):
    def __init__(self, status: int) -> None:
        super().__init__(f"it ended with status {status}")
