"""The constraint graph: what the is-a, has-a, disjoint and cover axioms imply about concepts."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

import networkx as nx

from domiknows_lite.ontology.model import THING, Cover, Disjoint, HasA, IsA, Ontology


class ConstraintGraph:
    """`graph` has a node per concept and an edge per is-a and has-a, each with its `kind` and `axiom`.

    A disjointness or a cover is a numbered node of its own, joined to its concepts, so that a group of n
    concepts takes n edges and not n². Sets of concepts are held as the bits of an integer.
    """

    def __init__(self, ontology: Ontology) -> None:
        self.ontology = ontology
        self.names = list(ontology.by_name)
        self._bit_of = {name: place for place, name in enumerate(self.names)}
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
        self._implied, self._excluded = self._transitive_closure()

    @cached_property
    def taxonomy(self) -> nx.DiGraph:
        """The is-a edges alone, from child to parent."""
        taxonomy = nx.DiGraph()
        taxonomy.add_nodes_from(self.names)
        taxonomy.add_edges_from((c, p) for c, p, kind in self.graph.edges(data="kind") if kind == "is-a")
        return taxonomy

    def _transitive_closure(self) -> tuple[dict[str, int], dict[str, int]]:
        """For each concept, the bit set of its ancestors, and that of the concepts stated to be disjoint from one."""
        disjoint_from: dict[str, int] = defaultdict(int)
        for _, axiom in self.graph.nodes(data="axiom"):
            if isinstance(axiom, Disjoint):
                group = self._bits(axiom.concepts)
                for name in axiom.concepts:
                    disjoint_from[name] |= group ^ (1 << self._bit_of[name])
        implied_by: dict[str, int] = {}
        excluded_by: dict[str, int] = {}
        for component in nx.strongly_connected_components(self.taxonomy):  # parents come before their children
            implied, excluded = self._bits(component), 0
            for name in component:
                excluded |= disjoint_from[name]
                for parent in self.taxonomy[name]:
                    implied |= implied_by.get(parent, 0)
                    excluded |= excluded_by.get(parent, 0)
            implied_by.update(dict.fromkeys(component, implied))
            excluded_by.update(dict.fromkeys(component, excluded))
        for name in self.names:
            if not self.ontology.arity(name):
                implied_by[name] |= implied_by[THING]
                excluded_by[name] |= excluded_by[THING]
        return implied_by, excluded_by

    def _bits(self, names: tuple[str, ...] | set[str]) -> int:
        return sum(1 << self._bit_of[name] for name in set(names))

    def _members(self, bits: int) -> Iterator[str]:
        while bits:
            yield self.names[(bits & -bits).bit_length() - 1]
            bits &= bits - 1

    def ancestors(self, name: str) -> list[str]:
        """The concept itself and all that it implies."""
        return list(self._members(self._implied[name]))

    def descendants(self, name: str) -> list[str]:
        """The concepts strictly below this one."""
        return [other for other in self.names if other != name and self.implies(other, name)]

    def under(self, names: tuple[str, ...]) -> list[str]:
        """These concepts, and all that are below any of them."""
        wanted = self._bits(names)
        return [name for name in self.names if self._implied[name] & wanted]

    def implies(self, name: str, other: str) -> bool:
        """Whether `other` is the concept `name` or one of its ancestors."""
        return bool(self._implied[name] >> self._bit_of[other] & 1)

    @cached_property
    def _stated_parts(self) -> dict[str, list[HasA]]:
        by_relation = defaultdict(list)
        for axiom in dict.fromkeys(self.ontology.axioms):
            if isinstance(axiom, HasA):
                by_relation[axiom.relation].append(axiom)
        return by_relation

    def parts(self, relation: str) -> list[HasA]:
        """The has-a axioms that bind a relation, inherited ones included."""
        return [axiom for name in self.ancestors(relation) for axiom in self._stated_parts.get(name, ())]

    def exclusive(self, name: str, other: str) -> bool:
        """Whether two concepts of one arity can never hold of the same item or tuple."""
        if self._excluded[name] & self._implied[other]:
            return True
        return bool(self.ontology.arity(name)) and any(
            first.position == second.position
            and all(self.exclusive(a, b) for a in first.concepts for b in second.concepts)
            for first in self.parts(name)
            for second in self.parts(other)
        )

    def fits(self, kind: str, relation: str, position: int) -> bool:
        """Whether an item of this kind may be that part of the relation."""
        wanted = (axiom.concepts for axiom in self.parts(relation) if axiom.position == position)
        return all(any(not self.exclusive(kind, concept) for concept in options) for options in wanted)

    @cached_property
    def unsatisfiable(self) -> list[str]:
        """The concepts that the graph alone shows can never hold. Rules and case analysis are left to inference."""
        never = self._bits({name for name in self.names if self.exclusive(name, name)})
        needs = [(a.relation, self._bits(a.concepts)) for axioms in self._stated_parts.values() for a in axioms]
        needs += [(n.parent, self._bits(n.members)) for _, n in self.graph.nodes(data="axiom") if isinstance(n, Cover)]
        while never:
            grown = never | self._bits({name for name, options in needs if not options & ~never})
            grown = self._bits({name for name in self.names if self._implied[name] & grown})
            if grown == never:
                break
            never = grown
        return list(self._members(never))
