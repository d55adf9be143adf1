"""The `summary` figures, and the tables that a program's methods add."""

from __future__ import annotations

import re

from domiknows_lite.report.charts import Point, Series, line_chart
from domiknows_lite.report.figures import Figure, all_figures, cells_of, suited_figures
from domiknows_lite.report.markup import Content, Markup, tag
from domiknows_lite.report.parts import Metrics, change, collapsed, headings, long_table, row, table

_MOST_ROWS, _MOST_LINES = 20, 7
_NUMBERED = re.compile(r"(\D*?)\s*([0-9]{1,9})")


def whole_output_scores(metrics: Metrics) -> Content:
    """The section on whole outputs, or None for a program that is scored only label by label."""
    suited, tables = suited_figures(metrics), metrics.get("tables") or {}
    if not suited and not tables:
        return None
    others = [figure for figure in all_figures(metrics) if figure not in suited and not metrics.get("unlabelled")]
    return (
        _figures(suited) if suited else None,
        collapsed("Other figures, which may not suit this task", _figures(others)) if others else None,
        [(tag("h3", title), _table(title, figures)) for title, figures in tables.items() if figures],
    )


def _figures(figures: list[Figure]) -> Markup:
    def cells(figure: Figure) -> list[Content]:
        value = f"{figure.value:.3f}"
        if figure.key.startswith("auprc"):  # of the scores, which inference leaves as they are
            return [value, "", ""]
        if figure.local is None:
            return ["", tag("b", value), ""]
        return [f"{figure.local:.3f}", tag("b", value), change(figure.local, figure.value)]

    return table(
        headings("Figure", "local", "inferred", "change"), [row(figure.name, *cells(figure)) for figure in figures]
    )


def _table(title: str, figures: dict[str, dict[str, float]]) -> Content:
    columns, rows = cells_of(figures)
    numbers = long_table(headings("", *columns), [row(*cells) for cells in rows], _MOST_ROWS)
    return tag("div", chart, tag("div", numbers), class_="charts") if (chart := _chart(title, figures)) else numbers


def _chart(title: str, figures: dict[str, dict[str, float]]) -> Content:
    """Where the rows are steps, such as `depth 0` and `depth 1`, the columns of scores are also lines."""
    steps = {name: match for name in figures if (match := _NUMBERED.fullmatch(name))}
    if len(steps) < 3 or len(labels := {match[1] for match in steps.values()}) > 1:
        return None
    points: dict[str, list[Point]] = {}
    for name, match in steps.items():
        for column, value in figures[name].items():
            if value is not None:
                points.setdefault(column, []).append(Point(int(match[2]), value))
    series = [Series(name, line) for name, line in points.items() if all(0 <= point.y <= 1 for point in line)]
    if not 0 < len(series) <= _MOST_LINES:
        return None
    x_label = labels.pop() or title.partition(" by ")[2]
    return line_chart(series, x_label=x_label, y_label="score", title=title, width=460, height=250)
