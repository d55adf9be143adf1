"""Word vectors learned from the training data alone, with no download."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain

import numpy as np
import torch
from torch import nn

from domiknows_lite.data.example import Example
from domiknows_lite.grounding.arrays import offsets
from domiknows_lite.learning.base import Batch, Encoded, Encoder, Setup, spans_of, words_of
from domiknows_lite.util.errors import InputError

_MOST_ENTRIES = 50_000
_SHAPES = str.maketrans("0123456789", "0" * 10)


class Embedding(Encoder):
    """A word is the mean of its spelling, shape, prefix and suffixes, so an unseen word still has a vector.

    With `of`, it is a vector for each value of that attribute of the items.
    """

    def __init__(self, setup: Setup, width: int, of: str | None, dropout: float) -> None:
        super().__init__()
        self.width, self.word_width, self._of, self._dropout = width, None if of else width, of, dropout
        self._number = {entry: number for number, entry in enumerate(setup.from_data(self._vocabulary))}
        self._lookup = lru_cache(maxsize=200_000)(self._numbers)
        self.vectors = nn.EmbeddingBag(len(self._number), width, mode="sum")

    def _values(self, example: Example) -> list[str]:
        return [str(item.get(self._of)) for item in example.items] if self._of else words_of(example)

    def _entries(self, value: str) -> list[str]:
        return [value] if self._of else [entry for word in value.split() or [""] for entry in _word_entries(word)]

    def _vocabulary(self, examples: Sequence[Example]) -> list[str]:
        if self._of and not any(self._of in item for example in examples for item in example.items):
            raise InputError(f"no training item has the attribute `{self._of}`")
        counts: Counter[str] = Counter()
        for value, times in Counter(chain.from_iterable(map(self._values, examples))).items():
            for entry in self._entries(value):
                counts[entry] += times
        return [entry for entry, _ in counts.most_common(_MOST_ENTRIES)]

    def _numbers(self, value: str) -> list[int]:
        return [self._number[entry] for entry in self._entries(value) if entry in self._number]

    def prepare(self, examples: Sequence[Example]) -> None:
        if self._of and not any(self._of in item for example in examples for item in example.items):
            for example in (example for example in examples if example.items):
                raise example.error(f"no item has the attribute `{self._of}`, which the program's encoder reads")
        for example in () if self._of else examples:
            words_of(example), spans_of(example)

    def forward(self, batch: Batch) -> Encoded:
        bags = [self._lookup(value) for example in batch.examples for value in self._values(example)]
        sizes = np.fromiter(map(len, bags), np.intp, len(bags))
        weights = batch.tensor(np.float32(np.maximum(sizes, 1) ** -0.5).repeat(sizes))
        # Dropping entries in training prepares the network for words that it has not seen.
        weights = nn.functional.dropout(weights, self._dropout, self.training)
        numbers = torch.tensor(list(chain.from_iterable(bags)), dtype=torch.long, device=batch.device)
        vectors = self.vectors(numbers, batch.tensor(offsets(sizes)[:-1]), weights)
        return Encoded(vectors) if self._of else batch.on_items(vectors)


def _word_entries(word: str) -> list[str]:
    lower = word.lower()
    shape = re.sub(r"(.)\1+", r"\1\1", "".join("A" if c.isupper() else "a" if c.isalpha() else c for c in word))
    return [f"w {lower}", f"s {shape.translate(_SHAPES)}", f"p {lower[:3]}", f"2 {lower[-2:]}", f"3 {lower[-3:]}"]
