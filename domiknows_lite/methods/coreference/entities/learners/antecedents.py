"""Left-linking coreference: each mention takes one earlier mention as its antecedent, or starts a chain."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from domiknows_lite.data.example import Example
from domiknows_lite.learning.base import CandidateContext, Setup, Task
from domiknows_lite.methods.coreference.chains.learner import ChainLearner
from domiknows_lite.methods.coreference.chains.members import known_pairs, refuse_rightward
from domiknows_lite.methods.coreference.entities.inference.potentials import Edges
from domiknows_lite.methods.coreference.entities.learners import templates
from domiknows_lite.methods.coreference.entities.learners.base import FeaturizedDocument, TaskLearner, Weights
from domiknows_lite.methods.coreference.features.document import TrainedColumns
from domiknows_lite.methods.coreference.features.mentions import Columns, Form, Mentions
from domiknows_lite.methods.coreference.features.pairs import hashed, pair_traits, sides, words_between
from domiknows_lite.methods.coreference.margins import margins

BITS, CONTEXT_BITS = 20, 14


@dataclass(frozen=True)
class EdgeFeatures:
    edges: Edges
    indicators: np.ndarray
    context: np.ndarray
    """Each edge's row of `contexts`: the few indicators that are joined with the labels at its ends."""
    contexts: np.ndarray

    def take(self, rows: np.ndarray) -> EdgeFeatures:
        return EdgeFeatures(self.edges.take(rows), self.indicators[rows], self.context[rows], self.contexts)


class Antecedents(TaskLearner, ChainLearner):
    def __init__(self, setup: Setup, task: Task, most: int) -> None:
        super().__init__()
        (self.chain_relation,), self._most = task.concepts, most
        self._schema, self._columns = setup.schema, TrainedColumns(setup)
        self.weights, self.pruner = Weights(2**BITS), Weights(2**BITS)

    def extend(self, example: Example, training: bool) -> Example:
        document = FeaturizedDocument.of(example)
        self._columns.check(document)
        for truth in (True, False):
            refuse_rightward(document, known_pairs(document, self._schema, self.chain_relation, truth), document.places)
        document.features[self] = _features(document.mentions, _candidates(document, self._most))
        return document

    def candidates(self, offer: CandidateContext) -> np.ndarray:
        document = FeaturizedDocument.of(offer.example)
        return document.pairs(document.features[self].edges)

    def local_logits(self, document: FeaturizedDocument) -> tuple[np.ndarray, np.ndarray]:
        features: EdgeFeatures = document.features[self]
        edges, scores = features.edges, self.weights.sums(features.indicators)[:, 0]
        return document.pairs(edges), margins(scores, edges.later)[~edges.is_loop, None]


def _candidates(document: FeaturizedDocument, most: int) -> Edges:
    """For each mention, the `most` earlier ones that are nearest or most like it, and any with evidence."""
    mentions, numbers = document.mentions, np.arange(len(document.places))
    traits, words, shared = mentions.traits, mentions.words, mentions.shared

    def same(values: np.ndarray) -> np.ndarray:
        return values[:, None] == values

    same_head = same(np.where(traits["pronoun"] > 0, traits["pronoun"], words["head_lemma"]))
    initials, personal = words["initials"][:, None] == words["core"], traits["form"] == Form.PERSONAL
    heads_between = np.tril(same_head, -1)[:, ::-1].cumsum(axis=1, dtype=np.float32)[:, ::-1]
    likeness = -np.log(np.maximum(numbers[:, None] - numbers, 1), dtype=np.float32)
    for strength, holds in (
        (5 - 1.5 * np.log1p(heads_between), same_head),
        (2, same(words["core"]) & ~personal),
        (4, initials | initials.T),
        (2, (shared["head_in"] > 0) | (shared["head_in"].T > 0) | same(words["head_stem"])),
        (1, (shared["content"] > 0) & ~personal),
        (1, (traits["form"] <= Form.NAME) & (personal | (traits["animacy"] == 1))[:, None]),
        (0.7, same(traits["number"])),
    ):
        likeness += strength * holds
    likeness[numbers[:, None] <= numbers] = -np.inf
    chosen = np.zeros(likeness.shape, bool)
    np.put_along_axis(chosen, np.argsort(-likeness, axis=1, kind="stable")[:, :most], True, axis=1)
    number_of = dict(zip(document.places.tolist(), numbers.tolist(), strict=True))
    for entry, (later, earlier) in zip(document.tuples.get(2, ()), document.members.get(2, ()), strict=True):
        if entry.get("known") and later in number_of and earlier in number_of:
            chosen[number_of[later], number_of[earlier]] = True
    later, from_last = np.nonzero((np.tril(chosen) | same(numbers))[:, ::-1])
    return Edges(later, len(numbers) - 1 - from_last)


def mention_columns(mentions: Mentions) -> Columns:
    """`sort` tells the pronouns apart, and the other mentions by their form."""
    traits = mentions.traits
    return (
        traits
        | mentions.words
        | {"sort": np.where(traits["pronoun"] > 0, len(Form) + traits["pronoun"], traits["form"])}
    )


def _features(mentions: Mentions, edges: Edges) -> EdgeFeatures:
    real, alone = ~edges.is_loop, mention_columns(mentions)
    later, earlier = edges.later[real], edges.earlier[real]
    columns = pair_traits(mentions, later, earlier) | sides(alone, later, earlier)
    columns["between"] = words_between(mentions, later, earlier)

    def of_all(of_pairs: list[str], of_loops: list[str], bits: int) -> np.ndarray:
        indicators = np.zeros((len(edges), max(len(of_pairs), len(of_loops))), np.int32)
        indicators[real, : len(of_pairs)] = hashed(columns, of_pairs, bits)
        indicators[edges.loops, : len(of_loops)] = hashed(alone, of_loops, bits)
        return indicators

    contexts = of_all(templates.PAIR_CONTEXT, templates.NEW_CONTEXT, CONTEXT_BITS)
    keys = np.ascontiguousarray(contexts).view(f"V{contexts.itemsize * contexts.shape[1]}").ravel()
    _, firsts, context = np.unique(keys, return_index=True, return_inverse=True)
    return EdgeFeatures(edges, of_all(templates.PAIR, templates.NEW, BITS), context, contexts[firsts])
