"""The top of a document with its gold and predicted chains, as the JSON that the report draws."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from domiknows_lite.data.example import Example, Record
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.learning.metrics.illustrations import Views, shown_names, true_names
from domiknows_lite.methods.coreference.chains.measure import predicted_chains
from domiknows_lite.methods.coreference.chains.members import gold_chains

_MOST_TOKENS, _MOST_MENTIONS = 300, 300


@dataclass(frozen=True)
class ChainIllustrator:
    relation: str

    def accepts(self, example: Example) -> bool:
        tokens = example.record.get("tokens")
        return isinstance(tokens, list) and any(_span(item, len(tokens)) for item in example.items)

    def illustrate(self, frame: Frame, number: int, views: Views, item_labels: Views) -> Record:
        example, rows = frame.examples[number], slice(*frame.items.starts[number : number + 2])
        inferred = predicted_chains(frame, views["inferred"], self.relation)[rows]
        chains = {"gold": gold_chains(example, frame.schema, self.relation), "inferred": inferred - inferred.min()}
        return {"chains": _mentions(example, chains, item_labels, shown_names(frame))}


def _span(item: Record, length: int) -> tuple[int, int] | None:
    start, end = item.get("start"), item.get("end")
    return (start, end) if type(start) is int and type(end) is int and 0 <= start < end <= length else None


def _mentions(example: Example, chains: Views, item_labels: Views, names: list[str]) -> Record:
    """The top of the document. Chains are found over all of it, and are 0 for a mention that is alone in its own."""
    tokens = example.record["tokens"]
    spans = {place: span for place, item in enumerate(example.items) if (span := _span(item, len(tokens)))}
    order = sorted(spans, key=lambda place: (spans[place][0], -spans[place][1]))
    shown = [place for place in order if spans[place][0] < _MOST_TOKENS][:_MOST_MENTIONS]
    end = min(max([_MOST_TOKENS, *(spans[place][1] for place in shown)]), 2 * _MOST_TOKENS)
    if order[len(shown) :]:
        end = min(end, spans[order[len(shown)]][0])
    shown = [place for place in shown if spans[place][0] < end]
    mentions: list[Record] = [{"start": spans[place][0], "end": min(spans[place][1], end)} for place in shown]
    for view, numbers in chains.items():
        numbers = np.where(np.bincount(numbers)[numbers] > 1, numbers + 1, 0)
        for mention, place in zip(mentions, shown, strict=True):
            mention[view] = {"chain": int(numbers[place]), "labels": true_names(item_labels[view][place], names)}
    return {"tokens": [str(token)[:100] for token in tokens[:end]], "length": len(tokens), "mentions": mentions}
