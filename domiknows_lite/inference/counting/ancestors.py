"""The unscored concepts that get a marginal: those with a scored concept below them."""

from __future__ import annotations

import numpy as np

from domiknows_lite.grounding.frame import Frame
from domiknows_lite.ontology.model import THING, IsA


def unscored_ancestors(frame: Frame, is_scored: np.ndarray) -> list[tuple[int, list[int]]]:
    """Each such atom, after and with the nearest atoms below it that are scored or in this list."""
    schema, found = frame.schema, []
    children: dict[str, list[str]] = {name: [] for name in schema.column}
    for axiom in schema.ontology.axioms:
        if isinstance(axiom, IsA):
            children[axiom.parent].append(axiom.child)
    wanted = frame.with_ancestors(is_scored) & ~is_scored
    for table, rows, columns in frame.split(wanted.nonzero()[0]):
        names, listed = schema.names[table.arity], set()
        depths = {column: len(schema.ancestors(names[column])) for column in set(columns.tolist())}
        for row, column in sorted(zip(rows.tolist(), columns.tolist(), strict=True), key=lambda cell: -depths[cell[1]]):
            if names[column] == THING:
                continue
            first, below, waiting, seen = table.offset + row * table.width, [], [names[column]], {names[column]}
            for name in waiting:
                for child in children[name]:
                    if is_scored[atom := first + schema.column[child]] or atom in listed:
                        below.append(atom)
                    elif wanted[atom] and child not in seen:  # only an equivalent concept is not yet listed
                        seen.add(child)
                        waiting.append(child)
            listed.add(first + column)
            found.append((first + column, below))
    return found
