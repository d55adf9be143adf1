"""Timing and printing that the benchmarks share."""

import gc
import time


def fastest(function, repeats=3):
    """The least time of several calls, and the last call's result."""
    times = []
    for _ in range(repeats):
        gc.collect()
        started = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - started)
    return min(times), result


def show(what, figure, goal, met, detail):
    print(f"{'met   ' if met else 'MISSED'}  {what}: {figure} (goal: {goal})\n          {detail}", flush=True)
