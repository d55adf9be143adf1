"""Dynamic programming over the is-a tree, for every item and tuple of a batch at once, before anything is grounded.

The tree keeps one parent per concept, disjointness among siblings, and the covers that such siblings make. Its best
labels are the best of all wherever they break no other constraint.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from domiknows_lite.grounding.arrays import run_heads
from domiknows_lite.grounding.constraints import Constraints
from domiknows_lite.grounding.frame import Frame, Table
from domiknows_lite.grounding.schema import Schema
from domiknows_lite.ontology.model import THING, Axiom, Cover, Disjoint, IsA
from domiknows_lite.util.deadline import check_deadline


class Family(NamedTuple):
    """Siblings that exclude each other. Any other concept is a family of one."""

    members: tuple[str, ...]
    parent: str
    depth: int
    covers: bool
    """Whether one of them holds wherever the parent does."""


class Taxonomy:
    def __init__(self, constraints: Constraints) -> None:
        self._templates = constraints.templates
        schema, axioms = constraints.schema, constraints.axioms
        parents = _one_parent_each(axioms)
        groups = _exclusive_siblings(axioms, parents)
        shaped = {schema.ontology.arity(name) for name in (*parents, *(group[0] for group in groups))}
        placed, depth = {name for group in groups for name in group}, _depths(list(schema.column), parents)
        groups += [[name] for name in schema.column if name not in placed]
        covers = {(a.parent, frozenset(a.members)) for a in axioms if isinstance(a, Cover)}
        self.families = [
            Family(tuple(group), parent, depth[group[0]], bool(covers) and (parent, frozenset(group)) in covers)
            for group in sorted(groups, key=lambda group: depth[group[0]])
            for parent in [parents.get(group[0], THING)]
        ]
        """Each comes after that of its parent."""
        self._trees = {arity: _Tree(schema, arity, self.families) for arity in shaped}

    def best(self, frame: Frame, gains: np.ndarray) -> np.ndarray:
        """The labels of greatest gain under the tree's constraints alone."""
        labels = gains > 0
        if self._trees:
            # Only an atom that gains, or that such an atom may need, can be true.
            atoms = self._templates.forward_closure(frame, labels.nonzero()[0])
            check_deadline(5 * len(atoms))
            for table, rows, columns in frame.split(atoms):
                if table.arity in self._trees:
                    self._trees[table.arity].solve(table, rows, columns, gains, labels)
        return labels


class _Tree:
    def __init__(self, schema: Schema, arity: int, families: list[Family]) -> None:
        families = [family for family in families if schema.ontology.arity(family.members[0]) == arity]
        members, parents, depths, covers = zip(*families, strict=True)
        self._family = np.empty(len(schema.names[arity]), np.intp)
        self._family[schema.columns([*chain(*members)])] = np.arange(len(members)).repeat([*map(len, members)])
        self._level_starts = np.searchsorted(depths, range(depths[-1] + 2))
        self._parent = schema.columns(parents)
        self._least = np.where(covers, -np.inf, 0.0)
        """What a family adds when none of it is chosen."""

    def solve(self, table: Table, rows: np.ndarray, columns: np.ndarray, gains: np.ndarray, labels: np.ndarray) -> None:
        """Sum each subtree's best gain upwards, then choose downwards."""
        atoms = table.atoms(rows, columns)
        families = self._family[columns]
        keys = families * table.rows + rows
        order = keys.argsort(kind="stable")
        heads = run_heads(keys[order])
        starts, run_of = heads.nonzero()[0], heads.cumsum() - 1
        first = order[starts]
        parents = atoms.searchsorted(table.atoms(rows[first], self._parent[families[first]]))
        least = self._least[families[first]]
        levels = list(pairwise(families[first].searchsorted(self._level_starts).tolist()))
        ends = np.append(starts, len(order))
        atom_gains = gains[atoms]
        total, best = atom_gains.copy(), np.empty(len(starts))
        # Infinities of both signs meet only where the evidence conflicts, and the caller's check then finds that.
        with np.errstate(invalid="ignore"):
            for depth, (low, high) in reversed(list(enumerate(levels))):
                if low < high:
                    best[low:high] = np.maximum.reduceat(
                        total[order[ends[low] : ends[high]]], starts[low:high] - ends[low]
                    )
                    if depth:
                        np.add.at(total, parents[low:high], np.maximum(best[low:high], least[low:high]))
        winner = first.copy()
        tops = (total[order] == best[run_of]).nonzero()[0][::-1]
        winner[run_of[tops]] = order[tops]
        chosen, taken = np.zeros(len(atoms), bool), best > least
        for depth, (low, high) in enumerate(levels):
            chosen[winner[low:high]] = taken[low:high] & chosen[parents[low:high]] if depth else taken[low:high]
        labels[atoms] = np.where(np.isinf(atom_gains), atom_gains > 0, chosen)


def _one_parent_each(axioms: Sequence[Axiom]) -> dict[str, str]:
    parents, above = dict[str, str](), dict[str, str]()  # `above` skips ever nearer to each tree's root
    for child, parent in ((axiom.child, axiom.parent) for axiom in axioms if isinstance(axiom, IsA)):
        if THING not in (child, parent) and child not in parents:
            root = parent
            while root in above:
                above[root], root = above.get(above[root], above[root]), above.get(above[root], above[root])
            if root != child:
                parents[child], above[child] = parent, root
    return parents


def _depths(names: list[str], parents: dict[str, str]) -> dict[str, int]:
    depth = {name: 0 for name in names if name not in parents}
    for name in names:
        path = []
        while name not in depth:
            path.append(name)
            name = parents[name]
        depth.update({below: depth[name] + step for step, below in enumerate(reversed(path), start=1)})
    return depth


def _exclusive_siblings(axioms: Sequence[Axiom], parents: dict[str, str]) -> list[list[str]]:
    """Sets of siblings that exclude each other, stated at once or, as Protégé often saves them, pair by pair."""
    stated = sorted((axiom.concepts for axiom in axioms if isinstance(axiom, Disjoint)), key=len, reverse=True)
    stated_of: dict[str, set[int]] = defaultdict(set)
    for number, concepts in enumerate(stated):
        for name in concepts:
            stated_of[name].add(number)
    families, placed = [], {THING}
    for concepts in stated:
        siblings = defaultdict(list)
        for name in concepts:
            if name not in placed:
                siblings[parents.get(name)].append(name)
        for parent, family in siblings.items():
            if len(family) > 1:
                placed.update(family)
                for name in (name for number in sorted(stated_of[family[0]]) for name in stated[number]):
                    if (
                        name not in placed
                        and parents.get(name) == parent
                        and all(stated_of[name] & stated_of[m] for m in family)
                    ):
                        family.append(name)
                        placed.add(name)
                families.append(family)
    return families
