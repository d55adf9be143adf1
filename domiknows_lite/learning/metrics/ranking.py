"""The area under the precision-recall curve, in constant memory."""

from __future__ import annotations

import numpy as np

_BINS, _LARGEST_LOGIT = 2**16, 21.0


class PrecisionRecall:
    """Average precision over logits that are rounded to about a thousandth."""

    def __init__(self) -> None:
        self._all, self._true = np.zeros((2, _BINS + 1), np.int64)

    def add(self, logits: np.ndarray, gold: np.ndarray) -> None:
        bins = ((1 - logits.clip(-_LARGEST_LOGIT, _LARGEST_LOGIT) / _LARGEST_LOGIT) * (_BINS // 2)).astype(np.intp)
        self._all += np.bincount(bins, minlength=_BINS + 1)
        self._true += np.bincount(bins[gold], minlength=_BINS + 1)

    def area(self) -> float:
        precision = self._true.cumsum() / np.maximum(self._all.cumsum(), 1)
        return float(precision @ self._true / max(self._true.sum(), 1))
