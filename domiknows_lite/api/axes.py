"""The last axis of an array of logits, and the ways in which labels or evidence may be laid out against it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from domiknows_lite.grounding.schema import Schema
from domiknows_lite.util.errors import InputError

UNKNOWN = -1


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

    def labels(self, given: Any, shape: tuple[int, ...], rows: np.ndarray) -> dict[int, np.ndarray]:
        """The `truths` of gold labels. Each must bear on a logit: its own, or those of a choice of its concept."""
        truths = self.truths(given, shape, "the labels", rows)
        if strays := truths.keys() - {*self.columns.tolist(), *(self._schema.choices[c].parent for c in self.choices)}:
            raise InputError(f"the labels give `{self._schema.names[self.arity][min(strays)]}`, which has no logit")
        return truths

    def truths(self, given: Any, shape: tuple[int, ...], what: str, rows: np.ndarray) -> dict[int, np.ndarray]:
        """Labels or evidence by the schema's column: 1, 0 or `UNKNOWN` for each of `rows`.

        `shape` is that of the logits without their last axis, and `rows` are places in it, flattened.
        """
        if isinstance(given, Mapping):
            truths: dict[int, np.ndarray] = {}
            for name, array in given.items():
                named = self._of_name(name, as_array(array, f"`{name}` of {what}"), shape, what, rows)
                if twice := truths.keys() & named.keys():
                    raise InputError(f"{what} gives `{self._schema.names[self.arity][min(twice)]}` twice")
                truths |= named
            return truths
        array, wanted = None if given is None else as_array(given, what), (*shape, len(self.concepts))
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
        table = array.reshape(int(np.prod(shape)), len(self.concepts))[rows]
        return dict(zip(self.columns.tolist(), np.where(table >= 0, table, UNKNOWN).astype(np.int8).T, strict=True))

    def _of_name(
        self, name: str, array: np.ndarray, shape: tuple[int, ...], what: str, rows: np.ndarray
    ) -> dict[int, np.ndarray]:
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
        indices = range(len(concepts)) if is_choice else [1]
        return {
            schema.column[concept]: np.where(stated, numbers == index, UNKNOWN).astype(np.int8)
            for concept, index in zip(concepts, indices, strict=True)
        }


def concepts_named(schema: Schema, name: str) -> tuple[str, ...]:
    """A choice's members, or else the one concept."""
    if not isinstance(name, str):
        raise InputError(f"a concept's name is text, not {name!r}")
    return schema.choices[name].choice.members if name in schema.choices else (schema.ontology.resolve(name),)


def as_array(values: Any, what: str) -> np.ndarray:
    try:
        return values.detach().cpu().double().numpy() if hasattr(values, "detach") else np.asarray(values, float)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{what} must be a tensor or an array of numbers") from None
