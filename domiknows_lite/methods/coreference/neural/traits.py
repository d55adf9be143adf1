"""Small numbers about mentions and pairs, which a network embeds. None of them comes from a parse."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from domiknows_lite.data.example import Example
from domiknows_lite.methods.coreference.features.document import codes
from domiknows_lite.methods.coreference.features.mentions import Mentions, bucket
from domiknows_lite.methods.coreference.features.pairs import pair_traits
from domiknows_lite.util.errors import Source

VALUES = 32
"""Every trait is below this."""


class Traits:
    """Of some mentions in the order of their text. `english` adds the hand-written features."""

    def __init__(self, words: Sequence[str], spans: np.ndarray, english: bool) -> None:
        self._start, self._end = spans.T
        self._texts = codes(" ".join(words[start:end]).casefold() for start, end in spans.tolist())
        self._mentions = None
        if english:
            items = [{"id": place, "start": start, "end": end} for place, (start, end) in enumerate(spans.tolist())]
            self._mentions = Mentions(Example({"tokens": list(words), "items": items}, Source("")))

    def of_mentions(self) -> np.ndarray:
        traits = list(self._mentions.traits.values()) if self._mentions else [bucket(self._end - self._start)]
        return np.stack(traits, axis=1)

    def of_any_pairs(self, later: np.ndarray, earlier: np.ndarray) -> np.ndarray:
        """One number for each pair, which is cheap enough for all: whether the texts match, and their distance."""
        return 2 * bucket(np.maximum(later - earlier, 0)) + (self._texts[later] == self._texts[earlier])

    def of_pairs(self, later: np.ndarray, earlier: np.ndarray) -> np.ndarray:
        gap, is_nested = self._start[later] - self._end[earlier], self._end[later] <= self._end[earlier]
        traits = [self.of_any_pairs(later, earlier), np.where(is_nested, 0, 1 + bucket(np.maximum(gap, 0)))]
        return np.stack([*traits, *(pair_traits(self._mentions, later, earlier).values() if self._mentions else ())], 1)


def trait_counts(english: bool) -> tuple[int, int]:
    """How many a mention has, and how many a pair."""
    traits = Traits(["a", "b"], np.array([[0, 1], [1, 2]]), english)
    return traits.of_mentions().shape[1], traits.of_pairs(np.array([1]), np.array([0])).shape[1]
