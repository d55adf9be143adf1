"""The gold answer of a frame, from `labels`, `unknown` and `missed`."""

from __future__ import annotations

from collections import Counter

import numpy as np

from domiknows_lite.data.example import Example, brief
from domiknows_lite.grounding.evidence import Evidence
from domiknows_lite.grounding.fields import named_concepts, why_no_column, with_wildcards_expanded
from domiknows_lite.grounding.schema import Schema


class Gold:
    """The gold labels of a frame, as two boolean arrays over its atoms.

    `labels` says which atoms are true, closed under is-a. `counted` is the mask of those that losses and metrics use:
    it leaves out what is unlabelled, `unknown`, or fixed by the evidence.
    """

    def __init__(self, evidence: Evidence) -> None:
        self.evidence, self.frame = evidence, evidence.frame
        self.labels, self.counted = np.zeros((2, self.frame.size), bool)
        self.missed: Counter[str] = Counter()
        """The gold labels that no atom stands for, such as those of a tuple that is no candidate."""
        self.has_missed = np.zeros(len(self.frame.examples), bool)
        """Whether each example has such a label."""
        self._mark_labelled()
        self._read_labels()
        self._read_unknown()
        self.counted[evidence.given()] = False

    def _mark_labelled(self) -> None:
        frame = self.frame
        labelled = np.array([item.get("labels") is not None for item in frame.listed[0][0]], bool)
        for arity, table in frame.tables.items():
            if labelled.all():
                table.view(self.counted)[:] = True
                continue
            table.view(self.counted)[:] = labelled[table.members].all(axis=1, keepdims=True)
            if arity and arity in frame.listed:
                records, rows = frame.listed[arity]
                has_labels = np.array([record.get("labels") is not None for record in records]) & (rows >= 0)
                table.view(self.counted)[rows[has_labels]] = True

    def _read_labels(self) -> None:
        schema = self.frame.schema
        for named in named_concepts(self.frame, "labels", list):
            table, names = self.frame.tables[named.arity], schema.names[named.arity]
            labels, missed = table.view(self.labels), set()
            for column in set(named.columns.tolist()):
                in_column, implied = named.columns == column, schema.ancestors(names[column])
                labels[named.rows[in_column & (named.rows >= 0), None], implied] = True
                missed |= {(owner, c) for owner in named.owners[in_column & (named.rows < 0)] for c in implied}
            self.missed.update(names[column] for _, column in missed)
            if missed:
                ends = np.cumsum([len(example.tuples.get(named.arity, ())) for example in self.frame.examples])
                self.has_missed[ends.searchsorted(named.owners[named.rows < 0], "right")] = True
        for number, example in enumerate(self.frame.examples):
            for name in _concepts(example, "missed", schema):
                self.has_missed[number] = True
                self.missed.update(schema.graph.ancestors(name))

    def _read_unknown(self) -> None:
        frame, schema = self.frame, self.frame.schema
        for named in named_concepts(frame, "unknown", list):
            self.counted[frame.tables[named.arity].atoms(named.rows, named.columns)[named.rows >= 0]] = False
        for number, example in enumerate(frame.examples):
            for name in _concepts(example, "unknown", schema):
                table = frame.tables[schema.ontology.arity(name)]
                table.view(self.counted)[table.starts[number] : table.starts[number + 1], schema.column[name]] = False

    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """Which atoms are surely true by the labels and the evidence, and which are possibly true."""
        given = self.evidence.impose(np.zeros(self.frame.size))
        surely = self.labels | (given > 0)
        return surely, surely | (~self.counted & (given == 0))


def _concepts(example: Example, key: str, schema: Schema) -> list[str]:
    names = example.record.get(key)
    if names is None:
        return []
    if not isinstance(names, list):
        raise example.error(f"`{key}` must be a list of concepts, not {brief(names)}")
    if key == "unknown":
        names = with_wildcards_expanded(schema, names)
    for name in names:
        if not isinstance(name, str) or name not in schema.ontology.names:
            raise example.error(*why_no_column(schema, name, 0, key))
    return [schema.ontology.names[name] for name in names]
