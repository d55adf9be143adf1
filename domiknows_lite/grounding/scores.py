"""Probabilities as the gains and the objective of inference."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from itertools import chain, pairwise, starmap

import numpy as np

from domiknows_lite.data.example import brief
from domiknows_lite.grounding.evidence import Evidence
from domiknows_lite.grounding.fields import NamedConcepts, named_concepts
from domiknows_lite.grounding.frame import Frame, Table

LEAST_PROBABILITY = 1e-9
LARGEST_LOGIT = float(np.log(1 / LEAST_PROBABILITY - 1))
_ROUNDING = 1e-3
"""How far past 0 or 1 a score may be, which is one step of a 16-bit float."""
_BLOCK = 2**16


def row_blocks(table: Table) -> Iterator[slice]:
    """A table's rows, a few at a time, so that no temporary array is as large as the table."""
    # NumPy adds up chosen columns of a single row in another order than those of several, so no row is left alone.
    starts = range(0, max(table.rows - 1, 1), max(2, _BLOCK // table.width))
    return starmap(slice, pairwise([*starts, table.rows]))


def read_probabilities(frame: Frame, trusted: np.ndarray | None = None) -> np.ndarray:
    """Each atom's score in the records, or else its `trusted` one, or NaN."""
    probabilities = np.full(frame.size, np.nan) if trusted is None else trusted.copy()
    for named in named_concepts(frame, "scores", dict):
        probabilities[frame.tables[named.arity].atoms(named.rows, named.columns)] = _checked(frame, named)
    # A top-k list leaves out the unlikely members of a partition, and means that they have no chance.
    for arity, partitions in frame.schema.partitions.items():
        for block in row_blocks(frame.tables[arity]):
            table = frame.tables[arity].view(probabilities)[block]
            missing = np.isnan(table[:, partitions.values])
            some_scored = np.logical_or.reduceat(~missing, partitions.starts[:-1], axis=1)
            rows, places = (missing & some_scored.repeat(partitions.counts, axis=1)).nonzero()
            table[rows, partitions.values[places]] = 0
    for columns in frame.schema.choices.values():
        table = frame.tables[columns.arity].view(probabilities)
        members = table[:, columns.members]
        totals = members.sum(axis=1, keepdims=True)
        members /= np.where(totals > 0, totals, 1)
        table[:, columns.members] = members
    return probabilities


def local_margins(frame: Frame, gains: np.ndarray) -> np.ndarray:
    """How far each atom's own score leans towards true: its log-odds, or a member's lead over the best other one."""
    margins = gains.copy()
    for columns in frame.schema.choices.values():
        members = frame.tables[columns.arity].view(gains)[:, columns.members]
        ranked = np.sort(np.pad(members, ((0, 0), (1, 0)), constant_values=-np.inf), axis=1)
        rivals = np.where(members == ranked[:, -1:], ranked[:, -2:-1], ranked[:, -1:])
        leads = np.where(np.isinf(members), 0, members) - rivals.clip(-2 * LARGEST_LOGIT, 2 * LARGEST_LOGIT)
        frame.tables[columns.arity].view(margins)[:, columns.members] = np.where(np.isinf(members), members, leads)
    return margins


def local_labels(frame: Frame, gains: np.ndarray, concepts: np.ndarray | None = None) -> np.ndarray:
    """What the scores say without inference: true above a half, and a choice's likeliest member where its concept is.

    With `concepts`, those labels say where each choice's concept holds.
    """
    labels, schema = gains > 0, frame.schema
    for columns in sorted(schema.choices.values(), key=lambda one: len(schema.ancestors(one.choice.parent))):
        table = frame.tables[columns.arity]
        members = table.view(gains)[:, columns.members]
        best = np.arange(members.shape[1]) == members.argmax(axis=1)[:, None]
        is_scored = ((members != 0) & np.isfinite(members)).any(axis=1) | (np.isfinite(members).sum(axis=1) == 1)
        applies = table.view(labels if concepts is None else concepts)[:, columns.parent] & is_scored
        table.view(labels)[:, columns.members] = (best & applies[:, None]) | (members == np.inf)
    return labels


def _checked(frame: Frame, named: NamedConcepts) -> np.ndarray:
    scores = list(chain.from_iterable(map(dict.values, named.fields)))
    if set(map(type, scores)) <= {float, int}:
        try:
            values = np.array(scores, float)
            if ((values >= 0) & (values <= 1)).all():
                return values
        except OverflowError:
            pass
    for owner, column, value in zip(named.owners, named.columns, scores, strict=True):
        is_number = isinstance(value, int | float | np.floating) and not isinstance(value, bool)
        if value is not None and not (is_number and -_ROUNDING <= value <= 1 + _ROUNDING):
            name = frame.schema.names[named.arity][column]
            squash = "a softmax" if name in frame.schema.ontology.choice_of else "a sigmoid"
            hint = f"For a logit, apply {squash} first." if type(value) in (int, float) else ""
            raise frame.error(
                named.records[owner], f"the score of `{name}` is {brief(value)}, not a number from 0 to 1", hint
            )
    return np.array(scores, float).clip(0, 1)  # None becomes NaN, which is no score


class Scores:
    """The probabilities of a frame's atoms, NaN where there is none, and the objective that they give.

    `if_true` and `if_false` are the log-probabilities of each value, and plain inference makes neither. `gains` is
    their difference, the log-odds, or an infinity where the evidence fixes the atom. A member of a choice adds nothing
    where it is false. `trusted` has the probabilities that stand for the input's labels, if any do.
    """

    def __init__(self, evidence: Evidence, probabilities: np.ndarray, trusted: np.ndarray | None = None) -> None:
        self.evidence, self.frame, self.probabilities, self.trusted = evidence, evidence.frame, probabilities, trusted
        probabilities[evidence.implied] = probabilities[evidence.excluded] = np.nan
        gains = np.empty(self.frame.size)
        for atoms in self._blocks():
            gains[atoms] = self._logs(atoms, np.True_) - self._logs(atoms, np.False_)
        self.gains = evidence.impose(gains)

    @cached_property
    def if_true(self) -> np.ndarray:
        return self._logs(slice(None), np.True_)

    @cached_property
    def if_false(self) -> np.ndarray:
        return self._logs(slice(None), np.False_)

    def _blocks(self) -> Iterator[slice]:
        return (slice(first, first + _BLOCK) for first in range(0, self.frame.size, _BLOCK))

    def _logs(self, atoms: slice, values: np.ndarray | np.bool_) -> np.ndarray:
        """The log-probability that each of these atoms has its value."""
        probabilities = self.probabilities[atoms]
        chances = np.where(values, probabilities, 1 - probabilities)
        chances.clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY, out=chances)
        chances[np.isnan(probabilities)] = 1
        if self.frame.schema.choices:
            chances[self.frame.in_choice[atoms] & ~values] = 1
        return np.log(chances, out=chances)

    def log_likelihoods(self, labels: np.ndarray) -> np.ndarray:
        """Each example's objective, before soft rules."""
        sums = []
        for table in self.frame.tables.values():
            by_row = np.empty(table.rows)
            for block in row_blocks(table):
                first = table.offset + block.start * table.width
                atoms = slice(first, first + len(by_row[block]) * table.width)
                by_row[block] = self._logs(atoms, labels[atoms]).reshape(-1, table.width).sum(axis=1)
            sums.append(np.bincount(table.example, by_row, len(self.frame.examples)))
        return np.sum(sums, axis=0, dtype=float)
