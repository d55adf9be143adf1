"""BeliefBank's is-a facts from one model's answers: `beliefs.kb`, and what one would do without inference.

DOMIKNOWS_DATA=... python benchmarks/zero_shot_beliefs.py
"""

import numpy as np
from zero_shot_runs import DATA, answers, f1

import domiknows_lite as dk
from domiknows_lite.data.readers.beliefbank import read_beliefbank
from domiknows_lite.ontology.model import Disjoint, IsA

seven, silver = (
    [example.record for example in read_beliefbank(DATA / f"beliefbank/{name}_facts.json.gz")]
    for name in ("calibration", "silver")
)
model, results = answers("beliefs.kb", seven + silver, learner="ask(model, calibrate = false)")
names = [concept.name for concept in model.ontology.concepts]


def table(records, field):
    return np.array([[name in record["items"][0][field] for name in names] for record in records])


def implied(labels):
    """With all that each yes implies."""
    links = [(names.index(a.child), names.index(a.parent)) for a in model.ontology.axioms if isinstance(a, IsA)]
    labels, before = labels.copy(), None
    while before != (before := labels.sum()):
        for child, parent in links:
            labels[:, parent] |= labels[:, child]
    return labels


def show(what, labels):
    pairs = [[names.index(name) for name in a.concepts] for a in model.ontology.axioms if isinstance(a, Disjoint)]
    is_broken = labels[:, pairs].all(axis=2).any(axis=1) | (implied(labels) != labels).any(axis=1)
    print(
        f"{what:58} F1 {score(labels, silver):.1f}   {is_broken.sum()} of {len(labels)} break a constraint", flush=True
    )


def score(labels, records):
    listed = ~table(records, "unknown")
    return f1(*({*zip(*(one & listed).nonzero(), strict=True)} for one in (labels, table(records, "labels"))))


def scores_in(results):
    return np.array([[result["items"][0]["scores"][name] for name in names] for result in results])


def inferred(scores):
    records = [{"items": [{"id": 0, "scores": dict(zip(names, row, strict=True))}]} for row in scores.tolist()]
    return table(list(dk.infer(model.ontology, records)), "labels")


raw = scores_in(results)
on_seven, on_silver = raw[: len(seven)], raw[len(seven) :]
thresholds = np.linspace(0.02, 0.98, 49)
tuned = max(thresholds, key=lambda threshold: score(on_seven > threshold, seven))
closed = max(thresholds, key=lambda threshold: score(implied(on_seven > threshold), seven))
is_usual = 2 * table(seven, "labels").sum(axis=0) > (~table(seven, "unknown")).sum(axis=0)
frequencies = (table(seven, "labels").sum(axis=0) + 0.5) / ((~table(seven, "unknown")).sum(axis=0) + 1)
noise = np.random.default_rng(0).random(on_silver.shape)

print("No labels")
show("the model's answers", on_silver > 0.5)
show("and what each yes implies", implied(on_silver > 0.5))
show("random scores, then inference", inferred(noise))
show("random scores from 0.3 to 1, then inference", inferred(0.3 + 0.7 * noise))
show("the model's scores, then inference", table(results[len(seven) :], "labels"))
show("beliefs.kb", table(answers("beliefs.kb", silver)[1], "labels"))
print("Seven labelled entities")
show("each class's commoner answer, with no model", np.tile(is_usual, (len(silver), 1)))
show("each class's frequency, then inference", inferred(np.tile(frequencies, (len(silver), 1))))
show(f"a tuned threshold ({tuned:.2f})", on_silver > tuned)
show("and what each yes implies", implied(on_silver > tuned))
show(f"the same, with the threshold tuned for it ({closed:.2f})", implied(on_silver > closed))
_, results = answers("beliefs.kb", silver, dev=seven)
show("beliefs.kb's scores, without inference", scores_in(results) > 0.5)
show("and what each yes implies", implied(scores_in(results) > 0.5))
show("beliefs.kb", table(results, "labels"))
