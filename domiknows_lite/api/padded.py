"""A padded batch of arrays as the examples and the frame that inference works on."""

from __future__ import annotations

import math
from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any, TypedDict

import numpy as np

from domiknows_lite.api.axes import UNKNOWN, Axis, as_array, concepts_named
from domiknows_lite.data.example import Example, Record
from domiknows_lite.grounding.converses import converses_of, listed_both_ways
from domiknows_lite.grounding.evidence import Evidence
from domiknows_lite.grounding.frame import Frame, refuse_if_too_large
from domiknows_lite.grounding.schema import Schema
from domiknows_lite.grounding.tuples import permutations
from domiknows_lite.inference.counting.query import Query
from domiknows_lite.util.errors import InputError, Source, did_you_mean

_RESERVED = {"attributes": {"id", "kind", "known", "labels", "scores"}, "fields": {"items", "tuples", "known"}}
_PLAIN = {bool, int, float, str, type(None)}


class Context(TypedDict, total=False):
    """What a record would say beside its scores."""

    attributes: Mapping[str, Any] | None
    fields: Mapping[str, Any] | None
    kinds: Any
    known: Any
    relation_known: Any
    candidates: Any


class Padded:
    """A `frame` of examples of these `sizes`, and where its rows lie in arrays.

    `shapes` has, by arity, the shape of an array with a number for each item or tuple, and `rows` the flattened place
    there of each of the frame's rows. Without `every_tuple` or `candidates`, only a tuple with evidence is a candidate.
    """

    def __init__(
        self,
        schema: Schema,
        axes: tuple[Axis, Axis],
        shape: tuple[int, ...],
        sizes: list[int],
        every_tuple: bool,
        context: Context,
    ) -> None:
        if strays := context.keys() - Context.__annotations__.keys():
            hint = did_you_mean(min(strays), Context.__annotations__)
            raise TypeError(f"unexpected keyword argument {min(strays)!r}. {hint}".strip())
        self.axes = axes[: 1 + every_tuple]
        """Those that have logits."""
        self._schema, self._sizes, self._arity = schema, sizes, axes[1].arity
        self._longest = shape[1] if shape[1:] else 1
        self.shapes = {0: shape, self._arity: (len(sizes), *[self._longest] * self._arity)}
        if any(value is not None for key, value in context.items() if key != "candidates"):
            records = self._records(context)
            self._add_evidence(records, axes, context)
            examples = [Example(record, Source(f"example {number}")) for number, record in enumerate(records)]
            if not every_tuple and context.get("candidates") is None:
                examples = [listed_both_ways(example, schema) for example in examples]
        else:
            plain = {size: Example({"items": _items(size)}, Source("logits")) for size in set(sizes)}
            examples = [plain[size] for size in sizes]
        self.frame = frame = Frame(schema, examples, self._candidates(examples, every_tuple, context.get("candidates")))
        self.rows: dict[int, np.ndarray] = {}
        for table in (frame.tables[arity] for arity in self.shapes if arity in frame.tables):
            self.rows[table.arity] = table.example
            for positions in (table.members - frame.items.starts[table.example, None]).T:
                self.rows[table.arity] = self.rows[table.arity] * self._longest + positions

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence(self.frame)

    @cached_property
    def scored(self) -> np.ndarray:
        """Whether each atom has a logit."""
        scored = np.zeros(self.frame.size, bool)
        for axis in self.axes:
            self.frame.tables[axis.arity].view(scored)[:, axis.columns] = True
        return scored

    @cached_property
    def query(self) -> Query:
        return Query.of(self.evidence, self.scored)

    def gold(self, labels: Sequence[Any], with_logits: bool) -> np.ndarray:
        """By atom, 1, 0 or `UNKNOWN`, from the labels of each axis. `with_logits` refuses those of other concepts."""
        gold = np.full(self.frame.size, UNKNOWN, np.int8)
        for axis, given in zip(self.axes, labels, strict=False):
            if with_logits or given is not None:
                read = axis.labels if with_logits else axis.truths
                columns, table = read(given, self.shapes[axis.arity], "the labels", self.rows[axis.arity])
                self.frame.tables[axis.arity].view(gold)[:, columns] = table
        return gold

    def spread(self, by_row: np.ndarray, arity: int, padding: int) -> np.ndarray:
        """From an entry for each of the frame's rows to a padded array."""
        shape = self.shapes[arity]
        array = np.full((math.prod(shape), *by_row.shape[1:]), padding, by_row.dtype)
        array[self.rows[arity]] = by_row
        return array.reshape(*shape, *by_row.shape[1:])

    def _records(self, context: Context) -> list[Record]:
        records: list[Record] = [{"items": _items(size), "tuples": []} for size in self._sizes]
        on_items = [(name, f"the attribute `{name}`", by) for name, by in _named(context, "attributes").items()]
        if context.get("kinds") is not None:
            on_items.append(("kind", "`kinds`", context["kinds"]))
        for name, what, by_example in on_items:
            for number, (record, entry) in enumerate(zip(records, self._by_example(by_example, what), strict=True)):
                values = _listed(entry) if self.shapes[0][1:] else [entry]
                if not isinstance(values, list) or not len(record["items"]) <= len(values) <= self._longest:
                    raise InputError(f"{what} must have an entry for each item of example {number}")
                for item, value in zip(record["items"], values, strict=False):
                    item[name] = _listed(value)
        for name, by_example in _named(context, "fields").items():
            for record, value in zip(records, self._by_example(by_example, f"the field `{name}`"), strict=True):
                record[name] = value
        return records

    def _by_example(self, values: Any, what: str) -> list[Any]:
        if not isinstance(values := _listed(values), list) or len(values) != len(self._sizes):
            raise InputError(f"{what} must have an entry for each of the {len(self._sizes)} examples")
        return list(map(_listed, values))

    def _add_evidence(self, records: list[Record], axes: tuple[Axis, Axis], context: Context) -> None:
        schema, known = self._schema, context.get("known")
        sources = [(axes[0], known, "the entries of `known`")]
        if isinstance(known, Mapping):
            by_arity: dict[bool, dict[str, Any]] = {False: {}, True: {}}
            for name, given in known.items():
                if name not in schema.ontology.values:
                    by_arity[bool(schema.ontology.arity(concepts_named(schema, name)[0]))][name] = given
                    continue
                for record, number in zip(records, self._by_example(given, f"`{name}` of `known`"), strict=True):
                    record.setdefault("known", {})[name] = number if number == number else None
            sources = [(axis, by_arity[bool(axis.arity)], sources[0][2]) for axis in axes]
        sources.append((axes[1], context.get("relation_known"), "the entries of `relation_known`"))
        tuples: dict[tuple[int, ...], Record] = {}
        for axis, given, what in sources:
            if given is None or (isinstance(given, Mapping) and not given):
                continue
            real = self._real(axis.arity)
            rows, places = np.flatnonzero(real), np.argwhere(real)
            columns, table = axis.truths(given, self.shapes[axis.arity], what, rows)
            for column, truths in zip(columns.tolist(), table.T, strict=True):
                name, stated = schema.names[axis.arity][column], np.flatnonzero(truths >= 0)
                for (number, *of), truth in zip(places[stated].tolist(), truths[stated].tolist(), strict=True):
                    if len(set(of)) < len(of):
                        if truth:
                            raise InputError(f"{what} make `{name}` true of {of} in example {number}", hint=_DISTINCT)
                        continue
                    entry = (
                        tuples.setdefault((number, *of), {"of": of}) if axis.arity else records[number]["items"][of[0]]
                    )
                    entry.setdefault("known", {})[name] = bool(truth)
        for (number, *_), entry in tuples.items():
            records[number]["tuples"].append(entry)

    def _real(self, arity: int) -> np.ndarray:
        """By example and then by each part's item, whether that is no padding."""
        real = items = np.arange(self._longest) < np.array(self._sizes, int)[:, None]
        for _ in range(arity - 1):
            real = real[..., None] & np.expand_dims(items, tuple(range(1, real.ndim)))
        return real

    def _candidates(self, examples: list[Example], every_tuple: bool, mask: Any) -> list[dict[int, np.ndarray]]:
        arity = self._arity
        if mask is None and not every_tuple:
            return [example.members for example in examples]
        if arity not in self._schema.names:
            raise InputError(f"`candidates` chooses tuples, and the ontology has no relation with {arity} parts")
        if mask is None:
            for example in examples:
                refuse_if_too_large(self._schema, example, {arity: len(example.items) ** arity})
            by_size = {size: {arity: permutations(size, arity)} for size in set(self._sizes)}
            return [by_size[size] for size in self._sizes]
        mask = as_array(mask, "`candidates`")
        if mask.shape != self.shapes[arity] or ((mask != 0) & (mask != 1)).any():
            raise InputError(f"`candidates` must be {list(self.shapes[arity])}, and hold true or false")
        candidates = []
        for example, chosen in zip(examples, (mask == 1) & self._real(arity), strict=True):
            if arity in example.members:  # what is known to be true must be kept
                true = [any(entry["known"].values()) for entry in example.tuples[arity]]
                chosen[tuple(example.members[arity][true].T)] = True
            if arity == 2 and converses_of(self._schema).backward:
                chosen |= chosen.T
            if arity in example.members:
                _drop_others(example, arity, chosen)
            tuples = np.argwhere(chosen)
            candidates.append({arity: tuples[(np.diff(np.sort(tuples), axis=1) > 0).all(axis=1)]})
        return candidates


_DISTINCT = "A relation is decided only on distinct items."


def _drop_others(example: Example, arity: int, chosen: np.ndarray) -> None:
    """Stop listing the tuples that are no candidates: all is false of them already."""
    kept = chosen[tuple(example.members[arity].T)]
    example.tuples[arity] = [entry for entry, keep in zip(example.tuples[arity], kept, strict=True) if keep]
    example.members[arity] = example.members[arity][kept]


def _items(size: int) -> list[Record]:
    return [{"id": place, "index": place} for place in range(size)]


def _named(context: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    named = {} if context.get(key) is None else context[key]
    if not isinstance(named, Mapping):
        raise InputError(f"`{key}` is a dict by name, not a {type(named).__name__}")
    if taken := named.keys() & _RESERVED[key]:
        raise InputError(f"`{key}` cannot hold `{min(taken)}`, which has a meaning of its own in a record")
    return named


def _listed(values: Any) -> Any:
    """A tensor, an array or a tuple as lists of Python's own values. A 32-bit 0.1 is 0.1, and not 0.10000000149."""
    if hasattr(values, "detach"):
        values = values.detach().cpu()
        values = (values.float() if values.is_floating_point() and values.itemsize < 4 else values).numpy()
    if isinstance(values, np.ndarray | np.generic) and values.dtype.kind == "f" and values.itemsize < 8:
        array = np.asarray(values)
        values = np.where(array % 1 == 0, array.astype(float), array.astype(str).astype(float))
    return (
        values.tolist() if hasattr(values, "tolist") else list(values) if isinstance(values, tuple | range) else values
    )


def fingerprint(given: Any) -> Hashable:
    """Equal for two contexts that say the same."""
    if isinstance(given, Mapping):
        return tuple((key, fingerprint(value)) for key, value in given.items())
    if isinstance(given, np.ndarray) and given.dtype != object:
        return given.dtype.str, given.shape, given.tobytes()
    if hasattr(given, "detach") and given.itemsize != 2:
        return fingerprint(given.detach().cpu().numpy())
    if isinstance(listed := _listed(given), list):
        return repr(listed) if set(map(type, listed)) <= _PLAIN else tuple(map(fingerprint, listed))
    return repr(listed) if type(listed) in _PLAIN else object()
