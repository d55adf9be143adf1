"""Objectives that learn through the distribution over valid labellings."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from domiknows_lite.inference.counting.counter import Counter
from domiknows_lite.inference.counting.method import Method
from domiknows_lite.inference.counting.query import SCORED, Query
from domiknows_lite.inference.label_check import INVALID_GOLD
from domiknows_lite.learning.counting import counted, negative_log_likelihood, with_gradient
from domiknows_lite.learning.objectives.base import Objective, Step
from domiknows_lite.learning.objectives.nll import Nll

_FALLBACKS = {
    Method.IMPORTANCE_SAMPLING: "sampling its items' labels",
    Method.ANNEALING: "annealed sampling, which is slow",
    Method.BEST_LABELLING: "its best labelling alone",
}


class _Counting:
    """Keeps a stage's circuits, and reports how its examples were counted."""

    def __init__(self) -> None:
        self._counter: Counter | None = None

    def counter(self, step: Step) -> Counter:
        self._counter = self._counter or Counter(step.ilp, thorough=False, time_limit=step.time_limit)
        return self._counter

    def report(self, step: Step, method: np.ndarray, left_out: int = 0) -> None:
        examples, schema = step.frame.examples, step.frame.schema
        step.counting += [*np.bincount(method, minlength=len(Method)), left_out]
        for number in method.nonzero()[0].tolist():
            how = f"training estimates it by {_FALLBACKS[method[number]]}. metrics.json has the numbers, in `counting`."
            message = f"{examples[number].source} is too large to count exactly, so {how}"
            schema.warn_once(f"fallback {method[number]}", message)


def _valid_labellings(step: Step) -> Query:
    return Query.of(step.scored.evidence, step.scored.learned, step.scored.barred)


class Likelihood(Objective):
    """-log P(the labels and values that are given), with every other decision summed out."""

    def __init__(self) -> None:
        super().__init__()
        self._counting = _Counting()

    def forward(self, step: Step) -> Tensor:
        free, gold, frame = _valid_labellings(step), step.gold, step.frame
        # A label outside its learner's candidates is missed, even if the tuple is a candidate of another learner.
        barred = np.zeros(frame.size, bool) if step.scored.barred is None else step.scored.barred
        answered = free.with_answers(gold.labels, gold.counted & ~barred)
        loss, left_out, method = negative_log_likelihood(self._counting.counter(step), free, answered, step.logits)
        self._counting.report(step, method, int(left_out.sum()))
        for number in left_out.nonzero()[0].tolist():
            missed = gold.has_missed[number] or frame.totals(gold.labels & barred)[number]
            message = f"no valid labelling matches the gold answer of {frame.examples[number].source}"
            message += " without its labels outside the candidates" if missed else ""
            message += ", so training leaves it out. metrics.json counts all such, in `counting`."
            frame.schema.warn_once("missed gold" if missed else INVALID_GOLD, message)
        return loss


class SemanticLoss(Nll):
    """NLL, less `weight` times the log-probability that the bare model obeys the ontology (Xu et al., 2018)."""

    def __init__(self, weight: float, **options: Any) -> None:
        super().__init__(**options)
        self._weight, self._counting = weight, _Counting()

    def forward(self, step: Step) -> Tensor:
        query, frame = _valid_labellings(step), step.frame
        counts = counted(self._counting.counter(step), query, step.logits)
        self._counting.report(step, counts.method)
        for number in np.flatnonzero(~counts.valid).tolist():
            message = f"{frame.examples[number].source} has no valid labelling, so its loss is only the NLL"
            frame.schema.warn_once("infeasible", message)
        binary = (query.states == SCORED) & ~frame.in_choice & frame.spread(counts.valid)
        if_all_false = nn.functional.logsigmoid(-step.logits) @ step.tensor(binary)
        log_partition = with_gradient(torch.sum(counts.log_total), step.logits, counts.marginals) + if_all_false
        return super().forward(step) - self._weight * log_partition
