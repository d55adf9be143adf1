"""The threshold on a concept's logit that gives the best F1."""

from __future__ import annotations

import numpy as np

LOWEST_LOGIT = -6.0
"""No threshold is lower, so the many decisions below it need not be kept."""
_FEWEST_POSITIVES = 5
_GRID = np.linspace(LOWEST_LOGIT, -LOWEST_LOGIT, 121)
_SMOOTHING = np.hanning(11)


def best_threshold(logits: np.ndarray, gold: np.ndarray, support: int) -> float:
    """F1 is smoothed over nearby thresholds, so that a lucky spike on a small set does not win."""
    if support < _FEWEST_POSITIVES:
        return 0.0
    right, predicted = (len(side) - np.sort(side).searchsorted(_GRID, "right") for side in (logits[gold], logits))
    return best_on_grid(_GRID, 2 * right / (predicted + support), _SMOOTHING)


def best_on_grid(grid: np.ndarray, scores: np.ndarray, smoothing: np.ndarray) -> float:
    """Of equally good thresholds, the nearest to zero."""
    smooth = np.convolve(np.pad(scores, len(smoothing) // 2, mode="edge"), smoothing, "valid")
    best = grid[smooth >= smooth.max() - 1e-9]
    return float(best[np.abs(best).argmin()])
