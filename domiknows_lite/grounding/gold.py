"""The gold answer of a frame, from `labels`, `unknown` and `missed`."""

from __future__ import annotations

from collections import Counter

import numpy as np

from domiknows_lite.data.example import Example, brief
from domiknows_lite.grounding.converses import converses_of, reversed_rows
from domiknows_lite.grounding.evidence import Evidence
from domiknows_lite.grounding.fields import named_concepts, why_no_column, with_wildcards_expanded
from domiknows_lite.grounding.schema import Schema
from domiknows_lite.ontology.model import THING


class Gold:
    """The gold labels of a frame, as two boolean arrays over its atoms.

    `labels` says which atoms are true, closed under is-a and converses. `counted` is the mask of those that losses and
    metrics use: it leaves out what is unlabelled, `unknown`, or fixed by the evidence.
    """

    def __init__(self, evidence: Evidence) -> None:
        self.evidence, self.frame = evidence, evidence.frame
        self.labels, self.counted = np.zeros((2, self.frame.size), bool)
        self.missed: Counter[str] = Counter()
        """The gold labels that no atom stands for, such as those of a tuple that is no candidate."""
        self.has_missed = np.zeros(len(self.frame.examples), bool)
        """Whether each example has such a label."""
        self._converses = converses_of(self.frame.schema)
        self._mark_labelled()
        self._read_labels()
        is_open = self._read_unknown()
        is_open[evidence.given()] = True
        if self._converses.backward and (pairs := self.frame.tables[2]).rows:
            # What is not known of a pair is not known of its reverse, unless that has the label.
            reverse, own = reversed_rows(pairs), pairs.view(is_open.copy())
            for r, s in self._converses.mutual():
                pairs.view(is_open)[:, s] |= own[reverse, r] & (reverse >= 0) & ~pairs.view(self.labels)[:, s]
        self.counted &= ~is_open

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
            members, missed = self.frame.listed_members(named.arity)[named.owners], set()
            for column in set(named.columns.tolist()):
                in_column = named.columns == column
                ways = [(members[in_column], named.rows[in_column], schema.ancestors(names[column]).tolist())]
                if named.arity == 2 and column in self._converses.backward:
                    reverse = members[in_column, ::-1]
                    ways = [(*ways[0][:2], self._converses.forward[column])]
                    ways.append((reverse, table.find(reverse), self._converses.backward[column]))
                for tuples, rows, implied in ways:
                    table.view(self.labels)[rows[rows >= 0, None], implied] = True
                    missed |= {(c, *one) for one in tuples[rows < 0].tolist() for c in implied}
            for column, *parts in missed:
                is_twice = (
                    named.arity == 2 and column in self._converses.backward.get(column, ()) and parts[0] > parts[1]
                )
                self.missed[names[column]] += not (is_twice and (column, *parts[::-1]) in missed)
                self.has_missed[self.frame.items.example[parts[0]]] = True
        for number, example in enumerate(self.frame.examples):
            for name in _concepts(example, "missed", schema):
                self.has_missed[number] = True
                self.missed.update(above for above in schema.graph.ancestors(name) if above != THING)

    def _read_unknown(self) -> np.ndarray:
        frame, schema, is_unknown = self.frame, self.frame.schema, np.zeros(self.frame.size, bool)
        for named in named_concepts(frame, "unknown", list):
            is_unknown[frame.tables[named.arity].atoms(named.rows, named.columns)[named.rows >= 0]] = True
        for number, example in enumerate(frame.examples):
            for name in _concepts(example, "unknown", schema):
                table = frame.tables[schema.ontology.arity(name)]
                table.view(is_unknown)[table.starts[number] : table.starts[number + 1], schema.column[name]] = True
        return is_unknown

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
