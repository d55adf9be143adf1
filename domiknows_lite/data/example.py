"""One record, with its shape checked and its tuples resolved to item positions."""

from __future__ import annotations

import copy
import json
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, Self

import numpy as np

from domiknows_lite.util.errors import InputError, Source, did_you_mean
from domiknows_lite.util.text import clipped

Record = dict[str, Any]
"""An example, an item or a tuple as JSON has it."""

MAX_ITEMS = 1_000_000
BELOW = ".*"
"""In `unknown`, a name with this ending stands for all the concepts below it."""


class Example:
    """One JSON record, checked: the unit of inference.

    `tuples[arity]` holds the records of the listed tuples, and `members[arity]` their items' positions, a row each.
    Only an example that was made by grouping others has them as `grouped`. The last `reversed_pairs` of its pairs
    were not in the input, and are there only for the converses of the others.
    """

    __slots__ = ("grouped", "items", "members", "record", "reversed_pairs", "source", "tuples")
    grouped: Sequence[Example]

    def __init__(self, record: Any, source: Source) -> None:
        self.source, self.reversed_pairs = source, 0
        if not isinstance(record, dict):
            raise self.error(f"an example is an object with `items`, not {brief(record)}")
        if "items" not in record:
            misspelt = [key for key in record if str(key).casefold() in ("items", "item")]
            raise self.error("the example has no `items`", f"Write `items` for `{misspelt[0]}`." if misspelt else "")
        self.record: Record = record
        self.items = self._objects("items")
        if len(self.items) > MAX_ITEMS:
            raise self.error(f"the example has {len(self.items):,} items, and the limit is {MAX_ITEMS:,}")
        self.tuples: dict[int, list[Record]] = {}
        self.members: dict[int, np.ndarray] = {}
        positions = self._positions()
        if listed := self._objects("tuples"):
            self._resolve(listed, positions)

    def with_record(self, record: Record) -> Self:
        """A copy that holds another record, and keeps the source and the fields of a subclass."""
        duplicate = copy.copy(self)
        Example.__init__(duplicate, record, self.source)
        return duplicate

    def error(self, message: str, hint: str = "") -> InputError:
        return InputError(message, self.source, hint)

    def entries(self) -> Iterator[Record]:
        """The items, then the listed tuples."""
        return chain(self.items, *self.tuples.values())

    def originals(self) -> Sequence[Example]:
        """The examples that it was grouped from, or else itself."""
        return getattr(self, "grouped", (self,))

    def has_labels(self) -> bool:
        return any(entry.get("labels") is not None for entry in self.entries())

    def _objects(self, key: str) -> list[Record]:
        entries = self.record.get(key)
        if entries is None and key == "tuples":
            return []
        if not isinstance(entries, list):
            raise self.error(f"`{key}` must be a list, not {brief(entries)}")
        if not set(map(type, entries)) <= {dict}:
            stray = next(entry for entry in entries if type(entry) is not dict)
            raise self.error(f"each of `{key}` must be an object, not {brief(stray)}")
        return entries

    def _positions(self) -> dict[str | int, int]:
        ids = [item.get("id") for item in self.items]
        if not set(map(type, ids)) <= {str, int}:
            place = next(place for place, name in enumerate(ids) if type(name) not in (str, int))
            raise self.error(f"item {place + 1} needs an `id` that is text or a whole number, not {brief(ids[place])}")
        positions: dict[Any, int] = dict(zip(ids, range(len(ids)), strict=True))
        if len(positions) < len(ids):
            repeated = next(name for place, name in enumerate(ids) if positions[name] != place)
            raise self.error(f"two items have the id {brief(repeated)}")
        return positions

    def _resolve(self, listed: list[Record], positions: dict[str | int, int]) -> None:
        parts: list[Any] = [entry.get("of") for entry in listed]
        if set(map(type, parts)) != {list} or not all(parts):
            place = next(place for place, of in enumerate(parts) if type(of) is not list or not of)
            raise self.error(f"tuple {place + 1} needs `of`, a list of item ids, not {brief(parts[place])}")
        arities = set(map(len, parts))
        for arity in arities:
            chosen = listed if len(arities) == 1 else [entry for entry in listed if len(entry["of"]) == arity]
            ids = list(chain.from_iterable(parts if chosen is listed else (entry["of"] for entry in chosen)))
            try:
                members = np.fromiter(map(positions.__getitem__, ids), np.intp, len(ids)).reshape(-1, arity)
            except (KeyError, TypeError):
                stray = next(name for name in ids if isinstance(name, list | dict) or name not in positions)
                hint = did_you_mean(brief(stray), map(brief, positions))
                if str(stray) in map(str, positions):
                    hint = "One is text and the other a number. Write ids the same way in both places."
                raise self.error(f"a tuple names the item {brief(stray)}, which the example lacks", hint) from None
            keys = row_keys(members, len(positions))
            order = keys.argsort(kind="stable")
            if (repeats := np.flatnonzero(keys[order[1:]] == keys[order[:-1]])).size:
                raise self.error(f"{describe(chosen[order[repeats[0]]])} is listed twice", "Merge the two into one.")
            self.tuples[arity], self.members[arity] = chosen, members


def row_keys(rows: np.ndarray, base: int) -> np.ndarray:
    """One sortable value per row of numbers below `base`, equal where the rows are equal."""
    if not rows.shape[1]:
        return np.zeros(len(rows), np.int64)
    if base ** rows.shape[1] >= 2**63:
        return np.ascontiguousarray(rows, ">i8").view(f"V{8 * rows.shape[1]}").ravel()
    keys = rows[:, 0].astype(np.int64)
    for column in range(1, rows.shape[1]):
        keys = keys * base + rows[:, column]
    return keys


def bare(entry: Record) -> Record:
    """A copy of a record without the fields of its gold answer."""
    return {key: value for key, value in entry.items() if key not in ("labels", "unknown", "missed", "gold_link")}


def without_gold(record: Record, has_values: bool = False) -> Record:
    """A copy of an example's record without gold labels, and without the tuples that held nothing else.

    Its field `values` is a gold answer only under an ontology that `has_values`. Otherwise it is the user's.
    """
    tuples = [entry for entry in map(bare, record.get("tuples") or ()) if len(entry) > 1]
    fields = {key: value for key, value in bare(record).items() if not (has_values and key == "values")}
    return fields | {"items": list(map(bare, record["items"])), "tuples": tuples}


def describe(entry: Record) -> str:
    """An item or a tuple, for a message."""
    return f"item {brief(entry['id'])}" if "of" not in entry and "id" in entry else f"tuple {brief(entry.get('of'))}"


def brief(value: Any, width: int = 60) -> str:
    """A value as JSON for a message, cut to `width` characters."""
    return clipped(json.dumps(value, ensure_ascii=False, default=repr), width)
