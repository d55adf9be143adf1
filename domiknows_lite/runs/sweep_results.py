"""A sweep's means and spreads, as a table and as plots."""

from __future__ import annotations

import csv
import io
import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from statistics import fmean, stdev
from typing import Any

from domiknows_lite.learning.metrics.counts import VIEWS
from domiknows_lite.report.charts import Point, Series, line_chart
from domiknows_lite.report.figures import lacks_labels
from domiknows_lite.runs.sweep import Cell
from domiknows_lite.util.errors import InputError, did_you_mean

Values = tuple[tuple[str, str], ...]


def default_metric(runs: Collection[Mapping[str, Any]]) -> str:
    """The program's own `metric`, if every run has measured it, and if the data has labels for it."""
    if all(run.get("unlabelled") for run in runs):
        return "violations"  # nothing else can be measured
    if all(map(lacks_labels, runs)):
        return "summary.value_accuracy"
    named = (run["metric"] for run in runs if "metric" in run)
    return next((f"summary.{name}" for name in named if all(name in run["summary"] for run in runs)), "all.macro_f1")


def figures(metrics: Mapping[str, Any]) -> dict[str, dict[str, float]]:
    """Every figure that a sweep can show, by name and view."""
    found: dict[str, dict[str, float]] = defaultdict(dict)
    for view in VIEWS:
        for group, scores in (*metrics[view].items(), *metrics["averages"][view].items()):
            for key, value in scores.items():
                found[f"{group}.{key}"][view] = value
        found["violations"][view] = metrics["violations"][view]
    for section in ("choices", "values"):
        for name, scores in metrics.get(section, {}).items():
            found[f"{name}.accuracy"] = {"local": scores["accuracy_local"], "inferred": scores["accuracy"]}
    for section in ("summary", "seconds"):
        found |= {f"{section}.{key}": {"": value} for key, value in metrics[section].items()}
    # Without a view's name, a figure is of the best probabilities that a run has, so that objectives can be compared.
    calibration = {view: one for view, one in metrics.get("calibration", {}).items() if one["count"]}
    for key in ("ece", "brier"):
        found |= {f"calibration.{view}.{key}": {"": one[key]} for view, one in calibration.items()}
        if best := calibration.get("marginals") or calibration.get("local"):
            found[f"calibration.{key}"] = {"": best[key]}
    return found


class SweepResults:
    def __init__(self, names: Sequence[str], results: Mapping[Cell, Mapping[str, Any]], metrics: Sequence[str]) -> None:
        self._names, self.metrics = list(names), list(dict.fromkeys(metrics))
        self._runs: dict[Values, list[dict[str, dict[str, float]]]] = defaultdict(list)
        for cell, run in results.items():
            self._runs[cell.values].append(known := figures(run))
            if missing := [metric for metric in metrics if metric not in known]:
                hint = did_you_mean(missing[0], known, "Try all.macro_f1.")
                raise InputError(f"the runs have no figure `{missing[0]}`", hint=f"{hint} The finished runs are kept.")

    def _columns(self, metrics: Sequence[str]) -> list[tuple[str, str]]:
        first = next(iter(self._runs.values()))[0]
        return [(metric, view) for metric in dict.fromkeys(metrics) for view in first[metric]]

    def _spread(self, values: Values, metric: str, view: str) -> tuple[float, float]:
        """The mean and the sample standard deviation over seeds."""
        by_seed = [run[metric][view] for run in self._runs[values]]
        return fmean(by_seed), stdev(by_seed) if len(by_seed) > 1 else 0.0

    def rows(self, spelled: bool) -> list[list[str]]:
        """With `spelled`, a figure is `mean ± deviation`; without, it takes two columns."""
        columns = self._columns([*self.metrics, "seconds.train"])
        titles = [f"{metric} {view}".strip() for metric, view in columns]
        rows = [[*self._names, "seeds", *(titles if spelled else [f"{t} {s}" for t in titles for s in ("mean", "sd")])]]
        for values, runs in self._runs.items():
            row = [*(value for _, value in values), str(len(runs))]
            for metric, view in columns:
                mean, deviation = self._spread(values, metric, view)
                places = 1 if metric.startswith(("seconds", "violations")) else 4
                spread = f" ± {deviation:.{places}f}" if len(runs) > 1 else ""
                row += (
                    [f"{mean:.{places}f}{spread}"]
                    if spelled
                    else [repr(mean), repr(deviation) if len(runs) > 1 else ""]
                )
            rows.append(row)
        return rows

    def table(self) -> str:
        rows = self.rows(spelled=True)
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "".join("  ".join(map(str.ljust, row, widths)).rstrip() + "\n" for row in rows)

    def csv(self) -> str:
        text = io.StringIO()
        # A spreadsheet would take such a cell for a formula.
        csv.writer(text).writerows(
            [f"'{cell}" if re.match(r"[=+@\t\r]|-(?![\d.]+(e-?\d+)?$)", cell) else cell for cell in row]
            for row in self.rows(spelled=False)
        )
        return text.getvalue()

    def plot(self, metric: str, title: str) -> str:
        """The first varied name is the x axis, and each value of the others is a line."""
        spellings = [values[0][1] if values else "" for values in self._runs]
        numbers = [_number(spelling) for spelling in spellings]
        known = [number for number in numbers if number is not None]
        numeric = len(known) == len(numbers)
        lines = defaultdict(list)
        for values, spelling, number in zip(self._runs, spellings, numbers, strict=True):
            for _, view in reversed(self._columns([metric])):
                mean, deviation = self._spread(values, metric, view)
                x = number if numeric and number is not None else spelling
                lines[", ".join(filter(None, [*(value for _, value in values[1:]), view])) or metric].append(
                    Point(x, mean, mean - deviation, mean + deviation)
                )
        series = [
            Series(name, sorted(points, key=lambda p: p.x) if numeric else points) for name, points in lines.items()
        ]
        wide = numeric and min(known) > 0 and max(known) > 12 * min(known)
        axes: dict[str, Any] = {"x_label": "".join(self._names[:1]), "y_label": f"{metric}, mean ± sd"}
        return line_chart(
            series, title=title, x_scale="log" if wide else "linear" if numeric else "category", spread="bars", **axes
        )


def _number(text: str) -> float | None:
    return float(text) if re.fullmatch(r"-?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text) else None
