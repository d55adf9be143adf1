"""Timing and printing that the benchmarks share."""

import gc
import subprocess
import sys
import time

_PEAK = """import os, subprocess, sys
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(usage.ru_maxrss)
sys.exit(bool(status))"""


def fastest(function, repeats=3):
    """The least time of several calls, and the last call's result."""
    times = []
    for _ in range(repeats):
        gc.collect()
        started = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - started)
    return min(times), result


def timed_process(*arguments, repeats=2):
    """Python's seconds and peak megabytes. It is started from a small process, since a child inherits that peak."""
    seconds, peak = fastest(
        lambda: subprocess.check_output([sys.executable, "-c", _PEAK, sys.executable, *arguments]), repeats
    )
    return seconds, int(peak) / 1024


def show(what, figure, goal, met, detail):
    print(f"{'met   ' if met else 'MISSED'}  {what}: {figure} (goal: {goal})\n          {detail}", flush=True)
