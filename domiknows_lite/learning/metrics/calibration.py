"""Whether a model is right as often as its probabilities say."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.special import expit

from domiknows_lite.grounding.constraints import Constraints
from domiknows_lite.grounding.gold import Gold
from domiknows_lite.grounding.grounder import Grounder
from domiknows_lite.inference.counting.counter import Count, Counter, Counts, Method
from domiknows_lite.inference.counting.query import Query
from domiknows_lite.inference.ilp import Assignment, Ilp
from domiknows_lite.learning.metrics.accuracies import equal_values, values_to_find
from domiknows_lite.learning.metrics.measure import Measure
from domiknows_lite.learning.metrics.reliability import Reliability
from domiknows_lite.learning.network import Scored
from domiknows_lite.learning.softmax import choice_atoms

LEAST_BINNED = 0.01
"""Below it lie the sure negatives, so many that any model would look calibrated. The cut must not read the gold."""


class Calibration(Measure):
    def __init__(self, *views: str) -> None:
        self._views = {view: Reliability() for view in views}

    def by_view(self) -> dict[str, dict[str, Any]]:
        return {view: reliability.figures() for view, reliability in self._views.items()}


class LocalCalibration(Calibration):
    """Of the network's own probabilities."""

    def __init__(self) -> None:
        super().__init__("local")

    def __call__(self, gold: Gold, scored: Scored, local: np.ndarray, assignment: Assignment) -> None:
        _add_decisions(self._views["local"], expit(scored.log_odds), gold.counted & scored.learned, gold, scored)


class CountedCalibration(Calibration):
    """Of the distribution over valid labellings: its marginals, and the probability of the whole answer."""

    def __init__(self, ilp: Ilp) -> None:
        super().__init__("marginals", "answers")
        self._counter, self._generator = Counter(ilp, thorough=False), np.random.default_rng(0)

    def __call__(self, gold: Gold, scored: Scored, local: np.ndarray, assignment: Assignment) -> None:
        frame, marginals, answers = gold.frame, self._views["marginals"], self._views["answers"]
        free, judged = Query.of(scored.evidence, scored.learned, scored.barred), gold.counted & scored.learned
        everything = self._count(free, scored)
        usable = _usable(marginals, (frame.totals(judged) > 0) & everything.valid, everything.method)
        _add_decisions(marginals, everything.marginals.clip(0, 1), judged & frame.spread(usable), gold, scored)

        # Only what the gold can judge is claimed: the probability of all the labels would be too low for a sum alone.
        targets, has_gold, right = _judged_answers(self._counter.ilp.constraints, gold, assignment)
        agreeing = self._count(free.with_answers(assignment.labels & gold.counted, gold.counted, targets), scored)
        wanted = has_gold & assignment.answered & everything.valid & agreeing.valid
        usable = _usable(answers, wanted, np.maximum(everything.method, agreeing.method))
        answers.add(np.exp(np.minimum(agreeing.log_total - everything.log_total, 0))[usable], right[usable])

    def _count(self, query: Query, scored: Scored) -> Counts:
        gains = np.where(scored.learned & np.isfinite(scored.gains), scored.gains, 0)
        return Count(self._counter, query).totals(gains, generator=self._generator)


def _usable(reliability: Reliability, wanted: np.ndarray, method: np.ndarray) -> np.ndarray:
    """The wanted examples, less those whose best labelling stood in for a count, which gives no probability."""
    usable = wanted & (method != Method.BEST_LABELLING)
    reliability.tallies.update(
        estimated=int((usable & (method != Method.EXACT)).sum()), too_large=int((wanted & ~usable).sum())
    )
    return usable


def _add_decisions(
    reliability: Reliability, probabilities: np.ndarray, judged: np.ndarray, gold: Gold, scored: Scored
) -> None:
    """A yes/no decision claims that its concept holds, and a choice that its likeliest member does."""
    claims = judged & ~gold.frame.in_choice
    for parents, members in choice_atoms(gold.frame):
        is_open = judged[members]
        # A choice with a member that is unknown or given, or whose gold stops at its concept, cannot be judged.
        whole = is_open.any(axis=1) & (is_open | (scored.gains[members] == -np.inf)).all(axis=1)
        whole &= gold.labels[members].any(axis=1) | ~(gold.labels[parents] | (scored.gains[parents] == np.inf))
        likeliest = np.where(is_open, probabilities[members], -1).argmax(axis=1)
        claims[members[whole, likeliest[whole]]] = True
    binned = claims & (probabilities >= LEAST_BINNED)
    reliability.add(probabilities[binned], gold.labels[binned])
    sure = claims & ~binned
    reliability.tallies.update(
        sure_negatives=int(np.count_nonzero(sure)), wrong_negatives=int(np.count_nonzero(sure & gold.labels))
    )


def _judged_answers(
    constraints: Constraints, gold: Gold, assignment: Assignment
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """An answer is judged by its labels as `exact_match` is or, where the gold has none, by its values.

    Returns the values that are judged, as a query's `targets`, and by example whether it is judged and is right.
    """
    frame = gold.frame
    labelled = frame.totals(gold.counted) > 0
    right = ~gold.has_missed & (frame.totals((assignment.labels != gold.labels) & gold.counted) == 0)
    targets = np.full((len(frame.schema.ontology.values), len(frame.examples)), np.nan)
    if len(targets) and not labelled.all():
        found = Grounder(constraints, frame).values(assignment.labels)
        for row, (name, wanted) in zip(targets, values_to_find(frame).items(), strict=True):
            asked = ~labelled & np.isfinite(wanted) & assignment.answered
            row[asked] = found[name][asked]
            right &= ~asked | equal_values(found[name], wanted)
    return targets, labelled | np.isfinite(targets).any(axis=0), right
