"""Chooses the order of a component's variables, as a pseudo-tree: each constraint lies on one path down from the root.

Subtrees are independent once the variables above them are set. So a taxonomy stays a tree, a chain hangs from its
middle, and a few variables that split a problem stand above its parts.
"""

from __future__ import annotations

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import pairwise
from typing import Any

import networkx as nx

Tree = dict[int, int]
"""Each variable's parent, or -1, with each subtree in one run that its root begins."""

_LARGEST_LOCAL_SCOPE = 12
"""A constraint on more variables is counted along the order, and does not say which of them are neighbours."""
_MOST_NEIGHBOURS = 24
_MOST_HUBS, _LEAST_SPOKES = 4, 4


def pseudo_tree(
    variables: Collection[int],
    scopes: Sequence[Collection[int]],
    position: Callable[[int], Any],
    is_binding: bool = False,
    root: int | None = None,
) -> Tree:
    """Of a few orders, the one whose constraints are open over the shortest stretches.

    `position` sorts the variables as the example has them. If it `is_binding`, only trees may hang off that order.
    """
    ordered = sorted(variables, key=position)
    local = [scope for scope in scopes if len(scope) <= _LARGEST_LOCAL_SCOPE]
    held = {v for scope in scopes if is_binding or len(scope) > _LARGEST_LOCAL_SCOPE for v in scope if len(scope) > 2}
    held |= {root} if root is not None else set()

    def orders() -> Iterator[list[int]]:
        core, below = _eliminated(ordered, local, held, 2, simplicial=True)
        yield core + below
        if len(core) > 2 and not is_binding:
            yield sorted(core) + below
            for search in (nx.bfs_tree, nx.dfs_tree):
                yield _searched(core, local, search) + below
            core, below = _eliminated(ordered, local, held, _MOST_NEIGHBOURS, simplicial=False)
            yield core + below

    hubs = set() if is_binding else _hubs(variables, scopes)
    trees = [_tree(sorted(order, key=lambda one: (one != root, one not in hubs)), scopes) for order in orders()]
    return min(trees, key=lambda tree: _cost(tree, scopes)) if trees[1:] else trees[0]


def _hubs(variables: Collection[int], scopes: Sequence[Collection[int]]) -> set[int]:
    """The variables, if they are few, that each have a constraint with most others alone, as an intent has with words.

    Read first, a hub's value is all that those constraints must remember. Read last, each has a state of its own.
    """
    pairs = {frozenset(scope) for scope in scopes if len(scope) == 2}
    spokes = Counter(variable for pair in pairs for variable in pair)
    hubs = {variable for variable, count in spokes.items() if count >= max(_LEAST_SPOKES, len(variables) / 2)}
    return hubs if len(hubs) <= _MOST_HUBS else set()


def _eliminated(
    variables: list[int], scopes: Sequence[Collection[int]], held: set[int], most: int, simplicial: bool
) -> tuple[list[int], list[int]]:
    """Removes variables by least degree. Returns those that are left, and the removed ones from last to first.

    If `simplicial`, a variable goes only if its neighbours are each other's, or if it was never more than a link.
    """
    neighbours: dict[int, set[int]] = {variable: set() for variable in variables}
    for scope in scopes:
        for variable in scope:
            neighbours[variable].update(scope)
    height, removed = dict.fromkeys(variables, 0), []
    queue = [(len(near), 0, variable) for variable, near in neighbours.items() if variable not in held]
    heapq.heapify(queue)
    while queue:
        size, tall, variable = heapq.heappop(queue)
        if variable not in neighbours or (size, tall) != (len(neighbours[variable]), height[variable]):
            continue
        if size > most + 1:
            break
        near = neighbours[variable] - {variable}
        if simplicial and tall and not all(near <= neighbours[other] for other in near):
            continue
        del neighbours[variable]
        removed.append(variable)
        for other in near:
            neighbours[other] |= near
            neighbours[other].discard(variable)
            height[other] = max(height[other], tall + 1)
            if other not in held:
                heapq.heappush(queue, (len(neighbours[other]), height[other], other))
    return [variable for variable in variables if variable in neighbours], removed[::-1]


def _searched(core: list[int], scopes: Sequence[Collection[int]], search: Callable[..., nx.DiGraph]) -> list[int]:
    """In the order of a breadth-first or a depth-first search, from one end of each part."""
    graph = nx.empty_graph(core)
    graph.add_edges_from(edge for scope in scopes for edge in pairwise(sorted(scope)))
    found: dict[int, None] = {}
    for start in core:
        if start not in found:
            found |= dict.fromkeys(search(graph, list(nx.bfs_tree(graph, start))[-1]))
    inside = set(core)
    return [variable for variable in found if variable in inside]


def _tree(order: list[int], scopes: Sequence[Collection[int]]) -> Tree:
    """The elimination tree of this order, whose first variable is the root."""
    rank, below = {variable: place for place, variable in enumerate(order)}, defaultdict(list)
    for scope in scopes:
        for upper, lower in pairwise(sorted(scope, key=rank.__getitem__)):
            below[upper].append(lower)
    top, children = {variable: variable for variable in order}, defaultdict(list)
    for variable in reversed(order):
        for lower in below[variable]:
            while top[lower] != lower:
                top[lower] = top[top[lower]]
                lower = top[lower]
            if lower != variable:
                top[lower] = variable
                children[variable].append(lower)
    tree, waiting = {}, [(variable, -1) for variable in order if top[variable] == variable]
    while waiting:
        variable, tree[variable] = waiting.pop()
        waiting += [(child, variable) for child in children[variable]]
    return tree


def _cost(tree: Tree, scopes: Sequence[Collection[int]]) -> float:
    """The logarithm of a rough count of the diagram's nodes, in which each open constraint multiplies the states."""
    rank, open_above = {variable: place for place, variable in enumerate(tree)}, defaultdict[int, float](float)
    for scope in scopes:
        bits = math.log2(len(scope)) / 2
        open_above[max(scope, key=rank.__getitem__)] += bits
        open_above[min(scope, key=rank.__getitem__)] -= bits
    for variable, parent in reversed(tree.items()):
        open_above[parent] += open_above[variable]
    widest = max(open_above.values())
    return widest + math.log2(sum(2 ** (bits - widest) for bits in open_above.values()))
