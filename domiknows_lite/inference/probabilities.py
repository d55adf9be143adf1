"""Writes `marginals` and `alternatives` onto the results of a batch."""

from __future__ import annotations

import numpy as np

from domiknows_lite.data.example import Record
from domiknows_lite.grounding.arrays import NO_INDICES
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.grounding.scores import Scores
from domiknows_lite.inference.asked import Asked
from domiknows_lite.inference.counting.alternatives import alternatives, completed
from domiknows_lite.inference.counting.counter import Count, Counter, Counts
from domiknows_lite.inference.counting.estimates import NO_ESTIMATE
from domiknows_lite.inference.counting.method import Method
from domiknows_lite.inference.counting.query import SCORED, Query
from domiknows_lite.inference.ilp import Assignment, Ilp, Status

_NEGLIGIBLE = 1e-200
"""The evaluator leaves a trace of about 1e-304 on what is impossible."""
_OF_MARGINALS = ("log_partition", "probability", "exact", "standard_error")


class Probabilities:
    def __init__(self, ilp: Ilp, asked: Asked) -> None:
        self._ilp, self._asked, self._counter = ilp, asked, Counter(ilp)

    def counts(self, scores: Scores) -> Counts:
        count = Count(self._counter, _valid_labellings(scores, ancestors=True))
        return count.totals(scores.if_true - scores.if_false, generator=np.random.default_rng(0))

    def fields(self, scores: Scores, assignment: Assignment, counts: Counts | None = None) -> Fields:
        """Changes no record, so that an error leaves the batch as it was. The `counts` are made unless given."""
        found, base = Fields(scores.frame, assignment, self._asked), scores.frame.totals(scores.if_false)
        if self._asked.marginals:
            self._marginals(found, scores, counts or self.counts(scores), base)
        if self._asked.top:
            self._alternatives(found, scores, _valid_labellings(scores), scores.if_true - scores.if_false, base)
        return found

    def _marginals(self, found: Fields, scores: Scores, counts: Counts, base: np.ndarray) -> None:
        frame = scores.frame
        shown = frame.with_ancestors(~np.isnan(scores.probabilities))
        shown[scores.evidence.implied] = shown[scores.evidence.excluded] = False
        found.marginals = np.where(shown, counts.marginals.clip(0, 1) * (counts.marginals > _NEGLIGIBLE), np.nan)
        for number, fields in enumerate(found.by_example):
            fields |= {"log_partition": float(counts.log_total[number] + base[number])}
            fields["exact"] = bool(counts.method[number] == Method.EXACT)
            if not fields["exact"]:
                fields["standard_error"] = float(counts.standard_error[number])
            if counts.method[number] == Method.BEST_LABELLING and found.assignment.answered[number]:
                message = "is too large or too tightly constrained to sample, so its marginals are only its best labels"
                frame.schema.warn_once("best labelling", f"{frame.examples[number].source} {message}")

    def _alternatives(self, found: Fields, scores: Scores, query: Query, gains: np.ndarray, base: np.ndarray) -> None:
        assert self._asked.top
        weights, labels, exact = alternatives(self._counter, query, gains, self._asked.top)
        best = found.assignment.labels & (query.states == SCORED)
        for number in found.assignment.answered.nonzero()[0].tolist():
            alone, atoms = query.part([number])
            ranked = labels[atoms][:, np.isfinite(weights[number])].T
            # Of labellings that tie for the best, the result's own comes first.
            if len(ranked) and found.assignment.status[number] == Status.OPTIMAL:
                same = np.flatnonzero((ranked == best[atoms]).all(axis=1))
                ranked[same[:1]], ranked[0] = ranked[0].copy(), best[atoms]
            many, places = alone.part([0] * len(ranked))
            chosen = ranked[many.frame.spread(np.arange(len(ranked))), places] if len(ranked) else np.zeros(1, bool)
            full, implied = completed(self._ilp, many, chosen), np.isin(atoms, scores.evidence.implied)
            entries = _labellings(many.frame, full & ~implied[places])
            objectives = (weights[number] + base[number]).tolist()
            fields = found.by_example[number]
            fields["alternatives"] = [{"objective": o} | entry for o, entry in zip(objectives, entries, strict=False)]
            if not exact[number]:
                fields["exact"] = False


class Fields:
    """What the results of a batch gain. `marginals` is by atom, and NaN where there is none."""

    def __init__(self, frame: Frame, assignment: Assignment, asked: Asked) -> None:
        self._frame, self.assignment = frame, assignment
        self._names = (_OF_MARGINALS if asked.marginals else ()) + (("alternatives", "exact") if asked.top else ())
        self.by_example: list[Record] = [{} for _ in frame.examples]
        self.marginals: np.ndarray | None = None

    def write(self) -> None:
        """Onto records that have their labels and objective. An example with no answer gains nothing."""
        frame, answered = self._frame, self.assignment.answered
        for example, fields, has_answer in zip(frame.examples, self.by_example, answered, strict=True):
            if has_answer and "log_partition" in fields:
                # An estimate may fall below what one labelling weighs, and the truth cannot.
                objective = example.record["objective"]
                if "standard_error" in fields and fields["log_partition"] < objective - 1:  # it missed the best labels
                    fields["standard_error"] = NO_ESTIMATE
                fields["log_partition"] = max(fields["log_partition"], objective)
                fields["probability"] = float(np.exp(objective - fields["log_partition"]))
            for name in self._names:
                _set_aside(example.record, name)
            if has_answer:
                example.record.update(fields)
        if self.marginals is not None:
            self._write_marginals(self.marginals)

    def _write_marginals(self, marginals: np.ndarray) -> None:
        frame, answered = self._frame, self.assignment.answered
        for example, has_answer in zip(frame.examples, answered, strict=True):
            for entry in example.entries():
                _set_aside(entry, "marginals")
                if has_answer:
                    entry["marginals"] = {}
        for arity, table in frame.tables.items():
            records, rows = frame.listed.get(arity, ([], NO_INDICES))
            for record, row in zip(records, rows.tolist(), strict=True):
                if row >= 0 and answered[table.example[row]]:
                    named = zip(frame.schema.names[arity], table.view(marginals)[row].tolist(), strict=True)
                    record["marginals"] = {name: value for name, value in named if value == value}


def _valid_labellings(scores: Scores, ancestors: bool = False) -> Query:
    scored = ~np.isnan(scores.probabilities)
    return Query.of(scores.evidence, scored, (scores.gains == -np.inf) & ~scored, ancestors)


def _set_aside(record: Record, name: str) -> None:
    """Even where the result has no such field, so that none of an earlier result passes for its own."""
    if name in record:
        record[f"input_{name}"] = record.pop(name)


def _labellings(frame: Frame, labels: np.ndarray) -> list[Record]:
    """For each example, its items and its listed or true tuples, with their labels."""
    found: list[Record] = [{"items": [], "tuples": []} for _ in frame.examples]
    ids = [item["id"] for item in frame.listed[0][0]] if frame.examples else []
    for arity, table in frame.tables.items():
        names, true = frame.schema.names[arity], table.view(labels)
        shown, listed = true.sum(axis=1) > 0, frame.listed.get(arity, ([], np.empty(0, int)))[1]
        shown[listed[listed >= 0]] = True
        for row in shown.nonzero()[0].tolist():
            of = [ids[item] for item in table.members[row]]
            entry = {"of": of} if arity else {"id": of[0]}
            entry["labels"] = sorted(names[column] for column in true[row].nonzero()[0])
            found[table.example[row]]["tuples" if arity else "items"].append(entry)
    return found
