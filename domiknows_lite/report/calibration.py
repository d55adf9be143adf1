"""Reliability diagrams, and the errors that sum them up."""

from __future__ import annotations

import math
from typing import Any

from domiknows_lite.report.charts import Point, Series, line_chart
from domiknows_lite.report.markup import Content, Markup, tag
from domiknows_lite.report.parts import Metrics, collapsed, headings, note, row, table
from domiknows_lite.util.errors import counted

_NAMES = {"marginals": "marginals", "local": "local", "answers": "whole answers"}
_COLUMNS = {"ece": "ECE", "brier": "Brier score", "confidence": "Mean probability", "accuracy": "Share right"}
_Z = 1.96

Views = dict[str, dict[str, Any]]


def calibration(metrics: Metrics) -> Content:
    """The section on calibration, or None for a run that has measured none."""
    measured = metrics.get("calibration", {})
    views = {view: measured[view] for view in _NAMES if measured.get(view, {}).get("count")}
    if not views:
        return None
    charts = []
    if views.keys() - {"answers"}:
        # An absent view keeps its place, so that `local` has its colour of the other charts.
        lines = [_series(view, views[view]) if view in views else Series("", []) for view in ("marginals", "local")]
        charts.append(_diagram(lines, "Decisions"))
    if "answers" in views:
        charts.append(_diagram([_series("answers", views["answers"])], "Whole answers"))
    rows = [row(_NAMES[view], *_cells(figures)) for view, figures in views.items()]
    return (
        note(
            "A calibrated model is right as often as it says, and lies on the diagonal. Below it, the model is too "
            "sure. Each point is a bin, with a 95% interval, and the expected calibration error (ECE) is the mean "
            "distance of the bins from the diagonal, weighted by their sizes."
        ),
        tag("div", charts, class_="charts"),
        table(headings("Probabilities", "Count", *_COLUMNS.values()), rows),
        note(_what_is_binned(views)),
        note(caveats) if (caveats := _caveats(measured)) else None,
        collapsed("As numbers", _bins_table(views)),
    )


def _diagram(lines: list[Series], title: str) -> Markup:
    return line_chart(
        lines, x_label="probability", y_label="share right", title=title, spread="bars", diagonal=True, width=460
    )


def _series(view: str, figures: dict[str, Any]) -> Series:
    points = [
        Point(round(b["confidence"], 4), b["accuracy"], *_wilson(b["accuracy"], b["count"])) for b in figures["bins"]
    ]
    return Series(_NAMES[view], points)


def _wilson(share: float, count: int) -> tuple[float, float]:
    """Wilson's score interval, which stays wide for a small bin that is all right or all wrong."""
    middle, reach = count * share + _Z**2 / 2, _Z * math.sqrt(max(count * share * (1 - share), 0) + _Z**2 / 4)
    return max((middle - reach) / (count + _Z**2), 0), min((middle + reach) / (count + _Z**2), 1)


def _cells(figures: dict[str, Any]) -> list[str]:
    return [f"{figures['count']:,}", *(f"{figures[key]:.3f}" for key in _COLUMNS if key in figures)]


def _what_is_binned(views: Views) -> list[str]:
    sentences = []
    if views.keys() - {"answers"}:
        sentences.append(
            "A yes/no decision is binned by its probability of yes, and a choice by its likeliest member's. "
        )
    if left_out := [
        f"{one['sure_negatives']:,} in the {view} row ({one['wrong_negatives']:,} true)"
        for view, one in views.items()
        if one.get("sure_negatives")
    ]:
        sentences.append(f"Decisions below 0.01 are left out: {' and '.join(left_out)}. ")
    if "marginals" in views:
        sentences.append("Marginals are the probabilities under the constraints. ")
    if "answers" in views:
        sentences.append("A whole answer is right if all its labels are or, without gold labels, all its values.")
    return sentences


def _caveats(measured: Views) -> list[str]:
    estimated, too_large = (max(one.get(key, 0) for one in measured.values()) for key in ("estimated", "too_large"))
    rough = f"For {counted(estimated, 'example')}, the probabilities under the constraints are rough estimates. "
    absent = f"Left out, as too large to count or sample: {counted(too_large, 'example')}."
    return [rough] * bool(estimated) + [absent] * bool(too_large)


def _bins_table(views: Views) -> Markup:
    rows = [
        row(_NAMES[view], f"{one['from']:.1f}", *_cells(one))
        for view, figures in views.items()
        for one in figures["bins"]
    ]
    return table(headings("Probabilities", "From", "Count", _COLUMNS["confidence"], _COLUMNS["accuracy"]), rows)
