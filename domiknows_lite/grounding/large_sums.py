"""Sums with coefficients so large that a solver's tolerance would hide a wrong total, as rows with small ones."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from domiknows_lite.grounding.arrays import numbered, ranges
from domiknows_lite.grounding.row_builder import RowBuilder, Sums

LARGEST_COEFFICIENT = 10_000
"""A solver's tolerance times this is still far below 1."""
_BASE = 10
_DIGIT_WEIGHTS = (1, 2, 4, 2)
"""Four bits with these weights make each decimal digit, and nothing more."""
_LARGEST_SHARED = 10**17


class LargeSums(NamedTuple):
    sums: Sums
    exact: bool
    axiom: int


class _Use(NamedTuple):
    """One sum is `offset` plus, or with `sign` -1 minus, a sum that others may share."""

    group: int
    row: int
    sign: int
    offset: int


def add_large_sums(rows: RowBuilder, groups: Sequence[LargeSums]) -> None:
    """A sum that is bounded from both sides is added up once, and both bounds are put on its digits.

    Added up twice, only multipliers as large as the coefficients would connect the two, and solvers then go wrong.
    """
    alone = [np.ones(len(group.sums.example), bool) for group in groups]
    for (literals, weights), uses in _uses_by_sum(groups).items():
        if len({use.sign for use in uses}) > 1 and sum(weights) < _LARGEST_SHARED:
            first = groups[uses[0].group]
            rows.axiom, example = first.axiom, first.sums.example[[uses[0].row]]
            bits, values = _digits_of(rows, example, np.array(literals), np.array(weights))
            for use in uses:
                sums, exact, rows.axiom = groups[use.group]
                alone[use.group][use.row] = False
                bound = sums.bound[[use.row]] - use.offset + (use.sign < 0) * values.sum()
                unless = [codes[[use.row]] for codes in sums.unless]
                _add_by_digits(
                    rows, Sums(example, np.zeros_like(bits), bits + (use.sign < 0), values, bound, unless), exact
                )
    for group, kept in zip(groups, alone, strict=True):
        if kept.any():
            rows.axiom = group.axiom
            _add_by_digits(rows, group.sums.take(kept), group.exact)


def _uses_by_sum(groups: Sequence[LargeSums]) -> dict[tuple[tuple[int, ...], tuple[int, ...]], list[_Use]]:
    """By the literals and weights of a sum in a standard form: sorted by atom, with the first literal positive."""
    uses = defaultdict(list)
    for number, (sums, _, _) in enumerate(groups):
        order = sums.owner.argsort(kind="stable")
        for row, terms in enumerate(np.split(order, np.flatnonzero(np.diff(sums.owner[order])) + 1)):
            (atoms, places), is_negated = numbered(sums.literals[terms] // 2), sums.literals[terms] % 2 == 1
            signed = np.zeros(len(atoms), np.int64)
            np.add.at(signed, places, np.where(is_negated, -1, 1) * sums.weights[terms])
            atoms, signed = atoms[signed != 0], signed[signed != 0]
            sign = -1 if len(signed) and signed[0] < 0 else 1
            flipped = sign * signed < 0
            offset = sums.weights[terms][is_negated].sum() + signed[flipped].sum()
            key = tuple((2 * atoms + flipped).tolist()), tuple(np.abs(signed).tolist())
            uses[key].append(_Use(number, row, sign, int(offset)))
    return uses


def _digits_of(
    rows: RowBuilder, example: np.ndarray, literals: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Helper literals, and their weights, that spell out one sum in decimal digits."""
    values = np.outer(_BASE ** np.arange(len(str(weights.sum()))), _DIGIT_WEIGHTS).ravel()
    bits, owner = rows.helpers(len(values)), np.zeros(len(literals) + len(values), np.intp)
    both = np.append(literals, bits + 1), np.append(weights, values)
    _add_by_digits(rows, Sums(example, owner, *both, values.sum(keepdims=True), []), exact=True)
    return bits, values


def _add_by_digits(rows: RowBuilder, sums: Sums, exact: bool) -> None:
    """Long addition: the last digits make a carry, which is some helper bits, and the carry joins the rest.

    The bound is first rounded up to a multiple of the base, and the same amount is added to the last digits.
    """
    count, largest = len(sums.example), int(sums.weights.max())
    while largest >= _BASE:
        padding, digits = -sums.bound % _BASE, sums._replace(weights=sums.weights % _BASE)
        most = (digits.by_sum(np.add) + padding) // _BASE
        bit_owner, exponent = ranges(np.zeros(count, np.intp), np.frexp(most)[1].astype(np.intp))
        bits, values, owner = rows.helpers(len(bit_owner)), 2**exponent, np.append(sums.owner, bit_owner)
        needed = _BASE * np.bincount(bit_owner, values, count).astype(np.int64) - padding
        last = np.append(sums.literals, bits + 1), np.append(digits.weights, _BASE * values), needed
        # A carry of zero is never too much, so only an equation needs its exceptions here.
        rows.add(Sums(sums.example, owner, *last, sums.unless if exact else []), exact)
        rest = np.append(sums.literals, bits), np.append(sums.weights // _BASE, values), -(-sums.bound // _BASE)
        sums, largest = Sums(sums.example, owner, *rest, sums.unless), largest // _BASE
    rows.add(sums, exact)
