"""`similarity`: the cosine between the vectors of an item and of a description."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
import torch

from domiknows_lite.learning.base import Setup, Task
from domiknows_lite.learning.encoders.transformer import encoder_origin
from domiknows_lite.learning.encoders.windows import WordVectors
from domiknows_lite.learning.pretrained import Pretrained
from domiknows_lite.methods.zero_shot.calibration import adapt
from domiknows_lite.methods.zero_shot.calls import CachedModel, Call, by_length
from domiknows_lite.methods.zero_shot.learner import ZeroShotLearner
from domiknows_lite.methods.zero_shot.skipping import Decision
from domiknows_lite.methods.zero_shot.wording import Subject

_SCALE, _EVEN = 20.0, 0.3
"""Sentence encoders are commonly trained on cosines times 20. Without data, 0.3 is taken for an even chance."""


class _Embedder(CachedModel):
    """A call is the words of a text. It shares its cache with a frozen `transformer` of the same model."""

    def __init__(self, setup: Setup, name: str) -> None:
        self._pretrained = Pretrained(setup, name, partial(encoder_origin, name, None))
        super().__init__(name, [self._pretrained.origin, None], self._pretrained.origin["width"])

    @cached_property
    def _loaded(self) -> WordVectors:
        with self._pretrained.explaining():
            return WordVectors(*self._pretrained.load("AutoModel")).eval()

    def _results(self, calls: Sequence[Call]) -> Iterator[tuple[Sequence[Call], np.ndarray]]:
        for batch in by_length(calls):
            with torch.inference_mode():
                vectors = self._loaded.to(self.device)(batch).cpu().numpy()
            yield batch, vectors


class Similarity(ZeroShotLearner):
    """An item is the mean of its words in their sentence and alone. A tuple is its sentence."""

    has_zero, adapter = False, staticmethod(adapt)

    def __init__(self, setup: Setup, task: Task, model: str, **options: Any) -> None:
        super().__init__(setup, task, skip=False, **options)
        self.model = _Embedder(setup, model)

    def calls(self, subject: Subject, decision: Decision) -> list[Call]:
        meanings = [self.wordings[place].option(subject) for place in decision.places]
        if self.task.arity:
            return list(map(_words, (*meanings, subject.context)))
        return [*map(_words, (*meanings, subject.names[0])), tuple(subject.text.words) or ("",)]

    def scores(self, subject: Subject, decision: Decision, results: Sequence[np.ndarray]) -> Any:
        count = len(decision.places)
        vector = _direction(results[count])
        if not self.task.arity:
            vector = _direction(vector + _direction(results[-1][slice(*subject.text.spans[subject.items[0]])]))
        return [_SCALE * (_direction(meaning) @ vector - _EVEN) for meaning in results[:count]]


def _words(text: str) -> Call:
    return tuple(text.split()) or ("",)


def _direction(vectors: np.ndarray) -> np.ndarray:
    total = vectors.sum(axis=0) if vectors.ndim > 1 else vectors
    return total / max(float(np.sqrt(total @ total)), 1e-9)
