"""The rows of an `Exclusion`: one for each group of decisions of which at most one may hold."""

from __future__ import annotations

from itertools import permutations

import numpy as np

from domiknows_lite.grounding.arrays import numbered, ranges, sorted_set
from domiknows_lite.grounding.exclusions import Exclusion
from domiknows_lite.grounding.groundings import refuse_past_limit
from domiknows_lite.grounding.matching import Interpretation
from domiknows_lite.grounding.rows import Rows
from domiknows_lite.util.deadline import check_deadline


def clique_rows(
    exclusion: Exclusion, columns: list[int], axiom: int, bounds: Interpretation, examples: np.ndarray
) -> Rows | None:
    """The rows of the literals that may hold in these examples.

    None where the pairs may form no cliques: for a missing attribute, an empty interval, or a tuple with an item twice.
    """
    frame, table = bounds.frame, bounds.frame.tables[exclusion.arity]
    possible = table.view(bounds.possibly)[:, columns] if exclusion.positive else ~table.view(bounds.surely)[:, columns]
    if len(examples) < len(frame.examples):
        possible &= np.isin(table.example, examples)[:, None]
    check_deadline(3 * int(np.count_nonzero(possible)))
    rows, group = np.divmod(np.flatnonzero(possible), len(columns))
    atoms, parts = table.atoms(rows, np.array(columns)[group]), [part[rows] for part in table.members.T]
    if any((one == other).any() for one, other in permutations(parts, 2)):
        return None
    items, interval, group = parts.pop(exclusion.position), exclusion.interval, group * (not exclusion.jointly)
    values = [bounds.attributes.comparable(name, items) for name in exclusion.equal]
    if any(one is None for one in values):
        return None
    for key in (*(parts or [table.example[rows]]), *(numbered(one)[1] for one in values if one is not None)):
        group = numbered(group * (key.max(initial=0) + 1) + key)[1]
    if interval:
        starts, ends = (bounds.attributes.comparable(name, items, numeric=True) for name in interval[:2])
        if starts is None or ends is None:
            return None
        ends = ends + starts * interval.is_length
        if not (starts <= ends if interval.closed else starts < ends).all():
            return None
        if interval.whole and not all(((one % 1 == 0) & (abs(one) < 2**52)).all() for one in (starts, ends)):
            return None
        owners, group = _overlapping(group, starts, ends, interval.closed)
        atoms, rows = atoms[owners], rows[owners]
    sizes = np.bincount(group)
    example = np.empty(len(sizes), np.intp)
    example[group] = table.example[rows]
    sign, bound = (1.0, np.ones(len(sizes))) if exclusion.positive else (-1.0, 1.0 - sizes)
    return Rows(group, atoms, np.full(len(atoms), sign), bound, example, np.full(len(sizes), axiom))


def _overlapping(group: np.ndarray, starts: np.ndarray, ends: np.ndarray, closed: bool) -> tuple[np.ndarray, ...]:
    """The maximal cliques of the intervals of each group, from left to right: pairs of an interval and a clique."""
    points, ranks = numbered(np.concatenate([starts, ends]))
    starts, ends = ranks.reshape(2, -1) + group * (len(points) + 1)
    points = sorted_set(starts)
    last = points.searchsorted(ends + closed)
    is_maximal = np.bincount(last - 1, minlength=len(points)) > 0  # some interval ends before the next one starts
    before = np.append(0, is_maximal.cumsum())
    first = before[points.searchsorted(starts)]
    refuse_past_limit(int((counts := before[last] - first).sum()))
    return ranges(first, counts)
