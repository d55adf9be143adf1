"""The figures of `summary` and `tables` in `metrics.json`."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from domiknows_lite.grounding.gold import Gold
from domiknows_lite.inference.ilp import Assignment
from domiknows_lite.learning.metrics.accuracies import ChoiceAccuracies
from domiknows_lite.learning.metrics.exact_match import ExactMatch
from domiknows_lite.learning.metrics.measure import Figures, Measure, Measuring, views_of
from domiknows_lite.learning.metrics.outputs import OutputScores
from domiknows_lite.learning.metrics.ranking import PrecisionRecall
from domiknows_lite.learning.network import Network, Scored

RANKING_METRICS = ("auprc", "auprc_coherent")


class Summary(Measure):
    """All of the measures, or those that `dev` needs to be scored by one `metric`."""

    def __init__(self, network: Network, metric: str | None = None) -> None:
        self._measures: list[Measure] = [_Ranking(network)] if metric in (None, *RANKING_METRICS) else []
        self.choices = ChoiceAccuracies()
        self._measures += [WholeOutputs(), self.choices]
        for module in network.modules():
            if isinstance(module, Measuring):
                self._measures += module.measures(final=not metric)

    def __call__(self, gold: Gold, scored: Scored, local: np.ndarray, assignment: Assignment) -> None:
        for measure in self._measures:
            measure(gold, scored, local, assignment)

    def scores(self) -> dict[str, float]:
        return {name: value for measure in self._measures for name, value in measure.scores().items()}

    def tables(self) -> dict[str, Figures]:
        """Measures that give one title, such as two learners', share a table."""
        tables: dict[str, Figures] = defaultdict(dict)
        for measure in self._measures:
            for title, rows in measure.tables().items():
                tables[title] |= rows
        return dict(tables)


class WholeOutputs(Measure):
    """Scores of each example's labels as a whole. All but exact match are over the learned concepts about items."""

    def __init__(self) -> None:
        self._by_suffix: dict[str, OutputScores] = defaultdict(OutputScores)
        self._exact_match = ExactMatch()

    def __call__(self, gold: Gold, scored: Scored, local: np.ndarray, assignment: Assignment) -> None:
        self._exact_match(gold, scored, local, assignment)
        items = gold.frame.items
        for end, labels in views_of(gold.frame, local, assignment).items():
            self._by_suffix[end].add(
                items.example, *map(items.view, (labels, gold.labels, gold.counted & scored.learned))
            )

    def scores(self) -> dict[str, float]:
        of_items = {name + end: value for end, view in self._by_suffix.items() for name, value in view.scores().items()}
        return of_items | self._exact_match.scores()


class _Ranking(Measure):
    """Scores that no threshold affects. `auprc_coherent` first raises each concept's score to the highest below it."""

    def __init__(self, network: Network) -> None:
        schema = network.schema
        self._plain, self._coherent = PrecisionRecall(), PrecisionRecall()
        learned = [name for name in network.concepts if not schema.ontology.arity(name)]
        self._columns = schema.columns(learned)
        self._above = [schema.ancestors(name) for name in learned]

    def __call__(self, gold: Gold, scored: Scored, local: np.ndarray, assignment: Assignment) -> None:
        items = gold.frame.items
        logits, judged = items.view(scored.log_odds), items.view(gold.counted & scored.learned)
        raised = logits.copy()
        for column, above in zip(self._columns, self._above, strict=True):
            raised[:, above] = np.maximum(raised[:, above], logits[:, column, None])
        for curve, scores in ((self._plain, logits), (self._coherent, raised)):
            curve.add(scores[judged], items.view(gold.labels)[judged])

    def scores(self) -> dict[str, float]:
        return {"auprc": self._plain.area(), "auprc_coherent": self._coherent.area()} if self._above else {}
