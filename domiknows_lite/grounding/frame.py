"""Where each decision of a batch of examples lies in one flat array."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np

from domiknows_lite.data.example import Example, Record, describe, row_keys
from domiknows_lite.grounding.arrays import offsets
from domiknows_lite.grounding.schema import Schema
from domiknows_lite.util.errors import InputError

MAX_DECISIONS = 100_000_000
"""Of one example."""

Candidates = Mapping[int, np.ndarray]
"""An example's tuples by arity, each a row of item positions."""


class Table:
    """The items, or the tuples of one arity, of every example: a row each, with a column per concept.

    It holds no values, only where they lie: from `offset` to `end` of a flat array, row by row. `starts` gives the
    first row of each example, and `example` the example of each row.
    """

    def __init__(self, arity: int, width: int, offset: int, counts: Sequence[int]) -> None:
        self.arity, self.width, self.offset = arity, width, offset
        self.starts = offsets(counts)
        self.example = np.arange(len(counts)).repeat(counts)
        self.rows = len(self.example)
        self.end = offset + self.rows * width
        self.members = np.empty((self.rows, 0), np.intp)
        """Each row's items, numbered across the batch."""

    def view(self, flat: np.ndarray) -> np.ndarray:
        """This table's part of a flat array, as a writable matrix of rows by concepts."""
        return flat[self.offset : self.end].reshape(self.rows, self.width)

    def atoms(self, rows: np.ndarray, columns: np.ndarray | int) -> np.ndarray:
        """The indices of these cells in a flat array."""
        return rows * self.width + (columns + self.offset)

    @cached_property
    def _index(self) -> tuple[int, np.ndarray, np.ndarray]:
        base = int(self.members.max(initial=0)) + 2
        keys = row_keys(self.members, base)
        order = keys.argsort(kind="stable")
        return base, keys[order], order

    def find(self, members: np.ndarray) -> np.ndarray:
        """The row of each tuple, or -1 where it is no candidate."""
        if not self.arity:
            return members[:, 0]
        if not self.rows:
            return np.full(len(members), -1)
        base, keys, order = self._index
        wanted = row_keys(np.minimum(members, base - 1), base)
        places = np.minimum(keys.searchsorted(wanted), self.rows - 1)
        return np.where(keys[places] == wanted, order[places], -1)


class Frame:
    """The numbering of a batch's ground atoms, which all arrays of scores, gains and labels share.

    An atom is one concept on one item or candidate tuple, and is named by its index in a flat array of length `size`,
    in which the `tables` lie one after another. The last place, `absent`, is always false: it stands for any relation
    on a tuple that is no candidate. The candidates default to the tuples that each example lists.
    """

    def __init__(self, schema: Schema, examples: Sequence[Example], candidates: Sequence[Candidates] = ()) -> None:
        self.schema, self.examples = schema, examples
        self._as_listed = not candidates
        self.candidates = candidates or [example.members for example in examples]
        self.items = Table(0, len(schema.names[0]), 0, [len(example.items) for example in examples])
        self.items.members = np.arange(self.items.rows)[:, None]
        self.tables = {0: self.items}
        end = self.items.end
        for arity, names in schema.names.items():
            if arity:
                none = np.empty((0, arity), np.intp)
                tuples = [by_arity.get(arity, none) for by_arity in self.candidates]
                table = self.tables[arity] = Table(arity, len(names), end, [len(rows) for rows in tuples])
                table.members = np.concatenate([none, *tuples])
                table.members += self.items.starts[table.example][:, None]
                end = table.end
        self.absent, self.size = end, end + 1
        if end > MAX_DECISIONS:
            for example, by_arity in zip(examples, self.candidates, strict=True):
                refuse_if_too_large(schema, example, {arity: len(rows) for arity, rows in by_arity.items()})

    @cached_property
    def listed(self) -> dict[int, tuple[list[Record], np.ndarray]]:
        """By arity, the records of the items or listed tuples, and the row of each: -1 if it is no candidate."""
        listed = {0: ([item for example in self.examples for item in example.items], self.items.members[:, 0])}
        for arity in {arity for example in self.examples for arity in example.tuples}:
            records = [entry for example in self.examples for entry in example.tuples.get(arity, ())]
            if arity not in self.tables:
                rows = np.full(len(records), -1)
            elif self._as_listed:
                rows = np.arange(len(records))
            else:
                rows = self.tables[arity].find(self.listed_members(arity))
            listed[arity] = records, rows
        return listed

    def listed_members(self, arity: int) -> np.ndarray:
        """For each of the `listed` records of this arity, its items, numbered across the batch."""
        if not arity or self._as_listed:
            return self.tables[arity].members
        pairs = zip(self.examples, self.items.starts, strict=False)
        return np.concatenate([example.members[arity] + start for example, start in pairs if arity in example.members])

    @cached_property
    def in_choice(self) -> np.ndarray:
        """Whether each atom is a member of a choice. The gain of such an atom is its log-probability."""
        members = np.zeros(self.size, bool)
        for columns in self.schema.choices.values():
            self.tables[columns.arity].view(members)[:, columns.members] = True
        return members

    def error(self, entry: Record, message: str, hint: str = "") -> InputError:
        """An error about an item or a tuple, placed at its example."""
        example = next(example for example in self.examples if any(record is entry for record in example.entries()))
        return example.error(f"{describe(entry)}: {message}", hint)

    def split(self, atoms: np.ndarray) -> Iterator[tuple[Table, np.ndarray, np.ndarray]]:
        """For each table that holds some of these sorted atoms: the table, and their rows and columns in it."""
        for table in self.tables.values():
            first, last = atoms.searchsorted((table.offset, table.end))
            if first < last:
                rows, columns = np.divmod(atoms[first:last] - table.offset, table.width)
                yield table, rows, columns

    def examples_of(self, atoms: np.ndarray) -> np.ndarray:
        """The example of each of these sorted atoms."""
        return np.concatenate([atoms[:0], *(table.example[rows] for table, rows, _ in self.split(atoms))])

    def spread(self, by_example: np.ndarray) -> np.ndarray:
        """From a value per example to a value per atom."""
        runs = [by_example.repeat(np.diff(table.starts) * table.width) for table in self.tables.values()]
        return np.concatenate([*runs, np.zeros(1, by_example.dtype)])

    def with_ancestors(self, labels: np.ndarray) -> np.ndarray:
        """A copy of these labels, closed under is-a: all that a true atom's concept implies is true on its row."""
        closed = labels.copy()
        for arity, table in self.tables.items():
            given, implied = table.view(labels), table.view(closed)
            for column in np.flatnonzero(given.any(axis=0)):
                rows = given[:, column].nonzero()[0]
                implied[rows[:, None], self.schema.ancestors(self.schema.names[arity][column])] = True
        return closed

    def totals(self, by_atom: np.ndarray) -> np.ndarray:
        """From a value per atom to its sum over each example."""
        count = len(self.examples)
        sums = [np.bincount(table.example, table.view(by_atom).sum(axis=1), count) for table in self.tables.values()]
        return np.sum(sums, axis=0, dtype=float)

    @cached_property
    def _example_starts(self) -> list[list[int]]:
        return [table.atoms(table.starts, 0).tolist() for table in self.tables.values()]

    def spans(self, number: int) -> list[slice]:
        """Where the atoms of this example lie, in each table."""
        return [slice(starts[number], starts[number + 1]) for starts in self._example_starts]

    def atoms_of(self, number: int) -> np.ndarray:
        first, *others = (np.arange(span.start, span.stop) for span in self.spans(number))
        return np.concatenate([first, *others]) if others else first

    def part(self, numbers: Sequence[int]) -> tuple[Frame, np.ndarray]:
        """A frame of these examples, which may repeat, and where each of its atoms lies in this one."""
        part = Frame(self.schema, [self.examples[n] for n in numbers], [self.candidates[n] for n in numbers])
        spans = [table.atoms(table.starts[n : n + 2], 0) for table in self.tables.values() for n in numbers]
        return part, np.concatenate([*(np.arange(*span) for span in spans), [self.absent]])

    def locate(self, atom: int) -> tuple[str, list[Record]]:
        """An atom's concept and items."""
        ((table, rows, columns),) = self.split(np.array([atom]))
        number = table.example[rows[0]]
        positions = table.members[rows[0]] - self.items.starts[number]
        return self.schema.names[table.arity][columns[0]], [self.examples[number].items[p] for p in positions]


def count_decisions(schema: Schema, example: Example, tuples: Mapping[int, int]) -> int:
    rows = {0: len(example.items), **tuples}
    return sum(len(names) * rows.get(arity, 0) for arity, names in schema.names.items())


def refuse_if_too_large(schema: Schema, example: Example, tuples: Mapping[int, int]) -> None:
    if (size := count_decisions(schema, example, tuples)) > MAX_DECISIONS:
        message = f"the example has {size:,} decisions, and the limit is {MAX_DECISIONS:,}"
        raise example.error(message, "Split the example, or give its relations fewer `candidates`.")
