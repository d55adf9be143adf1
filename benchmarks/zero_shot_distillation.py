"""A student of `conll04_zero_shot.kb` beside its teacher: F1, and CPU time on sentences that neither has cached.

DOMIKNOWS_DATA=... python benchmarks/zero_shot_distillation.py SCORED_ON SIZE [SEED...]
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from zero_shot_runs import DATA, PROGRAMS

import domiknows_lite as dk
from domiknows_lite.data.readers.spert import read_spert

TIMED = 20

scored_on, size, *seeds = sys.argv[1:]
runs = tempfile.TemporaryDirectory()


def trained(name, seed=0, **settings):
    settings |= {"scored_on": scored_on, "size": size}
    model = dk.run(
        PROGRAMS / "conll04_zero_shot.kb", settings=settings, seed=seed, out=Path(runs.name, f"{name}{seed}")
    )
    assert model.metrics["violations"]["inferred"] == 0
    averages = model.metrics["averages"]["inferred"]
    return [100 * averages[group]["micro_f1"] for group in ("concepts", "relations")]


def show(what, scores):
    columns = zip(*scores, strict=True)
    means = [f"{statistics.mean(one):.1f} ± {statistics.stdev(one) if one[1:] else 0:.1f}" for one in columns]
    print(f"{what:36} micro F1 of types {means[0]}, of relations {means[1]}", flush=True)


def seconds_a_sentence(name):
    first, *records = [one.record for one in read_spert(DATA / "conll04_spans/conll04_test.json.gz")][: TIMED + 1]
    os.environ["DOMIKNOWS_CACHE"] = tempfile.mkdtemp(dir=runs.name)
    model = dk.load(Path(runs.name, name))
    list(model.predict([first]))  # loads the weights
    started = time.process_time()
    list(model.predict(records))
    return (time.process_time() - started) / TIMED


show("the teacher", [trained("teacher")])
for constrained in ("true", "false"):
    settings = {"learner": "student", "loss": f"distillation(teacher, constrained = {constrained})"}
    show(f"a student, constrained = {constrained}", [trained(constrained, int(s), **settings) for s in seeds or [0]])
teacher, student = seconds_a_sentence("teacher0"), seconds_a_sentence(f"true{(seeds or [0])[0]}")
print(f"A sentence takes {1000 * teacher:.0f} ms and {1000 * student:.1f} ms: {teacher / student:.0f} times faster")
