"""is-a, has-a, disjoint and cover axioms as row templates, grounded for all concepts at once."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from domiknows_lite.grounding.arrays import Ragged, numbered, sorted_set
from domiknows_lite.grounding.frame import Frame, Table
from domiknows_lite.grounding.rows import Rows, stacked
from domiknows_lite.grounding.schema import Schema
from domiknows_lite.ontology.model import THING, Axiom, Cover, Disjoint, HasA, IsA

SAME_ROW = -1
_MOST_MERGES_TRIED = 16


class Template(NamedTuple):
    """On each row, the true `causes` number at most `slack` more than the true `needs` of the item at `position`."""

    causes: tuple[str, ...]
    needs: tuple[str, ...]
    position: int
    slack: int
    axiom: int


def templates_of(axioms: Sequence[Axiom]) -> list[Template]:
    """One template for each axiom that is no rule and can fail."""
    found = []
    for number, axiom in enumerate(axioms):
        match axiom:
            case IsA(child, parent) if parent not in (child, THING):
                found.append(Template((child,), (parent,), SAME_ROW, 0, number))
            case HasA(relation, position, concepts) if THING not in concepts:
                found.append(Template((relation,), concepts, position, 0, number))
            case Cover(parent, members) if parent not in members:
                found.append(Template((parent,), members, SAME_ROW, 0, number))
            case Disjoint(concepts):
                found.append(Template(concepts, (), SAME_ROW, 1, number))
    return found


def tightened(templates: Sequence[Template], schema: Schema) -> list[Template]:
    """Sum the relations that need the same of a part and exclude each other: `a + b <= c` for `a <= c` and `b <= c`.

    The same labellings obey the rows, but fewer fractional ones do, which spares a solver most of its branching.
    """
    kept: list[Template] = []
    open_places: dict[object, list[int]] = defaultdict(list)
    for template in templates:
        if template.position == SAME_ROW:
            kept.append(template)
            continue
        (relation,) = template.causes
        places = open_places[schema.ontology.arity(relation), template.position, frozenset(template.needs)]
        for place in places[-_MOST_MERGES_TRIED:]:
            causes = kept[place].causes
            if all(other != relation and schema.graph.exclusive(relation, other) for other in causes):
                kept[place] = kept[place]._replace(causes=(*causes, relation))
                break
        else:
            places.append(len(kept))
            kept.append(template)
    return kept


class _TableTemplates:
    def __init__(self, templates: Sequence[Template], schema: Schema, arity: int) -> None:
        caused: list[list[int]] = [[] for _ in schema.names[arity]]
        for number, template in enumerate(templates):
            for name in template.causes:
                caused[schema.column[name]].append(number)
        self.caused_by = Ragged(caused)
        self.needs = Ragged([[schema.column[name] for name in template.needs] for template in templates])
        self.position = np.array([template.position for template in templates])
        self.slack = np.array([template.slack for template in templates], float)
        self.axiom = np.array([template.axiom for template in templates])

    def needed(self, frame: Frame, table: Table, rows: np.ndarray, templates: np.ndarray) -> tuple[np.ndarray, ...]:
        """The atoms that these groundings need, after the grounding that each belongs to."""
        owners, columns = self.needs.expand(templates)
        rows = rows[owners]
        if not table.arity:
            return owners, table.atoms(rows, columns)
        positions = self.position[templates[owners]]
        of_part = frame.items.atoms(table.members[rows, positions], columns)
        return owners, np.where(positions == SAME_ROW, table.atoms(rows, columns), of_part)


class Templates:
    """A template holds where none of its causes does, so only the rows of atoms that may be true are ever made."""

    def __init__(self, templates: Sequence[Template], schema: Schema) -> None:
        by_arity = defaultdict(list)
        for template in templates:
            by_arity[schema.ontology.arity(template.causes[0])].append(template)
        self._tables = {arity: _TableTemplates(own, schema, arity) for arity, own in by_arity.items()}

    def with_needs(self, frame: Frame, atoms: np.ndarray) -> np.ndarray:
        """These sorted atoms and all that they may need, directly or not."""
        reached = np.zeros(frame.size, bool)
        found = [atoms]
        while len(atoms):
            reached[atoms] = True
            needed = [atoms[:0]]
            for table, rows, columns in frame.split(atoms):
                if own := self._tables.get(table.arity):
                    causes, templates = own.caused_by.expand(columns)
                    needed.append(own.needed(frame, table, rows[causes], templates)[1])
            atoms = np.concatenate(needed)
            atoms = sorted_set(atoms[~reached[atoms]])
            found.append(atoms)
        return np.sort(np.concatenate(found), kind="stable")

    def ground(self, frame: Frame, atoms: np.ndarray) -> Rows:
        """The rows that bind when only these sorted atoms may be true."""
        pieces = []
        for table, rows, columns in frame.split(atoms):
            if own := self._tables.get(table.arity):
                causes, templates = own.caused_by.expand(columns)
                rows, cause_atoms = rows[causes], table.atoms(rows, columns)[causes]
                groundings, cause_rows = numbered(rows * len(own.axiom) + templates)
                rows, templates = np.divmod(groundings, len(own.axiom))
                need_rows, need_atoms = own.needed(frame, table, rows, templates)
                coefficients = np.ones(len(cause_rows) + len(need_rows))
                coefficients[len(cause_rows) :] = -1
                terms = np.concatenate([cause_rows, need_rows]), np.concatenate([cause_atoms, need_atoms]), coefficients
                pieces.append(Rows(*terms, own.slack[templates], table.example[rows], own.axiom[templates]))
        return stacked(pieces)
