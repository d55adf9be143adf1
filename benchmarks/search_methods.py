"""Each method for whole outputs on one program's data: its score on the test set, and its training time.

    DOMIKNOWS_DATA=... python benchmarks/search_methods.py yeast [--seeds 0 1 2] [--methods none hc_nets ...]

A score is that of `run programs/yeast.kb --set method=METHOD --seed SEED`. The first stage is the same for every
method, so here it is trained once a seed. Times are the processor's, and so do not count waiting for a busy machine.
"""

import argparse
import json
import time
from pathlib import Path

import torch

from domiknows_lite.language.loading import load_file
from domiknows_lite.learning.weights import restore, state_of
from domiknows_lite.runs.programs import checked_plan
from domiknows_lite.runs.run import Run

METHODS = ["none", "hc_nets", "hc_regression", "spen", "spen_e2e", "dvn", "infnet", "nlstruct"]


def measure(program, seed, methods, settings):
    learners = None
    for method in methods:
        plan = checked_plan(load_file(program), settings | {"method": method})
        fold = Run(plan, plan.make_ilp(), seed).fold(0)
        if learners:
            restore(fold.network.heads, learners)
            fold.trainer.progress.stage = 1
        started = time.process_time()
        fold.train()
        seconds, learners, results = time.process_time() - started, state_of(fold.network.heads), fold.results()
        score, broken = results["summary"][plan.metric], results["violations"]["inferred"]
        yield {
            "method": method,
            "seed": seed,
            plan.metric: score,
            "seconds": round(seconds),
            "broken": broken,
        } | results["tables"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("program")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--methods", nargs="+", default=METHODS)
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE")
    arguments = parser.parse_args()
    torch.set_flush_denormal(True)
    path = Path(__file__).parent.parent / "programs" / f"{arguments.program}.kb"
    for seed in arguments.seeds:
        for row in measure(path, seed, arguments.methods, dict(own.split("=", 1) for own in arguments.set)):
            print(json.dumps(row), flush=True)
