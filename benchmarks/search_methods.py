"""Each method for whole outputs on one program's data: its score on the test set, and its training time.

    DOMIKNOWS_DATA=... python benchmarks/search_methods.py yeast [--seeds 0 1 2] [--methods none hc_nets ...]

A score is that of `run programs/yeast.kb --set method=METHOD --seed SEED`. The first stage is the same for every
method, so here it is trained once a seed. Times are the processor's, and so do not count waiting for a busy machine.

A method may be any call, such as 'hc_nets(search, oracle = 1)'. --methods also takes baselines: `untrained` is the
search of `hc_nets` with networks that no stage has trained, and `viterbi`, `crf` and `lexicon` read the words of the
program `words` with counted letter bigrams, with a constrained CRF, or with the training vocabulary. After a method
that also trains the learners, the control is the untrained search on those learners, `untrained_on_its_learners`.
"""

import argparse
import json
import time
from pathlib import Path

import torch
from search_baselines import WORD_BASELINES

from domiknows_lite.language.loading import load_file
from domiknows_lite.learning.weights import restore, state_of
from domiknows_lite.runs.programs import checked_plan
from domiknows_lite.runs.run import Run

METHODS = ["none", "hc_nets", "hc_regression", "spen", "spen_e2e", "dvn", "infnet", "nlstruct"]


def fold_of(program, seed, settings, method):
    plan = checked_plan(load_file(program), settings | {"method": method})
    return plan, Run(plan, plan.make_ilp(), seed).fold(0)


def cpu_seconds(function):
    started = time.process_time()
    function()
    return round(time.process_time() - started)


def measure(program, seed, methods, settings):
    _, independent = fold_of(program, seed, settings, "none")
    first_stage = cpu_seconds(independent.train)
    for method in methods:
        row = {"method": method, "seed": seed}
        if method in WORD_BASELINES:
            yield row | WORD_BASELINES[method](independent)
            continue
        plan, fold = fold_of(program, seed, settings, "hc_nets" if method == "untrained" else method)
        restore(fold.network.heads, state_of(independent.network.heads))
        fold.trainer.progress.stage = 1
        seconds = first_stage if method == "none" else 0 if method == "untrained" else cpu_seconds(fold.train)
        results = fold.results()
        score, broken = results["summary"][plan.metric], results["violations"]["inferred"]
        row |= {plan.metric: score, "seconds": seconds, "broken": broken}
        if any(stage["objective"].arguments.get("joint") for stage in plan.stages):
            _, control = fold_of(program, seed, settings, "hc_nets")
            restore(control.network.heads, state_of(fold.network.heads))
            row["untrained_on_its_learners"] = control.results()["summary"][plan.metric]
        yield row | results["tables"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("program", help="the name of a bundled program, or the path of another without .kb")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--methods", nargs="+", default=METHODS)
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE")
    arguments = parser.parse_args()
    torch.set_flush_denormal(True)
    path = Path(__file__).parent.parent / "programs" / f"{arguments.program}.kb"
    for seed in arguments.seeds:
        for row in measure(path, seed, arguments.methods, dict(pair.split("=", 1) for pair in arguments.set)):
            print(json.dumps(row), flush=True)
