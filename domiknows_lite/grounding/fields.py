"""Reads the fields of records that name concepts: `scores`, `known`, `labels` and `unknown`."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from domiknows_lite.data.example import BELOW, Record, brief
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.grounding.schema import Schema
from domiknows_lite.util.errors import InputError, counted, did_you_mean

_SHAPES: dict[type, str] = {dict: "an object whose keys are concepts", list: "a list of concepts"}


class NamedConcepts(NamedTuple):
    """The concepts that one field names on the records of one arity, laid end to end."""

    arity: int
    owners: np.ndarray
    """Which of `records` names each."""
    rows: np.ndarray
    columns: np.ndarray
    records: list[Record]
    fields: list[Any]


def named_concepts(frame: Frame, key: str, shape: type) -> Iterator[NamedConcepts]:
    """By arity, the concepts that the records name in their field `key`, whose type must be `shape`: dict or list."""
    empty = shape()
    for arity, (records, rows) in frame.listed.items():
        fields = [record.get(key, empty) for record in records]
        if not set(map(type, fields)) <= {shape}:
            for record, field in zip(records, fields, strict=True):
                if field is not None and type(field) is not shape:
                    raise frame.error(record, f"`{key}` must be {_SHAPES[shape]}, not {brief(field)}")
            fields = [field or empty for field in fields]
        if not any(fields):
            continue
        if key == "scores" and frame.schema.choices:
            fields = [_with_lists_named(frame, *entry, arity) for entry in zip(records, fields, strict=True)]
        if key == "unknown":
            fields = [field and with_wildcards_expanded(frame.schema, field) for field in fields]
        owners = np.arange(len(fields)).repeat(np.fromiter(map(len, fields), np.intp, len(fields)))
        spellings = frame.schema.spellings.get(arity, {})
        try:
            columns = np.fromiter(map(spellings.__getitem__, chain.from_iterable(fields)), np.intp, len(owners))
        except (KeyError, TypeError):
            named = zip(owners, chain.from_iterable(fields), strict=True)
            owner, name = next((o, name) for o, name in named if not isinstance(name, str) or name not in spellings)
            raise frame.error(records[owner], *why_no_column(frame.schema, name, arity, key)) from None
        yield NamedConcepts(arity, owners, rows[owners], columns, records, fields)


def with_wildcards_expanded(schema: Schema, names: list[Any]) -> list[Any]:
    """The names, with each `person.*` replaced by the concepts below `person`. Any other entry is left as it is."""
    expanded: list[Any] = []
    for name in names:
        is_wildcard = isinstance(name, str) and name.endswith(BELOW) and name not in schema.ontology.names
        expanded += _below(schema, name.removesuffix(BELOW)) if is_wildcard else [name]
    return expanded


@lru_cache(maxsize=4096)
def _below(schema: Schema, name: str) -> list[str]:
    """As in `learn`. The name of no concept and no choice stands for itself, and so gets the usual error."""
    ontology = schema.ontology
    if choice := ontology.choice_named.get(name):
        return schema.graph.under(choice.members)
    return schema.graph.descendants(ontology.names[name]) if name in ontology.names else [name]


def _with_lists_named(frame: Frame, record: Record, scores: dict[str, Any], arity: int) -> dict[str, Any]:
    """The scores, with a list under a choice's name replaced by an entry per member."""
    choices = frame.schema.choices
    for name in scores.keys() & choices.keys():
        members = choices[name].choice.members
        listed = [None] * len(members) if scores[name] is None else scores[name]
        if choices[name].arity != arity:
            raise frame.error(record, *why_no_column(frame.schema, members[0], arity, "scores"))
        if not isinstance(listed, list) or len(listed) != len(members):
            given = counted(len(listed), "score") if isinstance(listed, list) else brief(listed)
            message = f"the choice `{name}` takes a list of {len(members)} scores, one per member, not {given}"
            raise frame.error(record, message)
        if twice := scores.keys() & set(members):
            raise frame.error(record, f"`{min(twice)}` has a score of its own, and one in the list of `{name}`")
        scores = {key: score for key, score in scores.items() if key != name} | dict(zip(members, listed, strict=True))
    return scores


def why_no_column(schema: Schema, name: Any, arity: int, key: str) -> tuple[str, str]:
    """The message and the hint for a name that is no concept of this arity."""
    ontology = schema.ontology
    if not isinstance(name, str):
        return f"`{key}` holds {brief(name)}, and a concept's name is text", ""
    if name in ontology.values:
        hint = f'It goes on the example, as in "{"known" if key == "known" else "values"}": {{"{name}": 3}}.'
        return f"`{name}` (in `{key}`) is a value, and a concept is needed here", hint
    if numbered := [f"{one.name}={name}" for one in ontology.choices if f"{one.name}={name}" in one.members]:
        return f"`{name}` is not a declared concept (in `{key}`)", f"A number's member is written `{numbered[0]}`."
    try:
        parts = ontology.arity(ontology.resolve(name))
    except InputError as error:
        hint = did_you_mean(name, ontology.names, "Declare it, or map it to a concept with the reader's `rename`.")
        is_known = "ambiguous" in error.message or name.rsplit("=", 1)[0] in ontology.choice_named
        return f"{error.message} (in `{key}`)", error.hint if is_known else hint
    about = [f"a tuple of {counted(number, 'item')}" if number else "one item" for number in (parts, arity)]
    return f"`{name}` (in `{key}`) is about {about[0]}, not {about[1]}", ""
