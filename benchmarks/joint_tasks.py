"""Coreference, types and links of GUM's given mentions: learned apart or together, and predicted apart or together.

    DOMIKNOWS_DATA=... python benchmarks/joint_tasks.py [--on dev] [--seeds 0 1 2] [--trainings separate shared]

The model is that of programs/entity_analysis_text.kb, without its span finder. With `separate` training each task has
a BiLSTM of its own, so the tasks share no weights. Each trained model then answers in three ways: every task `alone`,
by a `pipeline` in which each chain that coreference finds takes its best type and page, and by the `joint` ILP.
The row `gold types` shows the most that the rule on types could give coreference.
"""

import argparse
import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from domiknows_lite.grounding.gold import Gold
from domiknows_lite.inference.results import decode
from domiknows_lite.language.loading import load_file
from domiknows_lite.learning.metrics.evaluation import evaluate
from domiknows_lite.learning.metrics.summary import Summary
from domiknows_lite.learning.network import InferenceMethod
from domiknows_lite.runs.programs import checked_plan
from domiknows_lite.runs.run import Run

PROGRAM = Path(__file__).parent.parent / "programs/entity_analysis_text.kb"
SCORES = ("conll_f1", "conll_f1_without_singletons", "accuracy", "link_accuracy", "linkable_accuracy")


def program_text(training, split):
    text = re.sub(r"(?m)^(learn mention|data dev) .*\n", "", PROGRAM.read_text()).replace("ud-test", f"ud-{split}")
    context = re.search(r"let context = (.*)", text)[1]
    return re.sub(r"\(span\b", f"(spans({context})", text) if training == "separate" else text


def atoms_of(frame, relation):
    atoms = np.zeros(frame.size, bool)
    frame.tables[2].view(atoms)[:, frame.schema.column[relation]] = True
    return atoms


def coreference_alone(scored, ilp):
    """The answer when no type is better than another and there are no links, so that no rule between tasks binds."""
    chains, links = (atoms_of(scored.frame, relation) for relation in ("corefers", "links_to"))
    gains = np.where(chains | np.isinf(scored.gains), scored.gains, 0)
    return decode(ilp, scored.evidence, np.where(links, -np.inf, gains)).labels, chains


class Alone(InferenceMethod):
    def decode(self, scored, ilp, time_limit=None):
        labels, chains = coreference_alone(scored, ilp)
        others = decode(ilp, scored.evidence, np.where(chains, -np.inf, scored.gains))
        return replace(others, labels=np.where(chains, labels, others.labels))


class Pipeline(InferenceMethod):
    def decode(self, scored, ilp, time_limit=None):
        labels, chains = coreference_alone(scored, ilp)
        return decode(ilp, scored.evidence, np.where(chains, np.where(labels, np.inf, -np.inf), scored.gains))


class GoldTypes(InferenceMethod):
    def decode(self, scored, ilp, time_limit=None):
        gold = Gold(scored.evidence)
        told = np.where(gold.labels, np.inf, -np.inf)
        return decode(ilp, scored.evidence, np.where(scored.frame.in_choice & gold.counted, told, scored.gains))


DECODERS = {"alone": Alone(), "pipeline": Pipeline(), "joint": InferenceMethod(), "gold types": GoldTypes()}


def measure(training, seed, split):
    plan = checked_plan(load_file(PROGRAM, program_text(training, split)))
    fold = Run(plan, ilp := plan.make_ilp(), seed).fold(0)
    fold.train()
    for name, decoder in DECODERS.items():
        summary = Summary(fold.network)
        found = evaluate(fold.network, ilp, fold.sets["test"], observers=[summary], decoder=decoder)
        scores = {score: round(100 * summary.scores()[score], 2) for score in SCORES}
        yield {"training": training, "inference": name, "seed": seed, **scores, "broken": found.violations["inferred"]}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--on", choices=("dev", "test"), default="test")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--trainings", nargs="+", choices=("separate", "shared"), default=["separate", "shared"])
    arguments = parser.parse_args()
    torch.set_flush_denormal(True)
    for seed in arguments.seeds:
        for training in arguments.trainings:
            for row in measure(training, seed, arguments.on):
                print(json.dumps(row), flush=True)
