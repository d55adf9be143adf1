"""Counts an ontology without rules by importance sampling: once the items' labels are drawn, each tuple is by itself.

The items are drawn from their own circuits, with gains shifted by a few rounds of belief propagation from the tuples.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logsumexp, softmax

from domiknows_lite.grounding.arrays import numbered
from domiknows_lite.grounding.constraints import Constraints
from domiknows_lite.grounding.frame import Table
from domiknows_lite.inference.circuits.circuit import LOG_ZERO
from domiknows_lite.inference.counting.batched import Circuits
from domiknows_lite.inference.counting.query import FALSE, HIDDEN, SCORED, TRUE, Query
from domiknows_lite.inference.counting.shapes import Shapes
from domiknows_lite.ontology.model import THING, HasA

_ROUNDS = 3
_LEAST_EFFECTIVE_SHARE, _MOST_MOVED = 0.1, 4
_LEAST_GAIN, _GAIN_IF_GIVEN = -7.0, 30.0
"""Of a relation, to shift the gains of its parts."""
_MOST_STATES = {True: 10_000, False: 1_500}
"""Of the items that a diagram must remember together, for it to be worth trying, by whether the count is thorough."""


class Link(NamedTuple):
    """A has-a axiom: where the relation in `column` holds, its item at `position` is one of `concepts`."""

    arity: int
    column: int
    position: int
    concepts: np.ndarray


class Sampled(NamedTuple):
    """The marginals are by atom, and the rest by example."""

    log_total: np.ndarray
    marginals: np.ndarray
    standard_error: np.ndarray
    is_doubtful: np.ndarray
    """Few draws carry the weight, or the tuples move so many items that other labels may be as good."""
    exact: np.ndarray


class _Cases(NamedTuple):
    """A case is a tuple with the relations that some draw of its items rules out. All but `drawn` are by case."""

    table: Table
    rows: np.ndarray
    drawn: np.ndarray
    """The case of each row and draw."""
    log_totals: np.ndarray
    marginals: np.ndarray


class Conditioning:
    def __init__(self, constraints: Constraints, shapes: Shapes, thorough: bool) -> None:
        schema, self._shapes, self._thorough = constraints.schema, shapes, thorough
        self._links = [
            Link(schema.ontology.arity(a.relation), schema.column[a.relation], a.position, schema.columns(a.concepts))
            for a in constraints.axioms
            if isinstance(a, HasA) and THING not in a.concepts
        ]
        self._parts = np.unique(np.concatenate([np.empty(0, int), *(link.concepts for link in self._links)]))

    def applies(self, query: Query) -> np.ndarray:
        """By example: only has-a ties its rows together, and it reads no hidden atom."""
        frame = query.frame
        applies = np.isnan(query.targets).all(axis=0) & bool(self._links and not self._shapes.has_rules)
        for link in self._links if applies.any() and (query.states == HIDDEN).any() else ():
            for table, columns in ((frame.items, link.concepts), (frame.tables[link.arity], [link.column])):
                applies[table.example[(table.view(query.states)[:, columns] == HIDDEN).any(axis=1)]] = False
        return applies

    def is_too_wide(self, query: Query, with_given: bool) -> np.ndarray:
        """By example, whether so many open items are all tied to each other that no diagram is worth trying."""
        frame, is_open = query.frame, self._open_items(query, with_given)
        ties = np.zeros(len(frame.examples))
        for arity in {link.arity for link in self._links}:
            table = frame.tables[arity]
            ties += np.bincount(table.example, is_open[table.members].sum(axis=1) > 1, len(ties))
        items = np.bincount(frame.items.example, is_open, len(ties))
        degree = np.minimum(ties / np.maximum(items, 1), items - 1).clip(min=0)
        states = 1 + len({link.concepts.tobytes() for link in self._links})
        return degree * np.log(states) + np.log1p(degree) > np.log(_MOST_STATES[self._thorough])

    def _open_items(self, query: Query, with_given: bool) -> np.ndarray:
        states, given = (query.frame.items.view(flat)[:, self._parts] for flat in (query.states, query.given))
        return ((states == SCORED) & (given * with_given == 0)).any(axis=1)

    def estimate(self, query: Query, gains: np.ndarray, draws: int, generator: np.random.Generator) -> Sampled:
        frame, items, count = query.frame, query.frame.items, len(query.frame.examples)
        exact = np.bincount(items.example, self._open_items(query, True), count) == 0
        circuits = Circuits.of_rows(self._shapes, 0, items.view(query.states), items.view(query.given), query.ancestors)
        own_gains, draws = np.append(gains[: items.end], 0), 1 if exact.all() else draws
        shifts = np.zeros_like(own_gains) if exact.all() else self._shifts(query, gains, circuits)
        proposal, drawn = circuits.sums(own_gains + shifts), circuits.sample(own_gains + shifts, draws, generator)
        log_weights = np.zeros((count, draws))
        np.add.at(log_weights, items.example, -np.einsum("rc,rcd->rd", items.view(shifts), _by_row(items, drawn)))
        true = _by_row(items, drawn) & (items.view(query.states) == SCORED)[..., None]
        true |= (items.view(query.states) == TRUE)[..., None]
        tuples = [self._cases(query, gains, t, true) for t in frame.tables.values() if t.arity and t.rows]
        for table, _, cases, log_totals, _ in tuples:
            has_rows = np.flatnonzero(np.diff(table.starts))
            log_weights[has_rows] += np.add.reduceat(log_totals[cases], table.starts[has_rows])
        weights, marginals, variance = softmax(log_weights, axis=1), np.zeros(frame.size), np.zeros(frame.size)
        # The proposal's marginals are known, so only the weights' correction to them is estimated.
        by_item, labels = weights[items.example, None], _by_row(items, drawn)
        plain, weighted = labels.mean(axis=2), (labels * by_item).sum(axis=2)
        items.view(marginals)[:] = items.view(proposal.marginals) + weighted - plain
        influence = by_item * (labels - weighted[..., None]) - (labels - plain[..., None]) / draws
        items.view(variance)[:] = (influence**2).sum(axis=2)
        for table, rows, cases, _, of_case in tuples:
            by_tuple, starts = weights[table.example].ravel(), rows.searchsorted(np.arange(table.rows))
            shares, squares = (np.bincount(cases.ravel(), by_tuple**power)[:, None] for power in (1, 2))
            table.view(marginals)[:] = means = np.add.reduceat(shares * of_case, starts)
            table.view(variance)[:] = np.add.reduceat(squares * (of_case - means[rows]) ** 2, starts)
        largest = np.zeros(count)
        for table in frame.tables.values():
            np.maximum.at(largest, table.example, table.view(variance).max(axis=1))
        effective = 1 / (weights**2).sum(axis=1)
        log_total = (
            np.bincount(items.example, proposal.log_total, count) + logsumexp(log_weights, axis=1) - np.log(draws)
        )
        error = np.sqrt(largest + 1 / effective**2) * ~exact  # what no draw showed may still have about one's weight
        moved = items.view(np.abs(proposal.marginals - circuits.sums(own_gains).marginals)).max(axis=1)
        is_doubtful = (effective < _LEAST_EFFECTIVE_SHARE * draws) | (
            np.bincount(items.example, moved, count) > _MOST_MOVED
        )
        return Sampled(log_total, marginals.clip(0, 1), error, is_doubtful, exact)

    def _shifts(self, query: Query, gains: np.ndarray, items: Circuits) -> np.ndarray:
        """How much each item's concepts gain from the relations that they would allow."""
        frame, width = query.frame, query.frame.items.width
        gains = np.where((query.given > 0) | (query.states == TRUE), _GAIN_IF_GIVEN, gains)
        strong = (gains > _LEAST_GAIN) & (query.given >= 0) & (query.states != FALSE)
        relations, parts = [], []
        for arity, column, position, concepts in self._links:
            table = frame.tables[arity]
            rows = np.flatnonzero(table.view(strong)[:, column])
            relations.append(table.atoms(rows, column))
            parts.append(table.members[rows, position, None] * width + concepts)
        (atoms, relation), ends = numbered(np.concatenate(relations)), np.cumsum([len(one) for one in relations])[:-1]
        shifts, messages, states = (
            np.zeros(frame.items.end + 1),
            np.zeros(len(relation)),
            query.states[: frame.items.end],
        )
        own_gains = np.append(gains[: frame.items.end], 0)
        for number in range(_ROUNDS if len(atoms) else 0):
            chances = np.where(states == SCORED, items.sums(own_gains + shifts).marginals[:-1], states == TRUE)
            fits = np.concatenate([chances[part].sum(axis=1) for part in parts]).clip(1e-30, 1 - 1e-15)
            log_fits = np.log(expit(np.log(fits) - np.log1p(-fits) - messages) + 1e-300)  # without its own message
            others = (gains[atoms] + np.bincount(relation, log_fits))[relation] - log_fits
            messages += (np.logaddexp(0, others) - messages) * (0.5 if number else 1)
            shifts[:] = 0
            for part, sent in zip(parts, np.split(messages, ends), strict=True):
                np.add.at(shifts, part, sent[:, None])
            shifts[:-1] *= states == SCORED
        return shifts

    def _cases(self, query: Query, gains: np.ndarray, table: Table, true: np.ndarray) -> _Cases:
        """`true` is by item, concept and draw."""
        cases, rows = np.arange(table.rows)[:, None], np.arange(table.rows)
        barred = np.zeros((table.rows, table.width), bool)
        for position in range(table.arity):
            unfit = np.zeros((len(true), true.shape[2], table.width), bool)
            for arity, column, part, concepts in self._links:
                if (arity, part) == (table.arity, position):
                    unfit[..., column] |= ~true[:, concepts].any(axis=1)
            patterns, pattern = np.unique(unfit.view(f"V{table.width}")[..., 0], return_inverse=True)
            keys = cases * len(patterns) + pattern.reshape(unfit.shape[:2])[table.members[:, position]]
            distinct, cases = _renumbered(keys, len(rows) * len(patterns))
            earlier, added = np.divmod(distinct, len(patterns))
            rows, barred = rows[earlier], barred[earlier] | patterns.view(bool).reshape(-1, table.width)[added]
        states, given = (table.view(flat)[rows] for flat in (query.states, query.given))
        broken = (barred & ((given > 0) | (states == TRUE))).any(axis=1)
        given = np.where(barred & (states == SCORED), -1, given)
        sums = Circuits.of_rows(self._shapes, table.arity, states, given, query.ancestors).sums(
            np.append(table.view(gains)[rows], 0)
        )
        marginals = sums.marginals[:-1].reshape(-1, table.width)
        return _Cases(table, rows, cases, np.where(broken, LOG_ZERO, sums.log_total), marginals)


def _by_row(items: Table, labels: np.ndarray) -> np.ndarray:
    return labels[: items.end].reshape(items.rows, items.width, labels.shape[1])


def _renumbered(keys: np.ndarray, end: int) -> tuple[np.ndarray, np.ndarray]:
    """`numbered`, of keys below `end`, and with no sort where a table of them all is small."""
    if end > 4 * keys.size:
        distinct, places = numbered(keys.ravel())
        return distinct, places.reshape(keys.shape)
    present = np.zeros(end, bool)
    present[keys] = True
    return present.nonzero()[0], (present.cumsum() - 1)[keys]
