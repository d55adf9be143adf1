"""A learner's bias from unlabelled examples."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from scipy.special import expit

from domiknows_lite.data.example import Example
from domiknows_lite.inference.ilp import Ilp
from domiknows_lite.inference.results import decode
from domiknows_lite.learning.metrics.evaluation import in_chunks, score
from domiknows_lite.learning.network import Network
from domiknows_lite.methods.zero_shot.learner import ZeroShotLearner

SECONDS_AN_EXAMPLE = 2.0
_ENOUGH = 20
"""A mean of few rows says more about them than about the model, so it is shrunk: with this many, to a half."""
_STEP, _LARGEST_SHIFT, _MOST_EXAMPLES = 0.25, 3, 200


def centre(learner: ZeroShotLearner, scores: np.ndarray) -> None:
    """Takes its usual value off each score that is only compared with others. `scores` is NaN where nothing was asked.

    For a similarity that is the lower quartile, which stays among the noes even if the concept is common. It then
    counts as a yes from one standard deviation above the mean.
    """
    counts, binary = np.isfinite(scores).sum(axis=0), learner.is_binary
    usual, trust = np.zeros(len(counts)), counts / (counts + _ENOUGH)
    if counts.any():
        asked = scores[:, counts > 0]
        usual[counts > 0] = np.nanmean(asked, axis=0) if learner.has_zero else np.nanquantile(asked, 0.25, axis=0)
    bias = -trust * usual
    if learner.has_zero:
        bias[binary] = 0
    elif counts[binary].any():
        rest = (scores - usual)[:, binary]
        bias[binary] -= trust[binary] * (np.nanmean(rest) + np.nanstd(rest))
    learner.bias.copy_(torch.from_numpy(bias))


def match_expected_count(network: Network, learner: ZeroShotLearner, ilp: Ilp, examples: Sequence[Example]) -> float:
    """Shifts the yes/no scores until inference finds as many true as their probabilities add up to.

    Otherwise a yes has to outweigh a no for each concept above it, and inference erases most of them.
    """
    chunks = list(in_chunks(examples[:: -(-len(examples) // _MOST_EXAMPLES) or 1]))
    columns, start = learner.schema.columns(learner.task.concepts)[learner.is_binary], learner.bias.clone()

    def shift_by(shift: float) -> None:
        learner.bias.copy_(start + shift * torch.from_numpy(learner.is_binary).to(start))

    @cache
    def counts(shift: float) -> np.ndarray:
        """Of the true labels after inference, and as the scores expect it."""
        shift_by(shift)
        totals = np.zeros(2)
        for scored in (score(network, chunk) for chunk in chunks):
            answer, frame = decode(ilp, scored.evidence, scored.gains, SECONDS_AN_EXAMPLE), scored.frame
            is_open = scored.learned & np.isfinite(scored.gains) & frame.spread(answer.answered)
            # What was skipped has a token score, which many tuples would add up to something.
            both = answer.labels & is_open, expit(scored.gains) * (is_open & (scored.gains > -5))
            totals += [frame.tables[learner.task.arity].view(one)[:, columns].sum() for one in both]
        return totals

    (found, expected), shifts = counts(0), [0.0]
    if expected >= _ENOUGH:
        direction = np.sign(expected - found)
        while abs(shifts[-1]) < _LARGEST_SHIFT and direction * (expected - counts(shifts[-1])[0]) > 0:
            shifts.append(float(shifts[-1] + direction * _STEP))
    best = min(shifts, key=lambda shift: abs(expected - counts(shift)[0]))
    shift_by(best)
    return best
