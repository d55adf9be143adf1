"""From a rule's formula, or a value's term, to normal form."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, count
from typing import TypeVar

from domiknows_lite.grounding.attributes import COMPARE
from domiknows_lite.grounding.normal_form import (
    TRUE,
    All,
    Any,
    Cardinality,
    CompiledRule,
    Linear,
    Literal,
    Node,
    NumberedMembers,
    Summand,
    Test,
    Total,
    are_equation,
    joined,
    negated,
)
from domiknows_lite.grounding.schema import Schema
from domiknows_lite.ontology import formulas as f
from domiknows_lite.ontology.model import THING, Ontology, Rule, Value
from domiknows_lite.util.errors import InputError, Source

MAX_FORMULA_SIZE = 100_000
"""Atoms and connectives in one rule, once each `<->` and `==` is written out in both directions."""
MAX_VARIABLES = 32

_MIRRORED = {"==": "==", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}

_Simple = TypeVar("_Simple", bound=f.SimpleTerm)
Scope = Mapping[str, str]
"""The name that each variable of the source has in the normal form."""


def compile_rule(rule: Rule, axiom: int, schema: Schema) -> Iterator[CompiledRule]:
    """The rule in normal form, a hard one split into its conjuncts. `axiom` is its number among the axioms."""
    _refuse_if_too_long(rule.formula, schema.ontology, rule.source)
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
    if isinstance(node, All) and not any(map(are_equation, node.children, node.children[1:])):
        for child in node.children:
            yield from _conjunctive_parts(variables, child)
    elif isinstance(node, Cardinality) and node.at_most and node.bound == 0:
        yield from _conjunctive_parts((*variables, *node.variables), negated(node.body))
    else:
        yield variables, node


def compile_value(value: Value, schema: Schema) -> tuple[Node, Total]:
    """Where the value is defined, and its term."""
    _refuse_if_too_long(value.term, schema.ontology, value.source)
    return _Compiler(schema).total(value.term, {})


def value_rule(value: Value, field: str) -> Rule:
    """The value equals its entry in this field of the example, where there is one."""
    given = f.ExampleField(field, value.name)
    formula = f.Implies(f.Comparison(given, "==", given), f.Comparison(f.ValueName(value.name), "==", given))
    return Rule(formula, value.source, value.name)


def _refuse_if_too_long(expression: f.Expression, ontology: Ontology, source: Source) -> None:
    if (size := _size(expression, ontology, {})) > MAX_FORMULA_SIZE:
        message = f"written out, this rule has {size:,} terms, and the limit is {MAX_FORMULA_SIZE:,}"
        raise InputError(message, source, "Each nested `<->` doubles it. Name an inner part with a concept.")


def _size(expression: f.Expression, ontology: Ontology, of_values: dict[str, int]) -> int:
    if isinstance(expression, f.Atom):
        return 1
    if isinstance(expression, f.ValueName):
        if expression.name not in of_values:
            of_values[expression.name] = _size(ontology.values[expression.name].term, ontology, of_values)
        return of_values[expression.name]
    inside = f.children(expression)
    if isinstance(expression, f.Comparison) and all(isinstance(side, f.SimpleTerm) for side in inside):
        return 1
    is_equation = isinstance(expression, f.Count | f.Comparison) and expression.operator in ("==", "!=")
    copies = 1 + (is_equation or isinstance(expression, f.Iff))
    return 1 + copies * sum([_size(inner, ontology, of_values) for inner in inside])


def _depth(node: Node) -> int:
    match node:
        case All(children) | Any(children):
            return max(map(_depth, children), default=0)
        case Cardinality(variables, body):
            return len(variables) + _depth(body)
        case Linear(left, right):
            return max((len(s.variables) + _depth(s.guard) for s in left.summands + right.summands), default=0)
    return 0


class _Compiler:
    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._serial = count()

    def node(self, formula: f.Formula, scope: Scope) -> Node:
        match formula:
            case f.Atom(concept, variables):
                return self._literal(concept, variables, scope)
            case f.Comparison(left, operator, right):
                return self._comparison(left, operator, right, scope)
            case f.Exists() | f.ForAll() | f.Count():
                return self._cardinality(formula, scope)
        parts = [self.node(child, scope) for child in f.children(formula)]  # type: ignore[arg-type]
        match formula:
            case f.Not():
                return negated(parts[0])
            case f.Implies():
                return joined(Any, [negated(parts[0]), parts[1]])
            case f.Iff():
                return joined(All, [joined(Any, [negated(a), b]) for a, b in (parts, parts[::-1])])
        return joined(All if isinstance(formula, f.And) else Any, parts)

    def _cardinality(self, formula: f.Exists | f.ForAll | f.Count, scope: Scope) -> Node:
        renamed = self._renamed(formula.variables)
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

    def _renamed(self, variables: tuple[str, ...]) -> dict[str, str]:
        # No name in a file holds a line end, so these cannot meet an outer variable of the same name.
        return {variable: f"{variable}\n{next(self._serial)}" for variable in variables}

    def _literal(self, concept: str, variables: tuple[str, ...], scope: Scope) -> Literal:
        arguments = tuple(scope[variable] for variable in variables)
        place = self._schema.ontology.arity(concept), self._schema.column[concept]
        return Literal(*place, arguments, True, frozenset(arguments))

    def _comparison(self, left: f.Term, operator: str, right: f.Term, scope: Scope) -> Node:
        match left, right:
            case _ if isinstance(left, f.SimpleTerm) and isinstance(right, f.SimpleTerm):
                return _test(_in_scope(left, scope), operator, _in_scope(right, scope))
            case f.Chosen(), f.Chosen() if left.choice == right.choice and operator in ("==", "!="):
                return self._same_member(left, right, operator == "==", scope)
            case f.Constant(), f.Chosen():
                return self._comparison(right, _MIRRORED[operator], left, scope)
            case f.Chosen(name, variables), f.Constant(constant):
                choice = self._schema.ontology.choice_named[name]
                numbered = zip(choice.members, choice.numbers or (), strict=True)
                allowed = (member for member, number in numbered if COMPARE[operator](number, constant))
                return joined(Any, [self._literal(member, variables, scope) for member in allowed])
        (left_defined, a), (right_defined, b) = self.total(left, scope), self.total(right, scope)
        at_most, at_least = Linear(a, b, False, a.free | b.free), Linear(b, a, False, a.free | b.free)
        equal = joined(All, [at_most, at_least])
        compared = {"<=": at_most, ">=": at_least, "<": negated(at_least), ">": negated(at_most), "==": equal}
        return joined(All, [left_defined, right_defined, compared.get(operator) or negated(equal)])

    def _same_member(self, one: f.Chosen, other: f.Chosen, same: bool, scope: Scope) -> Node:
        """A clause per member, which makes far tighter rows than a comparison of numbers would."""
        clauses = []
        for member in self._schema.ontology.choice_named[one.choice].members:
            first, second = (self._literal(member, use.variables, scope) for use in (one, other))
            clauses.append(joined(Any, [negated(first), second if same else negated(second)]))
        return joined(All, [self._is_chosen(one, scope), self._is_chosen(other, scope), *clauses])

    def _is_chosen(self, use: f.Chosen, scope: Scope) -> Node:
        parent = self._schema.ontology.choice_named[use.choice].parent
        return TRUE if parent == THING else self._literal(parent, use.variables, scope)

    def total(self, term: f.Term, scope: Scope) -> tuple[Node, Total]:
        """Where the term is defined (its attributes are present, and its choices' concepts hold), and its summands."""
        defined, summands = self._summands(term, scope)
        return defined, Total(tuple(summands), frozenset(scope[name] for name in f.free_variables(term)))

    def _summands(self, term: f.Term, scope: Scope) -> tuple[Node, list[Summand]]:
        match term:
            case f.Constant():
                return TRUE, [Summand((), TRUE, (term,))]
            case f.Attribute(offset=offset) if offset:
                return self._summands(f.Addition((replace(term, offset=0), f.Constant(offset)), (1, 1)), scope)
            case f.Attribute() | f.ExampleField():
                field = _in_scope(term, scope)
                return _test(field, "==", field), [Summand((), TRUE, (field,))]
            case f.ValueName(name):
                return self._summands(self._schema.ontology.values[name].term, {})
            case f.Chosen(name, variables):
                choice, _, _, columns = self._schema.choices[name]
                parent = self._literal(choice.parent, variables, scope)
                members = NumberedMembers(parent, tuple(columns.tolist()), choice.numbers or ())
                return self._is_chosen(term, scope), [Summand((), TRUE, (), members)]
            case f.Sum(variables, inner, condition):
                renamed = self._renamed(variables)
                defined, summands = self._summands(inner, inside := {**scope, **renamed})
                guard = joined(All, [defined, TRUE if condition is None else self.node(condition, inside)])
                return TRUE, [
                    replace(s, variables=(*renamed.values(), *s.variables), guard=joined(All, [guard, s.guard]))
                    for s in summands
                ]
            case f.Addition(operands, signs):
                parts = [self._summands(operand, scope) for operand in operands]
                signed = (
                    _times(part, [f.Constant(-1)] * (sign < 0)) for (_, part), sign in zip(parts, signs, strict=True)
                )
                return joined(All, [defined for defined, _ in parts]), [s for part in signed for s in part]
        assert isinstance(term, f.Product)
        # Only the one factor that may depend on decisions is multiplied out, so the summands stay few.
        *others, last = sorted(term.operands, key=lambda one: bool(self._schema.ontology.concepts_in(one) - {THING}))
        factors, (defined, summands) = [self.total(one, scope) for one in others], self._summands(last, scope)
        return joined(All, [*(where for where, _ in factors), defined]), _times(
            summands, [total for _, total in factors]
        )


def _times(summands: list[Summand], factors: Sequence[f.Constant | Total]) -> list[Summand]:
    return [replace(summand, factors=(*summand.factors, *factors)) for summand in summands]


def _in_scope(term: _Simple, scope: Scope) -> _Simple:
    return replace(term, variable=scope[term.variable]) if isinstance(term, f.Item | f.Attribute) else term


def _test(left: f.SimpleTerm, operator: str, right: f.SimpleTerm) -> Test:
    comparison = f.Comparison(left, operator, right)
    return Test(comparison, True, frozenset(f.free_variables(comparison)))
