"""Takes out the concepts that only the is-a tree mentions, such as the type of a span or the label of an arc.

Their best gain moves to the concept above them. What is left is the bare structure, and they are filled in afterwards.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from domiknows_lite.grounding.constraints import Constraints
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.grounding.normal_form import Linear, Literal, subnodes
from domiknows_lite.inference.presolve.taxonomy import Family, Taxonomy
from domiknows_lite.ontology.model import THING, Axiom, Cover, Disjoint, IsA, Rule, Value


class _Step(NamedTuple):
    """Families of one depth and one form. The columns are by family, and then by member."""

    arity: int
    parents: np.ndarray | None
    folded: np.ndarray
    kept: np.ndarray
    covers: bool


class Folded(NamedTuple):
    """`gains` is minus infinity for a folded concept, and may be NaN where evidence leaves no way to fold."""

    gains: np.ndarray
    winners: list[tuple[np.ndarray, np.ndarray]]
    """By step, row and family: the best folded member, and whether it is better than none."""


class Folding:
    def __init__(self, constraints: Constraints, taxonomy: Taxonomy) -> None:
        schema, families = constraints.schema, taxonomy.families
        family_of = {name: family for family in families for name in family.members}
        in_tree = [_is_in_tree(axiom, family_of) for axiom in constraints.axioms]
        kept = _mentioned(constraints, in_tree)
        for family in reversed(families):
            if not kept.isdisjoint(family.members):
                kept.add(family.parent)
        forms, loosened = defaultdict[tuple[int, int, int, int, bool], list[Family]](list), set[Family]()
        for family in families:
            if count := sum(name not in kept for name in family.members):
                arity = schema.ontology.arity(family.members[0])
                forms[family.depth, arity, count, len(family.members), family.covers].append(family)
                loosened.add(family)
        self._steps = []
        for (depth, arity, count, _, covers), group in sorted(forms.items()):
            members = np.array([schema.columns(sorted(family.members, key=kept.__contains__)) for family in group])
            parents = schema.columns([family.parent for family in group]) if depth else None
            self._steps.append(_Step(arity, parents, members[:, :count], members[:, count:], covers))
        # Where no kept member of a cover holds, a folded one will. So that cover is made to hold always.
        axioms = [
            replace(axiom, members=(axiom.parent,))
            if isinstance(axiom, Cover) and is_part and family_of[axiom.members[0]] in loosened
            else axiom
            for axiom, is_part in zip(constraints.axioms, in_tree, strict=True)
        ]
        self.constraints = constraints.with_axioms(axioms, constraints.rules)
        """Those on the concepts that are kept."""

    def fold(self, frame: Frame, gains: np.ndarray) -> Folded:
        """It changes these gains."""
        folded = Folded(gains, [])
        with np.errstate(invalid="ignore"):
            for step in reversed(self._steps):
                table = frame.tables[step.arity].view(folded.gains)
                members = table[:, step.folded]
                winner, best = members.argmax(axis=2), members.max(axis=2)
                if (given := best == np.inf).any():
                    best[given & ((members == np.inf).sum(axis=2) > 1)] = np.nan
                folded.winners.insert(0, (winner, (best > 0) | step.covers))
                best = best if step.covers else np.maximum(best, 0)
                table[:, step.folded] = -np.inf
                kept = table[:, step.kept]
                table[:, step.kept] = np.where(kept == -np.inf, kept, kept - best[..., None])
                if step.parents is not None:
                    np.add.at(table.T, step.parents, best.T)
                else:  # nothing above can carry an infeasibility, so it is marked
                    table[~(best > -np.inf).all(axis=1), step.folded[0, 0]] = np.nan
        return folded

    def unfold(self, frame: Frame, folded: Folded, labels: np.ndarray) -> None:
        """Set the folded concepts' labels, from those of the concepts that were kept."""
        for step, (winner, is_better) in zip(self._steps, folded.winners, strict=True):
            table = frame.tables[step.arity].view(labels)
            holds = is_better & ~table[:, step.kept].any(axis=2)
            rows, families = (holds if step.parents is None else holds & table[:, step.parents]).nonzero()
            table[rows, step.folded[families, winner[rows, families]]] = True


def _is_in_tree(axiom: Axiom, family_of: dict[str, Family]) -> bool:
    match axiom:
        case IsA(child, parent):
            return parent == THING or family_of[child].parent == parent
        case Disjoint(concepts):
            return len(set(concepts)) == len(concepts) and len({id(family_of[name]) for name in concepts}) == 1
        case Cover(parent, members) if members:
            family = family_of[members[0]]
            return family.covers and (parent, set(members)) == (family.parent, set(family.members))
    return False


def _mentioned(constraints: Constraints, in_tree: list[bool]) -> set[str]:
    """The concepts that anything but the tree speaks of."""
    names, ontology, found = constraints.schema.names, constraints.schema.ontology, {THING}
    for axiom, is_part in zip(constraints.axioms, in_tree, strict=True):
        if not is_part and not isinstance(axiom, Rule | Value):
            found |= ontology.concepts_of(axiom)
    for node in (node for rule in constraints.rules for node in subnodes(rule.holds)):
        if isinstance(node, Literal):
            found.add(names[node.arity][node.column])
        elif isinstance(node, Linear):
            for members in filter(None, (summand.members for summand in node.left.summands + node.right.summands)):
                found.update(names[members.parent.arity][column] for column in members.columns)
    return found
