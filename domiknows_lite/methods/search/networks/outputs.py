"""A scored batch as the padded tensors that a network of whole outputs reads."""

from __future__ import annotations

import copy
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from domiknows_lite.grounding.arrays import NO_INDICES
from domiknows_lite.learning.base import Batch, Encoder
from domiknows_lite.learning.grids import grid_of
from domiknows_lite.learning.network import Scored
from domiknows_lite.learning.softmax import choice_atoms
from domiknows_lite.methods.search.layout import Layout

_LOGIT_LIMIT = 12.0
_IMPOSSIBLE = -1e4
"""A logit whose probability is 0, and which leaves gradients finite."""


class _Choices(NamedTuple):
    """A row per choice on an item or tuple, with places in the flattened outputs."""

    parents: Tensor
    members: Tensor
    possible: Tensor
    """The members that the evidence leaves open."""
    unscored: Tensor
    """Where the members' values add up to 1, whatever the concept's own."""


class Outputs:
    """What the learners say of one batch, as `[examples, places]` tensors in the order of its `Layout`.

    An output is one such row, with values from 0 to 1. `open` is 1 where a place is `decided`, and `given` is 1 where
    the evidence makes it true.
    """

    def __init__(self, scored: Scored) -> None:
        assert scored.batch is not None
        self.scored, self.layout, self.tensor = scored, Layout(scored.frame), scored.batch.tensor
        self.batch: Batch = scored.batch
        self.concepts = scored.frame.items.width
        self.most_items = self.layout.item_places // self.concepts
        self.gains = scored.gains[self.layout.atoms]
        self.decided = (scored.learned & np.isfinite(scored.gains))[self.layout.atoms]
        """The places that a learner scores and no evidence fixes."""
        self.has_choices = bool(scored.frame.schema.choices)
        self.in_choice = self.floats(scored.frame.in_choice[self.layout.atoms])
        self.open = self.floats(self.decided)
        self.given = self.floats(self.gains == np.inf)
        self.logits = self.floats(np.where(self.decided, self.gains.clip(-_LOGIT_LIMIT, _LOGIT_LIMIT), 0))
        self.unshifted = self.logits - self.floats(scored.by_concept("shift")[self.layout.atoms])
        """The logits as they were before a threshold moved them."""
        self.probabilities = self.relaxed(self.unshifted)
        self.size = (self.probabilities * self.open).sum(dim=1) + 1
        """About how many labels each example has. Scores and margins grow with it."""

    def with_logits(self, logits: Tensor) -> Outputs:
        """The same outputs under these logits of the frame's atoms, before any threshold, with their gradient."""
        other, shift = copy.copy(self), self.logits - self.unshifted
        other.unshifted = logits[self.tensor(self.layout.atoms)].clamp(-_LOGIT_LIMIT, _LOGIT_LIMIT) * self.open
        other.logits, other.probabilities = (other.unshifted + shift) * self.open, self.relaxed(other.unshifted)
        return other

    def floats(self, array: np.ndarray) -> Tensor:
        return self.tensor(array.astype(np.float32))

    def of_items(self, outputs: Tensor) -> Tensor:
        """The items' places of these outputs, as `[outputs, items, concepts]`, with `thing` first."""
        return outputs[:, : self.layout.item_places].unflatten(1, (self.most_items, self.concepts))

    def encoded(self, encoder: Encoder) -> Tensor:
        """The encoder's vectors of the items, padded to `[examples, items, width]`."""
        vectors, items = self.batch.encode(encoder).items.float(), self.scored.frame.items
        places = items.example * self.most_items + np.arange(items.rows) - items.starts[items.example]
        padded = vectors.new_zeros(self.layout.examples * self.most_items, vectors.shape[1])
        return padded.index_copy(0, self.tensor(places), vectors).unflatten(0, (-1, self.most_items))

    def shape(self, dimensions: int) -> tuple[int, int]:
        """The items as a grid: an image's own, or else one row."""
        return grid_of(self.batch.examples) if dimensions == 2 else (1, self.most_items)

    def relaxed(self, logits: Tensor) -> Tensor:
        """Logits as an output between 0 and 1: by softmax where exactly one of some concepts holds, else by sigmoid.

        The members of a choice share the value of its concept.
        """
        conditional = self.conditional(logits)
        values = conditional.sigmoid()
        for places, applies in self._partitions:
            shares = conditional[:, places].softmax(dim=2)
            values = values.index_copy(1, places.flatten(), torch.where(applies, shares, values[:, places]).flatten(1))
        values = values * self.open + self.given
        for choices in self._choices:
            flat = values.flatten()
            concept = torch.where(choices.unscored, 1, flat[choices.parents])
            shares = conditional.flatten()[choices.members].exp() * concept[:, None]
            values = flat.index_copy(0, choices.members.flatten(), shares.flatten()).view_as(values)
        return values

    def conditional(self, logits: Tensor) -> Tensor:
        """Gains as `Scored.logits` has them: a member holds its log-softmax, and its concept the rest of the gain.

        An output's score stays the same, so `relaxed` gives the marginals of the distribution that the ILP maximises.
        """
        for choices in reversed(self._choices):
            flat = logits.flatten()
            members = flat[choices.members].masked_fill(~choices.possible, _IMPOSSIBLE)
            totals = members.logsumexp(dim=1)
            flat = flat.index_copy(0, choices.members.flatten(), (members - totals[:, None]).flatten())
            logits = flat.index_add(0, choices.parents, totals).view_as(logits)
        return logits

    @cached_property
    def _choices(self) -> list[_Choices]:
        """The choices that have a member to decide, with those of members last."""
        groups, cells = [], self.layout.cells() if self.has_choices else NO_INDICES
        decided, gains = self.decided.ravel(), self.gains.ravel()
        for parents, members in choice_atoms(self.scored.frame):
            kept = decided[cells[members]].any(axis=1)
            parents, members = cells[parents[kept]], cells[members[kept]]
            given = gains[members] == np.inf
            possible = np.where(given.any(axis=1, keepdims=True), given, decided[members])
            unscored = (~decided[parents] & np.isfinite(gains[parents])) | given.any(axis=1)
            groups.append(_Choices(*map(self.tensor, (parents, members, possible, unscored))))
        return groups

    @cached_property
    def _partitions(self) -> list[tuple[Tensor, Tensor]]:
        """For each exclusive cover on items that is no choice: its members' places, and where exactly one holds."""
        partitions, schema = [], self.scored.frame.schema
        firsts = np.arange(0, self.layout.item_places, self.concepts)
        choices = {choice.members for choice in schema.ontology.choices}
        for cover in schema.exclusive_covers:
            if schema.ontology.arity(cover.parent) or cover.members in choices:
                continue
            parent, places = schema.column[cover.parent], firsts[:, None] + schema.columns(cover.members)
            applies = (self.gains[:, firsts + parent] == np.inf) & self.decided[:, places].all(axis=2)
            if applies.any():
                partitions.append((self.tensor(places), self.tensor(applies[:, :, None])))
        return partitions

    def as_gains(self, logits: Tensor) -> np.ndarray:
        """Gains over the frame's atoms, for the ILP: these logits where a place is `decided`, and else as they were."""
        gains = np.where(self.decided, logits.detach().cpu().numpy(), self.gains)
        return self.scored.gains_from(self.layout.flat(gains))
