"""Decodes scored examples, and writes the answers onto their records."""

from __future__ import annotations

from bisect import insort
from collections import Counter
from collections.abc import Sequence

import numpy as np

from domiknows_lite.data.example import Example, Record
from domiknows_lite.grounding.evidence import Evidence
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.grounding.grounder import Grounder
from domiknows_lite.grounding.scores import Scores, read_probabilities
from domiknows_lite.grounding.trust import trusted_probabilities
from domiknows_lite.grounding.values import as_json
from domiknows_lite.inference.explain.algorithms import algorithm_record
from domiknows_lite.inference.explain.conflicts import facts_of, find_conflict
from domiknows_lite.inference.explain.explanations import explain
from domiknows_lite.inference.ilp import Assignment, Ilp, Status

STATUS_NAMES = [status.name.lower() for status in Status]
_RESULT_FIELDS = ("status", "objective", "gap", "conflict", "explanations")


def scores_of(ilp: Ilp, examples: Sequence[Example], trust: float | None = None) -> Scores:
    """Read the examples' `scores`, `known` and `kind`, and with `trust` their `labels`, into arrays on a new frame."""
    evidence = Evidence(frame := Frame(ilp.constraints.schema, examples))
    trusted = trusted_probabilities(evidence, trust) if trust else None
    scores = Scores(evidence, read_probabilities(frame, trusted), trusted)
    read = {"scores", "known", "labels"} if trust else {"scores", "known"}
    if frame.items.rows and not any(entry.keys() & read for e in examples for entry in e.entries()):
        message = f"{examples[0].source}: no item or tuple has {'`labels`, ' * bool(trust)}`scores` or `known`"
        hint = ". To repair their `labels`, and not discard them, add --trust 0.9"
        frame.schema.warn_once("no scores", message + hint * any(example.has_labels() for example in examples))
    return scores


def decode(ilp: Ilp, evidence: Evidence, gains: np.ndarray, time_limit: float | None = None) -> Assignment:
    """`Ilp.decode` on the frame of this evidence, with the examples whose evidence contradicts itself infeasible."""
    assignment = ilp.decode(evidence.frame, gains, time_limit)
    assignment.status[evidence.contradictory_examples()] = Status.INFEASIBLE
    return assignment


def write_results(ilp: Ilp, scores: Scores, assignment: Assignment, explained: bool = False) -> list[Record]:
    """Write labels, status and objective onto the examples' records, in place, and return the records.

    A field that a record came with, and that a result would replace, is kept with `input_` before its name.
    """
    frame = scores.frame
    objectives = scores.log_likelihoods(assignment.labels) - _penalties(ilp, frame, assignment)
    _write_labels(scores.evidence, assignment.true_atoms(frame))
    values = Grounder(ilp.constraints, frame).values(assignment.labels)
    outcomes = zip(
        frame.examples, assignment.status.tolist(), objectives.tolist(), assignment.gap.tolist(), strict=True
    )
    for number, (example, status, objective, gap) in enumerate(outcomes):
        record = example.record
        for name in (*_RESULT_FIELDS, "values") if values else _RESULT_FIELDS:
            if name in record:
                record[f"input_{name}"] = record.pop(name)
        record["status"] = STATUS_NAMES[status]
        if explained and assignment.algorithms is not None:
            if "inference" in record:
                record["input_inference"] = record.pop("inference")
            record["inference"] = algorithm_record(ilp, scores, number, assignment.algorithms.get(number, Counter()))
        if status <= Status.FEASIBLE:
            record["objective"] = objective
            if values:
                record["values"] = {name: as_json(float(numbers[number])) for name, numbers in values.items()}
            if status == Status.FEASIBLE and not np.isnan(gap):
                record["gap"] = gap
            if explained:
                record["explanations"] = explain(ilp, scores, assignment.labels, number)
            continue
        for entry in example.entries():
            del entry["labels"]
        if status == Status.INFEASIBLE:
            alone, _ = frame.part([number])
            record["conflict"] = find_conflict(ilp, alone, facts_of(Evidence(alone))).records(alone)
    return [example.record for example in frame.examples]


def _penalties(ilp: Ilp, frame: Frame, assignment: Assignment) -> np.ndarray:
    weights = ilp.constraints.weights
    if np.isinf(weights).all():
        return np.zeros(len(frame.examples))
    examples, axioms = Grounder(ilp.constraints, frame).violations(assignment.labels, assignment.answered.nonzero()[0])
    return np.bincount(examples, weights[axioms], len(frame.examples))


def _write_labels(evidence: Evidence, labels: np.ndarray) -> None:
    frame, shown = evidence.frame, labels.copy()
    shown[evidence.implied] = False
    for records, _ in frame.listed.values():
        for record in records:
            if "labels" in record:
                record["input_labels"] = record["labels"]
            record["labels"] = []
    for table, rows, columns in frame.split(shown.nonzero()[0]):
        (records, listed_rows), names = frame.listed[table.arity], frame.schema.names[table.arity]
        place_of = np.empty(table.rows + 1, np.intp)  # the last is for the listed tuples that are no candidates
        place_of[listed_rows] = np.arange(len(records))
        for place, column in zip(place_of[rows].tolist(), columns.tolist(), strict=True):
            insort(records[place]["labels"], names[column])
