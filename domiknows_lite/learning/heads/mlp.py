"""The local head: one hidden layer over an item, or over the parts of a tuple."""

from __future__ import annotations

from itertools import combinations

import numpy as np
import torch
from torch import Tensor, nn

from domiknows_lite.learning.base import Batch, Encoder, Learner, Task
from domiknows_lite.learning.dropout import Dropout

_EXACT_DISTANCES, _FARTHEST_BUCKET = 8, 16


class Mlp(Learner):
    """For a tuple, the hidden layer sums a term per part and the parts' product. In a text it adds, for each two
    parts, their distance and the words between them. Each term is projected per item, so a tuple costs only a sum.
    """

    def __init__(self, task: Task, encoder: Encoder, hidden: int, dropout: float, given_parts: bool) -> None:
        super().__init__()
        self.encoder, self.given_parts = encoder, given_parts
        self._hidden, self._pairs = hidden, list(combinations(range(task.arity), 2))
        self.dropout = Dropout(dropout)
        self.project = nn.Linear(encoder.width, hidden * (2 * task.arity if self._pairs else 1))
        self.output = nn.Linear(hidden, len(task.concepts))
        if self._pairs and encoder.word_width:
            self.between = nn.Linear(encoder.word_width, hidden * len(self._pairs))
            self.distance = nn.Parameter(0.3 * torch.randn(len(self._pairs), 2 * _FARTHEST_BUCKET + 2, hidden))

    def start_at(self, prior_logits: Tensor) -> None:
        with torch.no_grad():
            self.output.bias.copy_(prior_logits)

    def forward(self, batch: Batch, members: np.ndarray) -> Tensor:
        items, words = batch.encode(self.encoder)
        used, places = np.unique(members, return_inverse=True)
        terms = self.project(
            self.dropout(items if len(used) == len(items) else items.index_select(0, batch.tensor(used)))
        )
        parts = [batch.tensor(column) for column in places.reshape(members.shape).T]
        chosen = [
            term.index_select(0, parts[n % len(parts)]) for n, term in enumerate(terms.split(self._hidden, dim=1))
        ]
        hidden = sum(chosen[1 : len(parts)], chosen[0])
        if self._pairs:
            product = chosen[len(parts)]
            for factor in chosen[len(parts) + 1 :]:
                product = product * factor
            hidden = hidden + product
            if words is not None:
                hidden = hidden + self._placement(batch, words, members)
        return self.output(hidden.relu())

    def _placement(self, batch: Batch, words: Tensor, members: np.ndarray) -> Tensor:
        running = nn.functional.pad(self.between(self.dropout(words)).float().cumsum(0), (0, 0, 1, 0))
        terms = []
        for (a, b), sums, distances in zip(self._pairs, running.split(self._hidden, dim=1), self.distance, strict=True):
            one, other = batch.spans[members[:, a]], batch.spans[members[:, b]]
            in_text = (one[:, 0] < one[:, 1]) & (other[:, 0] < other[:, 1])
            first = np.minimum(one[:, 1], other[:, 1])
            gap = np.maximum(np.maximum(one[:, 0], other[:, 0]) - first, -1)
            length = np.maximum(gap, 0) * in_text
            between = sums.index_select(0, batch.tensor(first + length)) - sums.index_select(0, batch.tensor(first))
            terms.append(between * batch.tensor(np.maximum(length, 1).astype(np.float32)[:, None] ** -0.5))
            signed = _bucket(gap + 1) * np.sign(other[:, 0] - one[:, 0]) + _FARTHEST_BUCKET
            terms.append(distances.index_select(0, batch.tensor(np.where(in_text, signed, len(distances) - 1))))
        return sum(terms[1:], terms[0])


def _bucket(distances: np.ndarray) -> np.ndarray:
    far = _EXACT_DISTANCES + 2 * np.log2(np.maximum(distances, 1) / _EXACT_DISTANCES)
    return np.where(distances < _EXACT_DISTANCES, distances, np.minimum(far, _FARTHEST_BUCKET)).astype(np.intp)
