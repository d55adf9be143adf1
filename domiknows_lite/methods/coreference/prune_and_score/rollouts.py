"""Takes a batch of examples to the policy's numbered mentions, and its answers back to pairs of items."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from domiknows_lite.data.example import Example, describe
from domiknows_lite.grounding.arrays import offsets
from domiknows_lite.grounding.schema import Schema
from domiknows_lite.learning.base import spans_of
from domiknows_lite.methods.coreference.chains.members import (
    by_first_member,
    by_position,
    gold_chains,
    judged_items,
    known_pairs,
    refuse_rightward,
    relatable_places,
)
from domiknows_lite.methods.coreference.chains.scores import chain_numbers
from domiknows_lite.methods.coreference.features.mentions import Mentions, refuse_too_many
from domiknows_lite.methods.coreference.prune_and_score.actions import ActionFeaturizer
from domiknows_lite.methods.coreference.prune_and_score.policy import LinkConstraints, Policy, follow

MAX_MENTIONS = 3_000
"""Of one document. Every two mentions are a decision."""
UNLINKED = -20.0
"""The logit of a pair that no action would link."""


def in_text_order(example: Example, schema: Schema, relation: str) -> np.ndarray:
    """The places of the mentions among the items: by start, and the longer first."""
    places = relatable_places(example, schema, relation)
    refuse_too_many(example, len(places), MAX_MENTIONS)
    return by_position(spans_of(example), places)


class Rollouts:
    """Runs a policy on a batch of examples. Mentions are numbered in text order within each document."""

    def __init__(self, examples: Sequence[Example], schema: Schema, relation: str) -> None:
        self._examples, self._schema, self._relation = examples, schema, relation
        self._places = [in_text_order(example, schema, relation) for example in examples]
        self.featurizer = ActionFeaturizer(list(map(Mentions, examples, self._places)))
        self._item_starts = offsets([len(example.items) for example in examples])
        self._mention_starts = offsets(self.featurizer.sizes)
        self._items = np.concatenate(
            [places + start for places, start in zip(self._places, self._item_starts, strict=False)]
        )
        self._steps = np.full(self._item_starts[-1], -1)
        """Each item's number among its document's mentions."""
        self._steps[self._items] = np.concatenate([np.arange(size) for size in self.featurizer.sizes])

    def gold(self, document: int) -> tuple[np.ndarray, np.ndarray]:
        """Each mention's gold cluster, and whether the mention is annotated."""
        about, places = (self._examples[document], self._schema, self._relation), self._places[document]
        return by_first_member(gold_chains(*about)[places]), judged_items(*about)[places]

    def logits(self, policy: Policy, members: np.ndarray, refused: Sequence[np.ndarray] = ()) -> np.ndarray:
        """The margin of each pair of items in `members`. The later of a `refused` pair may not join the earlier's
        cluster.
        """
        constraints, linked = zip(*map(self._evidence, range(len(self._examples))), strict=True)
        for later, earlier in refused:
            cannot_link = constraints[self._item_starts.searchsorted(later, "right") - 1].cannot_link
            cannot_link.setdefault(self._steps[later], set()).add(self._steps[earlier])
        outcome = follow(policy, self.featurizer, constraints)
        mentions = outcome.links[:, 1:] + self._mention_starts[outcome.links[:, :1]]
        needed = ~np.concatenate(linked)[mentions[:, 0]]
        weights = np.array([len(self._steps), 1])
        keys, wanted = self._items[mentions[needed]] @ weights, members @ weights
        order = keys.argsort()
        keys, margins = np.append(keys[order], -1), np.append(outcome.margins[needed][order], UNLINKED)
        at = keys[:-1].searchsorted(wanted)
        return np.where(keys[at] == wanted, margins[at].clip(UNLINKED, -UNLINKED), UNLINKED)

    def _evidence(self, document: int) -> tuple[LinkConstraints, np.ndarray]:
        """What `known` demands of whole chains, and which mentions it has linked to an earlier one already."""
        steps = self._steps[self._item_starts[document] : self._item_starts[document + 1]]
        example, places = self._examples[document], self._places[document]
        known = [known_pairs(example, self._schema, self._relation, way) for way in (True, False)]
        refuse_rightward(example, known[0], places)
        together, apart = (np.sort(steps[pairs][(steps[pairs] >= 0).all(axis=1)], axis=1) for pairs in known)
        leaders = by_first_member(chain_numbers(self.featurizer.sizes[document], together))
        constraints = LinkConstraints({step: leader for step, leader in enumerate(leaders.tolist()) if leader < step})
        for pair, (earlier, later) in zip(apart, np.sort(leaders[apart], axis=1).tolist(), strict=True):
            if earlier == later:
                one, other = (describe(example.items[place]) for place in places[pair])
                raise example.error(f"`known` puts {one} and {other} in different chains, and also in one")
            constraints.cannot_link.setdefault(later, set()).add(earlier)
        return constraints, np.isin(np.arange(len(leaders)), together[:, 1])
