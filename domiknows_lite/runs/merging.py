"""The folds' results merged into `metrics.json`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

from domiknows_lite.learning.metrics.counts import VIEWS, mean_over_folds


def merged_metrics(folds: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Scores are means over the folds, and counts and times are sums."""

    def total(entries: Sequence[dict[str, Any]]) -> dict[str, Any]:
        sums: Counter[str] = Counter()
        for entry in entries:
            sums.update(entry)
        return dict(sums)

    constraints = [
        own[0] | total([{key: entry[key] for key in ("fired", "fixed", "broke")} for entry in own])
        for own in zip(*(fold["constraints"] for fold in folds), strict=True)
    ]
    return {
        **{view: mean_over_folds([fold[view] for fold in folds]) for view in VIEWS},
        "averages": {view: mean_over_folds([fold["averages"][view] for fold in folds]) for view in VIEWS},
        **{key: total([fold[key] for fold in folds]) for key in ("violations", "changes", "missed", "seconds")},
        "statuses": {part: total([fold["statuses"][part] for fold in folds]) for part in ("train", "test")},
        "summary": mean_over_folds([{"": fold["summary"]} for fold in folds])[""],
        "tables": {
            title: mean_over_folds([fold["tables"][title] for fold in folds]) for title in folds[0].get("tables", ())
        },
        "constraints": constraints,
        "history": [entry for fold in folds for entry in fold["history"]],
        "folds": [{key: fold[key] for key in ("sizes", "averages")} for fold in folds],
    }
