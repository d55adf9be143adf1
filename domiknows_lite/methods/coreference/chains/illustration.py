"""The top of a document with its gold and predicted chains, as the JSON that the report draws."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from domiknows_lite.data.example import Example, Record
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.learning.found_spans import as_listed
from domiknows_lite.learning.metrics.illustrations import Views, shown_names, true_names
from domiknows_lite.methods.coreference.chains.measure import predicted_chains, predicted_mentions
from domiknows_lite.methods.coreference.chains.members import gold_chains, labelled_mentions

_MOST_TOKENS, _MOST_MENTIONS = 300, 300
_ABSENT = {"chain": 0, "labels": [], "absent": True}

_Key = tuple[int, int, str | int]
"""A mention's start, end and id."""


@dataclass(frozen=True)
class ChainIllustrator:
    relation: str

    def accepts(self, example: Example) -> bool:
        tokens = example.record.get("tokens")
        return isinstance(tokens, list) and any(_span(item, len(tokens)) for item in example.items)

    def illustrate(self, frame: Frame, number: int, views: Views, item_labels: Views) -> Record:
        example, rows = frame.examples[number], slice(*frame.items.starts[number : number + 2])
        schema, names, listed = frame.schema, shown_names(frame), as_listed(example)
        places = {"gold": np.arange(len(listed.items)), "inferred": np.arange(len(example.items))}
        labels = {view: [true_names(row, names) for row in item_labels[view]] for view in places}
        if listed is not example:
            is_mention = predicted_mentions(frame, views["inferred"], self.relation)[rows]
            places = {"gold": labelled_mentions(listed, schema, self.relation), "inferred": np.flatnonzero(is_mention)}
            labels["gold"] = [item.get("labels") or [] for item in listed.items]
        inferred = predicted_chains(frame, views["inferred"], self.relation)[rows]
        sides = {
            "gold": (listed, gold_chains(listed, schema, self.relation)),
            "inferred": (example, inferred - inferred.min()),
        }
        answers = {view: _answers(*sides[view], places[view], labels[view]) for view in sides}
        return {"chains": _mentions(example.record["tokens"], answers)}


def _span(item: Record, length: int) -> tuple[int, int] | None:
    start, end = item.get("start"), item.get("end")
    return (start, end) if type(start) is int and type(end) is int and 0 <= start < end <= length else None


def _answers(example: Example, chains: np.ndarray, places: np.ndarray, labels: list[list[str]]) -> dict[_Key, Record]:
    """A chain is 0 for a mention that is alone in its own."""
    numbers, answers = np.where(np.bincount(chains)[chains] > 1, chains + 1, 0), {}
    for place in places.tolist():
        if span := _span(item := example.items[place], len(example.record["tokens"])):
            answers[*span, item["id"]] = {"chain": int(numbers[place]), "labels": labels[place]}
    return answers


def _mentions(tokens: list[str], answers: dict[str, dict[_Key, Record]]) -> Record:
    """The top of the document. Chains are found over all of it."""
    order = sorted(answers["gold"] | answers["inferred"], key=lambda key: (key[0], -key[1]))
    shown = [key for key in order if key[0] < _MOST_TOKENS][:_MOST_MENTIONS]
    end = min(max([_MOST_TOKENS, *(key[1] for key in shown)]), 2 * _MOST_TOKENS)
    if order[len(shown) :]:
        end = min(end, order[len(shown)][0])
    mentions = [
        {"start": key[0], "end": min(key[1], end)}
        | {view: of_view.get(key, _ABSENT) for view, of_view in answers.items()}
        for key in shown
        if key[0] < end
    ]
    return {"tokens": [str(token)[:100] for token in tokens[:end]], "length": len(tokens), "mentions": mentions}
