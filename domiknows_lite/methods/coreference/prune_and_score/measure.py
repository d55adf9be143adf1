"""The scores of a policy's chains, and its errors split between the pruner and the scorer."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from domiknows_lite.grounding.gold import Gold
from domiknows_lite.inference.ilp import Assignment
from domiknows_lite.learning.base import Batch
from domiknows_lite.learning.metrics.measure import Figures
from domiknows_lite.learning.network import Scored
from domiknows_lite.methods.coreference.chains.measure import ChainScores
from domiknows_lite.methods.coreference.prune_and_score.actions import Actions
from domiknows_lite.methods.coreference.prune_and_score.policy import Policy
from domiknows_lite.methods.coreference.prune_and_score.rollouts import Rollouts
from domiknows_lite.methods.search.beam import top_of_each

ALONE, PRUNER, BOTH = "scorer alone", "pruner alone", "prune and score"


class PolicyScores(ChainScores):
    """Errors are counted on the way to the true chains, where each mention has just one right action. If the first
    ranker `is_a_scorer`, its own choices give the row of the scorer alone. Without a `policy` there are only scores.
    """

    def __init__(
        self, relation: str, policy: Policy | None, rollouts: Callable[[Batch], Rollouts], is_a_scorer: bool
    ) -> None:
        super().__init__(relation, BOTH if policy and policy.second else ALONE)
        self._policy, self._rollouts = policy, rollouts
        self._steps, self._first = 0, ALONE if is_a_scorer else PRUNER
        self._errors = {row: np.zeros(2) for row in (self._first, self._system)}
        """How often the right action was pruned, and how often it was kept and not picked."""

    def __call__(self, gold: Gold, scored: Scored, local: np.ndarray, assignment: Assignment) -> None:
        super().__call__(gold, scored, local, assignment)
        if not self._policy or not scored.batch:
            return
        rollouts, frame = self._rollouts(scored.batch), gold.frame
        if self._policy.second:
            labels, pairs = scored.gains == np.inf, frame.tables[2]
            alone = rollouts.logits(Policy(self._policy.first), pairs.members) > 0
            pairs.view(labels)[:, frame.schema.column[self._relation]] |= alone
            self.add(self._first, frame, labels)
        for document in range(len(frame.examples)):
            clusters, judged = rollouts.gold(document)
            if judged.any():
                self._count(self._policy, rollouts.featurizer.along(document, clusters), clusters, judged)

    def _count(self, policy: Policy, actions: Actions, clusters: np.ndarray, judged: np.ndarray) -> None:
        right, steps = (actions.cluster == clusters[actions.state]) & judged[actions.state], int(judged.sum())
        scores = policy.first(actions.features)
        self._steps += steps
        self._errors[self._first] += 0, steps - right[top_of_each(actions.state, scores, 1)].sum()
        if policy.second:
            kept = top_of_each(actions.state, scores, policy.keep)
            picked = kept[top_of_each(actions.state[kept], policy.second(actions.features[kept]), 1)]
            self._errors[BOTH] += steps - right[kept].sum(), right[kept].sum() - right[picked].sum()

    def scores(self) -> dict[str, float]:
        if not self._steps:
            return super().scores()
        pruning, scoring = (self._errors[self._system] / self._steps).tolist()
        return super().scores() | {"pruning_error": pruning, "scoring_error": scoring}

    def tables(self) -> dict[str, Figures]:
        tables = {
            title: {row: table[row] for row in sorted(table, key=BOTH.__eq__)}
            for title, table in super().tables().items()
        }
        shares = {row: (errors / max(self._steps, 1)).tolist() for row, errors in self._errors.items()}
        rows = {row: {"pruning": share[0], "scoring": share[1], "both": sum(share)} for row, share in shares.items()}
        return tables | {"Errors per mention, on the way to the true chains": rows}
