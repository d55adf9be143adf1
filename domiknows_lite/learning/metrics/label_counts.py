"""How often each concept is predicted, which is all that can be said of data without gold answers."""

from __future__ import annotations

from collections import Counter, defaultdict

import numpy as np

from domiknows_lite.grounding.gold import Gold
from domiknows_lite.inference.ilp import Assignment
from domiknows_lite.learning.metrics.counts import VIEWS
from domiknows_lite.learning.metrics.measure import Figures, Measure
from domiknows_lite.learning.network import Scored

_MOST_CONCEPTS = 40


class LabelCounts(Measure):
    def __init__(self) -> None:
        self._counts: dict[str, Counter[str]] = defaultdict(Counter)

    def __call__(self, gold: Gold, scored: Scored, local: np.ndarray, assignment: Assignment) -> None:
        frame, schema = gold.frame, gold.frame.schema
        for view, labels in zip(VIEWS, (local, assignment.true_atoms(frame)), strict=True):
            for arity, table in frame.tables.items():
                totals = table.view(labels & scored.learned).sum(axis=0)
                for column in totals.nonzero()[0].tolist():
                    self._counts[schema.ontology.shown(schema.names[arity][column])][view] += int(totals[column])

    def tables(self) -> dict[str, Figures]:
        names = sorted(self._counts, key=lambda name: -self._counts[name]["inferred"])[:_MOST_CONCEPTS]
        title = "Labels predicted" + f", the {_MOST_CONCEPTS} commonest" * (len(self._counts) > _MOST_CONCEPTS)
        return {title: {name: {view: self._counts[name][view] for view in VIEWS} for name in names}}
