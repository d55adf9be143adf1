"""The is-a links of an ontology, followed on demand."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from domiknows_lite.ontology.model import THING, IsA, Ontology
from domiknows_lite.util.graphs import reachable


class Taxonomy:
    def __init__(self, ontology: Ontology) -> None:
        self.ontology = ontology

    @cached_property
    def parents(self) -> dict[str, list[str]]:
        """Those that are stated."""
        parents = defaultdict(list)
        for axiom in self.ontology.axioms:
            if isinstance(axiom, IsA):
                parents[axiom.child].append(axiom.parent)
        return dict(parents)

    @cached_property
    def children(self) -> dict[str, list[str]]:
        """Those that are stated and, for `thing`, every concept about one item."""
        children = defaultdict(list)
        for axiom in self.ontology.axioms:
            if isinstance(axiom, IsA):
                children[axiom.parent].append(axiom.child)
        return dict(children) | {THING: [concept.name for concept in self.ontology.concepts if not concept.parts]}

    def under(self, names: Iterable[str]) -> set[str]:
        """These concepts, and all that imply one of them."""
        return set(reachable(names, self.children))

    def above(self, name: str) -> set[str]:
        """The concept, and all that it implies."""
        return set(reachable([name] if self.ontology.arity(name) else [name, THING], self.parents))
