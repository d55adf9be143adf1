"""Precision, recall and F1 per concept, and their averages."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from statistics import fmean

import numpy as np

Scores = dict[str, float]

VIEWS = ("local", "inferred")
"""What is scored: the network alone, and the labels after inference."""


def tally(predicted: np.ndarray, gold: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """For each column: the right predictions, all predictions, and the gold labels."""
    rows = (predicted | gold).any(axis=1)
    predicted, gold = predicted[rows] & counted[rows], gold[rows] & counted[rows]
    return np.stack([(predicted & gold).sum(axis=0), predicted.sum(axis=0), gold.sum(axis=0)], axis=1)


def scores(right: int, predicted: int, support: int) -> Scores:
    return {
        "precision": right / predicted if predicted else 0.0,
        "recall": right / support if support else 0.0,
        "f1": 2 * right / (predicted + support) if right else 0.0,
        "support": support,
    }


def averages(tallies: Sequence[Sequence[int]]) -> Scores:
    """The macro average leaves out a concept that is neither in the gold labels nor predicted."""
    present = [scores(*counts)["f1"] for counts in tallies if any(counts)]
    return {"macro_f1": fmean(present or [0.0]), "micro_f1": scores(*np.sum(tallies, axis=0).tolist())["f1"]}


def mean_over_folds(folds: Sequence[Mapping[str, Scores]]) -> dict[str, Scores]:
    """Supports are added up. Scores are averaged, but not over a fold that marks them `absent`."""
    merged = {}
    for name in dict.fromkeys(name for fold in folds for name in fold):
        entries = [fold[name] for fold in folds if name in fold]
        entries = [entry for entry in entries if not entry.get("absent")] or entries
        average = fmean if entries[1:] else sum  # so that the counts of a single fold stay integers
        merged[name] = {key: average(entry[key] for entry in entries) for key in entries[0] if key != "absent"}
        if "support" in entries[0]:
            merged[name]["support"] = sum(entry["support"] for entry in entries)
    return merged
