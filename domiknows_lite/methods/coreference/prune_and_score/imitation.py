"""Trains a greedy policy in stages, by reducing imitation of the true chains to ranking."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch

from domiknows_lite.data.example import Example
from domiknows_lite.inference.ilp import Ilp
from domiknows_lite.learning.loop import Position, Updater
from domiknows_lite.learning.network import InferenceMethod, Network
from domiknows_lite.learning.objectives.base import NonGradientObjective
from domiknows_lite.learning.training.seeding import forked_generators
from domiknows_lite.methods.coreference.prune_and_score.actions import Actions
from domiknows_lite.methods.coreference.prune_and_score.left_to_right import policy_of
from domiknows_lite.methods.coreference.prune_and_score.policy import Policy, follow
from domiknows_lite.methods.coreference.prune_and_score.rollouts import Rollouts
from domiknows_lite.methods.coreference.ranking.base import Lists, RankerSettings
from domiknows_lite.methods.search.beam import top_of_each
from domiknows_lite.util.errors import InputError

_DRAFT = 4
"""A ranker that only has to make typical mistakes gets this many times less training."""


@dataclass
class _WholeFit(Updater):
    """A ranker is fitted in one call, which to the stage is one epoch of one step."""

    fit: Callable[[], float]
    epochs: int = 1
    steps_per_epoch: int = 1

    def batches(self, epoch: int) -> list[None]:
        return [None]

    def update(self, batch: None, position: Position) -> float:
        return self.fit()


class Imitation(NonGradientObjective):
    """The first phase ranks all of a mention's actions, and the second only those that the first ranker keeps."""

    def __init__(
        self, network: Network, phase: str, inference: InferenceMethod, own_mistakes: bool, hidden: int, trees: int
    ) -> None:
        super().__init__()
        self._learner, self._phase, self._inference = policy_of(network), phase, inference
        self._own_mistakes, self._hidden, self._trees = own_mistakes, hidden, trees

    def decoder(self) -> InferenceMethod:
        return self._inference

    def updater(self, examples: Sequence[Example], ilp: Ilp, epochs: int) -> Updater:
        settings = RankerSettings(epochs, self._hidden, self._trees)
        if self._phase == "all":
            return _WholeFit(partial(self._fit_first, examples, settings))
        return _WholeFit(partial(self._fit_second, examples, settings), epochs=int(bool(self._learner.second)))

    def _fit_first(self, examples: Sequence[Example], settings: RankerSettings) -> float:
        learner = self._learner
        learner.first_seed.fill_(torch.initial_seed() % 2**32)
        lists = self._lists(examples, settings)
        learner.cached_lists = lists if learner.second else None
        return learner.first.fit(lists, replace(settings, within=learner.within))

    def _fit_second(self, examples: Sequence[Example], settings: RankerSettings) -> float:
        learner = self._learner
        lists, learner.cached_lists = learner.cached_lists or self._lists_again(examples, settings), None
        first = learner.first.rank()
        assert first is not None and learner.second
        kept = lists.take(top_of_each(lists.owner, first(lists.features), learner.keep))
        return learner.second.fit(replace(kept, plausible=np.ones_like(kept.good)), settings)

    def _lists_again(self, examples: Sequence[Example], settings: RankerSettings) -> Lists:
        """A resumed run lacks the first stage's lists. They are made by its random draws, and use up none of these."""
        with forked_generators():
            np.random.seed(seed := int(self._learner.first_seed))
            torch.default_generator.manual_seed(seed)
            return self._lists(examples, settings)

    def _lists(self, examples: Sequence[Example], settings: RankerSettings) -> Lists:
        """The actions on the way to the true chains and, with `own_mistakes`, on the way that a draft policy takes."""
        rollouts = Rollouts(examples, self._learner.schema, self._learner.chain_relation)
        golds = {number: gold for number in range(len(examples)) if (gold := rollouts.gold(number))[1].any()}
        if not any(judged.sum() > 1 for _, judged in golds.values()):
            raise InputError("no training example has two labelled mentions")

        def along(number: int, clusters: np.ndarray) -> Lists:
            return ranking_lists(rollouts.featurizer.along(number, clusters), clusters, *golds[number])

        lists = Lists.joined([along(number, gold) for number, (gold, _) in golds.items()])
        if not self._own_mistakes:
            return lists
        draft = type(self._learner.first)()
        draft.fit(lists, replace(settings, epochs=-(-settings.epochs // _DRAFT), trees=-(-settings.trees // _DRAFT)))
        rank = draft.rank()
        assert rank is not None
        taken = follow(Policy(rank), rollouts.featurizer).clusters
        return Lists.joined(
            [lists, *(along(number, taken[number, : len(gold)]) for number, (gold, _) in golds.items())]
        )


def ranking_lists(actions: Actions, clusters: np.ndarray, gold: np.ndarray, judged: np.ndarray) -> Lists:
    """A list per judged mention. The good action joins the cluster with the most of its chain, weighted by how pure
    that cluster is. For the first of a chain it is the new cluster.
    """
    count = len(gold)
    later, earlier = np.tril(gold[:, None] == gold, -1).nonzero()
    shared = np.bincount(later * count + clusters[earlier], minlength=count**2)[actions.state * count + actions.cluster]
    sizes = (clusters[:, None] == np.arange(count)).cumsum(axis=0)[actions.state - 1, actions.cluster]
    merit = shared**2 / np.maximum(sizes, 1)
    best = np.maximum.reduceat(merit, actions.state.searchsorted(np.arange(count)))[actions.state]
    good = np.where(best > 0, merit == best, actions.antecedent < 0) & judged[actions.state]
    lists = Lists(actions.features, good, actions.plausible, np.bincount(actions.state))
    # Nothing says whether a mention belongs with one that is not judged.
    return lists if judged.all() else lists.take(np.flatnonzero(judged[actions.cluster] | good))
