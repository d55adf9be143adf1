"""A network that ranks, trained by the likelihood of a list's good rows under a softmax."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor, nn

from domiknows_lite.grounding.arrays import offsets, ranges
from domiknows_lite.learning.loop import Position, Updater, epochs_for, train_steps
from domiknows_lite.learning.optimizers import adam
from domiknows_lite.learning.schedules import linear
from domiknows_lite.methods.coreference.ranking.base import Lists, Rank, Ranker, RankerSettings
from domiknows_lite.methods.search.beam import top_of_each
from domiknows_lite.util.errors import InputError

_VALUES = 32
_LISTS_A_STEP, _LEAST_STEPS = 128, 60
_RATE, _WARMUP, _DECAY, _DROPOUT = 0.003, 0.05, 0.05, 0.1
_CONTENDERS = 6
"""Every row is scored, but the gradient is taken only for this many of each list: the good and the highest."""
_ROWS_AT_ONCE = 8192


class NeuralRanker(Ranker):
    def _fitted(self, lists: Lists, settings: RankerSettings) -> tuple[bytes, float]:
        updater = _RankerUpdater(lists, settings)
        losses = [loss for _, loss in train_steps(updater, "ranking")]
        return save(updater.network.state_dict()), sum(losses[-updater.steps_per_epoch :])

    def _load(self, model: bytes) -> Rank:
        try:
            weights = load(model)
            rows, hidden = weights["table"].shape
            with torch.random.fork_rng([]):
                network = _Network(rows // _VALUES, hidden)
            network.load_state_dict(weights)
        except (SafetensorError, KeyError, RuntimeError) as error:
            raise InputError(f"the saved ranker is damaged, or is of another sort ({error})") from None
        return network.scores


class _RankerUpdater(Updater):
    """A batch is the numbers of some lists."""

    def __init__(self, lists: Lists, settings: RankerSettings) -> None:
        self._lists, self.network = lists, _Network(lists.features.shape[1], settings.hidden)
        self._within = settings.within
        self._optimizer = adam([{"params": list(self.network.parameters())}], _RATE, _DECAY)
        self.steps_per_epoch = -(-len(lists.counts) // _LISTS_A_STEP)
        self.epochs = epochs_for(settings.epochs, _LEAST_STEPS, self.steps_per_epoch)

    def batches(self, epoch: int) -> list[np.ndarray]:
        return np.array_split(np.random.permutation(len(self._lists.counts)), self.steps_per_epoch)

    def update(self, batch: np.ndarray, position: Position) -> float:
        self._optimizer.param_groups[0]["lr"] = _RATE * linear(_WARMUP)(position.done, position.epoch)
        loss = _loss(self.network, self._lists, batch, self._within)
        self._optimizer.zero_grad()
        (loss / len(batch)).backward()
        self._optimizer.step()
        return loss.item()


class _Network(nn.Module):
    """Each value of each feature has a vector of its own, and their sum is the first hidden layer."""

    def __init__(self, features: int, hidden: int) -> None:
        super().__init__()
        self._starts = torch.arange(features, dtype=torch.int32) * _VALUES
        self.table = nn.Parameter(0.05 * torch.randn(features * _VALUES, hidden))
        second = -(-hidden // 2)
        self.top = nn.Sequential(
            nn.ReLU(), nn.Dropout(_DROPOUT), nn.Linear(hidden, second), nn.ReLU(), nn.Linear(second, 1)
        )

    def forward(self, features: np.ndarray) -> Tensor:
        return self.top(_Sum.apply(self.table, torch.from_numpy(features).int().add_(self._starts)))[:, 0]

    @torch.no_grad()
    def scores(self, features: np.ndarray) -> np.ndarray:
        if self.training:
            self.eval()
        starts = range(0, len(features), _ROWS_AT_ONCE)
        return np.concatenate([self(features[start : start + _ROWS_AT_ONCE]).numpy() for start in starts])


class _Sum(torch.autograd.Function):
    """`embedding_bag`, whose own backward pass is several times slower than a second one over the transpose."""

    @staticmethod
    def forward(context: Any, table: Tensor, places: Tensor) -> Tensor:
        context.places, context.size = places, len(table)
        return nn.functional.embedding_bag(places, table.detach(), mode="sum")

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        flat = context.places.numpy().ravel().astype(np.min_scalar_type(context.size))
        users = torch.from_numpy(flat.argsort(kind="stable") // context.places.shape[1])
        starts = torch.from_numpy(offsets(np.bincount(flat, minlength=context.size))[:-1])
        return nn.functional.embedding_bag(users, gradients[0].contiguous(), starts, mode="sum"), None


def _loss(network: _Network, lists: Lists, batch: np.ndarray, within: int) -> Tensor:
    """The `within - 1` highest bad rows may outrank the good one for free: the top-k entropy of Lapin et al. (2016)."""
    owner, rows = ranges(lists.starts[batch], lists.counts[batch])
    if within > 1:
        bad = np.flatnonzero(~lists.good[rows])
        free = bad[top_of_each(owner[bad], network.scores(lists.features[rows])[bad], within - 1)]
        owner, rows = np.delete(owner, free), np.delete(rows, free)
    if lists.counts[batch].max() > _CONTENDERS:
        kept = top_of_each(owner, np.where(lists.good[rows], np.inf, network.scores(lists.features[rows])), _CONTENDERS)
        owner, rows = owner[kept], rows[kept]
    places = owner, np.arange(len(owner)) - owner.searchsorted(owner)
    scores, good = torch.full((len(batch), _CONTENDERS), -torch.inf), np.zeros((len(batch), _CONTENDERS), bool)
    scores[places], good[places] = network.train()(lists.features[rows]), lists.good[rows]
    return (scores.logsumexp(1) - scores.masked_fill(torch.from_numpy(~good), -torch.inf).logsumexp(1)).sum()
