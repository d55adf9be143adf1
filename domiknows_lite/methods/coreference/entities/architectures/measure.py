"""The three tasks' scores side by side, with their baselines."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np

from domiknows_lite.grounding.gold import Gold
from domiknows_lite.inference.ilp import Assignment
from domiknows_lite.learning.metrics.measure import Figures, Measure
from domiknows_lite.learning.network import Scored
from domiknows_lite.methods.coreference.chains.measure import BASELINE, ChainScores
from domiknows_lite.methods.coreference.entities.architectures.atoms import Atoms
from domiknows_lite.methods.coreference.entities.architectures.model import DocumentFeatures, LinearModel
from domiknows_lite.methods.coreference.entities.inference.potentials import LINKS, TYPES
from domiknows_lite.methods.coreference.pages.aliases import GOLD_FIELD

_ROUNDING = 1e-6
_TYPE, _LINK, _LINKABLE, _OFFERED = "type", "link", "link, of linkable", "link, of offered"
_SUMMARY_NAMES = {_TYPE: "type_accuracy", _LINK: "link_accuracy", _LINKABLE: "linkable_accuracy"}


@dataclass(slots=True)
class EntityAssignment(Assignment):
    """An assignment, with more for the score tables. `rows` holds the labels of intermediate answers, by name."""

    rows: dict[str, np.ndarray] = field(default_factory=dict)
    searches: list[tuple[float, float, bool]] = field(default_factory=list)
    """For each document given to the ILP: its score, the search's distance below it, and whether it is proven."""

    def row(self, name: str) -> np.ndarray:
        return self.rows.setdefault(name, np.zeros_like(self.labels))


class _Shares:
    def __init__(self) -> None:
        self._right, self._all = Counter[str](), Counter[str]()

    def add(self, name: str, right: np.ndarray) -> None:
        self._right[name] += int(right.sum())
        self._all[name] += len(right)

    def figures(self) -> dict[str, float]:
        return {name: self._right[name] / count for name, count in self._all.items() if count}


class EntityScores(Measure):
    """A mention is linkable if it has a gold page, and offered if its words are in the alias table."""

    def __init__(self, system: str) -> None:
        self._system, self._chains = system, dict[str, ChainScores]()
        self._accuracies, self._recall = defaultdict[str, _Shares](_Shares), _Shares()
        self._searches: list[tuple[float, float, bool]] = []

    def __call__(self, gold: Gold, scored: Scored, local: np.ndarray, assignment: Assignment) -> None:
        if not isinstance(assignment, EntityAssignment):
            return  # another method answered
        assert scored.network is not None
        frame, model = gold.frame, LinearModel(scored.network)
        relation = model.concepts.chain
        chains = self._chains.setdefault(relation, ChainScores(relation, self._system))
        rows = {self._system: assignment.true_atoms(frame)}
        rows |= {f"{self._system}, {name}": labels for name, labels in assignment.rows.items()}
        for name, labels in rows.items():
            chains.add(name, frame, labels)
        self._searches += assignment.searches
        priors = [head.prior for head in scored.network.each_head() if head.learner is model.types]
        for number, example in enumerate(frame.examples):
            features = model.features(example)
            atoms = Atoms(frame, number, features, model.concepts).by_task
            if model.types:
                judged = atoms[TYPES][(gold.counted & gold.labels)[atoms[TYPES]].any(axis=1)]
                self._accuracies[BASELINE].add(_TYPE, gold.labels[judged[:, int(priors[0].argmax())]])
                for name, labels in rows.items():
                    self._accuracies[name].add(_TYPE, (labels[judged] & gold.labels[judged]).any(axis=1))
            if features.links and features.links.has_gold:
                self._add_links(gold, features, atoms[LINKS], {BASELINE: np.zeros(frame.size, bool)} | rows)

    def _add_links(
        self, gold: Gold, features: DocumentFeatures, atoms: np.ndarray, rows: dict[str, np.ndarray]
    ) -> None:
        assert features.links is not None
        items = [features.document.items[place] for place in features.document.places]
        judged = np.array([item.get("labels") is not None for item in items], bool) & gold.counted[atoms[:, 1:]].all(1)
        truth, offered = gold.labels[atoms], features.links.offered
        in_reach = truth.any(axis=1)
        linkable = judged & (in_reach | np.array([bool(item.get(GOLD_FIELD)) for item in items], bool))
        self._recall.add("by its own words", (truth & offered).any(axis=1)[linkable])
        self._recall.add("by any mention of the document", in_reach[linkable])
        for name, labels in rows.items():
            right = (labels[atoms] == truth).all(axis=1) & (in_reach | ~linkable)
            for column, among in ((_LINK, judged), (_LINKABLE, linkable), (_OFFERED, judged & offered.any(axis=1))):
                self._accuracies[name].add(column, right[among])

    def scores(self) -> dict[str, float]:
        if not self._chains:
            return {}
        (chains,), accuracy = self._chains.values(), self._accuracies[self._system].figures()
        scores = chains.scores() | {
            name: accuracy[column] for column, name in _SUMMARY_NAMES.items() if column in accuracy
        }
        if recall := self._recall.figures():
            scores["alias_recall"] = max(recall.values())
        tasks = [scores[name] for name in ("conll_f1", "type_accuracy", "link_accuracy") if name in scores]
        return scores | {"all_tasks": float(np.mean(tasks))}

    def tables(self) -> dict[str, Figures]:
        tables = {title: table for chains in self._chains.values() for title, table in chains.tables().items()}
        names = {BASELINE: "commonest type, never link"}
        if rows := {
            names.get(row, row): figures for row, shares in self._accuracies.items() if (figures := shares.figures())
        }:
            tables["Accuracy of types and links, mentions given"] = rows
        if recall := self._recall.figures():
            tables["Linkable mentions whose page the alias table offers"] = {"recall": recall}
        if self._searches:
            best, gaps, proven = np.array(self._searches).T
            shares = {"proven optimal": proven.mean(), "search was as good": (gaps < _ROUNDING).mean()}
            shares["search's gap in score"] = gaps.sum() / max(np.abs(best).sum(), _ROUNDING)
            tables["The ILP over the same scores"] = {"share": {name: float(share) for name, share in shares.items()}}
        return tables
