"""Scores of predicted chains, beside those of string match."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from domiknows_lite.data.example import Example
from domiknows_lite.evaluation.coreference import METRICS, CoreferenceScores, chain_numbers, chains_from
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.grounding.gold import Gold
from domiknows_lite.grounding.schema import Schema
from domiknows_lite.inference.ilp import Assignment
from domiknows_lite.learners.measuring import Figures, Measure
from domiknows_lite.learners.network import Scored

BASELINE = "string match"


def gold_chains(example: Example, schema: Schema, relation: str) -> np.ndarray:
    """A number per item, equal within a chain. The record's own tuples count, whether they are candidates or not."""
    names, column = schema.ontology.names, schema.column[relation]

    def holds(label: str) -> bool:
        return label in names and schema.ontology.arity(names[label]) == 2 and column in schema.ancestors(names[label])

    linked = [
        any(map(holds, [*(entry.get("labels") or ()), *(n for n, true in (entry.get("known") or {}).items() if true)]))
        for entry in example.tuples.get(2, ())
    ]
    pairs = example.members.get(2, np.empty((0, 2), np.intp))
    return chain_numbers(len(example.items), pairs[np.array(linked, bool)])


def predicted_chains(frame: Frame, labels: np.ndarray, relation: str) -> np.ndarray:
    """The same for all the items of a frame, from the labels of its atoms."""
    pairs = frame.tables[2]
    return chain_numbers(frame.items.rows, pairs.members[pairs.view(labels)[:, frame.schema.column[relation]]])


class ChainScores(Measure):
    """Chains are what `relation` connects among the items of its parts' concept. Singletons count in `scores`."""

    def __init__(self, relation: str, system: str = "system") -> None:
        self._relation, self._system = relation, system
        self._rows: dict[str, tuple[CoreferenceScores, CoreferenceScores]] = defaultdict(
            lambda: (CoreferenceScores(), CoreferenceScores(singletons=False))
        )

    def __call__(self, gold: Gold, scored: Scored, local: np.ndarray, assignment: Assignment) -> None:
        self.add(self._system, gold.frame, assignment.labels & gold.frame.spread(assignment.answered))

    def add(self, row: str, frame: Frame, labels: np.ndarray) -> None:
        """Score these labels in a row of the tables. The system's row brings the baseline's with it."""
        predicted = predicted_chains(frame, labels, self._relation)
        for example, start in zip(frame.examples, frame.items.starts, strict=False):
            if not example.has_labels():
                continue
            # Items that a learner has added, such as a knowledge base's entries, are no mentions.
            mentions = np.array([item.get("kind") == example.items[0].get("kind") for item in example.items])
            key = chains_from(gold_chains(example, frame.schema, self._relation)[mentions])
            responses = {row: chains_from(predicted[start : start + len(mentions)][mentions])}
            if row == self._system:
                texts = [str(item.get("text") or place).casefold() for place, item in enumerate(example.items)]
                responses = {BASELINE: chains_from(np.array(texts, object)[mentions])} | responses
            for name, response in responses.items():
                for scores in self._rows[name]:
                    scores.add(key, response)

    def scores(self) -> dict[str, float]:
        counted, uncounted = self._rows[self._system]
        by_metric = {f"{name}_f1": counted.of(name)["f1"] for name in METRICS}
        return {"conll_f1": counted.conll_f1(), **by_metric, "conll_f1_without_singletons": uncounted.conll_f1()}

    def tables(self) -> dict[str, Figures]:
        return {
            f"Coreference F1, mentions given, {which} singletons": {
                row: {title: own[place].of(name)["f1"] for name, title in METRICS.items()}
                | {"CoNLL": own[place].conll_f1()}
                for row, own in self._rows.items()
            }
            for place, which in enumerate(("with", "without"))
        }
