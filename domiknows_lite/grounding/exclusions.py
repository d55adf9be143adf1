"""Rules that forbid pairs, grounded as cliques: one row for each group of which at most one may hold.

`r(x, y) -> not r(x, z)` has a grounding for every two tuples of an item, and "no two spans overlap" one for every two
spans that do. Their cliques grow only with the decisions, and are the rows that a count would have given.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice, permutations, product
from typing import NamedTuple

import numpy as np

from domiknows_lite.grounding.arrays import numbered, ranges, sorted_set
from domiknows_lite.grounding.attributes import COMPARE
from domiknows_lite.grounding.groundings import refuse_past_limit
from domiknows_lite.grounding.matching import Interpretation
from domiknows_lite.grounding.normal_form import All, Any, CompiledRule, Literal, Node, Test, is_static, subnodes
from domiknows_lite.grounding.rows import Rows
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


class Exclusion(NamedTuple):
    """Two literals of one concept exclude each other if they differ only in the item at `position`.

    Those two items must also agree in the `equal` attributes and, with an `interval`, overlap.
    """

    arity: int
    positive: bool
    position: int
    equal: tuple[str, ...]
    interval: Interval | None


Exclusions = dict[Exclusion, list[int]]
"""With the columns of the concepts that each is true of."""


def exclusions_of(rule: CompiledRule) -> Exclusions | None:
    """What a hard rule says, if it says only such things."""
    if rule.rule.weight is not None or len(rule.variables) < 2 or rule.degree > len(rule.variables):
        return None
    found, cases = defaultdict[Exclusion, list[int]](list), list(islice(_cases(rule.fails, False), _MOST_CASES + 1))
    known: dict[object, list[Exclusion] | None] = {}
    for case in cases if len(cases) <= _MOST_CASES else [()]:
        literals, tests = ([node for node in case if is_static(node) == static] for static in (False, True))
        match literals:
            case [Literal() as one, Literal() as other] if (
                (one.arity, one.column, one.positive) == (other.arity, other.column, other.positive)
                and (one.positive or not one.arity)
                and one.free | other.free == set(rule.variables)
                and len(one.free) == len(one.arguments) == len(rule.variables) - 1
                and sum(a != b for a, b in zip(one.arguments, other.arguments, strict=True)) == 1
            ):
                if (key := (one.arity, one.positive, one.arguments, other.arguments, *tests)) not in known:
                    known[key] = _exclusions(one, other, tests)
                if (exclusions := known[key]) is None:
                    return None
                for exclusion in exclusions:
                    found[exclusion].append(one.column)
            case _:
                return None
    return dict(found)


def _cases(node: Node, inside_tests: bool) -> Iterator[tuple[Node, ...]]:
    """The node as a disjunction of conjunctions. Unless `inside_tests`, a disjunction of comparisons is kept whole."""
    if isinstance(node, Any) and (inside_tests or not is_static(node)):
        for child in node.children:
            yield from _cases(child, inside_tests)
    elif isinstance(node, All):
        options = [list(islice(_cases(child, inside_tests), _MOST_CASES + 1)) for child in node.children]
        yield from (sum(parts, ()) for parts in product(*options))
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


def _interval(condition: Node, pair: tuple[str, str]) -> Interval | None:
    """The extent whose overlap the condition means, one way round or the other. Trying every order of ends decides."""
    leaves = [node for node in subnodes(condition) if not isinstance(node, All | Any)]
    sides = [side for one in leaves if isinstance(one, Test) for side in (one.comparison.left, one.comparison.right)]
    used = [side for side in sides if isinstance(side, f.Attribute) and side.variable in pair]
    if len(used) < 2 * len(leaves) or len({side.name for side in used}) != 2 or {s.offset for s in used} - {-1, 0, 1}:
        return None
    for (start, end), closed in product(permutations(sorted({side.name for side in used})), (False, True)):
        a, b, c, d = ends = _ENDS[:, (_ENDS[0] < _ENDS[1] + closed) & (_ENDS[2] < _ENDS[3] + closed)]
        either = (_truth(condition, dict(zip(product(p, (start, end)), ends, strict=True))) for p in (pair, pair[::-1]))
        if (np.logical_or(*either) == ((a < d + closed) & (c < b + closed))).all():
            return Interval(start, end, closed, any(side.offset for side in used))
    return None


def _truth(node: Node, values: dict[tuple[str, str], np.ndarray]) -> np.ndarray:
    if isinstance(node, All | Any):
        return (np.all if isinstance(node, All) else np.any)([_truth(one, values) for one in node.children], axis=0)
    assert isinstance(node, Test)
    sides = node.comparison.left, node.comparison.right
    left, right = (values[side.variable, side.name] + side.offset for side in sides if isinstance(side, f.Attribute))
    return COMPARE[node.comparison.operator](left, right) == node.positive


def clique_rows(
    exclusion: Exclusion, columns: list[int], axiom: int, bounds: Interpretation, examples: np.ndarray
) -> Rows | None:
    """The rows of the literals that may hold in these examples.

    None where the pairs may form no cliques: for a missing attribute, an empty interval, or a tuple with an item twice.
    """
    frame, table = bounds.frame, bounds.frame.tables[exclusion.arity]
    possible = table.view(bounds.possibly)[:, columns] if exclusion.positive else ~table.view(bounds.surely)[:, columns]
    if len(examples) < len(frame.examples):
        possible &= np.isin(table.example, examples)[:, None]
    rows, group = np.divmod(np.flatnonzero(possible), len(columns))
    atoms, parts = table.atoms(rows, np.array(columns)[group]), [part[rows] for part in table.members.T]
    if any((one == other).any() for one, other in permutations(parts, 2)):
        return None
    items, interval = parts.pop(exclusion.position), exclusion.interval
    values = [bounds.attributes.comparable(name, items) for name in exclusion.equal]
    if any(one is None for one in values):
        return None
    for key in (*(parts or [table.example[rows]]), *(numbered(one)[1] for one in values if one is not None)):
        group = numbered(group * (key.max(initial=0) + 1) + key)[1]
    if interval:
        starts, ends = (bounds.attributes.comparable(name, items, numeric=True) for name in interval[:2])
        if starts is None or ends is None or not (starts <= ends if interval.closed else starts < ends).all():
            return None
        if interval.whole and not all(((one % 1 == 0) & (abs(one) < 2**52)).all() for one in (starts, ends)):
            return None
        owners, group = _overlapping(group, starts, ends, interval.closed)
        atoms, rows = atoms[owners], rows[owners]
    sizes = np.bincount(group)
    example = np.empty(len(sizes), np.intp)
    example[group] = table.example[rows]
    sign, bound = (1.0, np.ones(len(sizes))) if exclusion.positive else (-1.0, 1.0 - sizes)
    return Rows(group, atoms, np.full(len(atoms), sign), bound, example, np.full(len(sizes), axiom))


def _overlapping(group: np.ndarray, starts: np.ndarray, ends: np.ndarray, closed: bool) -> tuple[np.ndarray, ...]:
    """The maximal cliques of the intervals of each group, from left to right: pairs of an interval and a clique."""
    points, ranks = numbered(np.concatenate([starts, ends]))
    starts, ends = ranks.reshape(2, -1) + group * (len(points) + 1)
    points = sorted_set(starts)
    last = points.searchsorted(ends + closed)
    is_maximal = np.bincount(last - 1, minlength=len(points)) > 0  # some interval ends before the next one starts
    before = np.append(0, is_maximal.cumsum())
    first = before[points.searchsorted(starts)]
    refuse_past_limit(int((counts := before[last] - first).sum()))
    return ranges(first, counts)
