"""What the learners of the three tasks share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from domiknows_lite.data.example import Example, describe
from domiknows_lite.grounding.scores import LARGEST_LOGIT
from domiknows_lite.learning.base import Batch, Learner, spans_of
from domiknows_lite.methods.coreference.entities.inference.potentials import Edges
from domiknows_lite.methods.coreference.features.mentions import Mentions

LABEL_WEIGHT = 0.6
"""The scale of the scores of types and links, and of what their mistakes cost, where that of coreference is 1."""
_PACE_BETWEEN_TASKS = 0.2
"""Labels are surer in training than in use, so at full pace the other tasks come to trust them too far."""


class Analysed(Example):
    """A document that carries its features, so that they are made once and go when it does."""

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
    def of(example: Example) -> Analysed:
        return example if isinstance(example, Analysed) else Analysed(example)


def span_places(example: Example) -> np.ndarray:
    """The items that are spans of the text, in its order."""
    if example.record.get("tokens") is None:
        raise example.error("entity analysis needs the document's `tokens`, and each mention's `start` and `end`")
    start, end = spans_of(example).T
    for item, empty in zip(example.items, start == end, strict=True):
        if empty and "title" not in item:
            raise example.error(f"{describe(item)} is neither a mention, with words, nor a page, with a `title`")
    return np.array([place for place in np.lexsort((-end, start)) if start[place] < end[place]], np.intp)


class Weights(nn.Module):
    """A row per hashed indicator. Row 0 stays zero, and stands for an indicator that is off."""

    table: Tensor

    def __init__(self, rows: int, columns: int = 1, pace: float = 1.0) -> None:
        super().__init__()
        self.pace = pace
        """How fast they are learned, beside the others."""
        self.register_buffer("table", torch.zeros(rows, columns))

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        return self  # NumPy does the work, so they stay on the CPU wherever the network goes

    @property
    def array(self) -> np.ndarray:
        return self.table.numpy()

    def sums(self, indicators: np.ndarray) -> np.ndarray:
        """The last axis of `indicators` is summed over, and gives way to the columns."""
        flat = torch.from_numpy(indicators.reshape(-1, indicators.shape[-1]))
        sums = nn.functional.embedding_bag(flat, self.table, mode="sum").numpy()
        return sums.reshape(*indicators.shape[:-1], self.table.shape[1]).astype(float)


def copies(rows: int, columns: int) -> tuple[Weights, Weights]:
    """Of the weights between two tasks: one for each, where they are not shared."""
    return Weights(rows, columns, _PACE_BETWEEN_TASKS), Weights(rows, columns, _PACE_BETWEEN_TASKS)


class TaskLearner(Learner):
    """A choice's logit is its lead over the mention's best other choice, by the features within the task alone."""

    def local_logits(self, document: Analysed) -> tuple[np.ndarray, np.ndarray]:
        """Rows of item numbers, and their logits."""
        raise NotImplementedError

    def forward(self, batch: Batch, members: np.ndarray) -> Tensor:
        found = [self.local_logits(Analysed.of(example)) for example in batch.examples]
        scored = np.concatenate([rows + start for (rows, _), start in zip(found, batch.item_starts, strict=False)])
        logits = np.concatenate([own for _, own in found])
        everyone = np.full((len(members), logits.shape[1]), -LARGEST_LOGIT, np.float32)
        keys = (np.ravel_multi_index(own.T, [len(batch.items) or 1] * own.shape[1]) for own in (members, scored))
        _, wanted, known = np.intersect1d(*keys, assume_unique=True, return_indices=True)  # type: ignore[call-overload]
        everyone[wanted] = logits[known].clip(-LARGEST_LOGIT, LARGEST_LOGIT)
        return batch.tensor(everyone)
