"""An example whose items are the spans that a learner found in its text."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from domiknows_lite.data.example import Example, Record, describe
from domiknows_lite.data.readers.text import example_of_sentence
from domiknows_lite.data.spans import span_item
from domiknows_lite.grounding.schema import Schema
from domiknows_lite.learning.base import spans_of, words_of

MAX_WORDS = 100_000
_EVIDENCE = ("kind", "known")


class FoundSpans(Example):
    """`listed` is the example as its file gave it. `origins` has each span's place among its items, or -1.

    A gold label of a span that was not found, or of a tuple with such a part, is `missed`.
    """

    __slots__ = ("listed", "origins")

    def __init__(self, listed: Example, spans: np.ndarray, with_gold: bool) -> None:
        """The items are these spans, the listed items that have evidence or no words and, `with_gold`, all gold."""
        record, entries = listed.record, listed.record.get("tuples") or ()
        places = {(start, end): n for n, (start, end) in enumerate(spans_of(listed).tolist()) if start < end}
        needed = {part for entry in entries if _is_needed(entry, with_gold) for part in entry["of"]}
        kept = {
            s for s, n in places.items() if listed.items[n]["id"] in needed or _is_needed(listed.items[n], with_gold)
        }
        ordered = sorted(kept.union(map(tuple, spans.tolist())), key=lambda span: (span[0], -span[1]))
        is_labelled = listed.has_labels() or not listed.items
        items = [
            listed.items[places[span]]
            if span in places
            else span_item(record["tokens"], *span) | ({"labels": []} if is_labelled else {})
            for span in ordered
        ]
        wordless = sorted(set(range(len(listed.items))).difference(places.values()))
        items += [listed.items[place] for place in wordless]
        self.listed, self.origins = listed, np.array([places.get(span, -1) for span in ordered] + wordless, np.intp)
        ids = {item["id"] for item in items}
        tuples = [entry for entry in entries if ids.issuperset(entry["of"])]
        lost = [item for item in listed.items if item["id"] not in ids]
        lost += [entry for entry in entries if not ids.issuperset(entry["of"])]
        missed = [*(record.get("missed") or ()), *(label for entry in lost for label in entry.get("labels") or ())]
        super().__init__(
            record | {"items": items, "tuples": tuples} | ({"missed": missed} if missed else {}), listed.source
        )


def as_listed(example: Example) -> Example:
    """The example with all of its gold spans, found or not."""
    return example.listed if isinstance(example, FoundSpans) else example


def without_unused(result: Record, ids: Collection[str | int]) -> Record:
    """A result without those of these items that no true tuple holds, unless it also says why or how likely."""
    if {"explanations", "conflict", "alternatives", "probability"} & result.keys():
        return result
    unused = set(ids).difference(part for entry in result["tuples"] if entry.get("labels") for part in entry["of"])
    items = [item for item in result["items"] if item["id"] not in unused]
    return result | {"items": items, "tuples": [entry for entry in result["tuples"] if unused.isdisjoint(entry["of"])]}


def _is_needed(entry: Record, with_gold: bool) -> bool:
    return any(entry.get(key) for key in _EVIDENCE) or (with_gold and bool(entry.get("labels")))


def as_gold_spans(example: Example, schema: Schema, kinds: Collection[str]) -> Example:
    """The example with `tokens`, and with each of these `kinds` as a gold label, since as evidence it would give the
    answer away.
    """
    if (
        not example.items
        and example.record.get("tokens") is None
        and isinstance(text := example.record.get("text"), str)
    ):
        split = example_of_sentence(text, example.source, spans=1, document=True).record
        example = example.with_record(split | example.record | {"tokens": split["tokens"]})
    words, items, seen = words_of(example), [], dict[tuple[int, int], Record]()
    names = schema.ontology.names
    if len(words) > MAX_WORDS:
        raise example.error(f"the text has {len(words):,} words, and the limit is {MAX_WORDS:,}", "Split the text.")
    for item, (start, end) in zip(example.items, spans_of(example).tolist(), strict=True):
        if start < end and (other := seen.setdefault((start, end), item)) is not item:
            raise example.error(f"{describe(other)} and {describe(item)} are one span", "Merge the two into one.")
        if example.record.get("tokens") is None:
            item = item | {"start": start, "end": end}
        if (kind := names.get(str(item.get("kind")), "")) in kinds:
            item = {key: value for key, value in item.items() if key != "kind"}
            if isinstance(labels := item.get("labels") or [], list):
                is_implied = any(str(name) in names and schema.graph.implies(names[name], kind) for name in labels)
                item["labels"] = labels if is_implied else [kind, *labels]
        items.append(item)
    return example.with_record(example.record | {"tokens": words, "items": items})
