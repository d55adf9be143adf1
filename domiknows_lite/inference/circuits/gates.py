"""The constraints of one example as Python values, which the compiler can simplify and walk.

Every connective is a threshold gate. A literal is twice its atom, plus one if it is negated.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

FALSE, TRUE = -2, -1
"""The literals of an atom that never holds."""


@dataclass(frozen=True, slots=True, eq=False)
class Gate:
    """The weights of the terms that hold add up to `bound` or, unless `exact`, to more. Weights are above 0."""

    terms: tuple[tuple[Formula, int], ...]
    bound: int
    exact: bool = False

    @property
    def total(self) -> int:
        return sum([weight for _, weight in self.terms])

    @property
    def is_clause(self) -> bool:
        return self.bound == 1 and not self.exact

    def literals(self) -> list[int] | None:
        """Its terms, if all are literals of weight 1."""
        found = [term for term, weight in self.terms if weight == 1 and isinstance(term, int)]
        return found if len(found) == len(self.terms) else None


Formula = int | Gate


@dataclass(frozen=True, slots=True, eq=False)
class Soft:
    """A labelling that breaks the formula costs `weight`."""

    formula: Formula
    weight: float


@dataclass(frozen=True, slots=True, eq=False)
class Equation:
    """The weights of the terms that hold add up to `bound`, less the example's target for value number `value`."""

    terms: tuple[tuple[Formula, int], ...]
    bound: int
    value: int


@dataclass(frozen=True, slots=True, eq=False)
class NoCycle:
    """The arcs that hold have no cycle. Each is a positive literal or `TRUE`, its tail and its head."""

    arcs: tuple[tuple[int, int, int], ...]


Constraint = Formula | Soft | Equation | NoCycle


def without_constants(terms: Iterable[tuple[Formula, int]], bound: int) -> tuple[list[tuple[Formula, int]], int]:
    kept = []
    for term, weight in terms:
        if term == TRUE:
            bound -= weight
        elif term != FALSE:
            kept.append((term, weight))
    return kept, bound


def threshold(terms: Iterable[tuple[Formula, int]], bound: int, exact: bool = False) -> Formula:
    """A gate in its simplest form, which may be a literal or a constant."""
    kept, bound = without_constants(terms, bound)
    weights = [weight for _, weight in kept]
    if bound > (total := sum(weights)) or (exact and bound < 0):
        return FALSE
    if exact and bound < total:
        return Gate(tuple(kept), bound, True) if bound else conjunction(negation(term) for term, _ in kept)
    if bound <= 0:
        return TRUE
    if len(kept) == 1:
        return kept[0][0]
    if min(weights) < bound:
        return Gate(tuple(kept), bound)
    inner = (term.terms if isinstance(term, Gate) and term.is_clause else [(term, 1)] for term, _ in kept)
    return Gate(tuple([pair for pairs in inner for pair in pairs]), 1)


def disjunction(formulas: Iterable[Formula]) -> Formula:
    return threshold([(formula, 1) for formula in formulas], 1)


def conjunction(formulas: Iterable[Formula]) -> Formula:
    return threshold(terms := [(formula, 1) for formula in formulas], len(terms))


def negation(formula: Formula) -> Formula:
    if isinstance(formula, int):
        return formula ^ 1
    fewer = threshold([(negation(term), weight) for term, weight in formula.terms], formula.total - formula.bound + 1)
    return disjunction([fewer, threshold(formula.terms, formula.bound + 1)]) if formula.exact else fewer


def literals_of(constraint: Constraint) -> Iterator[int]:
    """Each literal that the constraint is better off for. An equation has both literals of its atoms."""
    match constraint:
        case int():
            yield from [constraint] * (constraint >= 0)
        case Soft(formula):
            yield from literals_of(formula)
        case NoCycle(arcs):
            yield from (literal ^ 1 for literal, _, _ in arcs if literal >= 0)
        case _:
            both = isinstance(constraint, Equation) or constraint.exact
            for term, _ in constraint.terms:
                for literal in (term,) if isinstance(term, int) else literals_of(term):
                    yield from (literal, literal ^ 1) if both else (literal,)


def atoms_of(constraint: Constraint) -> set[int]:
    return {literal >> 1 for literal in literals_of(constraint)}


def _substituted(formula: Formula, literals: Mapping[int, int]) -> Formula:
    if isinstance(formula, int):
        return literals[formula >> 1] ^ (formula & 1) if formula >> 1 in literals else formula
    terms = [(_substituted(term, literals), weight) for term, weight in formula.terms]
    return threshold(terms, formula.bound, formula.exact)


def substituted(constraint: Constraint, literals: Mapping[int, int]) -> Constraint:
    """With these literals or constants in the place of these atoms."""
    match constraint:
        case Soft(formula, weight):
            return Soft(_substituted(formula, literals), weight)
        case Equation(terms, bound):
            kept, bound = without_constants([(_substituted(term, literals), weight) for term, weight in terms], bound)
            return replace(constraint, terms=tuple(kept), bound=bound)
        case NoCycle(arcs):
            moved = ((literals.get(literal >> 1, literal), tail, head) for literal, tail, head in arcs)
            return NoCycle(tuple(arc for arc in moved if arc[0] != FALSE))
    return _substituted(constraint, literals)
