"""Scores of the network's ranking of the concepts about items, which no threshold affects."""

from __future__ import annotations

import numpy as np

from domiknows_lite.evaluation.ranking import PrecisionRecall
from domiknows_lite.grounding.gold import Gold
from domiknows_lite.inference.ilp import Assignment
from domiknows_lite.learners.network import Network, Scored


class Summary:
    """`auprc_coherent` first raises each concept's score to the highest below it."""

    def __init__(self, network: Network) -> None:
        schema = network.schema
        self._plain, self._coherent = PrecisionRecall(), PrecisionRecall()
        learned = [name for name in network.concepts if not schema.ontology.arity(name)]
        self._columns = schema.columns(learned)
        self._above = [schema.ancestors(name) for name in learned]

    def __call__(self, gold: Gold, scored: Scored, local: np.ndarray, assignment: Assignment) -> None:
        items = gold.frame.items
        logits, judged = items.view(scored.gains), items.view(gold.counted & scored.learned)
        raised = logits.copy()
        for column, above in zip(self._columns, self._above, strict=True):
            raised[:, above] = np.maximum(raised[:, above], logits[:, column, None])
        for curve, own in ((self._plain, logits), (self._coherent, raised)):
            curve.add(own[judged], items.view(gold.labels)[judged])

    def scores(self) -> dict[str, float]:
        return {"auprc": self._plain.area(), "auprc_coherent": self._coherent.area()} if self._above else {}
