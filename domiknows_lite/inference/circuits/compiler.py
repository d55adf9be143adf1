"""From the constraints of one example to a circuit, a component at a time."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

import networkx as nx
import numpy as np

from domiknows_lite.inference.circuits.arborescences import Heads, as_arborescences
from domiknows_lite.inference.circuits.automata import FAILS, Automaton, Budget, OverBudget, Projection, automaton
from domiknows_lite.inference.circuits.circuit import ONE, ZERO, Builder, Circuit, Digit, Input, Penalty
from domiknows_lite.inference.circuits.diagram import Diagram
from domiknows_lite.inference.circuits.gates import Constraint, Equation, Gate, Soft, atoms_of, disjunction
from domiknows_lite.inference.circuits.ordering import pseudo_tree
from domiknows_lite.inference.circuits.simplification import Unsatisfiable, define_hidden, merge_equivalent, simplified
from domiknows_lite.inference.circuits.variables import Component, Variables, with_merged_implications

MOST_STEPS = 2_000_000
"""Of building the diagrams of one example, which is a second or two and under 200 MB."""
STEPS_PER_ATOM = 300
"""Each component may take these too, so that a narrow one compiles however long it is."""


class Theory(NamedTuple):
    """What is to be counted: the labellings of the `scored` atoms that some values of the `hidden` ones make valid."""

    constraints: list[Constraint]
    scored: Collection[int]
    hidden: Collection[int]
    true: Collection[int] = ()
    """Scored atoms that the evidence makes true. They are in no constraint."""
    ancestors: Sequence[tuple[int, Sequence[int]]] = ()
    """Unscored atoms that get marginals, each after and with those below it: it holds where one of them does."""
    position: Callable[[int], Any] = int
    """Sorts atoms as the example has them."""


class Remainder(NamedTuple):
    """A component that is past the budget. `inputs` has the atoms of the circuit that hold with each of its own."""

    component: Component
    hidden: set[int]
    inputs: dict[int, list[int]]


class Compiled(NamedTuple):
    """The count is that of the circuit times those of the remainders."""

    circuit: Circuit
    inputs: list[Input]
    remainders: list[Remainder]


def compile_theory(theory: Theory, steps: int | None = None) -> Compiled:
    compiler = _Compiler(theory)
    try:
        root = compiler.root(steps or MOST_STEPS)
    except Unsatisfiable:
        root = ZERO
    return Compiled(*compiler.builder.circuit(root), compiler.remainders if root != ZERO else [])


class _Compiler:
    def __init__(self, theory: Theory) -> None:
        self._theory, self.builder, self.remainders = theory, Builder(), list[Remainder]()
        self._inputs: dict[int, list[int]] = defaultdict(list, {atom: [atom] for atom in theory.scored})
        self._placed_with: dict[int, int] = {}
        """For each atom that the compiler adds, the theory's atom that gives it its position."""

    def root(self, spare: int) -> int:
        theory, builder = self._theory, self.builder
        constraints, values = simplified(theory.constraints, theory.hidden)
        definitions = define_hidden(constraints, hidden := set(theory.hidden) - values.keys())
        self._hidden = hidden - definitions.keys()
        true = {*theory.true, *(atom for atom in theory.scored if values.get(atom))}
        atoms = {*theory.scored, *hidden} - values.keys()
        atoms |= self._define_ancestors(constraints, definitions, true, atoms)
        constraints, standing = merge_equivalent(constraints, set(theory.scored))
        for atom, other in standing.items():
            self._inputs[other] += self._inputs[atom]
        factors = [*map(builder.input, true), *(self._constant(one) for one in constraints if not atoms_of(one))]
        variables = Variables(
            sorted(atoms - standing.keys()), self._hidden, [one for one in constraints if atoms_of(one)]
        )
        if not all(variables.domains.values()):
            raise Unsatisfiable
        self._variable_of, self._atoms_of = variables.of, variables.atoms
        for component in sorted(variables.components(), key=lambda one: len(one.constraints)):
            self._budget = Budget(spare + STEPS_PER_ATOM * sum(map(len, component.domains.values())))
            try:
                factors.append(self._component(component))
            except OverBudget:
                self.remainders.append(Remainder(component, self._hidden, self._inputs))
            spare = max(0, min(spare, self._budget.steps))
        return builder.product(factors)

    def _constant(self, constraint: Constraint) -> int:
        if isinstance(constraint, Soft):
            return self.builder.input(Penalty(constraint.weight))
        assert isinstance(constraint, Equation)
        return self.builder.input(Digit(constraint.value, constraint.bound, 1, 0, 0))

    def _define_ancestors(
        self, constraints: list[Constraint], definitions: Mapping[int, frozenset[int]], true: set[int], atoms: set[int]
    ) -> set[int]:
        """Makes each ancestor an input, by an atom that holds where one below it does. Returns the new such atoms."""
        defined = {others: atom for atom, others in definitions.items()}
        standing = {atom: atom for atom in self._theory.scored if atom in atoms}
        first = 1 + max([0, *self._theory.scored, *self._theory.hidden])
        for ancestor, below in self._theory.ancestors:
            others = frozenset(standing[atom] for atom in below if atom in standing)
            if not true.isdisjoint(below):
                true.add(ancestor)
            elif others:
                if len(others) > 1 and others not in defined:
                    defined[others] = new = first + len(self._placed_with)
                    self._placed_with[new] = self._placed_with.get(max(others), max(others))
                    constraints += [disjunction([2 * other + 1, 2 * new]) for other in others]
                    constraints.append(disjunction([2 * new + 1, *(2 * other for other in others)]))
                standing[ancestor] = defined[others] if len(others) > 1 else min(others)
                self._inputs[standing[ancestor]].append(ancestor)
        return set(self._placed_with)

    def _factors(self, atom: int) -> list[int]:
        return [self.builder.input(one) for one in self._inputs.get(atom, ())]

    def _component(self, component: Component) -> int:
        heads = as_arborescences(component, self._variable_of)
        if heads and self._hidden.isdisjoint(heads.parts):
            return self._arborescences(heads)
        return self.builder.sum(self._terms(component).values())

    def _arborescences(self, heads: Heads) -> int:
        count = len(heads.parts)
        children = np.full((count + 1, count), ZERO)
        for item, (variable, part) in enumerate(heads.parts.items()):
            by_head = defaultdict(list)
            for value, factors in self._terms(part, variable).items():
                by_head[heads.head.get(value, count)].append(factors)
            for head, terms in by_head.items():
                children[head, item] = self.builder.sum(terms) if head != item else ZERO
        return self.builder.arborescences(children, heads.one_root)

    def _terms(self, component: Component, root: int | None = None) -> dict[int, list[int]]:
        """For each value of the first variable, the nodes whose product is the count with that value."""
        if not component.constraints:
            ((variable, domain),) = component.domains.items()
            return {value: self._factors(value) for value in (domain[:1] if variable in self._hidden else domain)}
        component = with_merged_implications(component, self._variable_of)
        groups = self._tied_by_hidden(component)
        scopes = [set.union(*(component.scopes[place] for place in group)) - self._hidden for group in groups]
        visible, (position, is_binding) = component.domains.keys() - self._hidden, self._position(component)
        tree = pseudo_tree(visible, scopes, position, is_binding, root) if visible else {}
        numbers = self._with_hidden({variable: n for n, variable in enumerate(tree)}, component)
        domains = {numbers[variable]: domain for variable, domain in component.domains.items()}
        number_of = {a: numbers[variable] for variable in component.domains for a in self._atoms_of[variable]}
        automata: list[Automaton] = []
        for group in groups:
            members = [automaton(component.constraints[place], number_of, domains) for place in group]
            if self._hidden.isdisjoint(component.scopes[group[0]]):
                automata += members
            elif any(isinstance(component.constraints[place], Equation) for place in group):
                raise OverBudget  # with its target filled in, it is a gate like any other
            else:
                automata.append(Projection(members, domains, self._budget))
        if any(one.start is FAILS for one in automata):
            raise Unsatisfiable
        if not tree:
            return {0: [ONE]}
        parents = [int(numbers.get(parent, -1)) for parent in tree.values()]
        diagram = Diagram(parents, [component.domains[variable] for variable in tree], automata, self._budget)
        return diagram.root_terms(self.builder, self._factors)

    def _tied_by_hidden(self, component: Component) -> list[list[int]]:
        """The places of its constraints, with those that share a hidden variable together."""
        sets = nx.utils.UnionFind(range(len(component.scopes)))
        for place, scope in enumerate(component.scopes if self._hidden else ()):
            sets.union(place, *(~variable for variable in scope & self._hidden))
        return sorted(sorted(place for place in group if place >= 0) for group in sets.to_sets())

    def _with_hidden(self, visible: Mapping[int, int], component: Component) -> dict[int, float]:
        """The variables' numbers. A hidden one comes just after the last that a constraint ties it to."""
        numbers: dict[int, float] = dict(visible)
        hidden = component.domains.keys() & self._hidden
        left, graph = dict.fromkeys(hidden, -1), nx.empty_graph(sorted(hidden))
        for scope in component.scopes if hidden else ():
            last, tied = max((visible.get(variable, -1) for variable in scope), default=-1), sorted(scope & hidden)
            nx.add_path(graph, tied)
            left |= {variable: max(left[variable], last) for variable in tied}
        for layer in nx.bfs_layers(graph, [variable for variable in graph if left[variable] >= 0] or [*graph][:1]):
            left |= {v: max(left[other] for other in [v, *graph[v]]) for v in layer if left[v] < 0}
            for variable in layer:
                numbers[variable] = left[variable] + (1 + len(numbers)) / (2 + len(component.domains))
        return numbers

    def _position(self, component: Component) -> tuple[Callable[[int], Any], bool]:
        """The order of the example or, if a sum has place values, theirs.

        An equation stays narrow from its least place up, and an inequality from its greatest place down.
        """
        sizes, exact = max(map(self._place_values, component.constraints), key=lambda found: len(found[0]))

        def position(variable: int) -> Any:
            place = self._theory.position(self._placed_with.get(variable, variable))
            return sizes.get(variable, 0) * (1 if exact else -1), place

        return position, bool(sizes)

    def _place_values(self, constraint: Constraint) -> tuple[dict[int, int], bool]:
        """The least weight of each variable, in the longest sum of this constraint whose weights differ."""
        if isinstance(constraint, Soft):
            return self._place_values(constraint.formula)
        if not isinstance(constraint, Gate | Equation):
            return {}, False
        found = [self._place_values(term) for term, _ in constraint.terms if isinstance(term, Gate)]
        sizes: dict[int, int] = {}
        if any(weight > 1 for _, weight in constraint.terms):
            for term, weight in sorted(constraint.terms, key=lambda pair: -pair[1]):
                sizes |= {self._variable_of[atom]: weight for atom in atoms_of(term)}
        found.append(
            (sizes if len(set(sizes.values())) > 1 else {}, not isinstance(constraint, Gate) or constraint.exact)
        )
        return max(found, key=lambda one: len(one[0]))
