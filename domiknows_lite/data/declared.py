"""Examples from a file that lists its labels up front."""

from __future__ import annotations

from domiknows_lite.data.example import Example, Record
from domiknows_lite.errors import Source

Hierarchy = dict[str, list[str]]
"""Each label, with those directly above it."""


class DeclaredExample(Example):
    """`declared` lets a drafted ontology hold the labels that no row uses. It is no part of the record."""

    __slots__ = ("declared",)

    def __init__(self, record: Record, source: Source, declared: Hierarchy) -> None:
        super().__init__(record, source)
        self.declared = declared


def with_ancestors(labels: list[str], hierarchy: Hierarchy) -> list[str]:
    """The labels, then all that are above them, each once."""
    found = list(dict.fromkeys(labels))
    seen = set(found)
    for label in found:
        for parent in hierarchy.get(label, ()):
            if parent not in seen:
                seen.add(parent)
                found.append(parent)
    return found
