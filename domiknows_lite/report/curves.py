"""Learning curves. Each stage has its own charts, as the losses of two objectives are not comparable."""

from __future__ import annotations

from collections import defaultdict
from statistics import fmean
from typing import Any

from domiknows_lite.report.charts import Point, Series, line_chart
from domiknows_lite.report.figures import figure_name, lacks_local
from domiknows_lite.report.markup import Content, Markup, tag
from domiknows_lite.report.parts import Metrics, collapsed, headings, note, row, table

_MEASURES = {"loss": "Loss", "dev_local_f1": "Dev score, local", "dev_f1": "Dev score, inferred"}


def learning_curves(metrics: Metrics) -> Content:
    history, folds = [_as_measured(entry, metrics) for entry in metrics["history"]], len(metrics["folds"])
    if not history:
        return note("No epoch was trained.")
    stages, charts = sorted({entry["stage"] for entry in history}), []
    for stage in stages:
        entries = [entry for entry in history if entry["stage"] == stage]
        suffix = f", stage {stage}" if len(stages) > 1 else ""
        suffix += f" ({entries[0]['phase']})" if "phase" in entries[0] else ""
        charts.append(_chart([Series("", _points(entries, "loss"))], "Training loss" + suffix, "loss", True))
        if inferred := _points(entries, "dev_f1"):
            both = [Series("inferred", inferred), Series("local", _points(entries, "dev_local_f1"))]
            metric = entries[0]["metric"]
            title = "Dev F1" if metric.endswith("_f1") else "Dev score"
            charts.append(_chart([line for line in both if line.points], title + suffix, figure_name(metric), False))
    return (
        note(f"Means over the {folds} folds, or those that reached the epoch. The spread is from lowest to highest.")
        if folds > 1
        else None,
        tag("div", charts, class_="charts"),
        None if any("dev_f1" in entry for entry in history) else note("There is no dev data, so no score per epoch."),
        collapsed("As numbers", _history_table(history)),
    )


def _as_measured(entry: dict[str, Any], metrics: Metrics) -> dict[str, Any]:
    """Where a metric has no local value, the history repeats the inferred one in its place."""
    entry = {"metric": metrics.get("metric", "macro_f1")} | entry
    if lacks_local(metrics, entry["metric"]):
        entry.pop("dev_local_f1", None)
    return entry


def _chart(series: list[Series], title: str, y_label: str, from_zero: bool) -> Markup:
    # With the legend, both kinds of chart come to the same height.
    height = 250 if series[0].name else 270
    return line_chart(
        series, x_label="epoch", y_label=y_label, title=title, y_from_zero=from_zero, width=460, height=height
    )


def _points(entries: list[dict[str, Any]], measure: str) -> list[Point]:
    by_epoch = defaultdict(list)
    for entry in entries:
        if entry.get(measure) is not None:
            by_epoch[entry["epoch"]].append(entry[measure])
    return [Point(epoch, fmean(values), min(values), max(values)) for epoch, values in by_epoch.items()]


def _history_table(history: list[dict[str, Any]]) -> Markup:
    measures = [measure for measure in _MEASURES if any(measure in entry for entry in history)]
    rows = [
        row(
            *(str(entry[key]) for key in ("fold", "stage", "epoch")),
            *("" if entry.get(measure) is None else f"{entry[measure]:.4f}" for measure in measures),
        )
        for entry in history
    ]
    return table(headings("Fold", "Stage", "Epoch", *(_MEASURES[measure] for measure in measures)), rows)
