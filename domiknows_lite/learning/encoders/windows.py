"""Runs a Hugging Face model over texts of any length, and returns a vector per word."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from domiknows_lite.grounding.arrays import offsets
from domiknows_lite.learning.encoders.hidden_states import Read, model_output
from domiknows_lite.learning.pretrained import positions_of

_PIECES_AT_ONCE = 1024
_LONGEST_WINDOW = 512


class Window(NamedTuple):
    """The model reads the pieces from `start` to `end`, and its vectors are used from `first` to `last`."""

    start: int
    end: int
    first: int
    last: int


def windows(length: int, size: int) -> Iterator[Window]:
    """Overlapping windows that use each piece once, with a quarter of a window's context on each side."""
    first, margin = 0, size // 4
    while first < length:
        start = max(min(first - margin, length - size), 0)
        end = min(start + size, length)
        last = length if end == length else end - margin
        yield Window(start, end, first, last)
        first = last


class WordVectors(nn.Module):
    """A word is the mean of its pieces, and a word with none is zero."""

    def __init__(self, model: Any, tokenizer: Any, read: Read = model_output) -> None:
        super().__init__()
        self.model, self._tokenizer, self.read = model, tokenizer, read
        probe = tokenizer("a", return_special_tokens_mask=True)
        ids, special = probe["input_ids"], probe["special_tokens_mask"]
        self._before, self._after = ids[: special.index(0)], ids[len(ids) - special[::-1].index(0) :]
        positions = positions_of(model) or _LONGEST_WINDOW
        # Some models keep two positions for padding, and say so only through their tokenizer.
        longest = tokenizer.model_max_length if 0 < tokenizer.model_max_length <= positions else positions - 2
        self._size = min(longest, _LONGEST_WINDOW) - len(self._before) - len(self._after)
        if self._size < 1:
            raise ValueError(f"it reads {longest} pieces at once, which leaves no room for a word")

    def forward(self, texts: Sequence[Sequence[str]]) -> Tensor:
        """The words of all the texts, laid end to end."""
        word_starts = offsets([len(words) for words in texts])
        total = torch.zeros(word_starts[-1], self.model.config.hidden_size, device=self.model.device)
        counts = np.zeros(word_starts[-1], np.float32)
        tensor = partial(torch.as_tensor, device=total.device)
        for group in _by_length(list(self._windows(texts, word_starts))):
            longest = len(group[-1][0])
            ids, owners = np.full((2, len(group), longest), [[[self._tokenizer.pad_token_id or 0]], [[-1]]])
            for row, (pieces, words) in enumerate(group):
                ids[row, : len(pieces)], owners[row, : len(pieces)] = pieces, words
            mask = np.arange(longest) < np.array([len(pieces) for pieces, _ in group])[:, None]
            hidden = self.read(self.model, input_ids=tensor(ids), attention_mask=tensor(mask).long())
            total = total.index_add(0, tensor(owners[owners >= 0]), hidden[tensor(owners >= 0)].float())
            np.add.at(counts, owners[owners >= 0], 1)
        return total / tensor(np.maximum(counts, 1)[:, None])

    def _windows(
        self, texts: Sequence[Sequence[str]], word_starts: np.ndarray
    ) -> Iterator[tuple[list[int], np.ndarray]]:
        """Each window's pieces, and the word that takes each piece's vector, or -1."""
        split = self._split_texts if self._tokenizer.is_fast else self._split_words
        for (ids, in_text), first_word in zip(split(texts), word_starts, strict=False):
            owners = in_text + first_word
            for start, end, first, last in windows(len(ids), self._size):
                pieces = [*self._before, *ids[start:end], *self._after]
                used = np.full(len(pieces), -1)
                used[len(self._before) + first - start :][: last - first] = owners[first:last]
                yield pieces, used

    def _split_texts(self, texts: Sequence[Sequence[str]]) -> Iterator[tuple[list[int], np.ndarray]]:
        """Each text's pieces, and the word of each."""
        joined = [" ".join(words) for words in texts]
        options = {"add_special_tokens": False, "return_offsets_mapping": True, "truncation": False, "verbose": False}
        found = self._tokenizer(joined, split_special_tokens=True, **options)
        for words, ids, places in zip(texts, found["input_ids"], found["offset_mapping"], strict=True):
            ends = np.cumsum([len(word) + 1 for word in words]) - 1
            yield ids, ends.searchsorted([end for _, end in places])

    def _split_words(self, texts: Sequence[Sequence[str]]) -> Iterator[tuple[list[int], np.ndarray]]:
        """The same by a tokenizer that gives no offsets, such as BERTweet's. It gets each word with its space."""
        for words in texts:
            spaced = (" " * bool(place) + word for place, word in enumerate(words))
            by_word = [self._tokenizer.tokenize(word, split_special_tokens=True) for word in spaced]
            ids = self._tokenizer.convert_tokens_to_ids([piece for pieces in by_word for piece in pieces])
            yield ids, np.arange(len(words)).repeat([len(pieces) for pieces in by_word])


def _by_length(found: list[tuple[list[int], np.ndarray]]) -> Iterator[list[tuple[list[int], np.ndarray]]]:
    """Groups of like length, so that little of the model's work is padding."""
    group: list[tuple[list[int], np.ndarray]] = []
    for window in sorted(found, key=lambda window: len(window[0])):
        size = len(window[0])
        if group and (size * (len(group) + 1) > _PIECES_AT_ONCE or size > 1.25 * len(group[0][0]) + 4):
            yield group
            group = []
        group.append(window)
    if group:
        yield group
