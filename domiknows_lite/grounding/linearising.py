"""Ground formulas as linear rows.

A part of a formula that is no literal gets a helper atom, an auxiliary variable that implies it. Helper atoms are
numbered after the frame's atoms.
"""

from __future__ import annotations

import numpy as np

from domiknows_lite.grounding.arrays import NO_INDICES, numbered, ranges
from domiknows_lite.grounding.ground_formulas import (
    AtLeast,
    Conjunction,
    Disjunction,
    Every,
    GroundFormula,
    GroundRule,
    Literals,
    Some,
)
from domiknows_lite.grounding.rows import Rows, stacked

LARGEST_COEFFICIENT = 100_000
"""A solver's tolerance times this is still far below 1. A row with a larger one is added up digit by digit."""
_BASE = 10


class Lineariser:
    """Collects the rows of the formulas that are added, and the gains of the helper atoms in them."""

    def __init__(self, atoms: int) -> None:
        self._axiom, self._next_atom = -1, atoms
        self._rows: list[Rows] = []
        self._helper_gains = [np.empty(0)]

    def result(self) -> tuple[Rows, np.ndarray]:
        return stacked(self._rows), np.concatenate(self._helper_gains)

    def add(self, rule: GroundRule) -> None:
        self._axiom = rule.axiom
        broken = [] if rule.weight is None else [self.helpers(len(rule.example), -rule.weight)]
        self._require(rule.formula, rule.example, broken)

    def helpers(self, count: int, gain: float = 0.0) -> np.ndarray:
        """The literals of some new helper atoms."""
        self._helper_gains.append(np.full(count, gain))
        self._next_atom += count
        return 2 * np.arange(self._next_atom - count, self._next_atom)

    def _require(self, formula: GroundFormula, example: np.ndarray, unless: list[np.ndarray]) -> None:
        """Make each formula true where none of its `unless` literals is."""
        if not len(example):
            return
        match formula:
            case Conjunction(children):
                for child in children:
                    self._require(child, example, unless)
            case Every(owner, body):
                self._require(body, example[owner], [literals[owner] for literals in unless])
            case AtLeast(terms, bound):
                literals = [self._literals(term.body, example[term.owner]) for term in terms]
                owner, weights = (np.concatenate([NO_INDICES, *(term[place] for term in terms)]) for place in (0, 2))
                self._at_least(example, owner, np.concatenate([NO_INDICES, *literals]), weights, bound, unless)
            case _:
                self._require_any(formula.children if isinstance(formula, Disjunction) else (formula,), example, unless)

    def _require_any(self, options: tuple[GroundFormula, ...], example: np.ndarray, unless: list[np.ndarray]) -> None:
        compound = [option for option in options if not isinstance(option, Literals)]
        unless = unless + [option.codes for option in options if isinstance(option, Literals)]
        if len(compound) == 1 and not isinstance(compound[0], Some):
            self._require(compound[0], example, unless)
            return
        owners, literals = [NO_INDICES], [NO_INDICES]
        for option in compound:
            if isinstance(option, Some):
                owners.append(option.owner)
                literals.append(self._literals(option.body, example[option.owner]))
            else:
                unless.append(self._literals(option, example))
        owner = np.concatenate(owners)
        self._emit(example, owner, np.concatenate(literals), np.ones(len(owner)), np.ones(len(example)), unless)

    def _literals(self, formula: GroundFormula, example: np.ndarray) -> np.ndarray:
        """For each formula, a literal that implies it."""
        if isinstance(formula, Literals):
            return formula.codes
        helpers = self.helpers(len(example))
        self._require(formula, example, [helpers + 1])
        return helpers

    def _at_least(
        self,
        example: np.ndarray,
        owner: np.ndarray,
        literals: np.ndarray,
        weights: np.ndarray,
        bound: np.ndarray,
        unless: list[np.ndarray],
    ) -> None:
        """Makes the numbers as small as they can be, and takes apart the rows where they are still too large."""
        count = len(example)
        if (weights == 1).all():
            self._emit(example, owner, literals, weights, np.minimum(bound, len(weights) + 1), unless)
            return
        total, divisor, largest = np.zeros((3, count), np.int64)
        np.add.at(total, owner, weights)
        np.gcd.at(divisor, owner, weights)
        divisor = np.maximum(divisor, 1)
        bound = -(-np.minimum(bound, total + 1) // divisor)
        weights = np.minimum(weights // divisor[owner], bound[owner])
        np.maximum.at(largest, owner, weights)
        is_large = (bound if unless else largest) > LARGEST_COEFFICIENT
        for rows, emit in ((~is_large, self._emit), (is_large, self._emit_by_digits)):
            if rows.any():
                kept, place = rows[owner], rows.cumsum() - 1
                exceptions = [codes[rows] for codes in unless]
                emit(example[rows], place[owner[kept]], literals[kept], weights[kept], bound[rows], exceptions)

    def _emit_by_digits(
        self,
        example: np.ndarray,
        owner: np.ndarray,
        literals: np.ndarray,
        weights: np.ndarray,
        bound: np.ndarray,
        unless: list[np.ndarray],
    ) -> None:
        """Long addition: the last digits must cover a carry, which is made of helper bits, and the rest the bound.

        The bound is first rounded up to a multiple of the base, and the same amount is added to the last digits.
        """
        count, largest = len(example), int(weights.max(initial=0))
        while largest >= _BASE:
            padding, digits = -bound % _BASE, weights % _BASE
            most = (np.bincount(owner, digits, count).astype(np.int64) + padding) // _BASE
            bit_owner, exponent = ranges(np.zeros(count, np.intp), np.frexp(most)[1].astype(np.intp))
            bits, values = self.helpers(len(bit_owner)), 2**exponent
            owner = np.concatenate([owner, bit_owner])
            needed = _BASE * np.bincount(bit_owner, values, count) - padding
            self._emit(example, owner, np.append(literals, bits + 1), np.append(digits, _BASE * values), needed, [])
            literals, weights = np.append(literals, bits), np.append(weights // _BASE, values)
            bound, largest = -(-bound // _BASE), largest // _BASE
        self._emit(example, owner, literals, weights, bound, unless)

    def _emit(
        self,
        example: np.ndarray,
        owner: np.ndarray,
        literals: np.ndarray,
        weights: np.ndarray,
        bound: np.ndarray,
        unless: list[np.ndarray],
    ) -> None:
        """One row per formula: the weights of its true literals reach `bound`, as any of its `unless` does alone."""
        count = len(example)
        owner = np.concatenate([owner, *[np.arange(count)] * len(unless)])
        atoms, negative = np.divmod(np.concatenate([literals, *unless]), 2)
        weights = np.concatenate([weights, *[bound] * len(unless)]).astype(float)
        bounds = np.bincount(owner, weights * negative, count) - bound.astype(float)
        # An atom can occur twice in a grounding, and a row holds it once.
        keys, places = numbered(owner * self._next_atom + atoms)
        coefficients = np.bincount(places, np.where(negative, weights, -weights), len(keys)).astype(float)
        owner, atoms = np.divmod(keys[coefficients != 0], self._next_atom)
        coefficients = coefficients[coefficients != 0]
        self._rows.append(Rows(owner, atoms, coefficients, bounds, example, np.full(count, self._axiom)))
