"""Good labels for a transitive or acyclic relation, by local search for clusters or an order of the items."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import permutations

import numpy as np

from domiknows_lite.grounding.grounder import Grounder
from domiknows_lite.grounding.normal_form import CompiledRule, Literal, conjuncts
from domiknows_lite.util.deadline import check_deadline

MOST_ITEMS = 2000
_CERTAIN = 1e6
_LEAST_GAIN = 1e-6
_TRANSITIVE, _SYMMETRIC = {(0, 1, True), (1, 2, True), (0, 2, False)}, {(0, 1, True), (1, 0, False)}
"""The tuples, with their truth, that break each."""


def transitive_proposals(grounder: Grounder, gains: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For a frame of one example: the atoms of a transitive relation, and labels for them. Other rules may not hold."""
    frame, rules = grounder.frame, grounder.constraints.rules
    for column in sorted(_relations(rules, _TRANSITIVE)) if frame.items.rows <= MOST_ITEMS else ():
        pairs = frame.tables[2]
        atoms, cells = pairs.atoms(np.arange(pairs.rows), column), tuple(pairs.members.T)
        weights = np.full((frame.items.rows,) * 2, -_CERTAIN)
        if column not in _relations(rules, _SYMMETRIC):
            weights.T[cells] = 0  # such as where only the later of two mentions points to the other
        weights[cells] = gains[atoms].clip(-_CERTAIN, _CERTAIN)
        np.fill_diagonal(weights, 0)
        cluster = _clusters(weights + weights.T)
        yield atoms, (cluster[:, None] == cluster)[cells]
        if column not in _relations(rules, _SYMMETRIC):
            rank = _order(weights - weights.T).argsort()
            yield atoms, (precedes := rank[:, None] < rank)[cells]
            yield atoms, _greedy_closure(np.where(precedes, weights, -_CERTAIN))[cells]


def acyclic_proposals(grounder: Grounder, gains: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Likewise, the arcs of an acyclic relation that go against a good order of the items, and that they are false."""
    for arcs in grounder.arcs(gains > -np.inf) if (size := grounder.frame.items.rows) <= MOST_ITEMS else ():
        weights = np.zeros((size, size))
        weights[arcs.tails, arcs.heads] = gains[arcs.atoms].clip(0, _CERTAIN)
        rank = _order(weights - weights.T).argsort()
        against = arcs.atoms[rank[arcs.tails] >= rank[arcs.heads]]
        yield against, np.zeros(len(against), bool)


def _relations(rules: list[CompiledRule], pattern: set[tuple[int, int, bool]]) -> set[int]:
    """The columns of the relations that a rule, hard or soft, gives this property."""
    found = set()
    for rule in (rule for rule in rules if len(rule.variables) <= 3):
        literals = [node for node in conjuncts(rule.fails) if isinstance(node, Literal) and node.arity == 2]
        for order in permutations(rule.variables) if len({literal.column for literal in literals}) == 1 else ():
            if {(*map(order.index, literal.arguments), literal.positive) for literal in literals} == pattern:
                found.add(literals[0].column)
    return found


def _clusters(weights: np.ndarray) -> np.ndarray:
    """Correlation clustering: merge the two clusters that gain most, then move single items, until neither helps."""
    cluster, has_moved = np.arange(size := len(weights)), True
    while has_moved:
        member = (cluster[:, None] == np.arange(size)).astype(float)
        between = member.T @ weights @ member
        np.fill_diagonal(between, -np.inf)
        while between.flat[best := between.argmax()] > _LEAST_GAIN:
            check_deadline()
            kept, merged = np.divmod(best, size)
            between[kept] = between[:, kept] = between[kept] + between[merged]
            between[merged] = between[:, merged] = -np.inf
            cluster[cluster == merged] = kept
        has_moved = False
        for item in range(size):
            check_deadline()
            totals = np.bincount(cluster, weights[item], size)
            if totals.max() > totals[cluster[item]] + _LEAST_GAIN:
                cluster[item], has_moved = totals.argmax(), True
    return cluster


def _order(leads: np.ndarray) -> np.ndarray:
    """Linear ordering: put each item in its best place, until none moves. `leads[a, b]` is gained if a comes first."""
    order, has_moved = (-leads.sum(axis=1)).argsort(kind="stable"), True
    while has_moved:
        has_moved = False
        for item in range(len(order)):
            check_deadline()
            others = order[order != item]
            losses = np.append(0, leads[item, others].cumsum())
            if losses.min() < losses[(order == item).argmax()] - _LEAST_GAIN:
                order, has_moved = np.insert(others, losses.argmin(), item), True
    return order


def _greedy_closure(weights: np.ndarray) -> np.ndarray:
    """Adds the pair that gains most together with all that it implies, until none gains."""
    holds = np.eye(len(weights))
    while (totals := holds.T @ (weights * (1 - holds)) @ holds.T).max() > _LEAST_GAIN:
        check_deadline(len(holds) ** 3 // 100)
        # Several at a time, since each needs two products of matrices. They are checked again as they are added.
        for best in np.argsort(-totals, axis=None)[: len(holds)].tolist():
            first, second = divmod(best, len(holds))
            implied = np.ix_(holds[:, first] > 0, holds[second] > 0)
            if (weights[implied] * (1 - holds[implied])).sum() > _LEAST_GAIN / 2:
                holds[implied] = 1
    return holds > 0
