"""How often an example's whole answer is right."""

from __future__ import annotations

from collections import Counter

import numpy as np

from domiknows_lite.grounding.gold import Gold
from domiknows_lite.inference.ilp import Assignment
from domiknows_lite.learning.metrics.measure import Measure, answers_of
from domiknows_lite.learning.network import Scored


class ExactMatch(Measure):
    """Over the examples with a counted decision or a missed label. A missed label is wrong, and so is no answer."""

    def __init__(self) -> None:
        self._support = 0
        self._right: Counter[str] = Counter()
        """By the suffix of a view."""

    def __call__(self, gold: Gold, scored: Scored, local: np.ndarray, assignment: Assignment) -> None:
        frame = gold.frame
        possible = (frame.totals(gold.counted) > 0) & ~gold.has_missed
        self._support += int((possible | gold.has_missed).sum())
        views = {end: (answer.labels, possible & answer.answered) for end, answer in answers_of(assignment).items()}
        for end, (labels, judged) in (views | {"_local": (local, possible)}).items():
            self._right[end] += int((judged & (frame.totals((labels != gold.labels) & gold.counted) == 0)).sum())

    def scores(self) -> dict[str, float]:
        return {f"exact_match{end}": right / self._support for end, right in self._right.items() if self._support}
