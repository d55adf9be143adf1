"""Propositional formulas over a frame's atoms: what a rule says of each of its groundings, exactly.

This is the layer between the rules and the rows. It has no auxiliary variables, so its models are the valid labellings,
each once. A node stands for many formulas of one shape, one per place in its arrays. A literal is coded as twice its
atom, plus one if it is negated, and the constants are the two literals of the frame's `absent` atom.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from domiknows_lite.grounding.groundings import Groundings
from domiknows_lite.grounding.matching import Interpretation
from domiknows_lite.grounding.normal_form import (
    All,
    Any,
    Cardinality,
    Linear,
    Literal,
    Node,
    conjuncts,
    is_static,
    joined,
    negated,
)


@dataclass(frozen=True, slots=True)
class Literals:
    codes: np.ndarray


@dataclass(frozen=True, slots=True)
class Conjunction:
    children: tuple[GroundFormula, ...]


@dataclass(frozen=True, slots=True)
class Disjunction:
    children: tuple[GroundFormula, ...]


@dataclass(frozen=True, slots=True)
class Every:
    """Formula i says that each formula of `body` whose `owner` is i holds."""

    owner: np.ndarray
    body: GroundFormula


@dataclass(frozen=True, slots=True)
class Some:
    """Formula i says that at least one formula of `body` whose `owner` is i holds."""

    owner: np.ndarray
    body: GroundFormula


class Weighted(NamedTuple):
    owner: np.ndarray
    body: GroundFormula
    weights: np.ndarray
    """Whole numbers above 0."""


@dataclass(frozen=True, slots=True)
class AtLeast:
    """Formula i says that the weights of the terms that it owns, and that hold, add up to `bound[i]` or more."""

    terms: tuple[Weighted, ...]
    bound: np.ndarray


GroundFormula = Literals | Conjunction | Disjunction | Every | Some | AtLeast


@dataclass(frozen=True, slots=True)
class GroundRule:
    """A formula per grounding. One that is false costs `weight` or, without one, makes the labels invalid."""

    formula: GroundFormula
    example: np.ndarray
    axiom: int
    weight: float | None


def ground(node: Node, groundings: Groundings, interpretation: Interpretation) -> GroundFormula:
    """The node's formula for each grounding, less the parts that the interpretation knows to be false."""
    if isinstance(node, Literal):
        return Literals(2 * interpretation.atoms(node, groundings) + (not node.positive))
    if not len(groundings):
        return Literals(groundings.example)
    if is_static(node):
        return Literals(2 * interpretation.frame.absent + interpretation.may_hold(node, groundings))
    if isinstance(node, All | Any):
        children = tuple(ground(child, groundings, interpretation) for child in node.children)
        return Conjunction(children) if isinstance(node, All) else Disjunction(children)
    if isinstance(node, Linear):
        return _linear(node, groundings, interpretation)
    assert isinstance(node, Cardinality)
    matches = interpretation.matches(node.body, node.variables, groundings)
    undecided = _undecided(node.body)
    body = ground(negated(undecided) if node.at_most else undecided, matches, interpretation)
    if node.bound == (0 if node.at_most else 1):
        return Every(matches.origin, body) if node.at_most else Some(matches.origin, body)
    sizes = np.bincount(matches.origin, minlength=len(groundings))
    bound = np.clip(sizes - node.bound if node.at_most else node.bound, 0, sizes + 1)
    return AtLeast((Weighted(matches.origin, body, np.ones(len(matches), np.int64)),), bound)


def _undecided(body: Node, implied: Literal | None = None) -> Node:
    """A body less its static conjuncts, which all of its matches satisfy, and less a literal that is `implied`."""
    return joined(All, [child for child in conjuncts(body) if not is_static(child) and child != implied])


def _linear(linear: Linear, groundings: Groundings, interpretation: Interpretation) -> AtLeast:
    """`left - right <= 0`, with a term that would raise the difference turned into a reward for its being false."""
    terms, bound = [], np.full(len(groundings), int(linear.strict), np.int64)
    for summand, matches, coefficients, atoms in interpretation.arithmetic.difference(
        linear, groundings, interpretation
    ):
        guard = _undecided(summand.guard, summand.members.parent if summand.members else None)
        if atoms is None and is_static(guard):
            np.add.at(bound, matches.origin, coefficients)
            continue
        np.add.at(bound, matches.origin, coefficients.clip(min=0))
        for raises, chosen in ((True, coefficients > 0), (False, coefficients < 0)):
            part = matches.take(chosen)
            pieces = [] if is_static(guard) else [ground(negated(guard) if raises else guard, part, interpretation)]
            pieces += [] if atoms is None else [Literals(2 * atoms[chosen] + raises)]
            body = pieces[0] if len(pieces) == 1 else (Disjunction if raises else Conjunction)(tuple(pieces))
            terms += [Weighted(part.origin, body, np.abs(coefficients[chosen]))] * bool(len(part))
    return AtLeast(tuple(terms), bound.clip(min=0))
