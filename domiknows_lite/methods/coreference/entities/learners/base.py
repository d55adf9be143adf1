"""What the learners of the three tasks share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from domiknows_lite.data.example import Example
from domiknows_lite.grounding.scores import LARGEST_LOGIT
from domiknows_lite.grounding.tuples import shared_rows
from domiknows_lite.learning.base import Batch, Learner
from domiknows_lite.methods.coreference.chains.members import span_places
from domiknows_lite.methods.coreference.entities.inference.potentials import Edges
from domiknows_lite.methods.coreference.features.mentions import Mentions

LABEL_WEIGHT = 0.6
"""The scale of the scores of types and links, and of what their mistakes cost, where that of coreference is 1."""
_RATE_BETWEEN_TASKS = 0.2
"""Labels are surer in training than in use, so at the full rate the other tasks come to trust them too far."""


class FeaturizedDocument(Example):
    """An example with its mentions and each learner's features, which are thus computed once and freed with it."""

    __slots__ = ("features", "mentions", "places")

    def __init__(self, example: Example) -> None:
        super().__init__(example.record, example.source)
        self.places = span_places(example)
        self.mentions = Mentions(example, self.places)
        self.features: dict[Learner, Any] = {}

    def pairs(self, edges: Edges) -> np.ndarray:
        """The items at the ends of each edge that is no loop."""
        return self.places[np.column_stack([edges.later, edges.earlier])[~edges.is_loop]]

    def with_each(self, items: np.ndarray) -> np.ndarray:
        """Each mention's item, paired with each of these."""
        return np.column_stack([self.places.repeat(len(items)), np.tile(items, len(self.places))])

    @staticmethod
    def of(example: Example) -> FeaturizedDocument:
        return example if isinstance(example, FeaturizedDocument) else FeaturizedDocument(example)


class Weights(nn.Module):
    """A row per hashed indicator. Row 0 stays zero, and stands for an indicator that is off."""

    table: Tensor

    def __init__(self, rows: int, columns: int = 1, rate_factor: float = 1.0) -> None:
        super().__init__()
        self.rate_factor = rate_factor
        """Multiplies the learning rate of these weights."""
        self.register_buffer("table", torch.zeros(rows, columns))

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        return self  # NumPy does the work, so they stay on the CPU wherever the network goes

    @property
    def array(self) -> np.ndarray:
        return self.table.numpy()

    def sums(self, indicators: np.ndarray) -> np.ndarray:
        """Sum the rows of the table that the last axis of `indicators` names. That axis is replaced by the table's
        columns.
        """
        flat = torch.from_numpy(indicators.reshape(-1, indicators.shape[-1]))
        sums = nn.functional.embedding_bag(flat, self.table, mode="sum").numpy()
        return sums.reshape(*indicators.shape[:-1], self.table.shape[1]).astype(float)


def copies(rows: int, columns: int) -> tuple[Weights, Weights]:
    """Two tables for the weights between two tasks, so that each task's separate model has one."""
    return Weights(rows, columns, _RATE_BETWEEN_TASKS), Weights(rows, columns, _RATE_BETWEEN_TASKS)


class TaskLearner(Learner):
    """Learns one task. A choice's logit is its margin over the mention's best other choice, by that task alone."""

    def local_logits(self, document: FeaturizedDocument) -> tuple[np.ndarray, np.ndarray]:
        """Rows of item numbers, and their logits."""
        raise NotImplementedError

    def forward(self, batch: Batch, members: np.ndarray) -> Tensor:
        parts = [self.local_logits(FeaturizedDocument.of(example)) for example in batch.examples]
        scored = np.concatenate([rows + start for (rows, _), start in zip(parts, batch.item_starts, strict=False)])
        logits = np.concatenate([part for _, part in parts])
        everyone = np.full((len(members), logits.shape[1]), -LARGEST_LOGIT, np.float32)
        wanted, known = shared_rows(members, scored, len(batch.items))
        everyone[wanted] = logits[known].clip(-LARGEST_LOGIT, LARGEST_LOGIT)
        return batch.tensor(everyone)
