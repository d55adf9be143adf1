"""Where values lie along a chart's axis, and which of them get a tick."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

_ABOUT_TICKS = 5


@dataclass(frozen=True)
class Axis:
    place: Callable[[Any], float]
    """From 0 at the start of the axis to 1 at its end."""
    ticks: list[tuple[float, str]]
    """Each tick's place and label."""


def linear_axis(values: Sequence[float], *, tight: bool = False) -> Axis:
    """Ticks at multiples of 1, 2 or 5. The axis ends on ticks, or close to the values if `tight`."""
    low, high = min(values, default=0), max(values, default=1)
    if math.isclose(low, high):
        if tight:
            return Axis(lambda _: 0.5, [(0.5, f"{low:g}")])
        reach = abs(low) / 10
        low, high = (low - reach, high + reach) if reach else (0, 1)
    power = 10.0 ** math.floor(math.log10((high - low) / _ABOUT_TICKS))
    step = next(power * factor for factor in (1, 2, 5, 10) if (high - low) / (power * factor) <= _ABOUT_TICKS + 1)
    if tight and all(value == int(value) for value in values):
        step = max(step, 1)
    # Rounding keeps 0.3 / 0.1 from falling just short of a tick.
    start, end = round(low / step, 6), round(high / step, 6)
    if tight:
        multiples = range(math.ceil(start), math.floor(end) + 1)
        low, high = _padded(low, high)
    else:
        multiples = range(math.floor(start), math.ceil(end) + 1)
        low, high = multiples[0] * step, multiples[-1] * step

    def place(value: float) -> float:
        return (value - low) / (high - low)

    return Axis(place, [(place(multiple * step), _tick_label(multiple * step, step)) for multiple in multiples])


def log_axis(values: Sequence[float]) -> Axis:
    if any(value <= 0 for value in values):
        raise ValueError(f"a log axis needs values above 0, not {min(values):g}")
    distinct = sorted(set(values)) or [1.0]
    if len(distinct) == 1:
        return Axis(lambda _: 0.5, [(0.5, f"{distinct[0]:g}")])
    low, high = _padded(math.log10(distinct[0]), math.log10(distinct[-1]))

    def place(value: float) -> float:
        return (math.log10(value) - low) / (high - low)

    for factors in ((1,), (1, 2, 5)):
        round_values = (factor * 10.0**power for power in range(math.floor(low), math.ceil(high)) for factor in factors)
        if len(ticks := [value for value in round_values if 0 <= place(value) <= 1]) >= 3:
            break
    else:
        ticks = distinct
    return Axis(place, [(place(value), f"{value:g}") for value in ticks[:: math.ceil(len(ticks) / 7)]])


def category_axis(values: Sequence[float | str]) -> Axis:
    """Evenly spaced, in the order of first appearance."""
    distinct = list(dict.fromkeys(values))
    places = {value: (number + 0.5) / len(distinct) for number, value in enumerate(distinct)}
    return Axis(places.__getitem__, [(place, str(value)) for value, place in places.items()])


def _padded(low: float, high: float) -> tuple[float, float]:
    margin = (high - low) * 0.04
    return low - margin, high + margin


def _tick_label(value: float, step: float) -> str:
    if not 1e-5 <= step < 1e6:
        return f"{value:.10g}"
    return f"{value:,.{max(0, -math.floor(math.log10(step) + 1e-9))}f}"
