"""Calls of a pretrained model, each made once and kept on disk."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch

from domiknows_lite.learning.encoders.vector_cache import VectorCache
from domiknows_lite.util.progress import progress_bar

Call = tuple[str, ...]
"""All that a model is given. Its result has a row for each of these texts."""

_CHARACTERS_AT_ONCE, _MOST_AT_ONCE = 6000, 64


class CachedModel:
    """A subclass gives `_results`. `identity` is all else that they depend on, and `made` counts the new calls."""

    device = torch.device("cpu")

    def __init__(self, name: str, identity: object, width: int = 1) -> None:
        self.name, self.made, self._cache = name, 0, VectorCache(identity, width)

    def _results(self, calls: Sequence[Call]) -> Iterator[tuple[Sequence[Call], np.ndarray]]:
        """Some of the calls at a time, with their rows laid end to end."""
        raise NotImplementedError

    @cached_property
    def _loaded(self) -> Any:
        """What a subclass runs on this machine. Loading it refuses a model whose weights are not all there."""
        return None

    def missing(self, calls: Sequence[Call]) -> list[Call]:
        return list(map(tuple, self._cache.missing(calls)))

    def make(self, calls: Sequence[Call]) -> None:
        if missing := self.missing(calls):
            with progress_bar(self.name, len(missing), "call", delay=1) as bar:
                for some, rows in self._results(missing):
                    self._cache.store(some, rows)
                    self.made += len(some)
                    bar.update(len(some))

    def results(self, calls: Sequence[Call]) -> list[np.ndarray]:
        """Always as the cache rounds them, so that a second run equals the first."""
        if calls:
            self._cache.checked(lambda: self._loaded is not None)
        self.make(calls)
        ends = np.cumsum([len(call) for call in calls])
        return np.split(self._cache.load(calls).astype(np.float32), ends[:-1]) if calls else []


def by_length(calls: Sequence[Call]) -> Iterator[list[Call]]:
    """Batches of like length, so that little of a model's work is padding."""
    batch: list[Call] = []
    for size, call in sorted((sum(map(len, call)), call) for call in calls):
        if batch and (size * len(batch) >= _CHARACTERS_AT_ONCE or len(batch) == _MOST_AT_ONCE):
            yield batch
            batch = []
        batch.append(call)
    if batch:
        yield batch
