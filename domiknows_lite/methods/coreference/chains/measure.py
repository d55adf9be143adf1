"""Scores of predicted chains, beside those of string match."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from domiknows_lite.data.example import Example
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.grounding.gold import Gold
from domiknows_lite.inference.ilp import Assignment
from domiknows_lite.learning.base import spans_of, words_of
from domiknows_lite.learning.metrics.measure import Figures, Measure
from domiknows_lite.learning.network import Scored
from domiknows_lite.methods.coreference.chains.members import gold_chains, judged_items, relatable_places
from domiknows_lite.methods.coreference.chains.scores import METRICS, CoreferenceScores, chain_numbers, chains_from

BASELINE = "string match"


def predicted_chains(frame: Frame, labels: np.ndarray, relation: str) -> np.ndarray:
    """A number for each item of a frame, equal within a chain, from the labels of its atoms."""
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
        self.add(self._system, gold.frame, assignment.true_atoms(gold.frame))

    def add(self, row: str, frame: Frame, labels: np.ndarray) -> None:
        """Score these labels in a row of the tables. The system's row brings the baseline's with it."""
        predicted = predicted_chains(frame, labels, self._relation)
        for example, start in zip(frame.examples, frame.items.starts, strict=False):
            mentions = relatable_places(example, frame.schema, self._relation)
            mentions = mentions[judged_items(example, frame.schema, self._relation)[mentions]]
            key = chains_from(gold_chains(example, frame.schema, self._relation)[mentions])
            responses = {row: chains_from(predicted[start + mentions])}
            if row == self._system:
                responses = {BASELINE: chains_from(_texts(example, mentions))} | responses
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
                row: {title: scorers[place].of(name)["f1"] for name, title in METRICS.items()}
                | {"CoNLL": scorers[place].conll_f1()}
                for row, scorers in self._rows.items()
            }
            for place, which in enumerate(("with", "without"))
        }


def _texts(example: Example, mentions: np.ndarray) -> list[str]:
    """String match makes one chain of the mentions with the same words, whatever their letter case."""
    words = words_of(example)
    return [" ".join(words[start:end]).casefold() for start, end in spans_of(example)[mentions].tolist()]
