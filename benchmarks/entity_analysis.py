"""The architectures of programs/entity_analysis.kb on GUM, and how the time for a document grows with its mentions.

    DOMIKNOWS_DATA=... python benchmarks/entity_analysis.py [--on dev] [--seeds N] [ARCHITECTURE ...]

Each row has the scores of `run programs/entity_analysis.kb --set architecture=... --seed ...`. The features are made
once for all rows. Times are CPU seconds, and leave out reading, features and the scoring of `dev` after each epoch.
"""

import argparse
import os
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from timing import show
from torch import nn

from domiknows_lite.data.example import Example
from domiknows_lite.language.loading import load_file
from domiknows_lite.learning.assembly import Assembly
from domiknows_lite.learning.metrics.evaluation import evaluate
from domiknows_lite.learning.metrics.summary import Summary
from domiknows_lite.learning.training.checkpoints import Progress
from domiknows_lite.learning.training.trainer import Trainer
from domiknows_lite.methods.coreference.entities.learners.base import Weights
from domiknows_lite.runs.programs import checked_plan
from domiknows_lite.runs.run import Run

PROGRAM = load_file(Path(__file__).parent.parent / "programs/entity_analysis.kb")
COMPARED = ["single", "joint", "cyclic"]
"""These are run with every seed, and any other with the first."""
OTHERS = [
    "pipeline",
    'pipeline(["types", "links", "coreference"])',
    "joint(start = random)",
    "joint(pruning = agnostic)",
    "joint(pruning = sensitive)",
    "joint(optimal = true)",
]


def trained(run, fold, architecture, seed):
    """Trains the fold's network afresh, and returns its ILP and the seconds taken."""
    plan, network = checked_plan(PROGRAM, {"architecture": architecture}), fold.network
    assembly, ilp = Assembly(plan, run.code, run.files.locate), plan.make_ilp()
    network.decoder = assembly.make(plan.inference)
    network.decoders = nn.ModuleList([network.decoder])
    for weights in (module for module in network.modules() if isinstance(module, Weights)):
        weights.array[:] = 0
    trainer, started = Trainer(assembly, network, ilp, seed, run.processes, Progress(0)), time.process_time()
    for stage in plan.stages:
        trainer.train(stage, fold.training)
    return ilp, time.process_time() - started


def figures(network, ilp, examples):
    """By row of the run's tables, and then by column."""
    summary, rows = Summary(network), defaultdict(dict)
    assert not evaluate(network, ilp, examples, observers=[summary]).violations["inferred"]
    for title, table in summary.tables().items():
        for row, columns in table.items():
            rows[row] |= {"CoNLL, no singletons": columns["CoNLL"]} if "without singletons" in title else columns
    return rows


def spread(values):
    return f"{values.mean():.2f}" + (f" ±{values.std(ddof=1):.2f}" if len(values) > 1 else "")


def with_known_types(example):
    """What a perfect model of types would tell coreference."""
    items = [item | {"known": dict.fromkeys(item["labels"], True)} for item in example.items]
    return Example(example.record | {"items": items}, example.source)


def joined(examples):
    """One document of these, end to end."""
    record = {"tokens": [], "sentences": [], "items": [], "columns": defaultdict(list)}
    for example in examples:
        source, shift = example.record, len(record["tokens"])
        record["tokens"] += source["tokens"]
        record["sentences"] += [start + shift for start in source["sentences"]]
        for name in ("lemma", "upos", "xpos", "feats", "deprel"):
            record["columns"][name] += source["columns"][name]
        record["columns"]["head"] += [head + shift if head >= 0 else head for head in source["columns"]["head"]]
        for item in (item for item in example.items if item["kind"] == "mention"):
            span = {"start": item["start"] + shift, "end": item["end"] + shift}
            record["items"].append({"id": len(record["items"]), "kind": "mention", **span})
    return Example(record, examples[0].source)


def show_growth(network, ilp, examples):
    """The same text, as eight documents and as one: features, search and the check of the rules."""

    def seconds(documents):
        started = time.process_time()
        for document in documents:
            evaluate(network, ilp, [network.extended(document)])
        return (time.process_time() - started) / len(documents)

    whole = joined(examples[:8])
    short, long = seconds([joined([example]) for example in examples[:8]]), seconds([whole])
    detail = f"{short:.2f} s for {len(whole.items) // 8} mentions, and {long:.2f} s for {len(whole.items)}"
    show("Eight times the mentions", f"{long / short:.0f} times", "64 times", long <= 64 * short, detail)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("architectures", nargs="*", default=COMPARED + OTHERS)
    parser.add_argument("--on", choices=("dev", "test"), default="test")
    parser.add_argument("--seeds", type=int, default=3)
    options, started = parser.parse_args(), time.process_time()
    plan = checked_plan(PROGRAM)
    run = Run(plan, plan.make_ilp(), data_folder=Path(os.environ["DOMIKNOWS_DATA"]))
    fold, means = run.fold(0), {}
    print(f"reading and features: {time.process_time() - started:.0f} s", flush=True)
    for architecture in options.architectures:
        found, seconds = [], []
        for seed in range(options.seeds if architecture in COMPARED else 1):
            ilp, taken = trained(run, fold, architecture, seed)
            found.append(figures(fold.network, ilp, fold.sets[options.on]))
            seconds.append(taken)
        print(f"\n{architecture}: {np.mean(seconds):.0f} s of training; seeds: {len(found)}")
        for row, columns in found[0].items():
            values = {name: 100 * np.array([by_row[row][name] for by_row in found]) for name in columns}
            print(f"  {row}:", "; ".join(f"{name} {spread(by_seed)}" for name, by_seed in values.items()), flush=True)
            if row == architecture:
                means[row] = values["CoNLL"].mean(), np.mean(seconds)
        if architecture == "joint":
            show_growth(fold.network, ilp, fold.sets[options.on])
            told = map(with_known_types, run.datasets.examples(plan.data[options.on], 0))
            before = found[-1]["joint"]["CoNLL"]
            after = figures(fold.network, ilp, map(fold.network.extended, told))["joint"]["CoNLL"]
            print(f"  last seed: CoNLL {100 * before:.2f}, and {100 * after:.2f} given the gold types")
    if means.keys() >= set(COMPARED):
        (single, _), (joint, joint_time), (cyclic, cyclic_time) = (means[name] for name in COMPARED)
        detail = f"{single:.2f} single, {joint:.2f} joint, {cyclic:.2f} cyclic"
        show("Joint above single tasks", f"{joint - single:+.2f}", "+2 CoNLL F1", joint - single >= 2, detail)
        show("Cyclic against joint", f"{cyclic - joint:+.2f}", "within 1", cyclic >= joint - 1, detail)
        detail = f"{cyclic_time:.0f} s, and {joint_time:.0f} s"
        show(
            "Its training time",
            f"{cyclic_time / joint_time:.2f} of joint's",
            "half",
            2 * cyclic_time <= joint_time,
            detail,
        )


if __name__ == "__main__":
    main()
