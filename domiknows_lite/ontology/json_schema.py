"""The JSON Schema of a record with labels, for a language model's structured output.

It keeps to what strict modes accept: every property is required, and no other is allowed.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from domiknows_lite.ontology import formulas as f
from domiknows_lite.ontology.model import THING, Concept, Ontology, Rule, Value
from domiknows_lite.ontology.templates import filled

Json = dict[str, Any]

_OF_EVERY_ITEM = {"id": "A short name that no other item has.", "text": "The words that name it."}


def record_schema(ontology: Ontology) -> Json:
    of_items, of_example = _fields(ontology)
    item: Json = {name: {"type": "string", "description": meaning} for name, meaning in _OF_EVERY_ITEM.items()}
    item |= {name: sort for name, sort in of_items.items() if name not in item}
    item |= _labels([concept for concept in ontology.concepts if not concept.parts], ontology)
    tuples = [_tuple(ontology, arity) for arity in sorted({len(one.parts) for one in ontology.concepts} - {0})]
    record = of_example | {"items": {"type": "array", "items": _object(item)}}
    if tuples:
        record["tuples"] = {"type": "array", "items": {"anyOf": tuples} if tuples[1:] else tuples[0]}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "record", **_object(record)}


def _object(properties: Json) -> Json:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _tuple(ontology: Ontology, arity: int) -> Json:
    meaning = f"The ids of {arity} items, in the order of the relation's parts. List each such tuple once."
    of = {"type": "array", "description": meaning, "items": {"type": "string"}, "minItems": arity, "maxItems": arity}
    return _object({"of": of} | _labels([one for one in ontology.concepts if len(one.parts) == arity], ontology))


def _labels(concepts: list[Concept], ontology: Ontology) -> Json:
    if not concepts:  # an empty `enum` is no valid schema
        return {}
    names = [ontology.shown(concept.name) for concept in concepts]
    lines = ["All that are true of it."]
    for name, concept in zip(names, concepts, strict=True):
        parts = f"({', '.join(concept.parts)})" if concept.parts else ""
        meanings = "" if concept.label == name else concept.label, filled(concept.description or "", "<{}>".format)
        meaning = "; ".join(filter(None, meanings))
        lines += [f"{name}{parts}{': ' * bool(meaning)}{meaning}"] * bool(parts or meaning)
    for choice in dict.fromkeys(ontology.choice_of[one.name] for one in concepts if one.name in ontology.choice_of):
        when = "Give" if choice.parent == THING else f"With {ontology.shown(choice.parent)}, give"
        lines.append(f"{when} exactly one of: {', '.join(map(ontology.shown, choice.members))}")
    return {"labels": {"type": "array", "description": "\n".join(lines), "items": {"type": "string", "enum": names}}}


def _fields(ontology: Ontology) -> tuple[Json, Json]:
    """Those of the items and of the example that rules and values read."""
    statements = [one for one in ontology.axioms if isinstance(one, Rule | Value)]
    inner = [e for one in statements for e in f.walk(one.formula if isinstance(one, Rule) else one.term)]
    sorts: dict[tuple[bool, str], list[str]] = {}
    for expression in inner:
        for term in [expression, *f.children(expression)]:
            if isinstance(term, f.Attribute | f.ExampleField):
                known = sorts.setdefault((isinstance(term, f.Attribute), term.name), [])
                known += _types(term, expression)
    of_items, of_example = (
        {
            name: {"type": types[0] if types else ["number", "string"]}
            for (on, name), types in sorts.items()
            if on == is_item
        }
        for is_item in (True, False)
    )
    return of_items, of_example


def _types(field: f.Attribute | f.ExampleField, around: f.Expression) -> Iterable[str]:
    """What this use says of the field's JSON type, if anything."""
    if isinstance(around, f.Sum | f.Addition | f.Product) or (isinstance(field, f.Attribute) and field.offset):
        yield "number"
    for side in f.children(around) if isinstance(around, f.Comparison) else ():
        if isinstance(side, f.Constant):
            yield {str: "string", bool: "boolean"}.get(type(side.value), "number")
        elif isinstance(side, f.Attribute) and side.name in _OF_EVERY_ITEM:
            yield "string"
        elif not isinstance(side, f.Attribute | f.ExampleField) or (isinstance(side, f.Attribute) and side.offset):
            yield "number"
