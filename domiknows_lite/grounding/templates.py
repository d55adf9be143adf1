"""is-a, has-a, disjoint and cover axioms as row templates, grounded for all concepts at once."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from domiknows_lite.grounding.arrays import NO_INDICES, Ragged, numbered, sorted_set
from domiknows_lite.grounding.frame import Frame, Table
from domiknows_lite.grounding.rows import Rows, stacked
from domiknows_lite.grounding.schema import Schema
from domiknows_lite.ontology.model import THING, Axiom, Cover, Disjoint, HasA, IsA
from domiknows_lite.util.deadline import check_deadline

SAME_ROW = -1
_MOST_MERGES_TRIED = 16
_LARGEST_MATRIX = 4096


class Template(NamedTuple):
    """`sum(premises) - sum(conclusions) <= slack`, for every row of the premises' table.

    The conclusions are about the tuple's item at `position` or, with `SAME_ROW`, about the row itself.
    """

    premises: tuple[str, ...]
    conclusions: tuple[str, ...]
    position: int
    slack: int
    axiom: int


def templates_of(axioms: Sequence[Axiom]) -> list[Template]:
    """One template for each axiom that is no rule and can fail."""
    templates = []
    for number, axiom in enumerate(axioms):
        match axiom:
            case IsA(child, parent) if parent not in (child, THING):
                templates.append(Template((child,), (parent,), SAME_ROW, 0, number))
            case HasA(relation, position, concepts) if THING not in concepts:
                templates.append(Template((relation,), concepts, position, 0, number))
            case Cover(parent, members) if parent not in members:
                templates.append(Template((parent,), members, SAME_ROW, 0, number))
            case Disjoint(concepts):
                templates.append(Template(concepts, (), SAME_ROW, 1, number))
    return templates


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
        (relation,) = template.premises
        places = open_places[schema.ontology.arity(relation), template.position, frozenset(template.conclusions)]
        for place in places[-_MOST_MERGES_TRIED:]:
            premises = kept[place].premises
            if all(other != relation and schema.graph.exclusive(relation, other) for other in premises):
                kept[place] = kept[place]._replace(premises=(*premises, relation))
                break
        else:
            places.append(len(kept))
            kept.append(template)
    return kept


class _TableTemplates:
    def __init__(self, templates: Sequence[Template], schema: Schema, arity: int) -> None:
        with_premise: list[list[int]] = [[] for _ in schema.names[arity]]
        for number, template in enumerate(templates):
            for name in template.premises:
                with_premise[schema.column[name]].append(number)
        self.with_premise = Ragged(with_premise)
        self.conclusions = Ragged([[schema.column[name] for name in template.conclusions] for template in templates])
        self.position = np.array([template.position for template in templates])
        self.slack = np.array([template.slack for template in templates], float)
        self.axiom = np.array([template.axiom for template in templates])
        shape = len(with_premise) + arity * len(schema.names[0]), len(templates)
        self.matrix = self._dense(shape, len(schema.names[0])) if shape[0] * shape[1] <= _LARGEST_MATRIX else None
        """A column of coefficients for each template: those of a row's own atoms, and then of each of its items'."""

    def _dense(self, shape: tuple[int, int], item_width: int) -> np.ndarray:
        matrix, width = np.zeros(shape, np.float32), len(self.with_premise.counts)
        np.add.at(matrix, self.with_premise.expand(np.arange(width)), 1)
        templates, columns = self.conclusions.expand(np.arange(shape[1]))
        position = self.position[templates]
        np.add.at(matrix, (columns + (position != SAME_ROW) * (width + position * item_width), templates), -1)
        return matrix

    def conclusion_atoms(
        self, frame: Frame, table: Table, rows: np.ndarray, templates: np.ndarray
    ) -> tuple[np.ndarray, ...]:
        """For each conclusion of `templates[i]` on `rows[i]`: that `i`, and its atom."""
        owners, columns = self.conclusions.expand(templates)
        rows = rows[owners]
        if not table.arity:
            return owners, table.atoms(rows, columns)
        positions = self.position[templates[owners]]
        of_part = frame.items.atoms(table.members[rows, positions], columns)
        return owners, np.where(positions == SAME_ROW, table.atoms(rows, columns), of_part)


class Templates:
    """Grounds templates on a frame. One holds where all its premises are false, so those rows are never made."""

    def __init__(self, templates: Sequence[Template], schema: Schema) -> None:
        by_arity = defaultdict(list)
        for template in templates:
            by_arity[schema.ontology.arity(template.premises[0])].append(template)
        self._tables = {arity: _TableTemplates(group, schema, arity) for arity, group in by_arity.items()}
        self.are_few = all(compiled.matrix is not None for compiled in self._tables.values())
        """Whether `broken` takes just a product of small matrices."""

    def broken(self, frame: Frame, labels: np.ndarray) -> np.ndarray:
        """The example of each row that these labels violate, some perhaps more than once."""
        if not self.are_few:
            rows = self.ground(frame, labels.nonzero()[0])
            return rows.example[rows.broken(labels)]
        found, items = NO_INDICES, frame.items.view(labels)
        for arity, compiled in self._tables.items():
            assert compiled.matrix is not None
            table, examples, values = frame.tables[arity], frame.items.example, items
            if arity:
                if not len(true := labels[table.offset : table.end].nonzero()[0]):
                    continue
                true //= table.width
                parts = items.take(table.members.take(true, 0), 0).reshape(len(true), -1)
                examples, values = table.example[true], np.concatenate([table.view(labels).take(true, 0), parts], 1)
            if np.count_nonzero(excess := values.astype(np.float32) @ compiled.matrix > compiled.slack):
                found = np.concatenate([found, examples[excess.any(axis=1)]])
        return found

    def forward_closure(self, frame: Frame, atoms: np.ndarray) -> np.ndarray:
        """These sorted atoms and every atom reached from them by going from premises to conclusions, sorted.

        No template can require any other atom to be true.
        """
        reached = np.zeros(frame.size, bool)
        layers = [atoms]
        while len(atoms):
            check_deadline(5 * len(atoms))
            reached[atoms] = True
            successors = [atoms[:0]]
            for table, rows, columns in frame.split(atoms):
                if compiled := self._tables.get(table.arity):
                    premises, templates = compiled.with_premise.expand(columns)
                    successors.append(compiled.conclusion_atoms(frame, table, rows[premises], templates)[1])
            atoms = np.concatenate(successors)
            atoms = sorted_set(atoms[~reached[atoms]])
            layers.append(atoms)
        return np.sort(np.concatenate(layers), kind="stable")

    def ground(self, frame: Frame, atoms: np.ndarray) -> Rows:
        """The rows that have a premise among these sorted atoms. Any other premise is taken to be false."""
        check_deadline(5 * len(atoms))
        pieces = []
        for table, rows, columns in frame.split(atoms):
            if compiled := self._tables.get(table.arity):
                premises, templates = compiled.with_premise.expand(columns)
                rows, premise_atoms = rows[premises], table.atoms(rows, columns)[premises]
                groundings, premise_rows = numbered(rows * len(compiled.axiom) + templates)
                rows, templates = np.divmod(groundings, len(compiled.axiom))
                conclusion_rows, conclusion_atoms = compiled.conclusion_atoms(frame, table, rows, templates)
                coefficients = np.ones(len(premise_rows) + len(conclusion_rows))
                coefficients[len(premise_rows) :] = -1
                terms = (
                    np.concatenate([premise_rows, conclusion_rows]),
                    np.concatenate([premise_atoms, conclusion_atoms]),
                    coefficients,
                )
                pieces.append(Rows(*terms, compiled.slack[templates], table.example[rows], compiled.axiom[templates]))
        return stacked(pieces)
