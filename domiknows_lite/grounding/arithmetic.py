"""The summands of terms as exact integers.

Whole numbers are taken as they are. In an example where a term has a fraction in it, everything is first multiplied
by a power of ten and rounded, to 14 significant digits of the largest total possible. So 0.1 + 0.2 equals 0.3, and a
solver and the check of its answer see the same numbers.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import NamedTuple, Protocol, Self

import numpy as np

from domiknows_lite.grounding.attributes import LARGEST_WHOLE, Attributes
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.grounding.groundings import Groundings
from domiknows_lite.grounding.normal_form import Linear, Literal, Node, Summand, Total
from domiknows_lite.ontology import formulas as f

_LARGEST_SCALED = 2.0**49
"""Far enough below 2^53 that the error of a few float products is rounded away."""
_LARGEST_SUM = 2.0**61
"""Of all the coefficients of one side, so that those of both fit in 64 bits."""


class Bounds(Protocol):
    """What arithmetic needs of an `Interpretation`."""

    surely: np.ndarray
    possibly: np.ndarray

    def with_bounds(self, surely: np.ndarray, possibly: np.ndarray) -> Self: ...

    def atoms(self, literal: Literal, groundings: Groundings) -> np.ndarray: ...

    def matches(self, node: Node, variables: Collection[str], groundings: Groundings) -> Groundings: ...


class GroundSummand(NamedTuple):
    """Each of `matches` adds its coefficient where the summand's guard holds of it, and its atom if there are any."""

    summand: Summand
    matches: Groundings
    coefficients: np.ndarray
    atoms: np.ndarray | None
    """The member of a choice that each match stands for."""


class TooLarge(Exception):
    """A term of this example of the frame may pass 2^53."""

    def __init__(self, example: int) -> None:
        self.example = example


class Arithmetic:
    """For one frame."""

    def __init__(self, frame: Frame, attributes: Attributes) -> None:
        self._frame, self.attributes = frame, attributes
        self._extents: dict[Total, tuple[np.ndarray, np.ndarray]] = {}

    def difference(self, linear: Linear, groundings: Groundings, bounds: Bounds) -> Iterator[GroundSummand]:
        """The terms of `left - right` that may be added."""
        scale = self.scale(linear.left, linear.right)
        yield from self._terms(linear.left, groundings, bounds, scale)
        for term in self._terms(linear.right, groundings, bounds, scale):
            yield term._replace(coefficients=-term.coefficients)

    def least_difference(self, linear: Linear, groundings: Groundings, bounds: Bounds) -> np.ndarray:
        """A lower bound on `left - right` in each grounding, which is exact where every atom is known."""
        if bounds.surely is bounds.possibly:
            return _sums(self.difference(linear, groundings, bounds), len(groundings))
        certain = bounds.with_bounds(bounds.possibly, bounds.surely)
        raised = _sums(self.difference(linear, groundings, certain), len(groundings), sign=1)
        return raised + _sums(self.difference(linear, groundings, bounds), len(groundings), sign=-1)

    def value(self, total: Total, groundings: Groundings, bounds: Bounds) -> np.ndarray:
        """The term in each grounding, as a float. Every atom that it uses must be known."""
        scale = self.scale(total)
        return _sums(self._terms(total, groundings, bounds, scale), len(groundings)) / scale[groundings.example]

    def _terms(
        self, total: Total, groundings: Groundings, bounds: Bounds, scale: np.ndarray
    ) -> Iterator[GroundSummand]:
        if (doubtful := self._extent(total)[0][groundings.example] >= LARGEST_WHOLE).any():
            self._refuse_if_too_large(total, groundings.take(doubtful), bounds)
        for summand in total.summands:
            matches = bounds.matches(summand.guard, summand.variables, groundings)
            products = self._products(summand, matches, bounds, scale[matches.example])
            if not (members := summand.members):
                yield GroundSummand(summand, matches, products, None)
                continue
            parents = bounds.atoms(members.parent, matches)[:, None]
            atoms = parents + np.array(members.columns) - members.parent.column
            atoms = np.where(parents == self._frame.absent, parents, atoms)
            match, member = bounds.possibly[atoms].nonzero()
            coefficients = products[match] * np.array(members.numbers, np.int64)[member]
            yield GroundSummand(summand, matches.take(match), coefficients, atoms[match, member])

    def _factors(self, summand: Summand, matches: Groundings, bounds: Bounds) -> np.ndarray:
        """By factor and match."""
        factors = np.ones((len(summand.factors), len(matches)))
        for row, factor in zip(factors, summand.factors, strict=True):
            if isinstance(factor, Total):
                row[:] = self.value(factor, matches, bounds.with_bounds(*self._things()))
            elif isinstance(factor, f.Constant):
                row[:] = factor.value
            else:
                row[:] = self.attributes.numbers(factor, matches.items, matches.example)
        return factors

    def _products(self, summand: Summand, matches: Groundings, bounds: Bounds, scale: np.ndarray) -> np.ndarray:
        factors = self._factors(summand, matches, bounds)
        rounded = np.rint(factors.prod(axis=0) * scale).astype(np.int64)
        return np.where((scale == 1) & (factors % 1 == 0).all(axis=0), factors.astype(np.int64).prod(axis=0), rounded)

    def _things(self) -> tuple[np.ndarray, np.ndarray]:
        """Bounds under which only `thing` holds, which is the one concept that a factor may use."""
        things = np.zeros(self._frame.size, bool)
        self._frame.items.view(things)[:, 0] = True
        return things, things

    def scale(self, *totals: Total) -> np.ndarray:
        """For each example, the power of ten that these terms are multiplied by."""
        largest, whole = zip(*map(self._extent, totals), strict=True)
        digits = np.floor(np.log10(_LARGEST_SCALED / np.max(largest, axis=0).clip(1e-9, _LARGEST_SCALED)))
        return np.where(np.all(whole, axis=0), 1.0, 10.0 ** digits.clip(max=22))

    def _extent(self, total: Total) -> tuple[np.ndarray, np.ndarray]:
        """For each example, a quick upper bound on the term's magnitude, and whether all its numbers are whole."""
        if total not in self._extents:
            items = np.diff(self._frame.items.starts).astype(float)
            largest, whole = np.zeros(len(items)), np.ones(len(items), bool)
            for summand in total.summands:
                product = items ** len(summand.variables) * _largest_number(summand)
                for factor in summand.factors:
                    if isinstance(factor, f.Constant):
                        magnitude, is_whole = (
                            np.abs(np.array(factor.value, float)),
                            np.array(factor.value, float) % 1 == 0,
                        )
                    else:
                        magnitude, is_whole = (
                            self._extent(factor) if isinstance(factor, Total) else self.attributes.extent(factor)
                        )
                    product, whole = np.minimum(product * magnitude, 1e200), whole & is_whole
                largest += product
            self._extents[total] = largest, whole
        return self._extents[total]

    def _refuse_if_too_large(self, total: Total, groundings: Groundings, bounds: Bounds) -> None:
        """Whatever the decisions may be, neither the positive summands nor the negative ones may pass 2^53."""
        anything = np.arange(self._frame.size) != self._frame.absent
        bounds, count = bounds.with_bounds(np.zeros_like(anything), anything), len(groundings)
        rough, exact = np.zeros(count), np.zeros((2, count), np.int64)
        for summand in total.summands:
            matches = bounds.matches(summand.guard, summand.variables, groundings)
            numbers = summand.members.numbers if summand.members else (1,)
            with np.errstate(over="ignore"):
                magnitudes = np.abs(self._factors(summand, matches, bounds)).prod(axis=0)
            rough += np.bincount(matches.origin, magnitudes * max(float(sum(map(abs, numbers))), 1), count)
            if not (rough <= _LARGEST_SUM).all():
                raise TooLarge(groundings.example[(rough <= _LARGEST_SUM).argmin()])
            ends = self._products(summand, matches, bounds, np.ones(len(matches)))[:, None] * [
                min(numbers),
                max(numbers),
                0,
            ]
            np.add.at(exact[0], matches.origin, ends.max(axis=1))
            np.add.at(exact[1], matches.origin, -ends.min(axis=1))
        if (over := exact.max(axis=0) > LARGEST_WHOLE).any():
            raise TooLarge(groundings.example[over.argmax()])


def _largest_number(summand: Summand) -> float:
    return float(max(1, *map(abs, summand.members.numbers))) if summand.members else 1.0


def _sums(terms: Iterator[GroundSummand], count: int, sign: int = 0) -> np.ndarray:
    """For each of `count` groundings, the total of its coefficients or, with `sign`, of those with that sign."""
    sums = np.zeros(count, np.int64)
    for _, matches, coefficients, _ in terms:
        np.add.at(sums, matches.origin, coefficients * (sign * coefficients >= 0))
    return sums
