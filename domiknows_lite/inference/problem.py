"""A ground 0-1 program, and what is known so far of its answer."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from domiknows_lite.grounding.arrays import grouped, numbered, offsets
from domiknows_lite.grounding.rows import Rows
from domiknows_lite.util.deadline import check_deadline

TIE = -1e-11
"""The gain given to a decision that costs nothing, so that it is true only where the constraints need it."""


class PartialSolution:
    """A batch's labels while the passes work on them. An atom that no pass records keeps its starting value.

    Per example: `infeasible` is proven; `unanswered` means that time ran out with no valid labels; and `unproven` that
    it ran out with valid labels, whose objective is within `gap` of the optimum.
    """

    def __init__(self, labels: np.ndarray, examples: int) -> None:
        self.labels = labels
        self.infeasible = np.zeros(examples, bool)
        self.unanswered = np.zeros(examples, bool)
        self.unproven = np.zeros(examples, bool)
        self.gap = np.zeros(examples)
        self.upper_bound = np.full(examples, np.inf)
        """On the sum of an example's finite gains, less its penalties."""
        self.solver_calls = 0
        self.algorithms = defaultdict[int, Counter[str]](Counter)
        """By example, how many decisions each algorithm was given."""

    def restart(self, examples: np.ndarray) -> None:
        """Before they are solved again, with more rows."""
        self.unproven[examples], self.gap[examples] = False, 0
        for example in examples.tolist():
            self.algorithms.pop(example, None)

    def record(self, atoms: np.ndarray, values: np.ndarray) -> None:
        in_frame = atoms < len(self.labels)  # the rest are helper atoms
        self.labels[atoms[in_frame]] = values[in_frame]


@dataclass(slots=True)
class Problem:
    """Maximise `gain @ y` over binary `y`, subject to `A @ y <= bound`.

    `row`, `column` and `coefficient` are the sparse entries of `A`. `atom` gives the atom of each column, and `example`
    the example of each row.
    """

    atom: np.ndarray
    gain: np.ndarray
    row: np.ndarray
    column: np.ndarray
    coefficient: np.ndarray
    bound: np.ndarray
    example: np.ndarray
    first_helper: int = 2**62

    @staticmethod
    def of(rows: Rows, gains: np.ndarray, helper_gains: np.ndarray) -> Problem:
        """The problem over the atoms that occur in these rows."""
        check_deadline(len(rows.atom))
        atoms, columns = numbered(rows.atom)
        helpers = atoms.searchsorted(len(gains))
        gain = gains[atoms[:helpers]]
        gain[gain == 0] = TIE
        gain = np.concatenate([gain, helper_gains[atoms[helpers:] - len(gains)]])
        return Problem(atoms, gain, rows.row, columns, rows.coefficient, rows.bound, rows.example, len(gains))

    def __len__(self) -> int:
        return len(self.atom)

    @property
    def is_helper(self) -> np.ndarray:
        return self.atom >= self.first_helper

    def row_sums(self, terms: np.ndarray) -> np.ndarray:
        """From a value per entry of `A` to its sum over each row."""
        return np.bincount(self.row, terms, len(self.bound))

    def allows(self, values: np.ndarray) -> bool:
        """Whether these values of the columns satisfy every row."""
        return bool((self.row_sums(self.coefficient * values[self.column]) <= self.bound).all())

    def fix(self, fixed: np.ndarray, values: np.ndarray, solution: PartialSolution) -> Problem:
        """Give the `fixed` columns their `values`, and record those and any infeasible example in `solution`.

        Returns what is left: the rows that can still be violated, and the free columns in them.
        """
        check_deadline(len(self.row))
        solution.record(self.atom[fixed], values[fixed])
        free = ~fixed[self.column]
        bound = self.bound - self.row_sums(self.coefficient * (fixed & values)[self.column])
        coefficient = self.coefficient * free
        most = self.row_sums(np.maximum(coefficient, 0))
        solution.infeasible[self.example[self.row_sums(np.minimum(coefficient, 0)) > bound]] = True
        binding = (most > bound) & ~solution.infeasible[self.example]
        kept = free & binding[self.row]
        used = np.zeros(len(self), bool)
        used[self.column[kept]] = True
        row, column = (binding.cumsum() - 1)[self.row[kept]], (used.cumsum() - 1)[self.column[kept]]
        by_row = bound[binding], self.example[binding]
        return Problem(self.atom[used], self.gain[used], row, column, coefficient[kept], *by_row, self.first_helper)

    def take(self, columns: np.ndarray) -> Problem:
        """The columns where this is true, and the rows that have no others."""
        rows = self.row_sums(~columns[self.column]) == 0
        terms = rows[self.row]
        by_term = (
            (rows.cumsum() - 1)[self.row[terms]],
            (columns.cumsum() - 1)[self.column[terms]],
            self.coefficient[terms],
        )
        return Problem(
            self.atom[columns], self.gain[columns], *by_term, self.bound[rows], self.example[rows], self.first_helper
        )

    def by_example(self) -> list[Problem]:
        example = np.empty(len(self), np.intp)
        example[self.column] = self.example[self.row]
        return self.split(example) if len(self) else []

    def split(self, group_of_column: np.ndarray) -> list[Problem]:
        """One problem per group of columns, with its terms in row order. No row may span two groups."""
        check_deadline(2 * len(self.row))
        _, group_of_column = numbered(group_of_column)
        group_of_row = np.empty(len(self.bound), np.intp)
        group_of_row[self.row] = group_of_column[self.column]
        (columns, column_starts, column_place), (rows, row_starts, row_place) = map(
            grouped, (group_of_column, group_of_row)
        )
        terms = (row_starts[group_of_row] + row_place)[self.row].argsort(kind="stable")
        term_starts = offsets(np.bincount(group_of_row[self.row]))
        by_column = self.atom[columns], self.gain[columns]
        by_term = row_place[self.row[terms]], column_place[self.column[terms]], self.coefficient[terms]
        by_row = self.bound[rows], self.example[rows]
        sections = [
            (arrays, starts.tolist())
            for arrays, starts in ((by_column, column_starts), (by_term, term_starts), (by_row, row_starts))
        ]
        return [
            Problem(
                *(array[starts[group] : starts[group + 1]] for arrays, starts in sections for array in arrays),
                first_helper=self.first_helper,
            )  # type: ignore[misc]
            for group in range(len(row_starts) - 1)
        ]

    def row_starts(self) -> np.ndarray:
        """With `column` and `coefficient`, the compressed sparse rows of a problem that `split` gave."""
        return offsets(np.bincount(self.row, minlength=len(self.bound)))
