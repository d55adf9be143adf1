"""Ground formulas as linear rows.

A literal is coded as twice its atom, plus one if it is negated. A part of a formula that is no literal gets a helper
atom, an auxiliary variable that implies it. Helper atoms are numbered after the frame's atoms.
"""

from __future__ import annotations

import numpy as np

from domiknows_lite.grounding.arrays import numbered
from domiknows_lite.grounding.matching import Groundings, Interpretation
from domiknows_lite.grounding.normal_form import (
    All,
    Any,
    Cardinality,
    CompiledRule,
    Literal,
    Node,
    Test,
    conjuncts,
    joined,
    negated,
)
from domiknows_lite.grounding.rows import Rows

_Terms = tuple[np.ndarray, np.ndarray]
"""The grounding that each literal belongs to, and the literals."""


class Lineariser:
    """Collects the `rows` of the groundings that are added, and the gains of the helper atoms in them."""

    def __init__(self, interpretation: Interpretation) -> None:
        self._interpretation = interpretation
        self._axiom = -1
        self._next_atom = interpretation.frame.size
        self.rows: list[Rows] = []
        self.helper_gains: list[np.ndarray] = []

    def add(self, rule: CompiledRule, groundings: Groundings) -> None:
        self._axiom = rule.axiom
        weight = rule.rule.weight
        self._require(rule.holds, groundings, [] if weight is None else [self._helpers(len(groundings), -weight)])

    def _helpers(self, count: int, gain: float = 0.0) -> np.ndarray:
        self.helper_gains.append(np.full(count, gain))
        self._next_atom += count
        return 2 * np.arange(self._next_atom - count, self._next_atom)

    def _require(self, node: Node, groundings: Groundings, unless: list[np.ndarray]) -> None:
        """Make the node true of each grounding where none of the `unless` literals is."""
        if not len(groundings):
            return
        match node:
            case All(children):
                for child in children:
                    self._require(child, groundings, unless)
            case Cardinality(at_most=True, bound=0):
                matches, body = self._range_of(node, groundings)
                self._require(negated(body), matches, [literals[matches.origin] for literals in unless])
            case Cardinality(at_most=at_most, bound=bound):
                matches, body = self._range_of(node, groundings)
                sizes = np.bincount(matches.origin, minlength=len(groundings))
                literals = self._literal(negated(body) if at_most else body, matches)
                needed = np.clip(sizes - bound if at_most else bound, 0, sizes + 1)
                self._emit(groundings, [(matches.origin, literals)], needed, unless)
            case _:
                self._require_any(node.children if isinstance(node, Any) else (node,), groundings, unless)

    def _require_any(self, options: tuple[Node, ...], groundings: Groundings, unless: list[np.ndarray]) -> None:
        compound = [option for option in options if not isinstance(option, Literal | Test)]
        unless = unless + [
            self._literal(option, groundings) for option in options if isinstance(option, Literal | Test)
        ]
        if len(compound) == 1:
            self._require(compound[0], groundings, unless)
            return
        terms = []
        for option in compound:
            if isinstance(option, Cardinality) and not option.at_most and option.bound == 1:
                matches, body = self._range_of(option, groundings)
                terms.append((matches.origin, self._literal(body, matches)))
            else:
                unless.append(self._literal(option, groundings))
        self._emit(groundings, terms, np.ones(len(groundings)), unless)

    def _range_of(self, cardinality: Cardinality, groundings: Groundings) -> tuple[Groundings, Node]:
        """The groundings that a count ranges over, and its body less the comparisons, which all of those satisfy."""
        matches = self._interpretation.matches(cardinality.body, cardinality.variables, groundings)
        return matches, joined(All, [child for child in conjuncts(cardinality.body) if not isinstance(child, Test)])

    def _literal(self, node: Node, groundings: Groundings) -> np.ndarray:
        """For each grounding, a literal that implies the node."""
        if isinstance(node, Literal):
            return 2 * self._interpretation.atoms(node, groundings) + (not node.positive)
        if isinstance(node, Test) or (isinstance(node, All | Any) and not node.children):
            return 2 * self._interpretation.frame.absent + self._interpretation.may_hold(node, groundings)
        helpers = self._helpers(len(groundings))
        self._require(node, groundings, [helpers + 1])
        return helpers

    def _emit(self, groundings: Groundings, terms: list[_Terms], needed: np.ndarray, unless: list[np.ndarray]) -> None:
        """One row per grounding: at least `needed` of its literals hold, and an `unless` counts for all of them."""
        count = len(groundings)
        owners = np.concatenate([np.empty(0, int), *(owner for owner, _ in terms), *[np.arange(count)] * len(unless)])
        atoms, negative = np.divmod(np.concatenate([owners[:0], *(literals for _, literals in terms), *unless]), 2)
        weights = np.concatenate([np.ones(len(owners) - count * len(unless)), *[needed] * len(unless)])
        bounds = np.bincount(owners, weights * negative, count) - needed
        # An atom can occur twice in a grounding, and a row holds it once.
        keys, places = numbered(owners * self._next_atom + atoms)
        coefficients = np.bincount(places, np.where(negative, weights, -weights), len(keys)).astype(float)
        owners, atoms = np.divmod(keys[coefficients != 0], self._next_atom)
        coefficients = coefficients[coefficients != 0]
        self.rows.append(Rows(owners, atoms, coefficients, bounds, groundings.example, np.full(count, self._axiom)))
