"""Trains `dependency.kb` or `grid_paths.kb`, and scores whole structures before and after inference.

    DOMIKNOWS_DATA=... python benchmarks/trees_and_paths.py dependency [--seeds 0 1 2] [--set NAME=VALUE]...

Every row reads the same network's scores. networkx says whether an output is a tree or a path, and gives the
textbook algorithm's answer. Times are the processor's.
"""

import argparse
import json
import time
from collections import Counter, defaultdict
from pathlib import Path

import networkx as nx
import numpy as np
import torch

from domiknows_lite.grounding.gold import Gold
from domiknows_lite.inference.results import STATUS_NAMES
from domiknows_lite.language.loading import load_file
from domiknows_lite.learning.metrics.evaluation import in_chunks, score
from domiknows_lite.runs.programs import checked_plan
from domiknows_lite.runs.run import Run


class Tuples:
    """One example's candidate pairs, with a row each in `gains`, `gold` and `inferred`."""

    def __init__(self, frame, number, *flat_arrays):
        table, self.schema, self.example = frame.tables[2], frame.schema, frame.examples[number]
        rows = slice(*table.starts[number : number + 2])
        self.pairs = table.members[rows] - frame.items.starts[number]
        self.gains, self.gold, self.inferred = (table.view(flat)[rows] for flat in flat_arrays)

    def graph(self, chosen):
        graph = nx.DiGraph(self.pairs[chosen].tolist())
        graph.add_nodes_from(range(len(self.example.items)))
        return graph


def attachments(sentence):
    """Words with exactly the right head, and with its label too. The root is right if it has no head."""
    arc, words = sentence.schema.column["arc"], len(sentence.example.items)
    members = sentence.schema.columns(sentence.schema.ontology.choice_named["relation"].members)
    logits, dependents = sentence.gains[:, arc], sentence.pairs[:, 1]
    best = [max(np.flatnonzero(dependents == word), key=logits.__getitem__) for word in range(words) if words > 1]
    best_head = np.isin(np.arange(len(logits)), sorted(best, key=logits.__getitem__)[1:])  # the weakest is the root
    likeliest, gold_label = (array[:, members].argmax(1) for array in (sentence.gains, sentence.gold))
    outputs = {
        "thresholded": (logits > 0, likeliest),
        "best head": (best_head, likeliest),
        "inferred": (sentence.inferred[:, arc], sentence.inferred[:, members].argmax(1)),
    }
    for name, (chosen, label) in outputs.items():
        wrong = chosen != sentence.gold[:, arc]
        mislabelled = wrong | (chosen & (label != gold_label))
        counts = {"uas": words - len(set(dependents[wrong])), "las": words - len(set(dependents[mislabelled]))}
        yield name, {key: (count, words) for key, count in counts.items()}
        yield name, {"trees": (nx.is_arborescence(sentence.graph(chosen)), 1)}


def paths(grid):
    """Whether the edges, taken without direction, are the labelled path, any shortest path, or any simple path."""
    step, ends = grid.schema.column["step"], [item["id"] for item in grid.example.items if item["supply"]]
    chances = Counter()
    for pair, logit in zip(grid.pairs.tolist(), grid.gains[:, step], strict=True):
        chances[frozenset(pair)] += 1 / (1 + np.exp(-logit))
    gold, inferred = ({*map(frozenset, grid.pairs[array[:, step]].tolist())} for array in (grid.gold, grid.inferred))
    candidates = nx.Graph(grid.pairs.tolist())
    outputs = {
        "thresholded": {edge for edge, chance in chances.items() if chance > 0.5},
        "inferred": inferred,
        "breadth-first search": set(map(frozenset, nx.utils.pairwise(nx.shortest_path(candidates, *ends)))),
    }
    for name, edges in outputs.items():
        graph = nx.Graph(list(map(tuple, edges)))
        is_path = bool(edges) and nx.is_tree(graph) and [n for n in sorted(graph) if graph.degree[n] == 1] == ends
        yield name, {"exact": (edges == gold, 1), "paths": (is_path, 1)}


MEASURES = {"dependency": attachments, "grid_paths": paths}


def measure(program, seed, settings):
    plan = checked_plan(load_file(Path(__file__).parent.parent / "programs" / f"{program}.kb"), settings)
    ilp = plan.make_ilp()
    fold = Run(plan, ilp, seed).fold(0)
    started = time.process_time()
    fold.train()
    seconds, statuses = Counter(train=time.process_time() - started), Counter()
    totals = defaultdict(lambda: defaultdict(lambda: np.zeros(2)))
    for chunk in in_chunks(fold.sets["test"]):
        scored = score(fold.network, chunk)
        started = time.process_time()
        assignment = fold.network.decoder.decode(scored, ilp)
        seconds["inference"] += time.process_time() - started
        statuses.update(STATUS_NAMES[status] for status in assignment.status)
        gold = Gold(scored.evidence).labels
        for number in range(len(chunk)):
            for name, counts in MEASURES[program](Tuples(scored.frame, number, scored.gains, gold, assignment.labels)):
                for key, right_and_all in counts.items():
                    totals[name][key] += right_and_all
    shares = {name: {key: round(100 * a / b, 1) for key, (a, b) in row.items()} for name, row in totals.items()}
    return {"seed": seed, **shares, "statuses": statuses, "seconds": {k: round(s, 2) for k, s in seconds.items()}}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("program", choices=MEASURES)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE")
    arguments = parser.parse_args()
    torch.set_flush_denormal(True)
    for seed in arguments.seeds:
        print(
            json.dumps(measure(arguments.program, seed, dict(pair.split("=", 1) for pair in arguments.set))), flush=True
        )
