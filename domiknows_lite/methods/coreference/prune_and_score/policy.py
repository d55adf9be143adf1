"""The greedy left-to-right policy, as a space and a scorer for the shared search."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from domiknows_lite.grounding.arrays import run_heads
from domiknows_lite.methods.coreference.margins import margins
from domiknows_lite.methods.coreference.prune_and_score.actions import ActionFeaturizer, Actions
from domiknows_lite.methods.coreference.ranking.base import Rank
from domiknows_lite.methods.search.beam import beam_search, top_of_each
from domiknows_lite.methods.search.states import Moves, States

_UNDECIDED = -1
_LEAST_MARGIN = 1e-3


@dataclass(frozen=True)
class Policy:
    """`first` ranks every action. With a `second`, it only keeps the best few for that one to pick from."""

    first: Rank
    second: Rank | None = None
    keep: int = 1


@dataclass
class LinkConstraints:
    """Must-link and cannot-link constraints on one document, keyed by the number of the later mention."""

    must_link: dict[int, int] = field(default_factory=dict)
    """The earlier mention whose cluster it must join."""
    cannot_link: dict[int, set[int]] = field(default_factory=dict)
    """The earlier mentions whose clusters it may not join."""


@dataclass(frozen=True)
class Outcome:
    """`clusters[document]` is padded. Each link is an action that was open: a document, a mention and an antecedent."""

    clusters: np.ndarray
    links: np.ndarray
    margins: np.ndarray
    """How far each link outscored the best other action: above 0 for those that were taken, and for no others."""


def follow(policy: Policy, featurizer: ActionFeaturizer, constraints: Sequence[LinkConstraints] = ()) -> Outcome:
    """Run the policy through every document. A search state holds the cluster of each mention decided so far."""
    count, longest = len(featurizer.sizes), int(featurizer.sizes.max())
    steps, clusters = _Steps(policy, featurizer, constraints), np.full((count, longest), _UNDECIDED)
    for level in beam_search(steps, steps, States(np.arange(count), clusters.copy()), 1, longest, False):
        clusters[level.states.example] = level.states.values
    return Outcome(clusters, np.concatenate(steps.links), np.concatenate(steps.margins))


class _Steps:
    """The pruner makes the space, and the scorer scores its moves."""

    def __init__(self, policy: Policy, featurizer: ActionFeaturizer, constraints: Sequence[LinkConstraints]) -> None:
        self._policy, self._featurizer, self._constraints = policy, featurizer, constraints
        self._scores = np.empty(0)
        self.links, self.margins = [np.empty((0, 3), np.intp)], [np.empty(0)]

    def moves(self, states: States) -> Moves:
        steps = (states.values != _UNDECIDED).sum(axis=1)
        live = np.flatnonzero(steps < self._featurizer.sizes[states.example])
        if not len(live):
            return Moves(live, live, live, live)
        documents, steps, clusters = states.example[live], steps[live], states.values[live]
        actions = self._allowed(self._featurizer.actions(documents, steps, clusters), documents, steps, clusters)
        scores = self._policy.first(actions.features).astype(float)
        kept = top_of_each(actions.state, scores, self._policy.keep if self._policy.second else len(actions))
        if self._policy.second:
            scores = _rescored(actions.state, scores, kept, self._policy.second(actions.features[kept]))
        self._scores = scores[kept]
        joins = actions.antecedent >= 0
        self.links.append(np.stack([documents[actions.state], steps[actions.state], actions.antecedent], 1)[joins])
        # The search takes the first of the best actions that were kept. A tie must not hide which that was.
        taken = kept[top_of_each(actions.state[kept], scores[kept], 1)]
        leads = margins(scores, actions.state, taken)
        signed = np.minimum(leads, -_LEAST_MARGIN)
        signed[taken] = np.maximum(leads[taken], _LEAST_MARGIN)
        self.margins.append(signed[joins])
        owner = actions.state[kept]
        return Moves(live[owner], np.ones(len(kept), np.intp), steps[owner], actions.cluster[kept])

    def of_states(self, states: States) -> np.ndarray:
        return np.zeros(len(states))

    def of_moves(self, states: States, moves: Moves) -> np.ndarray:
        """A beam of one compares only the moves from one state, so what led there is not added."""
        return self._scores

    def _allowed(self, actions: Actions, documents: np.ndarray, steps: np.ndarray, clusters: np.ndarray) -> Actions:
        allowed = np.ones(len(actions), bool)
        for state, (document, step) in enumerate(zip(documents.tolist(), steps.tolist(), strict=True)):
            constraints = self._constraints[document] if self._constraints else LinkConstraints()
            if step in constraints.must_link:
                allowed &= (actions.state != state) | (actions.cluster == clusters[state, constraints.must_link[step]])
            elif step in constraints.cannot_link:
                allowed &= (actions.state != state) | ~np.isin(
                    actions.cluster, clusters[state, [*constraints.cannot_link[step]]]
                )
        return actions if allowed.all() else actions.take(np.flatnonzero(allowed))


def _rescored(state: np.ndarray, first: np.ndarray, kept: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The second ranker's scores for the actions that were kept, with the others below them in the first's order."""
    starts = np.flatnonzero(run_heads(state[kept]))
    scores = first + (np.minimum.reduceat(second, starts) - np.minimum.reduceat(first[kept], starts) - 1)[state]
    scores[kept] = second
    return scores
