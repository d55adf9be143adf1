"""Which of a run's `summary` figures to show, what to call them, and its `tables` as text."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from domiknows_lite.util.errors import counted

_NAMES = {
    "macro_f1": "macro F1",
    "example_f1": "example F1",
    "item_accuracy": "item accuracy",
    "iou": "IoU",
    "conll_f1": "CoNLL F1",
    "all_tasks": "mean of the tasks",
    "auprc": "AUPRC",
    "auprc_coherent": "AUPRC, coherent",
}
_WORDS = {"f1": "F1", "conll": "CoNLL", "muc": "MUC", "b_cubed": "B³", "ceaf_m": "CEAF-m", "ceaf_e": "CEAF-e"}
_OF_EVERY_TASK = ("accuracy", "value_accuracy", "example_f1", "item_accuracy", "iou", "auprc", "auprc_coherent")
"""Always measured, but they mean little unless the program asks for one."""
_COMPANIONS = {"iou": "item_accuracy"}
_LOCAL, _ILP = "_local", "_ilp"
NOT_SCORED = "The data has no labels, so nothing is scored. `predict` gives the answers."
LOCAL_MEANS_LITTLE = (
    "The local figures mean little: the loss does not ask the scores to be right without the constraints."
)


@dataclass(frozen=True)
class Figure:
    """One summary figure: its `value` after inference and, where measured, for the local answer and the ILP's."""

    key: str
    name: str
    value: float
    local: float | None
    ilp: float | None

    @property
    def baseline(self) -> tuple[float | None, str]:
        """The value to compare with, and its label: the ILP's if there is one, else the local answer's."""
        return (self.local, "local") if self.ilp is None else (self.ilp, "by the ILP")


def figure_name(key: str) -> str:
    return _NAMES.get(key) or " ".join(_WORDS.get(word, word) for word in re.findall("b_cubed|ceaf_[me]|[^_]+", key))


def all_figures(metrics: dict[str, Any]) -> list[Figure]:
    summary = metrics.get("summary") or {}
    views = {key + end for key in summary for end in (_LOCAL, _ILP)}
    return [
        Figure(key, figure_name(key), value, summary.get(key + _LOCAL), summary.get(key + _ILP))
        for key, value in summary.items()
        if key not in views
    ]


def suited_figures(metrics: dict[str, Any]) -> list[Figure]:
    """The program's `metric` first, and then those that its methods add."""
    metric = metrics.get("metric", "")
    wanted = (metric, _COMPANIONS.get(metric))
    suited = [figure for figure in all_figures(metrics) if figure.key in wanted or figure.key not in _OF_EVERY_TASK]
    return sorted(suited, key=lambda figure: figure.key != metric)


def lacks_labels(metrics: Mapping[str, Any]) -> bool:
    """Whether the scored data has only gold values, or no gold answers at all, so that every F1 is 0."""
    summary = metrics.get("summary") or {}
    return bool(metrics.get("unlabelled")) or ("value_accuracy" in summary and "exact_match" not in summary)


def headline_figure(metrics: dict[str, Any]) -> Figure | None:
    key = "value_accuracy" if lacks_labels(metrics) else metrics.get("metric")
    return next((figure for figure in all_figures(metrics) if figure.key == key), None)


def averaged_groups(metrics: dict[str, Any]) -> list[str]:
    """The groups of `averages`, without one that is the same as `all`."""
    groups = [] if lacks_labels(metrics) else list(metrics["averages"]["inferred"])
    halves = {"concepts", "relations"}
    return groups if halves <= set(groups) else [group for group in groups if group not in halves]


def accuracies(metrics: dict[str, Any]) -> list[tuple[str, str, dict[str, float]]]:
    """For each choice and value that the gold answers give: which of the two it is, its name, and its scores."""
    return [(sort, name, one) for sort in ("choice", "value") for name, one in metrics.get(f"{sort}s", {}).items()]


def lacks_local(metrics: dict[str, Any], key: str) -> bool:
    """Whether this figure is one that only an inferred answer has."""
    return any(figure.key == key and figure.local is None for figure in all_figures(metrics))


def left_out_note(examples: int) -> str:
    return f"Left out of training, as no valid labelling matches the gold answer: {counted(examples, 'example')}."


def cells_of(table: dict[str, dict[str, float]]) -> tuple[list[str], list[list[str]]]:
    """The columns' names, and each row with its name first. Integers, or whole numbers above 1, are counts."""
    columns = list(dict.fromkeys(column for row in table.values() for column in row))
    texts = [_column([row.get(column) for row in table.values()]) for column in columns]
    return columns, [list(cells) for cells in zip(table, *texts, strict=True)]


def _column(values: list[float | None]) -> list[str]:
    known = [value for value in values if value is not None and math.isfinite(value)]
    are_whole = all(value % 1 == 0 for value in known)
    places = 0 if are_whole and (any(abs(value) > 1 for value in known) or set(map(type, known)) == {int}) else 3
    return [f"{value:,.{places}f}" if value in known else "–" for value in values]
