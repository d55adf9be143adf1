"""Search in a graph that is held as lists of successors."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import TypeVar

Node = TypeVar("Node", bound=Hashable)


def reachable(starts: Iterable[Node], successors: Mapping[Node, Iterable[Node]]) -> list[Node]:
    """The starts and every node that can be reached from them, each once, in breadth-first order."""
    order = list(dict.fromkeys(starts))
    seen = set(order)
    for node in order:
        for successor in successors.get(node, ()):
            if successor not in seen:
                seen.add(successor)
                order.append(successor)
    return order
