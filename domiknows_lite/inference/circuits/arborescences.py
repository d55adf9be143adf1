"""Recognises a component that says "each item has at most one head, and there is no cycle"."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from domiknows_lite.inference.circuits.gates import TRUE, Gate, NoCycle
from domiknows_lite.inference.circuits.variables import Component, components, signed_weights

MOST_ITEMS = 250


class Heads(NamedTuple):
    """Each item's variable, with the part of the component that depends on it alone.

    `head` gives a value's head as a place among these. Any other value makes the item a root.
    """

    parts: dict[int, Component]
    head: dict[int, int]
    one_root: bool


def as_arborescences(component: Component, variable_of: dict[int, int]) -> Heads | None:
    acyclic = [constraint for constraint in component.constraints if isinstance(constraint, NoCycle)]
    if len(acyclic) != 1 or not (found := _heads(acyclic[0], variable_of)):
        return None
    (variables, head), rest = found, Component(component.domains)
    roots = set(range(1, len(variables) + 1))
    for constraint, scope in zip(component.constraints, component.scopes, strict=True):
        if isinstance(constraint, Gate) and len(scope) > 1 and scope <= set(variables):
            if (allowed := _numbers_of_roots(constraint, variables, head, component)) is None:
                return None
            roots &= allowed
        elif constraint is not acyclic[0]:
            rest.constraints.append(constraint)
            rest.scopes.append(scope)
    parts = components(rest)
    by_variable = {variable: part for part in parts for variable in part.domains}
    if len(parts) != len(variables) or (roots != {1} and len(roots) < len(variables)):
        return None
    return Heads({variable: by_variable[variable] for variable in variables}, head, roots == {1})


def _heads(acyclic: NoCycle, variable_of: dict[int, int]) -> tuple[list[int], dict[int, int]] | None:
    """The items' variables, and each arc's head among them. An item whose head is given stands for that head."""
    into, fixed = defaultdict(set), {}
    for literal, tail, item in acyclic.arcs:
        into[item].add(~tail if literal == TRUE else variable_of[literal >> 1])
        if literal == TRUE:
            fixed[item] = tail
    variables = {item: min(found) for item, found in into.items() if item not in fixed}
    if any(len(found) > 1 for found in into.values()) or not 2 < len(set(variables.values())) == len(variables):
        return None
    place, head = {item: n for n, item in enumerate(variables)}, {}
    for literal, tail, _ in acyclic.arcs:
        while tail in fixed:
            tail = fixed[tail]
        if literal != TRUE and tail in place:
            head[literal >> 1] = place[tail]
    return ([*variables.values()], head) if len(variables) <= MOST_ITEMS else None


def _numbers_of_roots(gate: Gate, variables: list[int], head: dict[int, int], component: Component) -> set[int] | None:
    """How many roots the gate allows, if that is all it depends on."""
    if (signed := signed_weights(gate)) is None:
        return None
    (needed, weights), steps = signed, set()
    always_roots = 0
    for variable in variables:
        as_root, as_child = (
            {weights.get(value, 0) for value in component.domains[variable] if (value in head) == has_head}
            for has_head in (False, True)
        )
        if len(as_root) > 1 or len(as_child) > 1:
            return None
        needed -= min(as_child or as_root)
        always_roots += not as_child
        steps |= {root - child for root in as_root for child in as_child}
    if len(steps) > 1:
        return None
    sums = {count: (count - always_roots) * sum(steps) for count in range(1, len(variables) + 1)}
    return {count for count, total in sums.items() if total == needed or (total > needed and not gate.exact)}
