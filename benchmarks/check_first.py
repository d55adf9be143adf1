"""The fair baseline on CoNLL04: threshold the scores, and solve the plain ILP only where that breaks a constraint.

The check is NumPy written for this one ontology. It is handed its arrays ready-made, which favours the baseline.
"""

import numpy as np
from plain_ilp import gained, solve_plainly, whole_problem
from timing import cpu_fastest

TYPES = ("person", "organization", "location", "other")
SIGNATURES = {
    "work_for": ("person", "organization"),
    "live_in": ("person", "location"),
    "located_in": ("location", "location"),
    "based_in": ("organization", "location"),
    "kill": ("person", "person"),
}


def checker(schema):
    """A function from a batch and its scores to the examples whose thresholded labels break a constraint."""
    types = schema.columns(TYPES)
    subjects, objects = (schema.columns([SIGNATURES[name][part] for name in schema.names[2]]) for part in (0, 1))

    def broken_examples(frame, gains):
        items, pairs, labels = frame.items, frame.tables[2], gains > 0
        item_labels = items.view(labels)
        clashing = item_labels[:, types].sum(axis=1) > 1
        rows, relations = np.divmod(np.flatnonzero(pairs.view(labels)), pairs.width)
        first, second = pairs.members[rows].T
        fitting = item_labels[first, subjects[relations]] & item_labels[second, objects[relations]]
        return sorted({*items.example[clashing].tolist(), *pairs.example[rows[~fitting]].tolist()})

    return broken_examples


def check_first(constraints, frames, gains, repeats=5):
    """The seconds of checking; those of building and solving; the count of solved examples; each example's gain."""
    broken_examples = checker(constraints.schema)
    checking, broken = cpu_fastest(lambda: list(map(broken_examples, frames, gains)), repeats)
    solving, values = 0.0, []
    for frame, scores, numbers in zip(frames, gains, broken, strict=True):
        values.append(gained(frame, scores, scores > 0))
        for number in numbers:
            part, atoms = frame.part([number])
            seconds, values[-1][number] = _build_and_solve(constraints, part, scores[atoms], repeats)
            solving += seconds
    return checking, solving, sum(map(len, broken)), np.concatenate(values)


def _build_and_solve(constraints, frame, gains, repeats):
    building, _ = cpu_fastest(lambda: whole_problem(constraints, frame, gains), repeats)
    solving, values, _ = min((solve_plainly(constraints, frame, gains) for _ in range(repeats)), key=lambda run: run[0])
    return building + solving, values[0]
