"""The last axis of an array of logits, and the ways in which labels or evidence may be laid out against it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from domiknows_lite.grounding.schema import Schema
from domiknows_lite.util.errors import InputError, did_you_mean

UNKNOWN = -1


class Truths(NamedTuple):
    """Labels or evidence: 1, 0 or `UNKNOWN`, by row and by each of these of the schema's columns."""

    columns: np.ndarray
    table: np.ndarray


class Axis:
    """The concepts of one arity, in the order of the logits. A choice's name stands for its members."""

    def __init__(self, schema: Schema, names: Sequence[str] | None, arity: int) -> None:
        ontology, self.arity, self._schema = schema.ontology, arity, schema
        if isinstance(names, str):
            raise InputError(f"expected a list of names, not the text {names!r}")
        if names is None:
            names = [concept.name for concept in ontology.concepts if len(concept.parts) == arity]
        self.concepts = tuple(concept for name in names for concept in concepts_named(schema, name))
        places: dict[str, int] = {}
        for place, name in enumerate(self.concepts):
            if (parts := ontology.arity(name)) != arity:
                raise InputError(f"`{name}` has {parts} parts, and this axis is for concepts with {arity}")
            if places.setdefault(name, place) != place:
                raise InputError(f"`{name}` is named twice")
        self.columns = schema.columns(self.concepts)
        self.choices: dict[str, list[int]] = {}
        """The places of each choice's members, in their order of declaration."""
        for choice in (choice for choice in ontology.choices if not places.keys().isdisjoint(choice.members)):
            if left_out := [member for member in choice.members if member not in places]:
                message = f"the members of `{choice.name}` share one softmax, and the axis leaves out `{left_out[0]}`"
                raise InputError(message, hint=f"Name the choice, `{choice.name}`, for all of them.")
            self.choices[choice.name] = [places[member] for member in choice.members]

    def labels(self, given: Any, shape: tuple[int, ...], what: str, rows: np.ndarray) -> Truths:
        """The `truths` of gold labels. Each must bear on a logit: its own, or those of a choice of its concept."""
        truths = self.truths(given, shape, what, rows)
        parents = (self._schema.choices[name].parent for name in self.choices)
        if strays := set(truths.columns.tolist()) - {*self.columns.tolist(), *parents}:
            raise InputError(f"{what} give `{self._schema.names[self.arity][min(strays)]}`, which has no logit")
        return truths

    def truths(self, given: Any, shape: tuple[int, ...], what: str, rows: np.ndarray) -> Truths:
        """`shape` is that of the logits without their last axis, and `rows` are places in it, flattened."""
        if isinstance(given, Mapping):
            parts = [Truths(self.columns[:0], np.empty((len(rows), 0), np.int8))]
            parts += [self._of_name(n, as_array(a, f"`{n}` of {what}"), shape, what, rows) for n, a in given.items()]
            columns = np.concatenate([part.columns for part in parts])
            if (twice := np.bincount(columns) > 1).any():
                raise InputError(f"{what} gives `{self._schema.names[self.arity][twice.argmax()]}` twice")
            return Truths(columns, np.concatenate([part.table for part in parts], axis=1))
        array, wanted = None if given is None else as_array(given, what, widened=False), (*shape, len(self.concepts))
        only = next((name for name, places in self.choices.items() if len(places) == len(self.concepts)), None)
        if array is not None and only and array.shape == shape:
            if self.choices[only] != sorted(self.choices[only]):
                hint = f"Give them as {{{only!r}: indices}}, in the order of declaration."
                raise InputError(f"class indices are ambiguous, since the axis reorders `{only}`", hint=hint)
            return self._of_name(only, array, shape, what, rows)
        if array is None or array.shape != wanted or ((array > 0) & (array != 1)).any():
            by_name = f"A choice's class indices, {list(shape)}, go " + ("here too." if only else "in a dict by name.")
            message = f"{what} must be shaped like their logits, {list(wanted)}, and hold 0 or 1"
            raise InputError(message, hint=by_name if self.choices else "")
        table = array.reshape(int(np.prod(shape)), len(self.concepts))
        table = table if len(rows) == len(table) else table[rows]
        return Truths(self.columns, (table > 0).view(np.int8) - ~(table >= 0))

    def _of_name(self, name: str, array: np.ndarray, shape: tuple[int, ...], what: str, rows: np.ndarray) -> Truths:
        schema, concepts = self._schema, concepts_named(self._schema, name)
        if (parts := schema.ontology.arity(concepts[0])) != self.arity:
            raise InputError(f"`{name}` has {parts} parts, and {what} are for concepts with {self.arity}")
        if array.shape != shape:
            raise InputError(f"`{name}` of {what} is {list(array.shape)}, and must be {list(shape)}")
        numbers, is_choice = array.ravel()[rows], name in schema.choices
        stated, last = numbers >= 0, len(concepts) - 1 if is_choice else 1
        if (wrong := numbers[stated & ((numbers > last) | (numbers.clip(0, last) % 1 != 0))]).size:
            message = f"`{name}` of {what} holds {wrong[0]:g}, and takes whole numbers up to {last}"
            raise InputError(message, hint="A negative number stands for unknown.")
        indices = np.arange(len(concepts)) if is_choice else 1
        return Truths(schema.columns(concepts), (numbers[:, None] == indices).view(np.int8) - ~stated[:, None])


def concepts_named(schema: Schema, name: str) -> tuple[str, ...]:
    """A choice's members, or else the one concept."""
    if not isinstance(name, str):
        raise InputError(f"a concept's name is text, not {name!r}")
    is_declared = name in schema.ontology.names or name in schema.choices or name in schema.ontology.values
    if not is_declared and (hint := did_you_mean(name, schema.ontology.values)):
        raise InputError(f"`{name}` is not a declared concept", hint=hint)
    return schema.choices[name].choice.members if name in schema.choices else (schema.ontology.resolve(name),)


def as_array(values: Any, what: str, widened: bool = True) -> np.ndarray:
    """Of doubles or, unless `widened`, of whatever numbers a tensor has that NumPy has too."""
    try:
        if not widened and hasattr(values, "detach") and values.itemsize >= 4:
            return values.detach().cpu().numpy()
        return values.detach().cpu().double().numpy() if hasattr(values, "detach") else np.asarray(values, float)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{what} must be a tensor or an array of numbers") from None


def as_floats(values: Any, what: str) -> np.ndarray:
    """As `as_array`, but singles stay as they are, since a copy in doubles would be the largest array of a call."""
    if type(values) is np.ndarray and values.dtype == np.float32:
        return values
    return as_array(values, what, widened=str(getattr(values, "dtype", "")) != "torch.float32")


def shape_of(values: Any, what: str) -> tuple[int, ...]:
    return tuple(values.shape) if hasattr(values, "detach") else as_floats(values, what).shape


def like(array: np.ndarray, original: Any) -> Any:
    """A tensor on the device of `original`, if that is one."""
    if not hasattr(original, "new_tensor"):
        return array
    import torch  # the caller has it already, and one who passes arrays need not

    return torch.from_numpy(array).to(original.device)
