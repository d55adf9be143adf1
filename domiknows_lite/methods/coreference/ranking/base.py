"""What a ranker learns from, and how what it has learned is kept."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn

from domiknows_lite.grounding.arrays import offsets

Rank = Callable[[np.ndarray], np.ndarray]
"""From rows of features to their scores."""


@dataclass(frozen=True)
class Lists:
    """Lists laid end to end. Features are whole numbers below 32, and each list has a `good` row."""

    features: np.ndarray
    good: np.ndarray
    plausible: np.ndarray
    """A ranker that cannot afford all the rows keeps these, and a sample of the others."""
    counts: np.ndarray

    @cached_property
    def owner(self) -> np.ndarray:
        return np.arange(len(self.counts)).repeat(self.counts)

    @cached_property
    def starts(self) -> np.ndarray:
        return offsets(self.counts)

    def take(self, rows: np.ndarray) -> Lists:
        """These rows, which are in the order of their lists. A list that loses all its good rows is left out."""
        taught = np.bincount(self.owner[rows], self.good[rows], len(self.counts)) > 0
        rows = rows[taught[self.owner[rows]]]
        counts = np.bincount(self.owner[rows], minlength=len(taught))[taught]
        return Lists(self.features[rows], self.good[rows], self.plausible[rows], counts)

    @staticmethod
    def joined(pieces: Sequence[Lists]) -> Lists:
        fields = zip(*((piece.features, piece.good, piece.plausible, piece.counts) for piece in pieces), strict=True)
        return Lists(*map(np.concatenate, fields))


@dataclass(frozen=True)
class RankerSettings:
    """A ranker's training settings. The neural one reads `epochs` and `hidden`, and LambdaMART `trees`."""

    epochs: int
    hidden: int
    trees: int
    within: int = 1
    """The loss asks only that a good row be among this many of the highest."""


class Ranker(nn.Module):
    """The model is a buffer of bytes, so that it is saved with the network whatever made it. It runs on the CPU."""

    model: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("model", nn.UninitializedBuffer(dtype=torch.uint8))  # type: ignore[call-arg]
        self._loaded: tuple[bytes, Rank] | None = None

    def fit(self, lists: Lists, settings: RankerSettings) -> float:
        """Train on these lists, and return the summed loss."""
        model, loss = self._fitted(lists, settings)
        self.model = torch.frombuffer(bytearray(model), dtype=torch.uint8)
        return loss

    def rank(self) -> Rank | None:
        """The function from features to scores, or None until the ranker is trained."""
        if nn.parameter.is_lazy(self.model):
            return None
        model = self.model.cpu().numpy().tobytes()
        if not self._loaded or self._loaded[0] != model:
            self._loaded = model, self._load(model)
        return self._loaded[1]

    def _fitted(self, lists: Lists, settings: RankerSettings) -> tuple[bytes, float]:
        raise NotImplementedError

    def _load(self, model: bytes) -> Rank:
        raise NotImplementedError
