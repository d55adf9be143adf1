"""Tells which examples the constraints cannot tell apart."""

from __future__ import annotations

from collections.abc import Collection, Hashable

from domiknows_lite.grounding.frame import Frame
from domiknows_lite.ontology import formulas as f


def shape_keys(frame: Frame, terms: Collection[f.SimpleTerm]) -> list[tuple[Hashable, ...]]:
    """For each example, a key that is equal where the candidates are, and all that these terms read."""
    attributes = sorted({term.name for term in terms if isinstance(term, f.Attribute)})
    fields = sorted({term.name for term in terms if isinstance(term, f.ExampleField)})
    texts, keys = dict[int, str](), list[tuple[Hashable, ...]]()
    for example, tuples in zip(frame.examples, frame.candidates, strict=True):
        if id(example) not in texts:
            read = [[item.get(name) for item in example.items] for name in attributes]
            texts[id(example)] = repr([read, *map(example.record.get, fields)])
        keys.append((texts[id(example)], *[tuples[arity].tobytes() for arity in sorted(tuples)]))
    return keys
