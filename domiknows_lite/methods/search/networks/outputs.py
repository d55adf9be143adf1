"""A scored batch as the padded tensors that a network of whole outputs reads."""

from __future__ import annotations

from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from domiknows_lite.learning.base import Batch, Encoder
from domiknows_lite.learning.grids import grid_of
from domiknows_lite.learning.network import Scored
from domiknows_lite.methods.search.layout import Layout

_SUREST_LOGIT = 12.0


class Outputs:
    """An output is a row with a value from 0 to 1 for each place of the layout."""

    def __init__(self, scored: Scored) -> None:
        assert scored.batch is not None
        self.scored, self.layout, self.tensor = scored, Layout(scored.frame), scored.batch.tensor
        self.batch: Batch = scored.batch
        self.concepts = scored.frame.items.width
        self.most_items = self.layout.item_places // self.concepts
        self.gains = scored.gains[self.layout.atoms]
        self.decided = (scored.learned & np.isfinite(scored.gains))[self.layout.atoms]
        """The places that a learner scores and no evidence settles."""
        self.open = self.floats(self.decided)
        self.given = self.floats(self.gains == np.inf)
        self.logits = self.floats(np.where(self.decided, self.gains.clip(-_SUREST_LOGIT, _SUREST_LOGIT), 0))
        self.unshifted = self.logits - self.floats(scored.by_concept("shift")[self.layout.atoms])
        """The logits as they were before a threshold moved them."""
        self.probabilities = self.relaxed(self.unshifted)
        self.size = (self.probabilities * self.open).sum(dim=1) + 1
        """About how many labels each example has. Scores and margins grow with it."""

    def floats(self, array: np.ndarray) -> Tensor:
        return self.tensor(array.astype(np.float32))

    def of_items(self, outputs: Tensor) -> Tensor:
        """`[outputs, items, concepts]`, with `thing` first."""
        return outputs[:, : self.layout.item_places].unflatten(1, (self.most_items, self.concepts))

    def encoded(self, encoder: Encoder) -> Tensor:
        """`[examples, items, width]`."""
        vectors, items = self.batch.encode(encoder).items.float(), self.scored.frame.items
        places = items.example * self.most_items + np.arange(items.rows) - items.starts[items.example]
        padded = vectors.new_zeros(self.layout.examples * self.most_items, vectors.shape[1])
        return padded.index_copy(0, self.tensor(places), vectors).unflatten(0, (-1, self.most_items))

    def shape(self, dimensions: int) -> tuple[int, int]:
        """The items as a grid: an image's own, or else one row."""
        return grid_of(self.batch.examples) if dimensions == 2 else (1, self.most_items)

    def relaxed(self, logits: Tensor) -> Tensor:
        """An output between 0 and 1. Where exactly one of some concepts holds, their values sum to 1."""
        values = logits.sigmoid()
        for places, applies in self._choices:
            shares = logits[:, places].softmax(dim=2)
            values = values.index_copy(1, places.flatten(), torch.where(applies, shares, values[:, places]).flatten(1))
        return values * self.open + self.given

    @cached_property
    def _choices(self) -> list[tuple[Tensor, Tensor]]:
        """Each partition of what an item is known to be: its places on each item, and the items that it is open on."""
        found, schema = [], self.scored.frame.schema
        firsts = np.arange(0, self.layout.item_places, self.concepts)
        for cover in (own for own in schema.exclusive_covers if not schema.ontology.arity(own.parent)):
            parent, places = schema.column[cover.parent], firsts[:, None] + schema.columns(cover.members)
            applies = (self.gains[:, firsts + parent] == np.inf) & self.decided[:, places].all(axis=2)
            if applies.any():
                found.append((self.tensor(places), self.tensor(applies[:, :, None])))
        return found

    def as_gains(self, logits: Tensor) -> np.ndarray:
        """For the ILP to round."""
        own = np.where(self.decided, logits.detach().cpu().numpy(), self.gains)
        return self.scored.gains_from(self.layout.flat(own))
