"""Groups atoms that exclude each other into categorical variables, and variables into independent components."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from networkx.utils import UnionFind

from domiknows_lite.inference.circuits.gates import Constraint, Gate, NoCycle, atoms_of, conjunction, disjunction

NONE = -1
"""The value of a variable whose atoms are all false. Each other value is the atom that is true."""
_LONG_CLAUSE = 8


@dataclass
class Component:
    """Variables, named by their least atom, with the values that each may take, and all the constraints on them."""

    domains: dict[int, list[int]] = field(default_factory=dict)
    constraints: list[Constraint] = field(default_factory=list)
    scopes: list[set[int]] = field(default_factory=list)
    """The variables of each constraint."""


class Variables:
    """A hidden atom is a variable by itself. `of` gives each atom's variable, and `atoms` each variable's atoms."""

    def __init__(self, atoms: Iterable[int], hidden: Collection[int], constraints: Sequence[Constraint]) -> None:
        self.of: dict[int, int] = {}
        self.atoms: dict[int, list[int]] = {}
        self.domains: dict[int, list[int]] = {}
        conflicts, groups = _exclusions(constraints, hidden)
        for group in groups:
            if len(free := [atom for atom in group if atom not in self.of]) > 1:
                self._add(self._extended(free, conflicts))
        for atom in atoms:
            if atom not in self.of:
                self._add(self._extended([atom], conflicts))
        self._constraints = [one for one in constraints if not self._absorb(one)]

    def _extended(self, group: list[int], conflicts: dict[int, set[int]]) -> list[int]:
        """With more atoms that each exclude all of it, by a clause for each pair."""
        if not all(atom in conflicts for atom in group):
            return group
        candidates = {atom for atom in set.intersection(*map(conflicts.__getitem__, group)) if atom not in self.of}
        for atom in sorted(candidates, key=lambda atom: (-len(conflicts[atom] & candidates), atom)):
            if atom in candidates:
                group.append(atom)
                candidates &= conflicts[atom]
        return group

    def _add(self, atoms: list[int]) -> None:
        self.of |= dict.fromkeys(atoms, min(atoms))
        self.atoms[min(atoms)], self.domains[min(atoms)] = atoms, [NONE, *sorted(atoms)]

    def _absorb(self, constraint: Constraint) -> bool:
        """A gate on the literals of one variable only narrows its domain."""
        if not isinstance(constraint, Gate) or (signed := signed_weights(constraint)) is None:
            return False
        if len(variables := {self.of[atom] for atom in signed[1]}) > 1:
            return False
        (needed, weights), domain = signed, self.domains[variables.pop()]
        domain[:] = [
            v for v in domain if (weights.get(v, 0) == needed if constraint.exact else weights.get(v, 0) >= needed)
        ]
        return True

    def components(self) -> list[Component]:
        scopes = [{self.of[atom] for atom in atoms_of(constraint)} for constraint in self._constraints]
        return components(Component(self.domains, self._constraints, scopes))


def components(whole: Component) -> list[Component]:
    """Its parts that share no constraint. Every constraint must have a variable."""
    sets, parts = UnionFind(), defaultdict[int, Component](Component)
    for scope in whole.scopes:
        sets.union(*scope)
    for variable, domain in whole.domains.items():
        parts[sets[variable]].domains[variable] = domain
    for constraint, scope in zip(whole.constraints, whole.scopes, strict=True):
        part = parts[sets[next(iter(scope))]]
        part.constraints.append(constraint)
        part.scopes.append(scope)
    return list(parts.values())


def with_merged_implications(component: Component, variable_of: Mapping[int, int]) -> Component:
    """The same, with `a or b or … -> p` for the clauses `a -> p`, `b -> p`, … whose premises are tied already.

    They are if they are values of one variable, or in a long clause `p -> a or b or …`. A diagram would otherwise carry
    a state for each of these clauses, and grow with the square of their number.
    """
    clauses = [
        (one.literals() or []) if isinstance(one, Gate) and one.is_clause else [] for one in component.constraints
    ]
    tied_by: dict[tuple[int, int], int] = {}
    for place, literals in enumerate(clauses):
        if len(literals) > _LONG_CLAUSE and len(negative := [one for one in literals if one & 1]) == 1:
            tied_by |= {(one ^ 1, negative[0] ^ 1): ~place for one in literals}
    premises, merged = defaultdict[tuple[int, int], set[int]](set), Component(component.domains)
    for constraint, scope, literals in zip(component.constraints, component.scopes, clauses, strict=True):
        if len(literals) == len(scope) == 2 and (negative := [one for one in literals if one & 1]):
            negated = max(negative, key=lambda one: len(component.domains[variable_of[one >> 1]]))
            conclusion = sum(literals) - negated
            premises[tied_by.get((negated, conclusion), variable_of[negated >> 1]), conclusion].add(negated)
        else:
            merged.constraints.append(constraint)
            merged.scopes.append(scope)
    for (_, conclusion), all_negated in premises.items():
        merged.constraints.append(disjunction([conjunction(sorted(all_negated)), conclusion]))
        merged.scopes.append({variable_of[one >> 1] for one in (*all_negated, conclusion)})
    return merged if len(merged.constraints) < len(component.constraints) else component


def signed_weights(gate: Gate) -> tuple[int, dict[int, int]] | None:
    """A gate of literals as a bound, and what each atom adds where it is true."""
    bound, weights = gate.bound, dict[int, int]()
    for term, weight in gate.terms:
        if not isinstance(term, int):
            return None
        bound -= weight * (term & 1)
        weights[term >> 1] = weights.get(term >> 1, 0) + (-weight if term & 1 else weight)
    return bound, weights


def _exclusions(
    constraints: Sequence[Constraint], hidden: Collection[int]
) -> tuple[dict[int, set[int]], list[list[int]]]:
    """The atoms that each excludes by a clause, and larger groups of which at most one holds, the most useful first."""
    conflicts: dict[int, set[int]] = defaultdict(set)
    groups = []
    for group in _at_most_one(constraints):
        if len(group := sorted({atom for atom in group if atom not in hidden})) == 2:
            conflicts[group[0]].add(group[1])
            conflicts[group[1]].add(group[0])
        if len(group) > 1:
            groups.append(group)
    # The matrix-tree theorem needs the arcs into each item as one variable.
    heads = {arc[0] >> 1: arc[2] for one in constraints if isinstance(one, NoCycle) for arc in one.arcs}
    groups.sort(
        key=lambda group: (len({heads[a] for a in group if a in heads}) != 1, -len(group), group[-1] - group[0])
    )
    return conflicts, groups


def _at_most_one(constraints: Sequence[Constraint]) -> Iterator[list[int]]:
    for gate in constraints:
        if isinstance(gate, Gate) and (literals := gate.literals()):
            if gate.bound == len(literals) - 1:
                yield [literal >> 1 for literal in literals if literal & 1]
            if gate.exact and gate.bound == 1:
                yield [literal >> 1 for literal in literals if not literal & 1]
