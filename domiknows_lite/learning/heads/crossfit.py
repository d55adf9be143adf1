"""Copies of a learner, each kept from a share of the training examples."""

from __future__ import annotations

import zlib
from pathlib import PurePath

import numpy as np
import torch
from torch import Tensor, nn

from domiknows_lite.data.example import Example
from domiknows_lite.learning.base import Batch, Learner
from domiknows_lite.learning.weights import trainable_copy


class Crossfit(Learner):
    """A learner is nearly always right on its own training data, so a later stage would learn to trust it blindly.

    Here a later stage gets each training example's scores from the copy that never saw it. New data gets their mean.
    """

    def __init__(self, learner: Learner, copies: int) -> None:
        super().__init__()
        self.given_parts = learner.given_parts
        # The original is no copy, because another learner may train its encoder on every example.
        self._copies = [trainable_copy(learner) for _ in range(copies)]
        self.copies = nn.ModuleList(self._copies)

    def start_at(self, prior_logits: Tensor) -> None:
        for learner in self._copies:
            learner.start_at(prior_logits)

    def forward(self, batch: Batch, members: np.ndarray) -> Tensor:
        if not self.training and not batch.trained_on:
            return torch.stack([learner(batch, members) for learner in self._copies]).mean(dim=0)
        kept_from = np.array([self._kept_from(example) for example in batch.examples])
        owners = batch.item_starts.searchsorted(members[:, 0], "right") - 1
        if self.training:  # one copy a step
            number = int(torch.randint(len(self._copies), ()))
            logits = self._copies[number](batch, members)
            return torch.where(batch.tensor(kept_from[owners, None] == number), logits.detach(), logits)
        pieces, rows = [], []
        for number in np.unique(kept_from):
            chosen = np.flatnonzero(kept_from == number)
            part = Batch([batch.examples[n] for n in chosen.tolist()], batch.device)
            rows.append(np.flatnonzero(kept_from[owners] == number))
            moved = part.item_starts[chosen.searchsorted(owners[rows[-1]])] - batch.item_starts[owners[rows[-1]]]
            pieces.append(self._copies[number](part, members[rows[-1]] + moved[:, None]))
        return torch.cat(pieces)[batch.tensor(np.concatenate(rows).argsort())]

    def _kept_from(self, example: Example) -> int:
        """By its id and line or, with neither, by the name of its source, whose folder may move."""
        place = (example.record.get("id"), example.source.line)
        name = place if place != (None, 0) else PurePath(example.source.file).name
        return zlib.crc32(repr(name).encode()) % len(self._copies)
