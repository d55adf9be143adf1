"""Branch and bound for a 0-1 program whose linear relaxation is nearly tight.

On these the general solvers spend far longer in their presolve than the few linear programs take.
"""

from __future__ import annotations

import time

import numpy as np
from scipy.sparse import csr_array

from domiknows_lite.inference.solvers.answer import SolverResult

_ROUNDING = 1e-6


def better_than(
    floor: float, gains: np.ndarray, rows: csr_array, least: np.ndarray, most: np.ndarray, seconds: float
) -> SolverResult:
    """The values with `least <= rows @ values <= most` that gain most, or None if none gains more than `floor`."""
    import highspy

    model, count, deadline = highspy.Highs(), len(gains), time.monotonic() + seconds
    columns, best, ceiling = np.arange(count, dtype=np.int32), None, np.inf
    model.setOptionValue("output_flag", False)
    model.addCols(count, -gains, np.zeros(count), np.ones(count), 0, [], [], [])  # type: ignore[arg-type]
    model.addRows(len(most), least, most, rows.nnz, rows.indptr[:-1].astype(np.int32), rows.indices, rows.data)
    waiting: list[tuple[float, dict[int, int]]] = [(ceiling, {})]
    while waiting:
        ceiling, fixed = waiting.pop()
        if ceiling <= floor + _ROUNDING:
            continue
        bounds = np.array([np.zeros(count), np.ones(count)])
        bounds[:, list(fixed)] = list(fixed.values())
        model.changeColsBounds(count, columns, *bounds)
        # HiGHS counts its limit over all the runs of a model.
        model.setOptionValue("time_limit", model.getRunTime() + max(deadline - time.monotonic(), 0))
        model.run()
        if (status := model.getModelStatus()) == highspy.HighsModelStatus.kInfeasible:
            continue
        if status != highspy.HighsModelStatus.kOptimal:
            return SolverResult(best, False, max([ceiling, *(own for own, _ in waiting)]))
        values = np.array(model.getSolution().col_value)
        if (ceiling := float(gains @ values)) <= floor + _ROUNDING:
            continue
        doubt = np.minimum(values, 1 - values)
        if doubt.max() < _ROUNDING:
            best, floor = values > 0.5, ceiling
        else:
            waiting += [(ceiling, fixed | {int(doubt.argmax()): value}) for value in (0, 1)]
    return SolverResult(best, True, floor)
