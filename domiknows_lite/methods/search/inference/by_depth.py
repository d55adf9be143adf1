"""Where a search loses accuracy: in what it generates, or in what it selects."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from domiknows_lite.grounding.gold import Gold
from domiknows_lite.inference.ilp import Assignment
from domiknows_lite.learning.metrics.measure import Figures, Measure, Revised
from domiknows_lite.learning.metrics.outputs import OutputScores
from domiknows_lite.learning.network import InferenceMethod, Scored
from domiknows_lite.methods.search.beam import top_of_each
from domiknows_lite.methods.search.networks.accuracy import Accuracy
from domiknows_lite.methods.search.networks.outputs import Outputs
from domiknows_lite.methods.search.states import States

_DEPTHS_SHOWN = (0, 1, 2, 3, 5, 10, 20, 50, 100, 200, 500)
_MEASURED = {"item_accuracy": "item_accuracy", "accuracy": "item_accuracy", "iou": "iou"}


@dataclass(frozen=True)
class Candidates:
    """The states that a search generated, with the depth of each, the guide's score and the selector's score.

    Higher is better in both `guidance` and `costs`.
    """

    states: States
    depths: np.ndarray
    guidance: np.ndarray
    costs: np.ndarray


@dataclass(slots=True)
class Searched(Revised):
    """An assignment that also holds the candidates that the search `by` chose it from."""

    by: InferenceMethod | None = None
    outputs: Outputs | None = None
    candidates: Candidates | None = None


class ByDepth(Measure):
    """The table of accuracy against the depth of search.

    `generation` is the accuracy of the best candidate within that depth, `real` that of the one selected, and
    `heuristic` that of the one which the guide scores highest.
    """

    def __init__(self, decoder: InferenceMethod, depth: int, metric: str) -> None:
        self._decoder, self._metric = decoder, _MEASURED.get(metric, "example_f1")
        self._depths = [*(shown for shown in _DEPTHS_SHOWN if shown < depth), depth]
        self._rows = [{column: OutputScores() for column in ("generation", "real", "heuristic")} for _ in self._depths]

    def __call__(self, gold: Gold, scored: Scored, local: np.ndarray, assignment: Assignment) -> None:
        if not isinstance(assignment, Searched) or assignment.by is not self._decoder:
            return
        assert assignment.outputs and assignment.candidates
        candidates, accuracy = assignment.candidates, Accuracy(assignment.outputs, gold, self._metric)
        accuracies, examples = accuracy.of_states(candidates.states), candidates.states.example
        layout, items = assignment.outputs.layout, gold.frame.items
        for row, depth in zip(self._rows, self._depths, strict=True):
            within = np.flatnonzero(candidates.depths <= depth)
            for totals, scores in zip(row.values(), (accuracies, candidates.costs, candidates.guidance), strict=True):
                best = candidates.states.take(within[top_of_each(examples[within], scores[within], 1)])
                values = np.zeros(layout.atoms.shape, bool)
                values[best.example] = best.values
                totals.add(
                    items.example, *map(items.view, (layout.flat(values), gold.labels, gold.counted & scored.learned))
                )

    def tables(self) -> dict[str, Figures]:
        if not self._rows[0]["real"].scores():
            return {}
        rows = {
            str(depth): {column: totals.scores()[self._metric] for column, totals in row.items()}
            for depth, row in zip(self._depths, self._rows, strict=True)
        }
        return {"Accuracy by search depth": rows}
