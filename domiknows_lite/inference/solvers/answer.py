"""What a solver says of one problem."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, slots=True)
class SolverResult:
    """With `proven`, the values are optimal or, if there are none, the problem is infeasible."""

    values: np.ndarray | None
    proven: bool
    upper_bound: float = np.inf
    """No labelling gains more than this."""


INFEASIBLE = SolverResult(None, proven=True)
UNKNOWN = SolverResult(None, proven=False)


class SolverUnavailable(Exception):
    """The solver is missing or unlicensed. With `for_size`, a smaller problem would still do."""

    def __init__(self, reason: str, for_size: bool = False) -> None:
        super().__init__(reason)
        self.for_size = for_size
