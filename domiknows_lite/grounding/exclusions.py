"""Recognises the rules that only forbid pairs, where those pairs form cliques.

`r(x, y) -> not r(x, z)` has a grounding for every two tuples of an item, and "no two spans overlap" one for every two
spans that do. Their cliques grow only with the decisions, and are the rows that a count would have given.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from itertools import islice, permutations, product
from typing import NamedTuple

import numpy as np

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
    Test,
    Total,
    is_static,
    subnodes,
)
from domiknows_lite.ontology import formulas as f

_MOST_CASES = 10_000
_ENDS = np.indices((10,) * 4).reshape(4, -1)
"""Every order of two intervals' ends, with gaps of 0, 1, 2 and more."""


class Interval(NamedTuple):
    """The attributes that give an item's extent. Unless it is `closed`, `end` is just past it."""

    start: str
    end: str
    closed: bool
    whole: bool
    """Whether the rule says so only of whole numbers."""
    is_length: bool
    """Whether the attribute `end` is counted from `start`."""


class Exclusion(NamedTuple):
    """Two literals of one concept exclude each other if they differ only in the item at `position`.

    Those two items must also agree in the `equal` attributes and, with an `interval`, overlap.
    """

    arity: int
    positive: bool
    position: int
    equal: tuple[str, ...]
    interval: Interval | None
    jointly: tuple[int, ...] = ()
    """Columns that count as one concept, as in `person(x) or place(x)`."""


Exclusions = dict[Exclusion, list[int]]
"""With the columns of the concepts that each is true of."""


def exclusions_of(rule: CompiledRule, are_exclusive: Callable[[int, Collection[int]], bool]) -> Exclusions | None:
    """What a hard rule says, if it says only such things.

    `are_exclusive` says whether, in the table of an arity, no two of some columns can hold on one row.
    """
    if rule.rule.weight is not None or rule.degree < 2:
        return None
    cases, pairs = list(islice(_cases(rule.fails, False), _MOST_CASES + 1)), defaultdict(set)
    for case in cases if len(cases) <= _MOST_CASES else [()]:
        literals, tests = ([node for node in case if is_static(node) == static] for static in (False, True))
        variables = frozenset(rule.variables).union(*(node.free for node in case))
        match literals:
            case [Literal() as one, Literal() as other] if (
                (one.arity, one.positive) == (other.arity, other.positive)
                and (one.positive or not one.arity)
                and one.free | other.free == variables
                and len(one.free) == len(one.arguments) == len(variables) - 1
                and sum(a != b for a, b in zip(one.arguments, other.arguments, strict=True)) == 1
            ):
                pairs[replace(one, column=0), replace(other, column=0), tuple(tests)].add((one.column, other.column))
            case _:
                return None
    found = defaultdict[Exclusion, list[int]](list)
    for (one, other, condition), both in pairs.items():
        columns, jointly = sorted({a for a, _ in both}), any(a != b for a, b in both)
        if jointly and not (
            one.positive and both == {*product(columns, columns)} and are_exclusive(one.arity, columns)
        ):
            return None
        if (exclusions := _exclusions(one, other, list(condition))) is None:
            return None
        for exclusion in (exclusion._replace(jointly=tuple(columns) * jointly) for exclusion in exclusions):
            found[exclusion] = sorted({*found[exclusion], *columns})
    return dict(found)


def _cases(node: Node, inside_tests: bool) -> Iterator[tuple[Node, ...]]:
    """The node as a disjunction of conjunctions, with each `exists` opened.

    Unless `inside_tests`, a disjunction of comparisons is kept whole.
    """
    if isinstance(node, Any) and (inside_tests or not is_static(node)):
        for child in node.children:
            yield from _cases(child, inside_tests)
    elif isinstance(node, All):
        options = [list(islice(_cases(child, inside_tests), _MOST_CASES + 1)) for child in node.children]
        yield from (sum(parts, ()) for parts in product(*options))
    elif isinstance(node, Cardinality) and (node.bound, node.at_most) == (1, False) and not is_static(node):
        yield from _cases(node.body, inside_tests)
    else:
        yield (node,)


def _exclusions(one: Literal, other: Literal, tests: list[Node]) -> list[Exclusion] | None:
    """Of two literals that may not both hold where all these tests do."""
    if exclusion := _exclusion(one, other, tests):
        return [exclusion]
    cases = list(islice(_cases(All(tuple(tests), frozenset()), True), 17))
    found = [exclusion for case in cases if (exclusion := _exclusion(one, other, list(case)))]
    return found if len(found) == len(cases) <= 16 else None


def _exclusion(one: Literal, other: Literal, tests: list[Node]) -> Exclusion | None:
    position = [a != b for a, b in zip(one.arguments, other.arguments, strict=True)].index(True)
    pair, differ, equal, rest = (one.arguments[position], other.arguments[position]), False, [], []
    for test in tests:
        match test:
            case Test(f.Comparison(f.Item(a), "==" | "!=" as sign, f.Item(b)), positive) if (
                sign == "!="
            ) == positive and a != b:
                differ |= {a, b} == set(pair)  # any other two are parts of one tuple
            case Test(
                f.Comparison(f.Attribute(a, name, 0), "==" | "!=" as sign, f.Attribute(b, same, 0)), positive
            ) if (sign == "==") == positive and name == same and {a, b} == set(pair):
                equal.append(name)
            case _:
                rest.append(test)
    interval = _interval(All(tuple(rest), frozenset()), pair) if rest else None
    if not differ or (rest and not interval):
        return None
    return Exclusion(one.arity, one.positive, position, tuple(equal), interval)


class _Side(NamedTuple):
    """Of a comparison: the sum of some attributes of one item, and a number."""

    variable: str
    names: frozenset[str]
    offset: float


def _interval(condition: Node, pair: tuple[str, str]) -> Interval | None:
    """The extent whose overlap the condition means, one way round or the other. Trying every order of ends decides."""
    leaves = [_sides(node) for node in subnodes(condition) if not isinstance(node, All | Any)]
    sides = [side for both in leaves for side in both if side and side.variable in pair and side.offset in (-1, 0, 1)]
    names, has_sum = {name for side in sides for name in side.names}, any(len(side.names) > 1 for side in sides)
    if len(sides) < 2 * len(leaves) or len(names) != 2:
        return None
    for (start, end), closed in product(permutations(sorted(names)), (False, True)):
        if has_sum and any(a and a != b and {end} in (a.names, b and b.names) for a, b in leaves):
            continue  # a length by itself is no end
        a, b, c, d = _ENDS[:, (_ENDS[0] < _ENDS[1] + closed) & (_ENDS[2] < _ENDS[3] + closed)]
        values = a, b - a * has_sum, c, d - c * has_sum
        either = (
            _truth(condition, dict(zip(product(p, (start, end)), values, strict=True))) for p in (pair, pair[::-1])
        )
        if (np.logical_or(*either) == ((a < d + closed) & (c < b + closed))).all():
            whole = any(isinstance(node, Linear) for node in subnodes(condition)) or any(side.offset for side in sides)
            return Interval(start, end, closed, whole, has_sum)
    return None


def _sides(node: Node) -> tuple[_Side | None, ...]:
    if isinstance(node, Test):
        terms = node.comparison.left, node.comparison.right
        return tuple(
            _Side(t.variable, frozenset([t.name]), t.offset) if isinstance(t, f.Attribute) else None for t in terms
        )
    return (_sum(node.left), _sum(node.right)) if isinstance(node, Linear) else (None, None)


def _sum(total: Total) -> _Side | None:
    terms = [s.factors[0] for s in total.summands if s.guard == TRUE and len(s.factors) == 1 and not s.variables]
    attributes = {term for term in terms if isinstance(term, f.Attribute)}
    numbers = [term.value for term in terms if isinstance(term, f.Constant) and not isinstance(term.value, str)]
    if len(attributes) + len(numbers) < len(total.summands) or len({one.variable for one in attributes}) != 1:
        return None
    return _Side(min(total.free), frozenset(one.name for one in attributes), sum(numbers))


def _truth(node: Node, values: dict[tuple[str, str], np.ndarray]) -> np.ndarray:
    if isinstance(node, All | Any):
        return (np.all if isinstance(node, All) else np.any)([_truth(one, values) for one in node.children], axis=0)
    left, right = (sum(values[s.variable, name] for name in s.names) + s.offset for s in filter(None, _sides(node)))
    if isinstance(node, Test):
        return COMPARE[node.comparison.operator](left, right) == node.positive
    return COMPARE["<" if isinstance(node, Linear) and node.strict else "<="](left, right)
