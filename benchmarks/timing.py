"""Timing and printing that the benchmarks share."""

import gc
import subprocess
import sys
import time

_PEAK = """import os, subprocess, sys
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(usage.ru_maxrss)
sys.exit(bool(status))"""


def fastest(function, repeats=3, clock=time.perf_counter):
    """The least time of several calls, and the last call's result."""
    times = []
    for _ in range(repeats):
        gc.collect()
        started = clock()
        result = function()
        times.append(clock() - started)
    return min(times), result


def cpu_fastest(function, repeats=3):
    """The same in processor time, which does not count waiting for a busy machine."""
    return fastest(function, repeats, time.process_time)


def timed_process(*arguments, repeats=2):
    """Python's seconds and peak megabytes. It is started from a small process, since a child inherits that peak."""
    seconds, peak = fastest(
        lambda: subprocess.check_output([sys.executable, "-c", _PEAK, sys.executable, *arguments]), repeats
    )
    return seconds, int(peak) / 1024


def note(what, figure, detail):
    """A figure that has no bound to meet."""
    print(f"        {what}: {figure}\n          {detail}", flush=True)


def show(what, figure, goal, met, detail):
    print(f"{'met   ' if met else 'MISSED'}  {what}: {figure} (goal: {goal})\n          {detail}", flush=True)
