"""Coarse-to-fine scores of antecedents (Lee et al., 2018), from the vectors of a text's words."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from domiknows_lite.grounding.arrays import ranges
from domiknows_lite.learning.dropout import Dropout
from domiknows_lite.methods.coreference.neural.traits import VALUES, Traits, trait_counts

NO_ANTECEDENT = -1e4
"""The score of a pair that is not considered. It leaves gradients finite."""
_WIDTH, _BILINEAR_HEADS, _HEAD_WIDTH, _COSINE_HEADS, _COSINE_SCALE = 256, 8, 32, 4, 5
_WORDS_FOR_HEAD = 12


class Antecedents(NamedTuple):
    """By later mention: the log-odds of antecedents against having none."""

    coarse: Tensor
    """For every mention."""
    kept: Tensor
    fine: Tensor
    """For the `kept` ones."""


class AntecedentScorer(nn.Module):
    """A mention is its first word, its last, and a head word that attention finds. Every pair gets some similarities
    of these, which choose the `most` antecedents that a network then scores.
    """

    def __init__(self, word_width: int, english: bool, most: int, hidden: int, dropout: float) -> None:
        super().__init__()
        self._most, self.dropout = most, Dropout(dropout)
        of_mentions, of_pairs = trait_counts(english)
        similarities = _BILINEAR_HEADS + _COSINE_HEADS
        self.attention = nn.Linear(word_width, 1)
        self.words, self.mention_traits = nn.Linear(3 * word_width, _WIDTH), _Embedded(of_mentions, _WIDTH)
        self.mention = nn.Sequential(nn.GELU(), nn.LayerNorm(_WIDTH), Dropout(dropout))
        self.bilinear = nn.Linear(_WIDTH, 2 * _BILINEAR_HEADS * _HEAD_WIDTH)
        self.cosine = nn.Parameter(1 + 0.3 * torch.randn(_COSINE_HEADS, 1, word_width))
        self.coarse, self.coarse_traits = nn.Linear(similarities, 1), nn.Parameter(torch.zeros(VALUES))
        self.sides, self.similarities = nn.Linear(_WIDTH, 4 * hidden), nn.Linear(similarities, hidden)
        self.pair_traits = _Embedded(of_pairs, hidden)
        self.fine = nn.Sequential(nn.ReLU(), nn.Linear(hidden, hidden), nn.ReLU(), nn.Linear(hidden, 1))
        self.none = nn.Sequential(nn.Linear(_WIDTH, hidden), nn.ReLU(), nn.Linear(hidden, 2))

    def forward(
        self, words: Tensor, spans: np.ndarray, traits: Traits, first: int, kept: Tensor | None = None
    ) -> Antecedents:
        """For the mentions from `first` on, at these spans of `words`. `kept` takes the place of the coarse choice."""

        def tensor(array: np.ndarray) -> Tensor:
            return torch.from_numpy(np.ascontiguousarray(array)).to(words.device)

        heads, edges = self._heads(words, spans, tensor), words.index_select(0, tensor((spans - [0, 1]).ravel()))
        vectors = self.words(torch.cat([self.dropout(edges.view(len(spans), -1)), heads], dim=1))
        mentions = self.mention(vectors + self.mention_traits(tensor(traits.of_mentions())))
        similarities = self._similarities(mentions, heads, first)
        later, earlier = np.arange(first, len(spans))[:, None], np.arange(len(spans))
        coarse = self.coarse(similarities)[..., 0] + self.coarse_traits[tensor(traits.of_any_pairs(later, earlier))]
        coarse = coarse.float().masked_fill(tensor(earlier >= later), NO_ANTECEDENT)
        kept = coarse.topk(min(self._most, len(spans)), dim=1).indices if kept is None else kept
        best = coarse.gather(1, kept)

        is_earlier = (kept < tensor(later)).cpu().numpy()
        rows, columns = np.broadcast_to(later, kept.shape), np.where(is_earlier, kept.cpu().numpy(), 0)
        of_later, of_earlier = self.sides(mentions).chunk(2, dim=1)
        (one, factor), (other, cofactor) = of_later[first:, None].chunk(2, dim=2), of_earlier[kept].chunk(2, dim=2)
        hidden = one + other + factor * cofactor
        hidden = hidden + self.similarities(
            similarities.gather(1, kept[..., None].expand(-1, -1, similarities.shape[2]))
        )
        hidden = hidden + self.pair_traits(tensor(traits.of_pairs(rows.ravel(), columns.ravel()))).view_as(hidden)
        fine_none, coarse_none = self.none(mentions[first:]).float().chunk(2, dim=1)
        return Antecedents(coarse - coarse_none, kept, best + self.fine(hidden)[..., 0].float() - fine_none)

    def _heads(self, words: Tensor, spans: np.ndarray, tensor: Callable[[np.ndarray], Tensor]) -> Tensor:
        owners, places = ranges(spans[:, 0], np.minimum(spans[:, 1] - spans[:, 0], _WORDS_FOR_HEAD))
        inside, cells = (
            self.dropout(words.index_select(0, tensor(places))),
            (tensor(owners), tensor(places - spans[owners, 0])),
        )
        logits = inside.new_full((len(spans), _WORDS_FOR_HEAD), -torch.inf, dtype=torch.float32)
        shares = logits.index_put(cells, self.attention(inside)[:, 0].float()).softmax(dim=1)[cells]
        return shares.new_zeros(len(spans), words.shape[1]).index_add(0, cells[0], inside * shares[:, None])

    def _similarities(self, mentions: Tensor, heads: Tensor, first: int) -> Tensor:
        """By later mention, earlier mention and head. Weighted cosines of head words need no training to be of use."""
        queries, keys = self.bilinear(mentions).view(len(mentions), 2, _BILINEAR_HEADS, -1).permute(1, 2, 0, 3)
        units = nn.functional.normalize(heads, dim=1)
        bilinear, cosines = queries[:, first:] @ keys.mT / _HEAD_WIDTH**0.5, (units[first:] * self.cosine) @ units.T
        return torch.cat([bilinear, _COSINE_SCALE * cosines]).permute(1, 2, 0)


class _Embedded(nn.Module):
    """The sum of a vector for each trait's value."""

    def __init__(self, traits: int, width: int) -> None:
        super().__init__()
        self.table = nn.Parameter(0.05 * torch.randn(traits * VALUES, width))

    def forward(self, traits: Tensor) -> Tensor:
        places = traits + VALUES * torch.arange(traits.shape[1], device=traits.device)
        return nn.functional.embedding_bag(places, self.table, mode="sum")
