"""Reads what an example says of the ontology's values: its evidence in `known`, and its gold answer in `values`."""

from __future__ import annotations

from domiknows_lite.data.example import Example, brief
from domiknows_lite.grounding.attributes import LARGEST_WHOLE
from domiknows_lite.ontology.model import Ontology
from domiknows_lite.util.errors import did_you_mean, listing


def known_values(example: Example, ontology: Ontology) -> dict[str, float]:
    return _read(example, "known", ontology)


def gold_values(example: Example, ontology: Ontology) -> dict[str, float]:
    return _read(example, "values", ontology)


def _read(example: Example, key: str, ontology: Ontology) -> dict[str, float]:
    """Under an ontology without values the field is the user's own, and is left alone."""
    field = example.record.get(key)
    if field is None or not ontology.values:
        return {}
    if not isinstance(field, dict):
        hint = f'Write "{key}": {{"{next(iter(ontology.values))}": ...}}'
        raise example.error(f"`{key}` of an example is an object whose keys are values, not {brief(field)}", hint)
    for name, number in field.items():
        if name not in ontology.values:
            hint = did_you_mean(str(name), ontology.values, f"The ontology has {listing(ontology.values)}.")
            raise example.error(f"`{name}` (in the example's `{key}`) is not a declared value", hint)
        is_number = isinstance(number, int | float) and not isinstance(number, bool)
        if number is not None and not (is_number and abs(number) <= LARGEST_WHOLE):
            raise example.error(f"`{name}` (in the example's `{key}`) is {brief(number)}, not a number up to 2^53")
    return {name: number for name, number in field.items() if number is not None}


def as_json(number: float) -> int | float | None:
    return None if number != number else int(number) if number % 1 == 0 else number
