"""Ground formulas as linear rows.

A part of a formula that is no literal gets a helper atom, an auxiliary variable that implies it. Helper atoms are
numbered after the frame's atoms.
"""

from __future__ import annotations

import numpy as np

from domiknows_lite.grounding.arrays import NO_INDICES
from domiknows_lite.grounding.ground_formulas import (
    AtLeast,
    Conjunction,
    Disjunction,
    Every,
    Exactly,
    GroundFormula,
    GroundRule,
    Literals,
    Some,
)
from domiknows_lite.grounding.large_sums import LARGEST_COEFFICIENT, LargeSums, add_large_sums
from domiknows_lite.grounding.row_builder import RowBuilder, Sums
from domiknows_lite.grounding.rows import Rows


class Lineariser:
    """Collects the rows of the formulas that are added, and the gains of the helper atoms in them."""

    def __init__(self, atoms: int) -> None:
        self._rows, self._large = RowBuilder(atoms), list[LargeSums]()
        self.helpers = self._rows.helpers

    def result(self) -> tuple[Rows, np.ndarray]:
        add_large_sums(self._rows, self._large)
        self._large = []
        return self._rows.result()

    def add(self, rule: GroundRule) -> None:
        self._rows.axiom = rule.axiom
        broken = [] if rule.weight is None else [self.helpers(len(rule.example), -rule.weight)]
        self._require(rule.formula, rule.example, broken)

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
            case AtLeast(terms, bound) | Exactly(terms, bound):
                literals = [self._literals(term.body, example[term.owner]) for term in terms]
                for place, negation in enumerate(formula.negations if isinstance(formula, Exactly) else ()):
                    if not isinstance(negation, Literals):  # in an equation a helper must also be implied
                        self._require(negation, example[terms[place].owner], [literals[place]])
                columns = [term.owner for term in terms], literals, [term.weights for term in terms]
                owner, codes, weights = (np.concatenate([NO_INDICES, *pieces]) for pieces in columns)
                self._compare(Sums(example, owner, codes, weights, bound, unless), isinstance(formula, Exactly))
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
                for body in option.body.children if isinstance(option.body, Disjunction) else (option.body,):
                    owners.append(option.owner)
                    literals.append(self._literals(body, example[option.owner]))
            else:
                unless.append(self._literals(option, example))
        owner = np.concatenate(owners)
        self._rows.add(
            Sums(example, owner, np.concatenate(literals), np.ones_like(owner), np.ones_like(example), unless)
        )

    def _literals(self, formula: GroundFormula, example: np.ndarray) -> np.ndarray:
        """For each formula, a literal that implies it."""
        if isinstance(formula, Literals):
            return formula.codes
        helpers = self.helpers(len(example))
        self._require(formula, example, [helpers + 1])
        return helpers

    def _compare(self, sums: Sums, exact: bool) -> None:
        """Makes the numbers as small as they can be, and sets aside the sums where they are still too large."""
        if not exact and (sums.weights == 1).all():
            self._rows.add(sums._replace(bound=np.minimum(sums.bound, len(sums.weights) + 1)))
            return
        total, divisor = sums.by_sum(np.add), np.maximum(sums.by_sum(np.gcd), 1)
        is_impossible = (sums.bound > total) | (exact & ((sums.bound < 0) | (sums.bound % divisor != 0)))
        bound = np.where(is_impossible, 1, -(-sums.bound // divisor))
        sums = sums._replace(weights=sums.weights // divisor[sums.owner] * ~is_impossible[sums.owner], bound=bound)
        capped = sums._replace(weights=np.minimum(sums.weights, bound[sums.owner] + exact))
        is_large = capped.by_sum(np.add if sums.unless else np.maximum) > LARGEST_COEFFICIENT
        self._rows.add(capped.take(~is_large), exact)
        if is_large.any():
            self._large.append(LargeSums(sums.take(is_large), exact, self._rows.axiom))
