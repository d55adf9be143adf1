"""Makes a greedy policy's chains obey the ontology."""

from __future__ import annotations

import numpy as np

from domiknows_lite.inference.ilp import Assignment, Ilp, Status
from domiknows_lite.inference.results import decode
from domiknows_lite.learning.network import InferenceMethod, Network, Scored
from domiknows_lite.methods.coreference.prune_and_score.learner import PruneAndScore


def policy_of(network: Network) -> PruneAndScore:
    return next(module for module in network.modules() if isinstance(module, PruneAndScore))


class LeftToRight(InferenceMethod):
    """The ILP says which of the policy's links must go. Those actions are refused, and the policy goes through the
    documents again, so that each mention can take its next best. The last word is always the ILP's.
    """

    def __init__(self, retries: int) -> None:
        super().__init__()
        self._retries = retries

    def decode(self, scored: Scored, ilp: Ilp, time_limit: float | None = None) -> Assignment:
        assert scored.network is not None and scored.batch is not None
        learner, frame = policy_of(scored.network), scored.frame
        pairs, column = frame.tables[2], frame.schema.column[learner.chain_relation]
        gains, logits = scored.gains, scored.logits.detach().cpu().numpy().copy()
        refused = np.zeros(pairs.rows, bool)
        assignment = decode(ilp, scored.evidence, gains, time_limit)
        for _ in range(self._retries):
            dropped = pairs.view((gains > 0) & ~assignment.labels)[:, column] & assignment.answered[pairs.example]
            if not (dropped & ~refused).any():
                break
            refused |= dropped
            pairs.view(logits)[:, column] = learner.logits(scored.batch, pairs.members, list(pairs.members[refused]))
            again = decode(ilp, scored.evidence, gains := scored.gains_from(logits), time_limit)
            if (assignment.answered & ~again.answered).any():
                break  # a time limit came first
            assignment = again
        assignment.status[assignment.answered], assignment.gap[:] = Status.FEASIBLE, np.nan
        return assignment
