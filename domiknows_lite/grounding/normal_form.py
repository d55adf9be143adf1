"""Rules compiled, once per program, to negation normal form: only atoms and comparisons are negated.

Each node lists its `free` variables. `exists`, `forall` and `count` all become a `Cardinality`.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations, count

from domiknows_lite.grounding.schema import Schema
from domiknows_lite.ontology import formulas as f
from domiknows_lite.ontology.model import Rule
from domiknows_lite.util.errors import InputError

MAX_FORMULA_SIZE = 100_000
"""Atoms and connectives in one rule, once each `<->` and `==` is written out in both directions."""
MAX_VARIABLES = 32


@dataclass(frozen=True, slots=True)
class Literal:
    """A concept, at `column` of the table of this `arity`, applied to variables; negated unless `positive`."""

    arity: int
    column: int
    arguments: tuple[str, ...]
    positive: bool
    free: frozenset[str]


@dataclass(frozen=True, slots=True)
class Test:
    """A comparison of items or attributes; negated unless `positive`. It involves no decision."""

    comparison: f.Comparison
    positive: bool
    free: frozenset[str]


@dataclass(frozen=True, slots=True)
class All:
    children: tuple[Node, ...]
    free: frozenset[str]


@dataclass(frozen=True, slots=True)
class Any:
    children: tuple[Node, ...]
    free: frozenset[str]


@dataclass(frozen=True, slots=True)
class Cardinality:
    """At least `bound` (or, with `at_most`, no more than `bound`) values of the variables make the body true."""

    variables: tuple[str, ...]
    body: Node
    bound: int
    at_most: bool
    free: frozenset[str]


Node = Literal | Test | All | Any | Cardinality


@dataclass(frozen=True, slots=True)
class CompiledRule:
    """`holds` must be true of each grounding of `variables`; `fails` finds the groundings of which it is not."""

    rule: Rule
    axiom: int
    variables: tuple[str, ...]
    holds: Node
    fails: Node
    degree: int
    """The most variables in scope at once: an example of n items has about n to this power terms."""


def negated(node: Node) -> Node:
    match node:
        case Literal() | Test():
            return replace(node, positive=not node.positive)
        case All(children):
            return Any(tuple(map(negated, children)), node.free)
        case Any(children):
            return All(tuple(map(negated, children)), node.free)
    return replace(node, bound=node.bound + (1 if node.at_most else -1), at_most=not node.at_most)


def joined(kind: type[All] | type[Any], nodes: list[Node]) -> Node:
    """The conjunction or disjunction of these nodes, flattened."""
    flat = [child for node in nodes for child in (node.children if isinstance(node, kind) else (node,))]
    return flat[0] if len(flat) == 1 else kind(tuple(flat), frozenset().union(*(node.free for node in flat)))


def conjuncts(node: Node) -> tuple[Node, ...]:
    return node.children if isinstance(node, All) else (node,)


def compile_rule(rule: Rule, axiom: int, schema: Schema) -> Iterator[CompiledRule]:
    """The rule in normal form, a hard one split into its conjuncts. `axiom` is its number among the axioms."""
    if (size := _size(rule.formula)) > MAX_FORMULA_SIZE:
        message = f"written out, this rule has {size:,} terms, and the limit is {MAX_FORMULA_SIZE:,}"
        raise InputError(message, rule.source, "Each nested `<->` doubles it. Name an inner part with a concept.")
    free = f.free_variables(rule.formula)
    node = _Compiler(schema).node(rule.formula, {variable: variable for variable in free})
    if len(free) + _depth(node) > MAX_VARIABLES:
        raise InputError(f"a rule may have {MAX_VARIABLES} variables in scope at once", rule.source)
    distinct: list[Node] = [
        Test(f.Comparison(f.Item(a), "!=", f.Item(b)), True, frozenset((a, b))) for a, b in combinations(free, 2)
    ]
    # A soft rule is paid for once per grounding, so only a hard one may be taken apart.
    for variables, holds in _conjunctive_parts(free, node) if rule.weight is None else [(free, node)]:
        fails = joined(All, [negated(holds), *distinct])
        yield CompiledRule(rule, axiom, variables, holds, fails, len(variables) + _depth(holds))


def _conjunctive_parts(variables: tuple[str, ...], node: Node) -> Iterator[tuple[tuple[str, ...], Node]]:
    """Open up leading `and` and `forall`, so that each part is found by a join and grounded only where it fails."""
    if isinstance(node, All):
        for child in node.children:
            yield from _conjunctive_parts(variables, child)
    elif isinstance(node, Cardinality) and node.at_most and node.bound == 0:
        yield from _conjunctive_parts((*variables, *node.variables), negated(node.body))
    else:
        yield variables, node


def _size(formula: f.Formula) -> int:
    twice = isinstance(formula, f.Iff) or (isinstance(formula, f.Count) and formula.operator in ("==", "!="))
    return 1 + (1 + twice) * sum(map(_size, f.children(formula)))


def _depth(node: Node) -> int:
    match node:
        case All(children) | Any(children):
            return max(map(_depth, children), default=0)
        case Cardinality(variables, body):
            return len(variables) + _depth(body)
    return 0


class _Compiler:
    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._serial = count()

    def node(self, formula: f.Formula, scope: Mapping[str, str]) -> Node:
        match formula:
            case f.Atom(concept, variables):
                arguments = tuple(scope[variable] for variable in variables)
                place = self._schema.ontology.arity(concept), self._schema.column[concept]
                return Literal(*place, arguments, True, frozenset(arguments))
            case f.Comparison(left, operator, right):
                a, b = (
                    t if isinstance(t, f.Constant) else replace(t, variable=scope[t.variable]) for t in (left, right)
                )
                comparison = f.Comparison(a, operator, b)
                return Test(comparison, True, frozenset(f.free_variables(comparison)))
            case f.Exists() | f.ForAll() | f.Count():
                return self._cardinality(formula, scope)
        parts = [self.node(child, scope) for child in f.children(formula)]
        match formula:
            case f.Not():
                return negated(parts[0])
            case f.Implies():
                return joined(Any, [negated(parts[0]), parts[1]])
            case f.Iff():
                return joined(All, [joined(Any, [negated(a), b]) for a, b in (parts, parts[::-1])])
        return joined(All if isinstance(formula, f.And) else Any, parts)

    def _cardinality(self, formula: f.Exists | f.ForAll | f.Count, scope: Mapping[str, str]) -> Node:
        # No name in a file holds a line end, so these cannot meet an outer variable of the same name.
        renamed = {variable: f"{variable}\n{next(self._serial)}" for variable in formula.variables}
        body = self.node(formula.body, {**scope, **renamed})

        def cardinality(bound: int, at_most: bool, counted: Node = body) -> Node:
            return Cardinality(tuple(renamed.values()), counted, bound, at_most, body.free - set(renamed.values()))

        if isinstance(formula, f.Exists):
            return cardinality(1, at_most=False)
        if isinstance(formula, f.ForAll):
            return cardinality(0, True, negated(body))
        bound = formula.bound
        if formula.operator in ("==", "!="):
            exactly = joined(All, [cardinality(bound, at_most=True), cardinality(bound, at_most=False)])
            return exactly if formula.operator == "==" else negated(exactly)
        return cardinality(bound + {"<": -1, ">": 1}.get(formula.operator, 0), at_most=formula.operator[0] == "<")
