"""Charts are valid SVG, with round ticks and each point where its values put it."""

import math
import random
import re
from xml.etree import ElementTree

import pytest
from report.made_up_runs import MARKUP

from domiknows_lite.report.axes import linear_axis, log_axis
from domiknows_lite.report.charts import Point, Series, line_chart

SVG = "{http://www.w3.org/2000/svg}"


def chart(*points, **options):
    return ElementTree.fromstring(line_chart([Series("s", points)], x_label="x", y_label="y", title="t", **options))


def markers(root):
    paths = (path for path in root.iter(SVG + "path") if " at " in path.findtext(SVG + "title", ""))
    return [tuple(map(float, re.match(r"M(\S+) ([\d.]+)", path.get("d")).groups())) for path in paths]


def labels(axis):
    return [label for _, label in axis.ticks]


def test_ticks_are_round():
    assert labels(linear_axis([0.31, 0.68])) == ["0.3", "0.4", "0.5", "0.6", "0.7"]
    assert labels(linear_axis([-900, 1900])) == ["-1,000", "-500", "0", "500", "1,000", "1,500", "2,000"]
    assert labels(linear_axis([1, 2], tight=True)) == ["1", "2"]
    assert labels(log_axis([0.001, 1])) == ["0.001", "0.01", "0.1", "1"]
    assert labels(log_axis([10, 60])) == ["10", "20", "50"]


@pytest.mark.parametrize("tight", [False, True])
def test_any_range_has_a_few_distinct_ticks_and_holds_its_values(tight):
    draw = random.Random(0)
    for _ in range(500):
        scale = 10.0 ** draw.randint(-9, 12)
        values = [draw.uniform(-1, 1) * scale for _ in range(2)]
        axis = linear_axis(values, tight=tight)
        assert 2 <= len(set(labels(axis))) == len(axis.ticks) <= 8
        assert all(-1e-6 <= axis.place(value) <= 1 + 1e-6 for value in values)


@pytest.mark.parametrize(
    ("xs", "scale"), [((2, 4, 6), "linear"), ((1, 10, 100), "log"), ((9, 1, 50), "category"), ("zab", "linear")]
)
def test_each_scale_spaces_its_own_steps_evenly(xs, scale):
    first, second, third = markers(chart(*map(Point, xs, (0, 1, 2)), x_scale=scale))
    assert first[0] < second[0] and first[1] > second[1]
    assert second == pytest.approx([(a + b) / 2 for a, b in zip(first, third, strict=True)], abs=0.1)


def test_a_log_axis_refuses_zero():
    with pytest.raises(ValueError, match="above 0"):
        chart(Point(0, 1), Point(1, 1), x_scale="log")


@pytest.mark.parametrize("spread", ["band", "bars"])
def test_the_spread_is_drawn_and_fits_the_axis(spread):
    root = chart(Point(1, 5, 0, 10), Point(2, 6), spread=spread)
    assert root.find(f"{SVG}path[@class='{spread}']") is not None
    assert {"0", "10"} <= {text.text for text in root.iter(SVG + "text")}


def test_no_points_one_point_and_values_that_are_not_numbers():
    assert markers(chart()) == markers(chart(x_scale="log")) == markers(chart(x_scale="category")) == []
    assert len(markers(chart(Point(1, 0)))) == 1
    assert len(markers(chart(Point(1, math.nan), Point(2, 1, math.nan, math.inf), Point(3, 1)))) == 2


def test_markup_in_any_label_stays_text():
    svg = line_chart([Series(MARKUP, [Point(MARKUP, 1)])], x_label=MARKUP, y_label=MARKUP, title=MARKUP + "\0")
    root = ElementTree.fromstring(svg)
    assert {element.tag.removeprefix(SVG) for element in root.iter()} == {"svg", "title", "rect", "text", "path"}
    assert MARKUP in {text.text for text in root.iter(SVG + "text")}
