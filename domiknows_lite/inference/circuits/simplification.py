"""Simplifies constraints without changing which labellings of the scored atoms they allow.

An atom without a score is *hidden*. A labelling counts once however its hidden atoms can be set, so they may be fixed
or defined in any way that loses no labelling.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

import networkx as nx

from domiknows_lite.inference.circuits.gates import (
    FALSE,
    TRUE,
    Constraint,
    Gate,
    NoCycle,
    Soft,
    atoms_of,
    disjunction,
    literals_of,
    substituted,
    threshold,
)


class Unsatisfiable(Exception):
    pass


def simplified(constraints: Iterable[Constraint], hidden: Collection[int]) -> tuple[list[Constraint], dict[int, bool]]:
    """What is left after unit propagation and the fixing of pure hidden literals, and the values that were fixed."""
    kept: list[Constraint] = []
    values: dict[int, bool] = {}
    uses: dict[int, set[int]] = defaultdict(set)
    """By literal, the places of the constraints that are better off for it."""
    waiting, changed = list(constraints), set(hidden)
    while waiting or changed:
        fixed: dict[int, bool] = {}
        for constraint in _conjuncts(waiting):
            if not isinstance(constraint, int):
                for literal in literals_of(constraint):
                    uses[literal].add(len(kept))
                kept.append(constraint)
            elif constraint == FALSE or fixed.setdefault(constraint >> 1, not constraint & 1) == constraint & 1:
                raise Unsatisfiable
        for atom in changed:
            if atom in hidden and atom not in values and not (uses[2 * atom] and uses[2 * atom + 1]):
                fixed.setdefault(atom, bool(uses[2 * atom]))
        values |= fixed
        waiting, changed, constants = [], set(), {atom: TRUE if value else FALSE for atom, value in fixed.items()}
        for place in sorted({place for atom in fixed for place in uses[2 * atom] | uses[2 * atom + 1]}):
            for literal in literals_of(kept[place]):
                uses[literal].discard(place)
                changed.add(literal >> 1)
            waiting.append(substituted(kept[place], constants))
            kept[place] = TRUE
    return [constraint for constraint in kept if constraint != TRUE], values


def _conjuncts(constraints: Iterable[Constraint]) -> Iterator[Constraint]:
    """The constraints, with each term that must hold as one of its own."""
    for constraint in constraints:
        if isinstance(constraint, Gate):
            slack = constraint.total - constraint.bound
            if needed := [term for term, weight in constraint.terms if weight > slack]:
                terms = [(TRUE if weight > slack else term, weight) for term, weight in constraint.terms]
                yield from _conjuncts([*needed, threshold(terms, constraint.bound, constraint.exact)])
                continue
        elif isinstance(constraint, NoCycle):
            if not nx.is_directed_acyclic_graph(nx.DiGraph([arc[1:] for arc in constraint.arcs if arc[0] == TRUE])):
                raise Unsatisfiable
            if not atoms_of(constraint):
                continue
        if (constraint.formula if isinstance(constraint, Soft) else constraint) != TRUE:
            yield constraint


def merge_equivalent(constraints: list[Constraint], scored: Collection[int]) -> tuple[list[Constraint], dict[int, int]]:
    """Of scored atoms that imply each other, as in a symmetric relation, one stands for all. Returns which does."""
    clauses = [
        frozenset(literals) if isinstance(one, Gate) and one.is_clause and (literals := one.literals()) else None
        for one in constraints
    ]
    pairs, sets = {clause for clause in clauses if clause and len(clause) == 2}, nx.utils.UnionFind()
    arcs = {atom for one in constraints if isinstance(one, NoCycle) for atom in atoms_of(one)}
    for a, b in pairs:
        if (
            (a ^ b) & 1
            and frozenset((a ^ 1, b ^ 1)) in pairs
            and all(x >> 1 in scored and x >> 1 not in arcs for x in (a, b))
        ):
            sets.union(a >> 1, b >> 1)
    standing = {atom: min(group) for group in sets.to_sets() for atom in group if atom != min(group)}
    if not standing:
        return constraints, standing
    literal_of, kept = {atom: 2 * other for atom, other in standing.items()}, dict[object, Constraint]()
    for constraint, clause in zip(constraints, clauses, strict=True):
        if not clause:
            kept[constraint] = substituted(constraint, literal_of)
            continue
        clause = frozenset(2 * standing.get(one >> 1, one >> 1) + (one & 1) for one in clause)
        if clause not in kept and not any(one ^ 1 in clause for one in clause):
            kept[clause] = disjunction(sorted(clause))
    return [*kept.values()], standing


def define_hidden(constraints: list[Constraint], hidden: Collection[int]) -> dict[int, frozenset[int]]:
    """The hidden atoms that can be counted as if scored, because each holds just where one of some others does.

    Either the constraints say so already, or only those others need it, and then a clause that says so is added.
    """
    implied_by: dict[int, set[int]] = defaultdict(set)
    needed_otherwise: set[int] = set()
    options: list[tuple[int, frozenset[int], bool]] = []
    for constraint in constraints if hidden else ():
        literals = (constraint.literals() or []) if isinstance(constraint, Gate) and constraint.bound == 1 else []
        negated, exact = [one >> 1 for one in literals if one & 1], isinstance(constraint, Gate) and constraint.exact
        positive = frozenset(one >> 1 for one in literals if not one & 1)
        if len(negated) == 1 and negated[0] in hidden:
            options.append((negated[0], positive, exact))
        if len(negated) == len(positive) == 1 and not exact:
            implied_by[min(positive)].add(negated[0])
        else:
            needed_otherwise.update(one >> 1 for one in literals_of(constraint) if not one & 1)
    stated = [(atom, others) for atom, others, exact in options if exact or others <= implied_by[atom]]
    completed = [
        (a, frozenset(others)) for a, others in implied_by.items() if a in hidden and a not in needed_otherwise
    ]
    # A definition can be used once all the hidden atoms in it are defined, so none goes round in a circle.
    candidates, definitions = [*stated, *completed], dict[int, frozenset[int]]()
    missing, waiting_for = [sum(other in hidden for other in others) for _, others in candidates], defaultdict(list)
    for place, (_, others) in enumerate(candidates):
        for other in others:
            waiting_for[other].append(place)
    ready = [place for place, count in enumerate(missing) if not count]
    for place in ready:
        atom, others = candidates[place]
        if atom not in definitions:
            definitions[atom] = others
            if place >= len(stated):
                constraints.append(disjunction([2 * atom + 1, *(2 * other for other in others)]))
            for waiting in waiting_for[atom]:
                missing[waiting] -= 1
                ready += [waiting] * (not missing[waiting])
    return definitions
