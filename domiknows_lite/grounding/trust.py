"""Scores for a model that gives only labels."""

from __future__ import annotations

from numbers import Real

import numpy as np

from domiknows_lite.grounding.evidence import Evidence
from domiknows_lite.grounding.gold import Gold
from domiknows_lite.util.errors import InputError


def checked_trust(trust: object) -> float | None:
    if trust is None:
        return None
    if not isinstance(trust, Real) or not 0.5 < float(trust) < 1:
        hint = "Labels that must be kept go in `known`." if trust == 1 else ""
        raise InputError(f"`trust` is a probability above 0.5 and below 1, not {trust!r}", hint=hint)
    return float(trust)


def trusted_probabilities(evidence: Evidence, trust: float) -> np.ndarray:
    """By atom, on the items and tuples with `labels` and no `scores`, and NaN elsewhere. An `unknown` has a half."""
    frame, gold = evidence.frame, Gold(evidence)
    gold.counted[evidence.known] = True
    stated = np.where(gold.labels, trust, np.where(gold.counted, 1 - trust, 0.5))
    probabilities = np.full(frame.size, np.nan)
    for arity, (records, rows) in frame.listed.items():
        has_only_labels = [record.get("labels") is not None and not record.get("scores") for record in records]
        chosen, table = rows[np.array(has_only_labels, bool) & (rows >= 0)], frame.tables[arity]
        table.view(probabilities)[chosen] = table.view(stated)[chosen]
    return probabilities
