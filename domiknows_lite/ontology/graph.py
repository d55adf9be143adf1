"""The constraint graph: what the is-a, has-a, disjoint and cover axioms imply about concepts."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from domiknows_lite.ontology.model import THING, Cover, Disjoint, HasA, IsA, Ontology
from domiknows_lite.ontology.taxonomy import Taxonomy

if TYPE_CHECKING:
    import networkx as nx


class ConstraintGraph:
    """Each part is made when it is first asked for, so that inference pays only for the concepts that it meets.

    A question about one concept follows the links. One about a pair is answered from sets of concepts that are held as
    the bits of an integer, which would take quadratic memory if every concept had them.
    """

    def __init__(self, ontology: Ontology) -> None:
        self.ontology = ontology
        self.names = list(ontology.by_name)
        self._bit_of = {name: place for place, name in enumerate(self.names)}
        self._links = Taxonomy(ontology)
        self._closures: dict[str, tuple[int, int]] = {}
        self._group_bits: dict[int, int] = {}

    @cached_property
    def graph(self) -> nx.MultiDiGraph:
        """A node per concept and an edge per is-a and has-a, each with its `kind` and `axiom`.

        A disjointness or a cover is a numbered node of its own, joined to its concepts, so that a group of n
        concepts takes n edges and not n².
        """
        import networkx as nx  # here and below, since plain `infer` need not wait for it

        graph = nx.MultiDiGraph()
        graph.add_nodes_from(self.names, kind="concept")
        for number, axiom in enumerate(dict.fromkeys(self.ontology.axioms)):
            match axiom:
                case IsA(child, parent):
                    graph.add_edge(child, parent, kind="is-a", axiom=axiom)
                case HasA(relation, _, concepts):
                    graph.add_edges_from(((relation, c) for c in concepts), kind="has-a", axiom=axiom)
                case Disjoint(concepts):
                    graph.add_node(number, kind="disjoint", axiom=axiom)
                    graph.add_edges_from(((c, number) for c in concepts), kind="disjoint", axiom=axiom)
                case Cover(parent, members):
                    graph.add_node(number, kind="cover", axiom=axiom)
                    edges = [(parent, number), *((number, member) for member in members)]
                    graph.add_edges_from(edges, kind="cover", axiom=axiom)
        return graph

    @cached_property
    def taxonomy(self) -> nx.DiGraph:
        """The is-a edges alone, from child to parent."""
        import networkx as nx

        taxonomy = nx.DiGraph()
        taxonomy.add_nodes_from(self.names)
        taxonomy.add_edges_from((c, p) for c, p, kind in self.graph.edges(data="kind") if kind == "is-a")
        return taxonomy

    @cached_property
    def _groups(self) -> list[tuple[str, ...]]:
        return [axiom.concepts for axiom in self.ontology.axioms if isinstance(axiom, Disjoint)]

    @cached_property
    def _groups_of(self) -> dict[str, list[int]]:
        """The numbers of the disjoint groups that name each concept."""
        numbers = defaultdict(list)
        for number, group in enumerate(self._groups):
            for name in set(group):
                numbers[name].append(number)
        return dict(numbers)

    def _closure(self, name: str) -> tuple[int, int]:
        """The bit set of a concept's ancestors, and that of the concepts stated to be disjoint from one."""
        if name not in self._closures:
            self._close([name])
        return self._closures[name]

    def _close(self, names: Iterable[str]) -> None:
        """Makes the closures of these concepts, and those of their ancestors that have none yet."""
        parents: dict[str, list[str]] = {}
        waiting = list(names)
        for name in waiting:
            if name not in parents and name not in self._closures:
                parents[name] = self._links.parents.get(name, []) + [THING] * (not self.ontology.arity(name))
                waiting += parents[name]
        for component in _parents_first(parents):
            implied, excluded = self._bits(component), 0
            for name in component:
                for number in self._groups_of.get(name, ()):
                    if number not in self._group_bits:
                        self._group_bits[number] = self._bits(self._groups[number])
                    excluded |= self._group_bits[number] ^ (1 << self._bit_of[name])
                for parent in parents[name]:
                    implied_above, excluded_above = self._closures.get(parent, (0, 0))
                    implied, excluded = implied | implied_above, excluded | excluded_above
            self._closures.update(dict.fromkeys(component, (implied, excluded)))

    def _bits(self, names: Iterable[str]) -> int:
        return sum(1 << self._bit_of[name] for name in set(names))

    def _members(self, bits: int) -> Iterator[str]:
        while bits:
            yield self.names[(bits & -bits).bit_length() - 1]
            bits &= bits - 1

    def _in_order(self, names: Iterable[str]) -> list[str]:
        return sorted(names, key=self._bit_of.__getitem__)

    def ancestors(self, name: str) -> list[str]:
        """The concept itself and all that it implies."""
        return self._in_order(self._links.above(name))

    def descendants(self, name: str) -> list[str]:
        """The concepts strictly below this one."""
        return self._in_order(self._links.under([name]) - {name})

    def under(self, names: tuple[str, ...]) -> list[str]:
        """These concepts, and all that are below any of them."""
        return self._in_order(self._links.under(names))

    def ruled_out(self, kind: str) -> list[str]:
        """The concepts that are `exclusive` with this one about an item, and that it does not imply."""
        above = self._links.above(kind)
        rivals = {
            other
            for name in above
            for number in self._groups_of.get(name, ())
            for other in self._groups[number]
            if other != name
        }
        return self._in_order(self._links.under(rivals) - above) if rivals else []

    def implies(self, name: str, other: str) -> bool:
        """Whether `other` is the concept `name` or one of its ancestors."""
        return bool(self._closure(name)[0] >> self._bit_of[other] & 1)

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
        if self._groups and self._closure(name)[1] & self._closure(other)[0]:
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
        if self._groups:
            self._close(self.names)  # in one pass
        never = self._bits({name for name in self.names if self.exclusive(name, name)})
        needs = [(a.relation, self._bits(a.concepts)) for axioms in self._stated_parts.values() for a in axioms]
        needs += [(a.parent, self._bits(a.members)) for a in self.ontology.axioms if isinstance(a, Cover)]
        while never:
            grown = never | self._bits({name for name, options in needs if not options & ~never})
            grown = self._bits({name for name in self.names if self._closure(name)[0] & grown})
            if grown == never:
                break
            never = grown
        return list(self._members(never))


def _parents_first(parents: dict[str, list[str]]) -> Iterable[set[str]]:
    """The sets of equivalent concepts among the keys, each after those above it."""
    if len(parents) == 1:
        return [set(parents)]
    import networkx as nx

    links = nx.DiGraph()
    links.add_nodes_from(parents)
    links.add_edges_from((name, parent) for name, above in parents.items() for parent in above if parent in parents)
    return nx.strongly_connected_components(links)
