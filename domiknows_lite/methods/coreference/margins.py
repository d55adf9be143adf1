"""Turns the scores of rival choices into logits: above 0 for the one that wins, and below 0 for the others."""

from __future__ import annotations

import numpy as np

from domiknows_lite.grounding.arrays import run_heads
from domiknows_lite.methods.search.beam import top_of_each


def margins(scores: np.ndarray, groups: np.ndarray, winners: np.ndarray | None = None) -> np.ndarray:
    """Each score less that of its group's winner and, for the winner, less that of the runner-up.

    `groups` is sorted, and numbers the groups from 0. `winners` has an index per group, by default of its first best.
    """
    winners = top_of_each(groups, scores, 1) if winners is None else winners
    others = scores.copy()
    others[winners] = -np.inf
    rivals = scores[winners][groups]
    rivals[winners] = np.maximum.reduceat(others, np.flatnonzero(run_heads(groups)))
    return scores - rivals


def margins_by_row(scores: np.ndarray) -> np.ndarray:
    """The `margins` of a matrix with a group in each row."""
    return margins(scores.ravel(), np.arange(len(scores)).repeat(scores.shape[1])).reshape(scores.shape)
