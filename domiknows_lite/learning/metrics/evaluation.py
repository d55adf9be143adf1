"""Scores a network on labelled examples, before and after inference."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import torch

from domiknows_lite.data.example import Example
from domiknows_lite.grounding import scores
from domiknows_lite.grounding.converses import converses_of, reversed_rows
from domiknows_lite.grounding.frame import Table
from domiknows_lite.grounding.gold import Gold
from domiknows_lite.grounding.grounder import Grounder
from domiknows_lite.inference.ilp import Assignment, Ilp
from domiknows_lite.learning.metrics import counts
from domiknows_lite.learning.metrics.counts import VIEWS
from domiknows_lite.learning.network import InferenceMethod, Network, Scored

_ITEMS_AT_ONCE = 800


def in_chunks(examples: Iterable[Example]) -> Iterator[list[Example]]:
    """Groups that a network can score at once. Padding makes each example as costly as the group's longest."""
    chunk: list[Example] = []
    longest = 0
    for example in examples:
        if chunk and max(longest, len(example.items)) * (len(chunk) + 1) > 2 * _ITEMS_AT_ONCE:
            yield chunk
            chunk, longest = [], 0
        chunk.append(example)
        longest = max(longest, len(example.items), 1)
    if chunk:
        yield chunk


def score(network: Network, examples: Sequence[Example]) -> Scored:
    if network.training or network.heads.training:
        network.eval()
    with torch.no_grad():
        return network(examples)


def local_labels(scored: Scored) -> np.ndarray:
    """Each score against its threshold, and each choice's likeliest member where its concept holds.

    A concept without a learner is true where a concept below it is.
    """
    frame, gains = scored.frame, scored.gains
    labels, unscored = scores.local_labels(frame, gains), ~scored.learned & np.isfinite(gains)
    while unscored.any() and (implied := frame.with_ancestors(labels) & unscored & ~labels).any():
        labels |= implied
        if not frame.schema.choices:
            break
        labels |= scores.local_labels(frame, np.where(labels & unscored, 1, gains))  # a choice of what is implied
    return labels


class Evaluation:
    def __init__(self, network: Network, ilp: Ilp) -> None:
        self._schema, self._ilp = network.schema, ilp
        self._reported = dict.fromkeys(network.concepts)
        self._learned, self._inverses = set(network.concepts), converses_of(network.schema).mutual()
        self._tallies = {v: {a: np.zeros((len(n), 3), int) for a, n in self._schema.names.items()} for v in VIEWS}
        self.missed: Counter[str] = Counter()
        self.violations = dict.fromkeys(VIEWS, 0)
        self.statuses = np.zeros(4, int)

    def __call__(self, gold: Gold, scored: Scored, local: np.ndarray, assignment: Assignment) -> None:
        frame, constraints = gold.frame, self._ilp.constraints
        inferred = assignment.true_atoms(frame)
        everyone = np.ones(len(frame.examples), bool)
        for view, labels, judged in zip(VIEWS, (local, inferred), (everyone, assignment.answered), strict=True):
            for arity, table in frame.tables.items():
                predicted, true, counted = map(table.view, (labels, gold.labels, gold.counted))
                if arity == 2 and (symmetric := [r for r, s in self._inverses if r == s]):
                    predicted, counted = _pairs_once(table, symmetric, predicted, counted)
                self._tallies[view][arity] += counts.tally(predicted, true, counted)
            examples, axioms = Grounder(constraints, frame).violations(labels)
            self.violations[view] += int((judged[examples] & np.isinf(constraints.weights[axioms])).sum())
        self.missed += gold.missed
        self.statuses += np.bincount(assignment.status, minlength=4)
        # A concept that only inference decides is reported if the data labels it.
        labelled = (
            name for example in frame.examples for entry in example.entries() for name in entry.get("labels") or ()
        )
        self._reported |= dict.fromkeys(map(self._schema.ontology.names.__getitem__, labelled))

    def _counts(self, view: str) -> dict[str, list[int]]:
        schema, tallies = self._schema, self._tallies[view]
        names = sorted(self._reported, key=lambda name: schema.ontology.arity(name))
        return {
            n: (tallies[schema.ontology.arity(n)][schema.column[n]] + (0, 0, self.missed[n])).tolist() for n in names
        }

    def by_concept(self, view: str) -> dict[str, counts.Scores]:
        return {name: counts.scores(*tally) | {"absent": not any(tally)} for name, tally in self._counts(view).items()}

    def averages(self, with_implied: bool = False) -> dict[str, dict[str, counts.Scores]]:
        """A parent that is only implied would count its descendants twice, so it is left out unless `with_implied`.

        So is the later of two relations that are each other's inverse.
        """
        unlearned = () if with_implied else self._reported.keys() - self._learned
        implied = {name for name in unlearned if not self._learned.isdisjoint(self._schema.graph.descendants(name))}
        order = {
            self._schema.column[name]: (n, name)
            for n, name in enumerate(self._reported)
            if self._schema.ontology.arity(name) == 2
        }
        implied |= {
            order[s][1]
            for r, s in self._inverses
            if r in order and s in order and order[r] < order[s] and not with_implied
        }
        found: dict[str, Any] = {}
        for view in VIEWS:
            groups = defaultdict(list)
            averaged = {name: tally for name, tally in self._counts(view).items() if name not in implied}
            for name, tally in averaged.items():
                groups["relations" if self._schema.ontology.arity(name) else "concepts"].append(tally)
            if leaves := self._leaves(averaged):
                groups["leaves"] = [averaged[name] for name in leaves]
            groups["all"] = list(averaged.values())
            found[view] = {group: counts.averages(tallies) for group, tallies in groups.items()}
        return found

    def _leaves(self, names: Iterable[str]) -> list[str]:
        """Of these concepts about items, those with no other below them. None, if that is all of them."""
        graph, of_items = self._schema.graph, [name for name in names if not self._schema.ontology.arity(name)]
        inner = {up for name in of_items for up in graph.ancestors(name) if not graph.implies(up, name)}
        return [] if inner.isdisjoint(of_items) else [name for name in of_items if name not in inner]


def _pairs_once(pairs: Table, columns: list[int], predicted: np.ndarray, counted: np.ndarray) -> tuple[np.ndarray, ...]:
    """A pair of a symmetric relation counts once, and is predicted if it is either way round."""
    reverse, predicted, once = reversed_rows(pairs), predicted.copy(), counted.copy()
    later = np.flatnonzero((reverse >= 0) & (reverse < np.arange(pairs.rows)))
    first, second = (reverse[later, None], columns), (later[:, None], columns)
    predicted[first] |= predicted[second]
    once[second] &= ~counted[first]
    return predicted, once


Observer = Callable[[Gold, Scored, np.ndarray, Assignment], None]


def evaluate(
    network: Network,
    ilp: Ilp,
    examples: Iterable[Example],
    time_limit: float | None = None,
    observers: Sequence[Observer] = (),
    decoder: InferenceMethod | None = None,
) -> Evaluation:
    """The gold labels are read only after the answer is made."""
    evaluation = Evaluation(network, ilp)
    observers = [evaluation, *observers]
    for chunk in in_chunks(examples):
        scored = score(network, chunk)
        answers = local_labels(scored), (decoder or network.decoder).decode(scored, ilp, time_limit)
        gold = Gold(scored.evidence)
        for observe in observers:
            observe(gold, scored, *answers)
    return evaluation
