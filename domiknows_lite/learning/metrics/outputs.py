"""Scores of a whole output, each a function of three sums over its decisions, so that one change is cheap to score."""

from __future__ import annotations

from typing import Any

import numpy as np


def overlap_f1(right: Any, predicted: Any, gold: Any) -> Any:
    """F1 of two sets, from their sizes and that of what they share. Two empty sets agree. Arrays or tensors."""
    empty = predicted + gold == 0
    return (2 * right + empty) / (predicted + gold + empty)


def overlap_iou(right: Any, predicted: Any, gold: Any) -> Any:
    empty = predicted + gold == 0
    return (right + empty) / (predicted + gold - right + empty)


class OutputScores:
    """Running means of `example_f1` and `iou` over examples, and of `item_accuracy` over items."""

    def __init__(self) -> None:
        self._f1 = self._iou = 0.0
        self._examples = self._items = self._right_items = 0

    def add(self, owners: np.ndarray, predicted: np.ndarray, gold: np.ndarray, counted: np.ndarray) -> None:
        """A row per item, of which `owners` are the examples, and a column per concept."""
        judged = counted.any(axis=1)
        owners, predicted, gold = owners[judged], (predicted & counted)[judged], (gold & counted)[judged]
        present = np.bincount(owners) > 0
        sums = [np.bincount(owners, mask.sum(axis=1))[present] for mask in (predicted & gold, predicted, gold)]
        self._f1 += overlap_f1(*sums).sum()
        self._iou += overlap_iou(*sums).sum()
        self._examples += int(present.sum())
        self._items += len(owners)
        self._right_items += int((predicted == gold).all(axis=1).sum())

    def scores(self) -> dict[str, float]:
        if not self._items:
            return {}
        return {
            "example_f1": float(self._f1 / self._examples),
            "item_accuracy": self._right_items / self._items,
            "iou": float(self._iou / self._examples),
        }
