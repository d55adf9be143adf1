"""Makes labels valid without a solver, by changing the least certain decisions of each constraint that they break."""

from __future__ import annotations

import numpy as np

from domiknows_lite.grounding.arrays import run_heads
from domiknows_lite.grounding.grounder import Grounder
from domiknows_lite.grounding.rows import Rows, stacked
from domiknows_lite.util.deadline import check_deadline

_ROUNDS_THAT_ADD = 2
"""After these, a label is added only where none can be removed. Under transitivity, each asks for many more."""
_RELUCTANCE = 1000


def repaired(grounder: Grounder, gains: np.ndarray, labels: np.ndarray) -> np.ndarray | None:
    """For a frame of one example. A label that was removed never comes back, so it ends. None if it gets stuck."""
    labels, is_locked, rounds, size = labels.copy(), np.isinf(gains), 0, len(labels)
    while len((rows := _broken_rows(grounder, gains, labels)).bound):
        # Helpers begin false. One that is then needed breaks the rows that say what it stands for.
        helpers, changed = max(rows.atom.max(initial=0) + 1 - size, 0), np.zeros(0, np.intp)
        values, locked = np.pad(labels, (0, helpers)), np.pad(is_locked, (0, helpers))
        costs = np.append(
            np.where(labels, gains, _RELUCTANCE * (rounds >= _ROUNDS_THAT_ADD) - gains),
            np.full(helpers, 2 * _RELUCTANCE),
        )
        while len(changes := _cheapest_changes(rows, values, locked, costs)):
            values[changes], locked[changes] = ~values[changes], True
            changed = np.append(changed, changes[changes < size])
            if not helpers:
                break
        if not len(changed):
            return None
        is_locked[changed] = labels[changed]
        labels[changed], rounds = ~labels[changed], rounds + 1
    return labels


def _cheapest_changes(rows: Rows, values: np.ndarray, is_locked: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """For each row that is broken, enough atoms to mend it."""
    check_deadline(8 * len(rows.atom))
    is_true = values[rows.atom]
    excess = np.bincount(rows.row, rows.coefficient * is_true, len(rows.bound)) - rows.bound
    helps = np.flatnonzero((is_true == (rows.coefficient > 0)) & ~is_locked[rows.atom] & (excess > 0)[rows.row])
    cost = costs[rows.atom[helps]]
    helps = helps[(rows.row[helps] * (np.ptp(np.append(cost, 0)) + 1) + cost).argsort(kind="stable")]
    sizes, heads = np.abs(rows.coefficient[helps]), run_heads(rows.row[helps])
    before = sizes.cumsum() - sizes
    return rows.atom[helps[before - before[heads][heads.cumsum() - 1] < excess[rows.row[helps]]]]


def _broken_rows(grounder: Grounder, gains: np.ndarray, labels: np.ndarray) -> Rows:
    """With every helper false, these may include some that hold. There are none if the labels are valid."""
    constraints, example = grounder.constraints, np.zeros(1, np.intp)
    exact, bounds = grounder.interpretation(labels, labels), grounder.interpretation(gains == np.inf, gains > -np.inf)
    plain, failing = [constraints.templates.ground(grounder.frame, labels.nonzero()[0])], []
    for number, rule in enumerate(constraints.rules):
        plain += filter(None, [cliques := grounder.cliques(number, exact, example)])
        failing.append(None if cliques or rule.rule.weight else grounder.failing(rule, exact, example))
    cycles = (row for arcs in grounder.arcs(labels) for row in arcs.cycle_rows())
    return stacked(
        [*(rows.take(rows.broken(labels)) for rows in plain), grounder.rule_rows(bounds, failing)[0], *cycles]
    )
