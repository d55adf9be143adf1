"""Line charts as SVG. The markup has no ids and no style sheet, so it is valid alone and inside any page."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from domiknows_lite.report.axes import category_axis, linear_axis, log_axis
from domiknows_lite.report.markup import Markup, tag

_INK, _MUTED, _GRID = "#1f2933", "#5b6773", "#e6eaee"
# Series differ in dash and marker as well as in colour.
_COLOURS = ("#1f66b0", "#c2600a", "#14876b", "#7c5cbf", "#b0306a", "#5b6773", "#8a7400")
_DASHES = (None, "6 4", "2 3", "9 3 2 3")
_MARKERS = (
    "m-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0 -7 0",
    "m-3 -3h6v6h-6z",
    "m0 -4.5l4.2 7.5h-8.4z",
    "m0 -4.5l4.5 4.5l-4.5 4.5l-4.5 -4.5z",
    "m0 4.5l4.2 -7.5h-8.4z",
)
_MOST_MARKERS = 30
_MARGIN, _LINE, _LETTER = 14, 18, 7
"""In pixels. A letter's width is a guess, as the viewer's font is unknown."""


@dataclass(frozen=True)
class Point:
    """`low` and `high` are the ends of the spread on the y axis, such as mean - sd and mean + sd."""

    x: float | str
    y: float
    low: float | None = None
    high: float | None = None


_CORNERS = Point(0, 0), Point(1, 1)


@dataclass(frozen=True)
class Series:
    name: str
    points: Sequence[Point]


def line_chart(
    series: Sequence[Series],
    *,
    x_label: str,
    y_label: str,
    title: str,
    x_scale: Literal["linear", "log", "category"] = "linear",
    spread: Literal["band", "bars"] = "band",
    y_from_zero: bool = False,
    diagonal: bool = False,
    width: int = 560,
    height: int = 300,
) -> Markup:
    """Draw one line for each `Series(name, [Point(x, y, low, high), ...])`, and return the SVG as a string.

    - `x_scale`: "linear" and "log" take numbers in any order, and "log" raises ValueError unless they are above 0.
      "category" spaces the values evenly as they first appear, and is used whenever an x is a string.
    - `spread`: how `low` and `high` are drawn. A series of one point always gets a bar.
    - `diagonal`: both axes run from 0 to 1, and a grey line marks where y equals x.
    - `width`, `height`: in pixels. The legend and slanted category names add to the height.

    A point whose y is NaN or infinite is left out. A series named "" has no legend entry. All strings are text.
    """
    finite = [Series(line.name, [point for point in line.points if math.isfinite(point.y)]) for line in series]
    if any(isinstance(point.x, str) for line in finite for point in line.points):
        x_scale = "category"
    chart = _Chart(finite, x_scale, y_from_zero, diagonal, width, height)
    return tag(
        "svg",
        tag("title", title),
        tag("rect", width=width, height=chart.height, fill="#fff"),
        _text(
            _MARGIN, 22, _clipped_in_middle(title, (width - _MARGIN) // 8), fill=_INK, font_size=14, font_weight="bold"
        ),
        chart.legend,
        chart.axes(x_label, y_label),
        chart.diagonal() if diagonal else None,
        [chart.spread(number, spread) for number in range(len(finite))],
        [chart.line(number) for number in range(len(finite))],
        xmlns="http://www.w3.org/2000/svg",
        width=width,
        height=chart.height,
        viewBox=f"0 0 {width} {chart.height}",
        role="img",
        font_family="Helvetica, Arial, sans-serif",
        font_size=12.5,
    )


class _Chart:
    def __init__(
        self, series: Sequence[Series], x_scale: str, y_from_zero: bool, diagonal: bool, width: int, height: int
    ) -> None:
        points = [point for line in series for point in line.points] + [*_CORNERS] * diagonal
        xs: list[Any] = [point.x for point in points]
        if x_scale == "category":
            self.x_axis = category_axis(xs)
        else:
            self.x_axis = log_axis(xs) if x_scale == "log" else linear_axis(xs, tight=True)
        self.y_axis = linear_axis([y for point in points for y in (point.y, *_ends(point))] + [0.0] * y_from_zero)
        self.points = [sorted(line.points, key=lambda point: self.x_axis.place(point.x)) for line in series]
        self.names = [line.name for line in series]
        self.left = _MARGIN + 24 + _LETTER * max(len(label) for _, label in self.y_axis.ticks)
        self.right = width - _MARGIN
        self.legend, self.top = self._legend()
        self.bottom = self.top + height - 92
        longest = _LETTER * max((len(label) for _, label in self.x_axis.ticks), default=0)
        self.slanted = longest * len(self.x_axis.ticks) > self.right - self.left
        self.height = self.bottom + 50 + (round(min(longest, 24 * _LETTER) * 0.7) if self.slanted else 0)

    def _legend(self) -> tuple[list[Markup], int]:
        """The entries, in as many lines as they need, and where the plot can begin."""
        marks, x, y = [], _MARGIN, 42
        for number, name in enumerate(self.names):
            if not name:
                continue
            label = _clipped_in_middle(name, (self.right - 50) // _LETTER)
            needed = 46 + _LETTER * len(label)
            if x > _MARGIN and x + needed > self.right:
                x, y = _MARGIN, y + _LINE
            marks += [_stroke(number, f"M{x} {y}h28"), _marker(number, x + 14, y, name), _text(x + 34, y + 4, label)]
            x += needed
        return marks, y + 20 * bool(marks)

    def _x(self, place: float) -> float:
        return round(self.left + place * (self.right - self.left), 1)

    def _y(self, place: float) -> float:
        return round(self.bottom - place * (self.bottom - self.top), 1)

    def _at(self, point: Point, y: float) -> tuple[float, float]:
        return self._x(self.x_axis.place(point.x)), self._y(self.y_axis.place(y))

    def axes(self, x_label: str, y_label: str) -> list[Markup]:
        marks = []
        for place, label in self.y_axis.ticks:
            y = self._y(place)
            marks.append(tag("path", d=f"M{self.left} {y}H{self.right}", stroke=_GRID))
            marks.append(_text(self.left - 7, y + 4, label, text_anchor="end"))
        marks.append(tag("path", d=f"M{self.left} {self.bottom}H{self.right}", stroke=_MUTED))
        for place, label in self.x_axis.ticks:
            x, y = self._x(place), self.bottom + 18
            marks.append(tag("path", d=f"M{x} {self.bottom}v4", stroke=_MUTED))
            if self.slanted:
                fitting = _clipped_in_middle(label, min(24, int(x / 0.7 / _LETTER)))
                marks.append(_text(x, y, fitting, text_anchor="end", transform=f"rotate(-45 {x} {y})"))
            else:
                marks.append(_text(x, y, label, text_anchor="middle"))
        return [
            *marks,
            _text(self._x(0.5), self.height - 12, x_label, text_anchor="middle"),
            _text(-self._y(0.5), _MARGIN + 9, y_label, text_anchor="middle", transform="rotate(-90)"),
        ]

    def diagonal(self) -> Markup:
        steps = _steps([self._at(corner, corner.y) for corner in _CORNERS])
        return tag("path", d=steps, stroke=_MUTED, stroke_opacity=0.6, class_="diagonal")

    def spread(self, number: int, style: str) -> Markup | None:
        points, colour = self.points[number], _colour(number)
        ends = [[self._at(point, y) for y in _ends(point)] for point in points]
        if all(low == high for low, high in ends):
            return None
        if style == "band" and len(points) > 1:
            outline = [low for low, _ in ends] + [high for _, high in reversed(ends)]
            return tag("path", d=_steps(outline) + "z", fill=colour, fill_opacity=0.15, class_="band")
        bars = "".join(f"M{x - 4:g} {low}h8m-4 0V{high}m-4 0h8" for (x, low), (_, high) in ends if low != high)
        return tag("path", d=bars, fill="none", stroke=colour, stroke_width=1.2, class_="bars")

    def line(self, number: int) -> list[Markup]:
        points, name = self.points[number], self.names[number]
        marks = [_stroke(number, _steps([self._at(point, point.y) for point in points]))] if len(points) > 1 else []
        for point in points[:: math.ceil(len(points) / _MOST_MARKERS) or 1]:
            tip = f"{name} at {point.x}: {point.y:.4g}".lstrip()
            marks.append(_marker(number, *self._at(point, point.y), tip))
        return marks


def _ends(point: Point) -> list[float]:
    return [end if end is not None and math.isfinite(end) else point.y for end in (point.low, point.high)]


def _steps(corners: Sequence[tuple[float, float]]) -> str:
    return "M" + "L".join(f"{x} {y}" for x, y in corners)


def _colour(number: int) -> str:
    return _COLOURS[number % len(_COLOURS)]


def _stroke(number: int, steps: str) -> Markup:
    dashes = _DASHES[number % len(_DASHES)]
    return tag("path", d=steps, fill="none", stroke=_colour(number), stroke_width=1.8, stroke_dasharray=dashes)


def _marker(number: int, x: float, y: float, tip: str) -> Markup:
    return tag("path", tag("title", tip), d=f"M{x} {y}{_MARKERS[number % len(_MARKERS)]}", fill=_colour(number))


def _text(x: float, y: float, text: str, fill: str = _MUTED, **attributes: str | float) -> Markup:
    return tag("text", text, x=x, y=y, fill=fill, **attributes)


def _clipped_in_middle(text: str, most: int) -> str:
    """The middle goes, as the values of one setting tend to differ at their ends."""
    end = max(most // 2, 1)
    return text if len(text) <= most else f"{text[: end - 1]}…{text[-end:]}"
