"""The three learners as one linear model of a document's complete output."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from domiknows_lite.data.example import Example
from domiknows_lite.learning.network import Network
from domiknows_lite.methods.coreference.entities.inference.agreement import TaskConcepts
from domiknows_lite.methods.coreference.entities.inference.potentials import (
    COREFERENCE,
    LINKS,
    TYPES,
    Labelling,
    Potentials,
)
from domiknows_lite.methods.coreference.entities.learners.antecedents import Antecedents, EdgeFeatures
from domiknows_lite.methods.coreference.entities.learners.base import FeaturizedDocument, Weights
from domiknows_lite.methods.coreference.entities.learners.links import LinkFeatures, Links
from domiknows_lite.methods.coreference.entities.learners.mention_types import MentionTypes

Use = tuple[Weights, np.ndarray, np.ndarray | int]
"""Weights that an output uses: their table, their rows by mention and template, and their column by mention."""


@dataclass(frozen=True)
class DocumentFeatures:
    """The hashed features of one document, for each task. None for a task that the program lacks."""

    document: FeaturizedDocument
    pairs: EdgeFeatures
    types: np.ndarray | None
    links: LinkFeatures | None

    def __len__(self) -> int:
        return len(self.document.places)

    def with_edges(self, rows: np.ndarray) -> DocumentFeatures:
        return replace(self, pairs=self.pairs.take(rows))


class LinearModel:
    """A network's three learners, seen as one linear model: from features to potentials, and from an output to its
    weights.

    A `task` argument picks that task's separate model, and None the joint model. The weights between two tasks have two
    copies: the first belongs to the task with the lower number, and to the joint model.
    """

    def __init__(self, network: Network) -> None:
        learners = [head.learner for head in network.each_head()]
        self.antecedents = next(learner for learner in learners if isinstance(learner, Antecedents))
        self.types = next((learner for learner in learners if isinstance(learner, MentionTypes)), None)
        self.links = next((learner for learner in learners if isinstance(learner, Links)), None)
        self.tasks = [COREFERENCE, *[TYPES] * bool(self.types), *[LINKS] * bool(self.links)]
        links = (self.links.relation, self.links.page) if self.links else (None, None)
        self.concepts = TaskConcepts(self.antecedents.chain_relation, self.types.concepts if self.types else (), *links)

    def features(self, example: Example) -> DocumentFeatures:
        document = FeaturizedDocument.of(example)
        of_labels = (document.features[learner] if learner else None for learner in (self.types, self.links))
        return DocumentFeatures(document, document.features[self.antecedents], *of_labels)

    def potentials(self, features: DocumentFeatures, task: int | None = None, seen: Collection[int] = ()) -> Potentials:
        """The scores of the features within the task, and of those between it and the tasks `seen`."""

        def sums(weights: Weights, indicators: np.ndarray, *tasks: int) -> np.ndarray:
            shape = *indicators.shape[:-1], weights.table.shape[1]
            return weights.sums(indicators) if _has(task, seen, *tasks) else np.zeros(shape)

        pairs = features.pairs
        edge = sums(self.antecedents.weights, pairs.indicators, COREFERENCE)[:, 0]
        types = links = Labelling.alone(np.zeros((len(features), 1)), len(edge))
        if self.types and features.types is not None:
            unary, count = sums(self.types.weights, features.types, TYPES), len(self.types.concepts)
            along = sums(self.types.along[task == TYPES], pairs.contexts, COREFERENCE, TYPES)
            between = self.types.between[task == TYPES].array[1:].astype(float)
            types = Labelling(unary, np.arange(count), pairs.context, along, between)
        if self.links and features.links:
            unary, count = (
                sums(self.links.weights, features.links.indicators, LINKS)[:, :, 0],
                len(features.links.places) + 1,
            )
            along = sums(self.links.along[task == LINKS], pairs.contexts, COREFERENCE, LINKS)
            links = Labelling(unary, np.minimum(np.arange(count), 1), pairs.context, along, np.zeros((count, count)))
        cross = np.zeros((types.size, links.size))
        if self.types and features.links:
            cross = sums(self.types.of_pages[task == LINKS], features.links.page_indicators, TYPES, LINKS).T
        return Potentials(pairs.edges, edge, types, links, cross)

    def uses(
        self, features: DocumentFeatures, output: np.ndarray, task: int | None, seen: Collection[int]
    ) -> Iterator[Use]:
        """The weights that add up to the score of `output` under `potentials(features, task, seen)`."""
        holds = partial(_has, task, seen)
        (edge, kind, link), pairs = output, features.pairs
        parent, contexts = pairs.edges.earlier[edge], pairs.contexts[pairs.context[edge]]
        if holds(COREFERENCE):
            yield self.antecedents.weights, pairs.indicators[edge], 0
        if self.types and features.types is not None:
            if holds(TYPES):
                yield self.types.weights, features.types, kind
            if holds(COREFERENCE, TYPES):
                differs = kind != kind[parent]
                yield self.types.along[task == TYPES], contexts, np.where(differs, len(self.types.concepts), kind)
                yield self.types.between[task == TYPES], ((kind + 1) * differs)[:, None], kind[parent]
        if self.links and features.links:
            if holds(LINKS):
                yield self.links.weights, features.links.indicators[np.arange(len(link)), link], 0
            if holds(COREFERENCE, LINKS):
                yield self.links.along[task == LINKS], contexts, np.where(link != link[parent], 2, link > 0)
            if self.types and holds(TYPES, LINKS):
                yield self.types.of_pages[task == LINKS], features.links.page_indicators[link], kind


def _has(task: int | None, seen: Collection[int], *tasks: int) -> bool:
    """Whether a task's model has the features within, or between, these `tasks`."""
    return task is None or (task in tasks and set(tasks) <= {task, *seen})
