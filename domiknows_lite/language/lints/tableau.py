"""Proves that a formula cannot be true, or cannot be false, by a semantic tableau.

It is sound but not complete. It knows is-a, disjoint and has-a, the range of a count and the numbers of a choice. It
treats a universal formula as an atom, and gives up after a fixed number of steps.
"""

from __future__ import annotations

import operator
from collections import defaultdict
from collections.abc import Hashable, Mapping
from functools import cached_property
from itertools import count
from typing import NamedTuple

from domiknows_lite.ontology import formulas as f
from domiknows_lite.ontology.model import THING, Disjoint, HasA
from domiknows_lite.ontology.taxonomy import Taxonomy

_MOST_STEPS = 400
_COMPARE = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}

Scope = Mapping[str, Hashable]
"""The witness that each bound variable stands for. A free variable stands for itself."""


class _Claim(NamedTuple):
    formula: f.Formula
    truth: bool
    scope: Scope


class _Fact(NamedTuple):
    """A claim that is not taken apart. Two facts are about the same thing if their `key`s are equal."""

    key: Hashable
    formula: f.Formula
    truth: bool


class Tableau:
    def __init__(self, taxonomy: Taxonomy) -> None:
        self._taxonomy, self._ontology = taxonomy, taxonomy.ontology
        self._closures: dict[str, set[str]] = {}
        self._witnesses, self._steps = count(), 0

    def refutes(self, formula: f.Formula, truth: bool) -> bool:
        """Whether no labels that obey the ontology give the formula this truth value on distinct items."""
        self._steps = 0
        return self._closes([_Claim(formula, truth, {})], [], [])

    def _closes(self, claims: list[_Claim], facts: list[_Fact], forks: list[list[list[_Claim]]]) -> bool:
        """Whether every branch ends in a contradiction. A fork waits until nothing else is left."""
        while claims:
            self._steps += 1
            if self._steps > _MOST_STEPS:
                return False
            claim = claims.pop()
            if fact := _fact(claim):
                if self._contradicts(fact, claim.scope, facts):
                    return True
                facts.append(fact)
            for branches in self._consequences(claim):
                if len(branches) == 1:
                    claims += branches[0]
                else:
                    forks.append(branches)
        return bool(forks) and all(self._closes(list(branch), list(facts), forks[1:]) for branch in forks[0])

    def _consequences(self, claim: _Claim) -> list[list[list[_Claim]]]:
        """What follows from a claim, as forks. Of each fork's branches, one holds."""
        formula, truth, scope = claim
        match formula:
            case f.Atom() if not (truth and self._ontology.arity(formula.concept)):
                return []
            case f.Not(operand):
                return [[[_Claim(operand, not truth, scope)]]]
            case f.And(operands) | f.Or(operands):
                parts = [_Claim(operand, truth, scope) for operand in operands]
                return [[parts] if isinstance(formula, f.And) == truth else [[part] for part in parts]]
            case f.Implies(condition, consequence):
                parts = [_Claim(condition, not truth, scope), _Claim(consequence, truth, scope)]
                return [[[part] for part in parts] if truth else [parts]]
            case f.Iff(left, right):
                return [[[_Claim(left, side, scope), _Claim(right, side == truth, scope)] for side in (True, False)]]
            case f.Exists(variables, body) | f.ForAll(variables, body) if isinstance(formula, f.Exists) == truth:
                return [[[_Claim(body, truth, self._with_witnesses(scope, variables))]]]
            case f.Count(variables, body, sign, bound) if _COMPARE[sign](0, bound) != truth:
                return [[[_Claim(body, True, self._with_witnesses(scope, variables))]]]
            case f.Atom(concept, variables):
                stated = (axiom for name in sorted(self._above(concept)) for axiom in self._parts.get(name, ()))
                return [
                    [[_Claim(f.Atom(c, (variables[a.position],)), True, scope)] for c in a.concepts] for a in stated
                ]
        return []

    def _with_witnesses(self, scope: Scope, variables: tuple[str, ...]) -> Scope:
        return {**scope, **{variable: next(self._witnesses) for variable in variables}}

    def _contradicts(self, fact: _Fact, scope: Scope, facts: list[_Fact]) -> bool:
        alike = [fact, *(other for other in facts if other.key == fact.key)]
        match fact.formula:
            case f.Atom():
                atoms = [(one.formula.concept, one.truth) for one in alike if isinstance(one.formula, f.Atom)]
                is_item = not self._ontology.arity(fact.formula.concept)
                closures = [self._above(name) for name, truth in [*atoms, (THING, is_item)] if truth]
                if any(name in closure for name, truth in atoms if not truth for closure in closures):
                    return True
                implied = set[str]().union(*closures) if self._groups else ()
                groups = [group for name in implied for group in self._groups.get(name, ())]
                return len(set(groups)) < len(groups)
            case f.Count():
                tests = [(one.formula, one.truth) for one in alike if isinstance(one.formula, f.Count)]
                sizes = {max(0, test.bound + step) for test, _ in tests for step in (-1, 0, 1)}
                return not any(all(_COMPARE[t.operator](n, t.bound) == truth for t, truth in tests) for n in sizes)
            case f.Comparison() if self._settled(fact.formula, scope) is (not fact.truth):
                return True
        return any(other.truth != fact.truth for other in alike)

    def _settled(self, comparison: f.Comparison, scope: Scope) -> bool | None:
        """The truth of a comparison, if it is the same in every example."""
        compare = _COMPARE[comparison.operator]
        match comparison.left, comparison.right:
            case f.Item(left), f.Item(right) if left == right:
                return compare(0, 0)
            case f.Item(left), f.Item(right) if (
                comparison.operator in ("==", "!=") and not {left, right} & scope.keys()
            ):
                return compare(0, 1)
            case f.Chosen(name), f.Constant(int() | float() as bound):
                choice = self._ontology.choice_named[name]
                outcomes = {compare(number, bound) for number in choice.numbers or ()}
                outcomes |= set() if choice.parent == THING else {False}
                return outcomes.pop() if len(outcomes) == 1 else None
        return None

    def _above(self, name: str) -> set[str]:
        if name not in self._closures:
            if len(self._closures) > _MOST_STEPS:  # a deep taxonomy would otherwise take quadratic memory
                self._closures.clear()
            self._closures[name] = self._taxonomy.above(name)
        return self._closures[name]

    @cached_property
    def _groups(self) -> dict[str, list[int]]:
        """The numbers of the `disjoint` axioms that name each concept."""
        groups = defaultdict(list)
        for number, axiom in enumerate(self._ontology.axioms):
            for name in set(axiom.concepts) if isinstance(axiom, Disjoint) else ():
                groups[name].append(number)
        return groups

    @cached_property
    def _parts(self) -> dict[str, list[HasA]]:
        parts = defaultdict(list)
        for axiom in self._ontology.axioms:
            if isinstance(axiom, HasA) and axiom.concepts:
                parts[axiom.relation].append(axiom)
        return parts


def _fact(claim: _Claim) -> _Fact | None:
    formula, truth, scope = claim
    if isinstance(formula, f.Atom):
        return _Fact(("atom", *(scope.get(name, name) for name in formula.variables)), formula, truth)
    if isinstance(formula, (f.Not, f.And, f.Or, f.Implies, f.Iff)):
        return None
    items = tuple(scope.get(name, name) for name in f.free_variables(formula))
    # As text, since `true` and 1 are equal in Python but not in a comparison.
    subject = repr((formula.variables, formula.body) if isinstance(formula, f.Count) else formula)
    return _Fact((subject, items), formula, truth)
