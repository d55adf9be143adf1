"""From the ground formulas of a frame to gates over its atoms."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import fields

import numpy as np

from domiknows_lite.grounding import ground_formulas as g
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.grounding.grounder import GroundProblem
from domiknows_lite.grounding.rows import Rows
from domiknows_lite.inference.circuits.gates import (
    FALSE,
    TRUE,
    Constraint,
    Equation,
    Formula,
    NoCycle,
    Soft,
    conjunction,
    disjunction,
    threshold,
    without_constants,
)

Terms = list[tuple[Formula, int]]


def count_terms(problem: GroundProblem) -> int:
    return len(problem.structure.atom) + sum(_count_literals(rule.formula) for rule in problem.rules)


def _count_literals(part: object) -> int:
    if isinstance(part, g.Literals):
        return len(part.codes)
    if isinstance(part, g.GroundFormula):
        return sum(_count_literals(getattr(part, field.name)) for field in fields(part))
    return sum(map(_count_literals, part)) if isinstance(part, tuple) else 0


def positions(frame: Frame) -> list[int]:
    """Each atom's place in an order that puts a tuple right after the last of its items."""
    tables = frame.tables.values()
    last, first = (np.concatenate([end(t.members, axis=1).repeat(t.width) for t in tables]) for end in (np.max, np.min))
    return np.lexsort((-first, last)).argsort().tolist()


class Translation:
    """An infinite gain is evidence, and becomes a constant."""

    def __init__(self, frame: Frame, gains: np.ndarray) -> None:
        self._frame = frame
        self._positive = np.where(np.isinf(gains), np.where(gains > 0, TRUE, FALSE), 2 * np.arange(frame.size))

    def constraints(self, problem: GroundProblem) -> Iterator[tuple[Constraint, int]]:
        """Each with the number of its axiom."""
        yield from zip(self._rows(problem.structure), problem.structure.axiom.tolist(), strict=True)
        for rule in problem.rules:
            for formula in self.formulas(rule.formula, len(rule.example)):
                yield formula if rule.weight is None else Soft(formula, rule.weight), rule.axiom
        for arcs in problem.acyclic:
            for part in arcs.cyclic_parts():
                columns = self._positive[part.atoms], part.tails, part.heads
                yield NoCycle(tuple(zip(*(column.tolist() for column in columns), strict=True))), arcs.axiom

    def choices(self) -> Iterator[Formula]:
        """All that each choice says of each row, as one gate: either one member holds, or its concept does not."""
        for _, arity, parent, members in self._frame.schema.choices.values():
            table = self._frame.tables[arity].view(self._positive)
            for concept, literals in zip(table[:, parent].tolist(), table[:, members].tolist(), strict=True):
                yield threshold([(concept ^ 1, 1), *((literal, 1) for literal in literals)], 1, exact=True)

    def equation(self, sum_is_zero: g.Exactly, value: int) -> Equation:
        terms, bound = without_constants(self._weighted(sum_is_zero.terms, 1)[0], int(sum_is_zero.bound[0]))
        return Equation(tuple(terms), bound, value)

    def _rows(self, rows: Rows) -> Iterator[Formula]:
        """`premises - conclusions <= slack` says that enough premises are false or conclusions true."""
        premises = rows.coefficient > 0
        terms: list[Terms] = [[] for _ in rows.bound]
        for row, literal in zip(rows.row.tolist(), (self._positive[rows.atom] ^ premises).tolist(), strict=True):
            terms[row].append((literal, 1))
        bounds = np.bincount(rows.row, premises, len(terms)) - rows.bound
        return map(threshold, terms, bounds.astype(int).tolist())

    def formulas(self, formula: g.GroundFormula, count: int) -> list[Formula]:
        match formula:
            case g.Literals(codes):
                return (self._positive[codes >> 1] ^ (codes & 1)).tolist()
            case g.Conjunction(children) | g.Disjunction(children):
                join = conjunction if isinstance(formula, g.Conjunction) else disjunction
                parts = [self.formulas(child, count) for child in children]
                return [join([part[place] for part in parts]) for place in range(count)]
            case g.Every(owner, body) | g.Some(owner, body):
                owned = self._weighted((g.Weighted(owner, body, np.ones(len(owner), int)),), count)
                return [threshold(terms, len(terms) if isinstance(formula, g.Every) else 1) for terms in owned]
        pairs = zip(self._weighted(formula.terms, count), formula.bound.tolist(), strict=True)
        return [threshold(terms, bound, isinstance(formula, g.Exactly)) for terms, bound in pairs]

    def _weighted(self, parts: tuple[g.Weighted, ...], count: int) -> list[Terms]:
        owned: list[Terms] = [[] for _ in range(count)]
        for owners, body, weights in parts:
            for owner, *term in zip(owners.tolist(), self.formulas(body, len(owners)), weights.tolist(), strict=True):
                owned[owner].append(tuple(term))  # type: ignore[arg-type]
        return owned
