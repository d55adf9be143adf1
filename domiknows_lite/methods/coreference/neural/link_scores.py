"""The accuracy of links, over the gold mentions. One that was not found has no link."""

from __future__ import annotations

from collections import Counter, defaultdict

import numpy as np

from domiknows_lite.grounding.gold import Gold
from domiknows_lite.inference.ilp import Assignment
from domiknows_lite.learning.found_spans import as_listed
from domiknows_lite.learning.metrics.measure import Measure
from domiknows_lite.learning.network import Scored
from domiknows_lite.methods.coreference.pages import aliases
from domiknows_lite.methods.coreference.pages.records import has_gold_links, pages_of


class LinkScores(Measure):
    def __init__(self, relation: str) -> None:
        self._relation, self._right, self._all = relation, Counter[str](), Counter[str]()

    def __call__(self, gold: Gold, scored: Scored, local: np.ndarray, assignment: Assignment) -> None:
        frame, pairs = gold.frame, gold.frame.tables[2]
        column, items = frame.schema.column[self._relation], frame.listed[0][0]
        predicted, listed_as_gold = (defaultdict[tuple[int, object], set[str]](set) for _ in range(2))
        for titles, labels in ((predicted, assignment.true_atoms(frame)), (listed_as_gold, gold.labels)):
            for mention, page in pairs.members[pairs.view(labels)[:, column]].tolist():
                titles[frame.items.example[mention], items[mention]["id"]].add(aliases.spelled(items[page]["title"]))
        for number, example in enumerate(frame.examples):
            listed, pages = as_listed(example), pages_of(example)
            for item in listed.items if has_gold_links(listed) else ():
                if "start" in item and item.get("labels") is not None and (item["labels"] or item.get("kind")):
                    title, key = aliases.gold_title(listed, item), (number, item["id"])
                    truth = {title} if title else listed_as_gold[key]
                    self._add("link_accuracy", predicted[key] == truth)
                    if truth:
                        self._add("linkable_accuracy", predicted[key] == truth)
                        self._add("alias_recall", truth <= pages.keys())

    def _add(self, name: str, is_right: bool) -> None:
        self._right[name] += is_right
        self._all[name] += 1

    def scores(self) -> dict[str, float]:
        return {name: self._right[name] / count for name, count in self._all.items()}
