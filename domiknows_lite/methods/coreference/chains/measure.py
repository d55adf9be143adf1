"""Scores of predicted chains, beside those of string match."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import chain

import numpy as np

from domiknows_lite.data.example import Example
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.grounding.gold import Gold
from domiknows_lite.grounding.schema import Schema
from domiknows_lite.inference.ilp import Assignment
from domiknows_lite.learning.base import spans_of, words_of
from domiknows_lite.learning.found_spans import FoundSpans
from domiknows_lite.learning.metrics.measure import Figures, Measure
from domiknows_lite.learning.network import Scored
from domiknows_lite.methods.coreference.chains.members import (
    gold_chains,
    judged_items,
    labelled_mentions,
    relatable_places,
)
from domiknows_lite.methods.coreference.chains.scores import (
    METRICS,
    Chains,
    CoreferenceScores,
    chain_numbers,
    chains_from,
)

BASELINE = "string match"


def predicted_chains(frame: Frame, labels: np.ndarray, relation: str) -> np.ndarray:
    """A number for each item of a frame, equal within a chain, from the labels of its atoms."""
    pairs = frame.tables[2]
    return chain_numbers(frame.items.rows, pairs.members[pairs.view(labels)[:, frame.schema.column[relation]]])


def predicted_mentions(frame: Frame, labels: np.ndarray, relation: str) -> np.ndarray:
    """Whether each item of a frame has the concepts of the relation's parts."""
    table, schema = frame.items.view(labels), frame.schema
    unions = [table[:, schema.columns(axiom.concepts)].any(axis=1) for axiom in schema.graph.parts(relation)]
    return np.all([np.ones(len(table), bool), *unions], axis=0)


class ChainScores(Measure):
    """Chains are what `relation` connects among the items of its parts' concept. Singletons count in `scores`."""

    def __init__(self, relation: str, system: str = "system") -> None:
        self._relation, self._system, self._are_found = relation, system, False
        self._mentions = np.zeros(3)
        """How many are right, predicted and gold."""
        self._rows: dict[str, tuple[CoreferenceScores, CoreferenceScores]] = defaultdict(
            lambda: (CoreferenceScores(), CoreferenceScores(singletons=False))
        )

    def __call__(self, gold: Gold, scored: Scored, local: np.ndarray, assignment: Assignment) -> None:
        self.add(self._system, gold.frame, assignment.true_atoms(gold.frame))

    def add(self, row: str, frame: Frame, labels: np.ndarray) -> None:
        """Score these labels in a row of the tables. The system's row brings the baseline's with it."""
        predicted, is_mention = (
            predicted_chains(frame, labels, self._relation),
            predicted_mentions(frame, labels, self._relation),
        )
        for example, start in zip(frame.examples, frame.items.starts, strict=False):
            if isinstance(example, FoundSpans):
                key, mentions, names = self._found(example, frame.schema, is_mention[start:])
            else:
                mentions = relatable_places(example, frame.schema, self._relation)
                names = mentions = mentions[judged_items(example, frame.schema, self._relation)[mentions]]
                key = _chains(gold_chains(example, frame.schema, self._relation)[mentions], names)
            responses = {row: _chains(predicted[start + mentions], names)}
            if row == self._system:
                responses = {BASELINE: _chains(_texts(example, mentions), names)} | responses
                self._mentions += len(set(chain(*key)).intersection(names.tolist())), len(names), sum(map(len, key))
            for name, response in responses.items():
                for scores in self._rows[name]:
                    scores.add(key, response)

    def _found(
        self, example: FoundSpans, schema: Schema, is_mention: np.ndarray
    ) -> tuple[Chains, np.ndarray, np.ndarray]:
        """The gold chains, the places of the predicted mentions, and their numbers in those chains' terms."""
        self._are_found, listed = True, example.listed
        gold, judged = labelled_mentions(listed, schema, self._relation), judged_items(listed, schema, self._relation)
        gold, origins = gold[judged[gold]], example.origins
        # A span that is not listed is judged if any is. The last place stands for it.
        judged = np.append(judged, judged.any() or not listed.items)
        mentions = np.flatnonzero(is_mention[: len(origins)] & judged[origins])
        names = np.where(origins[mentions] < 0, -1 - mentions, origins[mentions])
        return _chains(gold_chains(listed, schema, self._relation)[gold], gold), mentions, names

    def scores(self) -> dict[str, float]:
        counted, uncounted = self._rows[self._system]
        by_metric = {f"{name}_f1": counted.of(name)["f1"] for name in METRICS}
        right, *sizes = self._mentions.tolist()
        by_metric |= {"mention_f1": 2 * right / max(sum(sizes), 1)} if self._are_found else {}
        return {"conll_f1": counted.conll_f1(), **by_metric, "conll_f1_without_singletons": uncounted.conll_f1()}

    def tables(self) -> dict[str, Figures]:
        return {
            f"Coreference F1, mentions {'found' if self._are_found else 'given'}, {which} singletons": {
                row: {title: scorers[place].of(name)["f1"] for name, title in METRICS.items()}
                | {"CoNLL": scorers[place].conll_f1()}
                for row, scorers in self._rows.items()
            }
            for place, which in enumerate(("with", "without"))
        }


def _chains(numbers: Sequence[Hashable] | np.ndarray, names: np.ndarray) -> Chains:
    return [names[places].tolist() for places in chains_from(numbers)]


def _texts(example: Example, mentions: np.ndarray) -> list[str]:
    """String match makes one chain of the mentions with the same words, whatever their letter case."""
    words = words_of(example)
    return [" ".join(words[start:end]).casefold() for start, end in spans_of(example)[mentions].tolist()]
