"""What declaring a relation symmetric does to its F1, where the corpus gives each pair one way round.

    DOMIKNOWS_DATA=... python benchmarks/symmetric.py [SEED ...]

The relation is GUM's `conj`, between the words of a coordination. The last row is a control that completes nothing.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from timing import note
from trained_scores import sentences

import domiknows_lite as dk

PROGRAM = """concept conj has-a a: thing, b: thing
{rule}
learn conj with mlp(bilstm(embedding(width = 32), hidden = 48), hidden = 48)
train with nll, epochs = 5, batch = 16, optimizer = adam(lr = 0.01)"""
RULES = {
    "not declared": "",
    "declared symmetric": "rule conj(x, y) -> conj(y, x)",
    "the same constraint, in a form that is not completed": "rule thing(x) and conj(x, y) -> conj(y, x)",
}


def records(split, most):
    """Short sentences that have a coordination, as their gold parts of speech."""
    found = []
    for rows in sentences(f"gum/en_gum-ud-{split}.conllu.gz"):
        words = [row for row in rows if row[0].isdigit()]
        tuples = [{"of": [row[6], row[0]], "labels": ["conj"]} for row in words if row[7] == "conj"]
        if tuples and len(words) <= 25:
            found.append({"items": [{"id": row[0], "text": row[4], "labels": []} for row in words], "tuples": tuples})
    return found[:most]


if __name__ == "__main__":
    data, seeds = (
        {"train": records("train", 1500), "test": records("test", 1000)},
        list(map(int, sys.argv[1:] or "012")),
    )
    for name, rule in RULES.items():
        with tempfile.TemporaryDirectory() as scratch:
            runs = [dk.run(text=PROGRAM.format(rule=rule), data=data, seed=n, out=Path(scratch, str(n))) for n in seeds]
        scores = [run.metrics["inferred"]["conj"] for run in runs]
        figures = ", ".join(f"{one['f1']:.3f}" for one in scores)
        note(name, f"F1 {np.mean([one['f1'] for one in scores]):.3f}", f"{figures}; support {scores[0]['support']}")
