"""A learner's bias and scale from a few labelled examples, judged by the labels that inference then gives.

A bias that is best for a threshold is often bad for inference, where one confident yes implies many others.
"""

from __future__ import annotations

import logging
from collections.abc import Sequence
from functools import cache, partial
from itertools import product

import numpy as np
import torch
from scipy.special import logit

from domiknows_lite.data.example import Example
from domiknows_lite.grounding.gold import Gold
from domiknows_lite.inference.ilp import Ilp
from domiknows_lite.inference.results import decode
from domiknows_lite.learning.metrics.evaluation import in_chunks, score
from domiknows_lite.learning.network import Network
from domiknows_lite.methods.zero_shot.bias import SECONDS_AN_EXAMPLE
from domiknows_lite.methods.zero_shot.learner import ZeroShotLearner

log = logging.getLogger(__name__)

# The earlier of two equals wins.
_SHIFTS, _WEIGHTS, _SCALES = (0, -0.5, 0.5, -1, 1, -2, 2, -3, 3), (0, 0.25, 0.5, 1), (1, 0.5, 2, 0.25, 4)


def tune_through_inference(network: Network, learner: ZeroShotLearner, ilp: Ilp, examples: Sequence[Example]) -> None:
    """By the micro F1 of the learner's concepts. A bias is a shared shift, plus a weight times a concept's log-odds."""
    chunks, columns = list(in_chunks(examples)), learner.schema.columns(learner.task.concepts)
    is_binary = learner.is_binary
    start, (true, judged) = learner.bias.cpu().numpy().copy(), _label_counts(network, learner, chunks)
    # An example's own labels must not be in the frequencies that it is judged with.
    held_out = _log_odds(true.sum(axis=0) - true, judged.sum(axis=0) - judged)

    @cache
    def f1(shift: float, weight: float, scale: float) -> float:
        learner.scale.fill_(scale)
        learner.bias_of = dict(zip(examples, scale * start + shift * is_binary + weight * held_out, strict=True))
        right = total = 0
        for chunk in chunks:
            scored = score(network, chunk)
            answer, gold = decode(ilp, scored.evidence, scored.gains, SECONDS_AN_EXAMPLE), Gold(scored.evidence)
            table, labels = scored.frame.tables[learner.task.arity], answer.true_atoms(scored.frame)
            found, wanted = (table.view(one & gold.counted)[:, columns] for one in (labels, gold.labels))
            right, total = right + (found & wanted).sum(), total + found.sum() + wanted.sum()
        return 2 * right / max(total, 1)

    before, scale = f1(0, 0, 1), 1.0
    for _ in range(2):
        shift, weight = max(product(_SHIFTS, _WEIGHTS), key=lambda pair: f1(*pair, scale))
        scale = max((scale, *_SCALES), key=partial(f1, shift, weight))
    after = f1(shift, weight, scale)
    learner.bias_of, frequencies = {}, _log_odds(true.sum(axis=0), judged.sum(axis=0))
    learner.scale.fill_(scale)
    learner.bias.copy_(torch.from_numpy(scale * start + shift * is_binary + weight * frequencies))
    log.info(
        f"{learner.title}: calibration takes the micro F1 on `dev` from {before:.3f} to {after:.3f}"
        f" (temperature {1 / scale:g}, bias {shift:g}, weight of the labels' frequencies {weight:g})"
    )


def _label_counts(network: Network, learner: ZeroShotLearner, chunks: Sequence[Sequence[Example]]) -> np.ndarray:
    """By example and concept, the true labels and the labelled decisions."""
    counts, columns = [], learner.schema.columns(learner.task.concepts)
    for chunk in chunks:
        gold = Gold(score(network, chunk).evidence)
        table, of_chunk = gold.frame.tables[learner.task.arity], np.zeros((2, len(chunk), len(columns)))
        for total, mask in zip(of_chunk, (gold.labels & gold.counted, gold.counted), strict=True):
            np.add.at(total, table.example, table.view(mask)[:, columns])
        counts.append(of_chunk)
    return np.concatenate(counts, axis=1)


def _log_odds(true: np.ndarray, judged: np.ndarray) -> np.ndarray:
    """Of each concept's frequency, over those of all the concepts together. One that is never labelled has 0."""
    overall = (true.sum(axis=-1, keepdims=True) + 0.5) / (judged.sum(axis=-1, keepdims=True) + 1)
    return logit((true + overall) / (judged + 1)) - logit(overall)
