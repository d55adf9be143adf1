"""Propositional formulas over a frame's atoms: what a rule says of each of its groundings, exactly.

This is the layer between the rules and the rows. It has no auxiliary variables, so its models are the valid labellings,
each once. A node stands for many formulas of one shape, one per place in its arrays. A literal is coded as twice its
atom, plus one if it is negated, and the constants are the two literals of the frame's `absent` atom.
"""

from __future__ import annotations

from collections.abc import Iterator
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
    Total,
    are_equation,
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


@dataclass(frozen=True, slots=True)
class Exactly:
    """As `AtLeast`, but the weights add up to `bound[i]` and no more. Each term's body has its negation beside it."""

    terms: tuple[Weighted, ...]
    bound: np.ndarray
    negations: tuple[GroundFormula, ...]


GroundFormula = Literals | Conjunction | Disjunction | Every | Some | AtLeast | Exactly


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
    if isinstance(node, All):
        return Conjunction(tuple(_conjuncts(node, groundings, interpretation)))
    if isinstance(node, Any):
        return Disjunction(tuple(ground(child, groundings, interpretation) for child in node.children))
    if isinstance(node, Linear):
        return _linear(node, groundings, interpretation, exact=False)
    assert isinstance(node, Cardinality)
    matches = interpretation.matches(node.body, node.variables, groundings)
    undecided = _undecided(node.body)
    body = ground(negated(undecided) if node.at_most else undecided, matches, interpretation)
    if node.bound == (0 if node.at_most else 1):
        return Every(matches.origin, body) if node.at_most else Some(matches.origin, body)
    sizes = np.bincount(matches.origin, minlength=len(groundings))
    bound = np.clip(sizes - node.bound if node.at_most else node.bound, 0, sizes + 1)
    return AtLeast((Weighted(matches.origin, body, np.ones(len(matches), np.int64)),), bound)


def ground_sum(total: Total, groundings: Groundings, interpretation: Interpretation) -> Exactly:
    """That the term is 0. It is any other number where the weights that hold fall short of `bound` by that number."""
    formula = _linear(Linear(total, Total((), frozenset()), False, total.free), groundings, interpretation, exact=True)
    assert isinstance(formula, Exactly)
    return formula


def _conjuncts(node: All, groundings: Groundings, interpretation: Interpretation) -> Iterator[GroundFormula]:
    """`a <= b` and `b <= a` become one equation, whose rows a solver handles far better than theirs."""
    waiting = list(reversed(node.children))
    while waiting:
        child = waiting.pop()
        if isinstance(child, Linear) and waiting and are_equation(child, waiting[-1]):
            waiting.pop()
            yield _linear(child, groundings, interpretation, exact=True)
        else:
            yield ground(child, groundings, interpretation)


def _undecided(body: Node, implied: Literal | None = None) -> Node:
    """A body less its static conjuncts, which all of its matches satisfy, and less a literal that is `implied`."""
    return joined(All, [child for child in conjuncts(body) if not is_static(child) and child != implied])


def _linear(linear: Linear, groundings: Groundings, interpretation: Interpretation, exact: bool) -> AtLeast | Exactly:
    """`left - right <= 0`, with a term that would raise the difference turned into a reward for its being false."""
    terms, negations, bound = [], [], np.full(len(groundings), int(linear.strict), np.int64)
    for term in interpretation.arithmetic.difference(linear, groundings, interpretation):
        members, coefficients = term.summand.members, term.coefficients
        guard = _undecided(term.summand.guard, members.parent if members else None)
        if members is None and is_static(guard):
            np.add.at(bound, term.matches.origin, coefficients)
            continue
        np.add.at(bound, term.matches.origin, coefficients.clip(min=0))
        for raises, chosen in ((True, coefficients > 0), (False, coefficients < 0)):
            if chosen.any():
                part, atoms = term.matches.take(chosen), None if term.atoms is None else term.atoms[chosen]
                body = _is_added(guard, atoms, not raises, part, interpretation)
                terms.append(Weighted(part.origin, body, np.abs(coefficients[chosen])))
                negations += [_is_added(guard, atoms, raises, part, interpretation)] if exact else []
    return Exactly(tuple(terms), bound, tuple(negations)) if exact else AtLeast(tuple(terms), bound.clip(min=0))


def _is_added(
    guard: Node, members: np.ndarray | None, positive: bool, matches: Groundings, interpretation: Interpretation
) -> GroundFormula:
    """That the guard and the member's atom hold or, unless `positive`, that they do not both."""
    pieces = [] if is_static(guard) else [ground(guard if positive else negated(guard), matches, interpretation)]
    pieces += [] if members is None else [Literals(2 * members + (not positive))]
    return pieces[0] if len(pieces) == 1 else (Conjunction if positive else Disjunction)(tuple(pieces))
