"""Moves a network's thresholds to where they do best on the `dev` data.

A choice has no threshold: its likeliest member wins, and its softmax is left as it is.
"""

from __future__ import annotations

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from domiknows_lite.data.example import Example
from domiknows_lite.grounding.gold import Gold
from domiknows_lite.inference.ilp import Ilp
from domiknows_lite.inference.results import decode
from domiknows_lite.learning.metrics.accuracies import ValueAccuracies
from domiknows_lite.learning.metrics.evaluation import Evaluation, in_chunks, score
from domiknows_lite.learning.metrics.measure import Measure
from domiknows_lite.learning.metrics.summary import RANKING_METRICS, WholeOutputs
from domiknows_lite.learning.metrics.thresholds import LOWEST_LOGIT, best_on_grid, best_threshold
from domiknows_lite.learning.network import Network

log = logging.getLogger(__name__)

_SHARED_GRID = np.linspace(-3, 2, 21)


def tune_thresholds(network: Network, examples: Sequence[Example]) -> None:
    """Shift each concept's logits so that its best threshold on these examples lies at 0, for inference too."""
    schema = network.schema
    support: Counter[str] = Counter()
    kept = defaultdict(list)
    for chunk in in_chunks(examples):
        scored = score(network, chunk)
        gold = Gold(scored.evidence)
        support += gold.missed
        relevant = gold.counted & ~gold.frame.in_choice & (gold.labels | (scored.gains > LOWEST_LOGIT))
        for table, rows, columns in gold.frame.split(relevant.nonzero()[0]):
            for column in set(columns.tolist()):
                atoms, name = table.atoms(rows[columns == column], column), schema.names[table.arity][column]
                kept[name].append((scored.gains[atoms], gold.labels[atoms]))
                support[name] += int(gold.labels[atoms].sum())
    for head in network.each_head():
        for place, name in enumerate(head.task.concepts):
            if kept[name] and head.learner.has_threshold:
                logits, truths = map(np.concatenate, zip(*kept[name], strict=True))
                head.shift[place] -= best_threshold(logits, truths, support[name])


def tune_shared_threshold(network: Network, ilp: Ilp, examples: Sequence[Example], metric: str) -> None:
    """One shift for all the concepts about items, judged by the ILP's answers."""
    if metric in RANKING_METRICS:  # no threshold changes it
        metric = "macro_f1"

    def measure() -> Evaluation | Measure:
        if metric == "macro_f1":
            return Evaluation(network, ilp)
        return ValueAccuracies(ilp.constraints) if metric == "value_accuracy" else WholeOutputs()

    by_threshold = [measure() for _ in _SHARED_GRID]
    for chunk in in_chunks(examples):
        scored = score(network, chunk)
        gold, moved = Gold(scored.evidence), (scored.learned & ~scored.frame.in_choice).astype(float)
        moved[scored.frame.items.end :] = 0
        for threshold, metrics in zip(_SHARED_GRID, by_threshold, strict=True):
            answer = decode(ilp, scored.evidence, scored.gains - threshold * moved)
            metrics(gold, scored, answer.labels, answer)
    scores = [
        metrics.averages(with_implied=True)["inferred"]["all"][metric]
        if isinstance(metrics, Evaluation)
        else metrics.scores().get(metric)
        for metrics in by_threshold
    ]
    if None in scores:
        log.warning(f"`thresholds = shared` cannot be tuned for `{metric}`, so none is moved. Give a number instead.")
        return
    move_item_thresholds(network, best_on_grid(_SHARED_GRID, np.array(scores), np.hanning(7)))


def move_item_thresholds(network: Network, logit: float) -> None:
    for head in network.each_head():
        if not head.task.arity:
            head.shift[~network.in_choice[head]] -= logit
