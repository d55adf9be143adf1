"""Which items of an example a relation makes chains of, and the record's gold and `known` chains."""

from __future__ import annotations

from functools import cache

import numpy as np

from domiknows_lite.data.example import Example, describe
from domiknows_lite.grounding.schema import Schema
from domiknows_lite.learning.base import spans_of
from domiknows_lite.methods.coreference.chains.scores import chain_numbers
from domiknows_lite.ontology.model import THING


def by_position(spans: np.ndarray, places: np.ndarray) -> np.ndarray:
    """These places of an example's `spans` in the order of the text: by start, and the longer first."""
    return places[np.lexsort((-spans[places, 1], spans[places, 0]))]


def span_places(example: Example) -> np.ndarray:
    """The indices of the items that are mentions, in the order of the text."""
    if example.record.get("tokens") is None:
        raise example.error("entity analysis needs the document's `tokens`, and each mention's `start` and `end`")
    start, end = (spans := spans_of(example)).T
    for item, empty in zip(example.items, start == end, strict=True):
        if empty and "title" not in item:
            hint = "`end` is one past a mention's last token." * ("end" in item)
            raise example.error(f"{describe(item)} is neither a mention, with words, nor a page, with a `title`", hint)
    return by_position(spans, np.flatnonzero(start < end))


def relatable_places(example: Example, schema: Schema, relation: str) -> np.ndarray:
    """The items whose kinds lie above or below the concepts of the relation's parts."""
    graph, names = schema.graph, schema.ontology.names

    def suits(kind: str) -> bool:
        unions = (axiom.concepts for axiom in graph.parts(relation))
        return all(
            any(graph.implies(kind, concept) or graph.implies(concept, kind) for concept in union) for union in unions
        )

    kinds = [str(item.get("kind") or THING) for item in example.items]
    suited = {kind for kind in set(kinds) if kind in names and suits(names[kind])}
    return np.flatnonzero([kind in suited for kind in kinds])


def labelled_mentions(example: Example, schema: Schema, relation: str) -> np.ndarray:
    """The items with words whose kind or labels make them fit the relation's parts, in the order of the text."""
    names, unions = schema.ontology.names, [axiom.concepts for axiom in schema.graph.parts(relation)]

    @cache
    def fits(*labels: str) -> bool:
        concepts = {above for label in labels if label in names for above in schema.graph.ancestors(names[label])}
        return all(THING in union or not concepts.isdisjoint(union) for union in unions)

    start, end = (spans := spans_of(example)).T
    is_mention = [fits(str(item.get("kind")), *map(str, item.get("labels") or ())) for item in example.items]
    return by_position(spans, np.flatnonzero(np.array(is_mention, bool) & (start < end)))


def judged_items(example: Example, schema: Schema, relation: str) -> np.ndarray:
    """Whether each item's chain is annotated: it is labelled, and the relation is `unknown` on no tuple of it."""
    judged = np.array([item.get("labels") is not None for item in example.items], bool)
    names = schema.ontology.names
    for entry, pair in zip(example.tuples.get(2, ()), _pairs(example), strict=True):
        judged[pair] &= relation not in map(names.get, entry.get("unknown") or ())
    return judged & (relation not in map(names.get, example.record.get("unknown") or ()))


def known_pairs(example: Example, schema: Schema, relation: str, truth: bool) -> np.ndarray:
    """The listed pairs of which `known` says that the relation holds, or that it does not."""
    names = schema.ontology.names
    matches = [
        any(names.get(name) == relation and value == truth for name, value in known.items())
        if isinstance(known := entry.get("known"), dict)
        else False
        for entry in example.tuples.get(2, ())
    ]
    return _pairs(example)[np.array(matches, bool)]


def refuse_rightward(example: Example, pairs: np.ndarray, places: np.ndarray) -> None:
    """Of these `known` pairs, any two mentions must have the later first. `places` are the mentions' in text order."""
    steps = np.full(len(example.items), -1)
    steps[places] = np.arange(len(places))
    first, second = steps[pairs].T
    for pair in pairs[(first >= 0) & (first <= second)][:1]:
        one, other = (describe(example.items[place]) for place in pair)
        message = f"`known` speaks of a link from {one} to {other}, and a link leads to an earlier mention"
        raise example.error(message, "In `of`, put the later mention first.")


def gold_chains(example: Example, schema: Schema, relation: str) -> np.ndarray:
    """A number per item, equal within a chain. The record's own tuples count, whether they are candidates or not."""
    names = schema.ontology.names
    linked = [
        any(label in names and schema.graph.implies(names[label], relation) for label in entry.get("labels") or ())
        for entry in example.tuples.get(2, ())
    ]
    pairs = _pairs(example)[np.array(linked, bool)], known_pairs(example, schema, relation, True)
    return chain_numbers(len(example.items), np.concatenate(pairs))


def by_first_member(numbers: np.ndarray) -> np.ndarray:
    """The same groups, each named by the place of its first member."""
    _, firsts, groups = np.unique(numbers, return_index=True, return_inverse=True)
    return firsts[groups]


def _pairs(example: Example) -> np.ndarray:
    return example.members.get(2, np.empty((0, 2), np.intp))
