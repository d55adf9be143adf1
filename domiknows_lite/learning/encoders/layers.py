"""Encoders that build on other encoders."""

from __future__ import annotations

import numpy as np
import torch
from torch import nn

from domiknows_lite.grounding.arrays import ranges
from domiknows_lite.learning.base import Batch, Encoded, Encoder, word_width_for
from domiknows_lite.learning.dropout import Dropout

_WIDEST_SPAN = 16


class Dense(Encoder):
    """One hidden layer, for learners to share."""

    def __init__(self, encoder: Encoder, width: int, dropout: float, batch_norm: bool = False) -> None:
        super().__init__()
        self.encoder, self.width = encoder, width
        self._on_words = encoder.word_width == encoder.width
        self.word_width = width if self._on_words else encoder.word_width
        norm = [_BatchNorm(width)] if batch_norm else []
        self.layer = nn.Sequential(Dropout(dropout), nn.Linear(encoder.width, width), *norm, nn.ReLU())

    def forward(self, batch: Batch) -> Encoded:
        items, words = batch.encode(self.encoder)
        return batch.on_items(self.layer(words)) if self._on_words else Encoded(self.layer(items), words)


class _BatchNorm(nn.BatchNorm1d):
    """A batch of one row has no spread, so it gets the running statistics."""

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        if len(values) > 1:
            return super().forward(values)
        return nn.functional.batch_norm(values, self.running_mean, self.running_var, self.weight, self.bias)


class BiLstm(Encoder):
    """A hidden layer, plus what an LSTM makes of it in each direction. It runs over words, or else over items."""

    def __init__(self, encoder: Encoder, hidden: int, dropout: float) -> None:
        super().__init__()
        self.encoder, self.width = encoder, 2 * hidden
        self._on_words = encoder.word_width == encoder.width
        self.word_width = self.width if self._on_words else encoder.word_width
        self.dropout = Dropout(dropout)
        self.project = nn.Linear(encoder.width, self.width)
        # Two one-way LSTMs never read padding before a word, so they need no packing, which is slow on a CPU.
        self.directions = nn.ModuleList(nn.LSTM(self.width, hidden) for _ in range(2))

    def forward(self, batch: Batch) -> Encoded:
        items, words = batch.encode(self.encoder)
        vectors = self.project(self.dropout(words if self._on_words else items)).relu()
        lengths = np.diff(batch.word_starts if self._on_words else batch.item_starts)
        owners, steps = ranges(np.zeros_like(lengths), lengths)
        inputs, outputs, longest = self.dropout(vectors), [], max(lengths.max(), 1)
        for lstm, order in zip(self.directions, (steps, lengths[owners] - 1 - steps), strict=True):
            places = batch.tensor(order * len(lengths) + owners)
            padded = inputs.new_zeros(longest * len(lengths), self.width).index_copy(0, places, inputs)
            # cuDNN has no backward pass in eval mode. These LSTMs have no dropout, so their mode changes nothing else.
            lstm.train(torch.is_grad_enabled())
            with torch.autocast(batch.device.type, enabled=False):  # cuDNN would use float16, whose gradients underflow
                states = lstm(padded.float().view(longest, len(lengths), -1))[0]
            outputs.append(states.flatten(0, 1).index_select(0, places))
        vectors = vectors + torch.cat(outputs, dim=1)
        return batch.on_items(vectors) if self._on_words else Encoded(vectors, words)


class Spans(Encoder):
    """A span is its first word, its last, the greatest of all its words, and its length."""

    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.encoder, self.word_width = encoder, word_width_for("spans", encoder)
        self.length = nn.Embedding(_WIDEST_SPAN + 1, 32)
        self.width = 3 * self.word_width + self.length.embedding_dim

    def forward(self, batch: Batch) -> Encoded:
        words = batch.encode(self.encoder).words
        assert words is not None
        first, end = batch.spans.T
        padded = nn.functional.pad(words, (0, 0, 0, 1))
        edges = [padded.index_select(0, batch.tensor(np.where(first < end, at, len(words)))) for at in (first, end - 1)]
        length = self.length(batch.tensor(np.minimum(end - first, _WIDEST_SPAN)))
        return Encoded(torch.cat([*edges, batch.pooled(words, "max"), length], dim=1), words)


class Concat(Encoder):
    def __init__(self, encoders: list[Encoder]) -> None:
        super().__init__()
        self.encoders = nn.ModuleList(encoders)
        self.width = sum(encoder.width for encoder in encoders)
        self.word_width = sum(encoder.word_width or 0 for encoder in encoders) or None

    def forward(self, batch: Batch) -> Encoded:
        encoded = [batch.encode(encoder) for encoder in self.encoders]  # type: ignore[arg-type]
        words = [part.words for part in encoded if part.words is not None]
        return Encoded(torch.cat([part.items for part in encoded], dim=1), torch.cat(words, dim=1) if words else None)
