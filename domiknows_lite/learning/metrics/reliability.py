"""Reliability bins, the expected calibration error and the Brier score, from running sums."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

BINS = 10
_DERIVED = {"count", "confidence", "accuracy", "ece", "brier", "bins"}


class Reliability:
    """Claims, each with a probability and right or wrong, in bins of equal width."""

    def __init__(self) -> None:
        self._sums = np.zeros((3, BINS))
        """By bin: the claims, their probabilities, and the right ones."""
        self._squared_error = 0.0
        self.tallies: Counter[str] = Counter()
        """Other counts to report, such as of what was left out."""

    def add(self, probabilities: np.ndarray, right: np.ndarray) -> None:
        bins = np.minimum((probabilities * BINS).astype(int), BINS - 1)
        self._sums += [np.bincount(bins, weights, BINS) for weights in (None, probabilities, right)]
        self._squared_error += float(np.square(probabilities - right).sum())

    def figures(self) -> dict[str, Any]:
        """For `metrics.json`. Without a claim there are only counts."""
        count, confidence, right = self._sums.sum(axis=1).tolist()
        if not count:
            return {"count": 0, **self.tallies, "bins": []}
        return {
            **_means(count, confidence, right),
            "ece": float(np.abs(self._sums[1] - self._sums[2]).sum() / count),
            "brier": self._squared_error / count,
            **self.tallies,
            "bins": [{"from": n / BINS} | _means(*sums) for n, sums in enumerate(self._sums.T.tolist()) if sums[0]],
        }

    @staticmethod
    def pooled(folds: Sequence[dict[str, Any]]) -> dict[str, Any]:
        """The figures of all the folds' claims together. A mean of the folds' errors would not match the diagram."""
        total = Reliability()
        for fold in folds:
            for one in fold["bins"]:
                sums = one["count"] * np.array([1, one["confidence"], one["accuracy"]])
                total._sums[:, round(one["from"] * BINS)] += sums
            total._squared_error += fold.get("brier", 0) * fold["count"]
            total.tallies.update({key: number for key, number in fold.items() if key not in _DERIVED})
        return total.figures()


def _means(count: float, confidence: float, right: float) -> dict[str, Any]:
    return {"count": round(count), "confidence": confidence / count, "accuracy": right / count}
