"""The constraint graph: what the is-a, has-a, disjoint and cover axioms imply about concepts."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

import networkx as nx

from domiknows_lite.ontology.model import THING, Cover, Disjoint, HasA, IsA, Ontology


class ConstraintGraph:
    """`graph` has a node per concept and an edge per is-a and has-a, each with its `kind` and `axiom`.

    A disjointness or a cover is a numbered node of its own, joined to its concepts, so that the graph grows with the
    text and not with its square. Sets of concepts are held as the bits of an integer.
    """

    def __init__(self, ontology: Ontology) -> None:
        self.ontology = ontology
        self.names = list(ontology.by_name)
        self._place = {name: place for place, name in enumerate(self.names)}
        self.graph = nx.MultiDiGraph()
        self.graph.add_nodes_from(self.names, kind="concept")
        for number, axiom in enumerate(dict.fromkeys(ontology.axioms)):
            match axiom:
                case IsA(child, parent):
                    self.graph.add_edge(child, parent, kind="is-a", axiom=axiom)
                case HasA(relation, _, concepts):
                    self.graph.add_edges_from(((relation, c) for c in concepts), kind="has-a", axiom=axiom)
                case Disjoint(concepts):
                    self.graph.add_node(number, kind="disjoint", axiom=axiom)
                    self.graph.add_edges_from(((c, number) for c in concepts), kind="disjoint", axiom=axiom)
                case Cover(parent, members):
                    self.graph.add_node(number, kind="cover", axiom=axiom)
                    edges = [(parent, number), *((number, member) for member in members)]
                    self.graph.add_edges_from(edges, kind="cover", axiom=axiom)
        self._above, self._against = self._close()

    @cached_property
    def taxonomy(self) -> nx.DiGraph:
        """The is-a edges alone, from child to parent."""
        taxonomy = nx.DiGraph()
        taxonomy.add_nodes_from(self.names)
        taxonomy.add_edges_from((c, p) for c, p, kind in self.graph.edges(data="kind") if kind == "is-a")
        return taxonomy

    def _close(self) -> tuple[dict[str, int], dict[str, int]]:
        """For each concept, what it implies and what is told to be disjoint from any of that."""
        told: dict[str, int] = defaultdict(int)
        for _, axiom in self.graph.nodes(data="axiom"):
            if isinstance(axiom, Disjoint):
                group = self._bits(axiom.concepts)
                for name in axiom.concepts:
                    told[name] |= group ^ (1 << self._place[name])
        above: dict[str, int] = {}
        against: dict[str, int] = {}
        for cycle in nx.strongly_connected_components(self.taxonomy):  # parents come before their children
            implied, excluded = self._bits(cycle), 0
            for name in cycle:
                excluded |= told[name]
                for parent in self.taxonomy[name]:
                    implied |= above.get(parent, 0)
                    excluded |= against.get(parent, 0)
            above.update(dict.fromkeys(cycle, implied))
            against.update(dict.fromkeys(cycle, excluded))
        for name in self.names:
            if not self.ontology.arity(name):
                above[name] |= above[THING]
                against[name] |= against[THING]
        return above, against

    def _bits(self, names: tuple[str, ...] | set[str]) -> int:
        return sum(1 << self._place[name] for name in set(names))

    def _members(self, bits: int) -> Iterator[str]:
        while bits:
            yield self.names[(bits & -bits).bit_length() - 1]
            bits &= bits - 1

    def ancestors(self, name: str) -> list[str]:
        """The concept itself and all that it implies."""
        return list(self._members(self._above[name]))

    def descendants(self, name: str) -> list[str]:
        """The concepts strictly below this one."""
        return [other for other in self.names if other != name and self.implies(other, name)]

    def implies(self, name: str, other: str) -> bool:
        return bool(self._above[name] >> self._place[other] & 1)

    @cached_property
    def _told_parts(self) -> dict[str, list[HasA]]:
        told = defaultdict(list)
        for axiom in dict.fromkeys(self.ontology.axioms):
            if isinstance(axiom, HasA):
                told[axiom.relation].append(axiom)
        return told

    def parts(self, relation: str) -> list[HasA]:
        """The has-a axioms that bind a relation, inherited ones included."""
        return [axiom for name in self.ancestors(relation) for axiom in self._told_parts.get(name, ())]

    def exclusive(self, name: str, other: str) -> bool:
        """Whether two concepts of one arity can never hold of the same item or tuple."""
        if self._against[name] & self._above[other]:
            return True
        return bool(self.ontology.arity(name)) and any(
            mine.position == theirs.position
            and all(self.exclusive(a, b) for a in mine.concepts for b in theirs.concepts)
            for mine in self.parts(name)
            for theirs in self.parts(other)
        )

    def fits(self, kind: str, relation: str, position: int) -> bool:
        """Whether an item of this kind may be that part of the relation."""
        wanted = (axiom.concepts for axiom in self.parts(relation) if axiom.position == position)
        return all(any(not self.exclusive(kind, concept) for concept in options) for options in wanted)

    @cached_property
    def unsatisfiable(self) -> list[str]:
        """The concepts that the graph alone shows can never hold. Inference finds those that take rules or cases."""
        never = self._bits({name for name in self.names if self.exclusive(name, name)})
        needs = [(a.relation, self._bits(a.concepts)) for told in self._told_parts.values() for a in told]
        needs += [(n.parent, self._bits(n.members)) for _, n in self.graph.nodes(data="axiom") if isinstance(n, Cover)]
        while never:
            grown = never | self._bits({name for name, options in needs if not options & ~never})
            grown = self._bits({name for name in self.names if self._above[name] & grown})
            if grown == never:
                break
            never = grown
        return list(self._members(never))
