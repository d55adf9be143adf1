"""Prune-and-Score (Ma et al., 2014): a pruner keeps a mention's best few actions, and a scorer picks one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor

from domiknows_lite.data.example import Example
from domiknows_lite.learning.base import Batch, CandidateContext, Setup, Task
from domiknows_lite.learning.metrics.measure import Measure
from domiknows_lite.methods.coreference.chains.learner import ChainLearner
from domiknows_lite.methods.coreference.features.document import TrainedColumns
from domiknows_lite.methods.coreference.prune_and_score.measure import PolicyScores
from domiknows_lite.methods.coreference.prune_and_score.policy import Policy
from domiknows_lite.methods.coreference.prune_and_score.rollouts import UNLINKED, Rollouts, in_text_order
from domiknows_lite.methods.coreference.ranking.base import Ranker
from domiknows_lite.methods.coreference.ranking.lambdamart import LambdaMart
from domiknows_lite.methods.coreference.ranking.neural import NeuralRanker

_RANKERS: dict[str, type[Ranker]] = {"neural": NeuralRanker, "lambdamart": LambdaMart}


class PruneAndScore(ChainLearner):
    """Links each mention to the latest one of the cluster that it joins. Without `prune`, `first` is the scorer."""

    first_seed: Tensor
    """What the training of `first` was seeded with."""

    def __init__(self, setup: Setup, task: Task, keep: int, prune: bool, ranker: str, pruner: str) -> None:
        super().__init__()
        self.schema, (self.chain_relation,), self.keep = setup.schema, task.concepts, keep
        self.first, self.second = _RANKERS[ranker](), _RANKERS[ranker]() if prune else None
        self.within = keep if prune and pruner == "top_b" else 1
        """`first` is trained to have a good action among this many of its best."""
        self.register_buffer("first_seed", torch.zeros(1, dtype=torch.int64))
        self._columns = TrainedColumns(setup)
        self.cached_lists: Any = None
        """What one stage of training leaves for the next, to save it the work."""
        self._rollouts: WeakKeyDictionary[Batch, Rollouts] = WeakKeyDictionary()

    def extend(self, example: Example, training: bool) -> Example:
        self._columns.check(example)
        return example

    def candidates(self, offer: CandidateContext) -> np.ndarray:
        places = in_text_order(offer.example, self.schema, self.chain_relation)
        return places[np.stack(np.tril_indices(len(places), -1), axis=1)]

    def policy(self) -> Policy | None:
        """The policy of the rankers that are trained so far, or None if none is."""
        first = self.first.rank()
        return Policy(first, self.second.rank() if self.second else None, self.keep) if first else None

    def rollouts(self, batch: Batch) -> Rollouts:
        if batch not in self._rollouts:
            self._rollouts[batch] = Rollouts(batch.examples, self.schema, self.chain_relation)
        return self._rollouts[batch]

    def logits(self, batch: Batch, members: np.ndarray, refused: Sequence[np.ndarray] = ()) -> np.ndarray:
        if not (policy := self.policy()):
            return np.full(len(members), UNLINKED)
        return self.rollouts(batch).logits(policy, members, refused)

    def forward(self, batch: Batch, members: np.ndarray) -> Tensor:
        return batch.tensor(self.logits(batch, members)[:, None])

    def measures(self, final: bool) -> list[Measure]:
        return [PolicyScores(self.chain_relation, self.policy() if final else None, self.rollouts, self.within == 1)]
