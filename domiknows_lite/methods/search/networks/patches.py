"""Energies that sum a hidden layer over the labels around each item: of the item alone, in a row, or in an image."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor, nn

from domiknows_lite.grounding.arrays import run_heads
from domiknows_lite.learning.base import Encoder, Setup
from domiknows_lite.learning.dropout import Dropout
from domiknows_lite.methods.search.networks.base import Energy, OutputScorer
from domiknows_lite.methods.search.networks.outputs import Outputs
from domiknows_lite.methods.search.states import Moves, States


class ItemContext(nn.Module):
    """A hidden vector per item, from the learners' probabilities within `reach` of it and its encoding, if any."""

    def __init__(self, concepts: int, encoder: Encoder | None, hidden: int, dimensions: int, reach: int) -> None:
        super().__init__()
        self.encoder, self._dimensions = encoder, dimensions
        self.scores = window_layer(concepts, hidden, dimensions, reach)
        self.project = nn.Linear(encoder.width, hidden, bias=False) if encoder else None

    def forward(self, outputs: Outputs) -> Tensor:
        hidden = over_items(self.scores, outputs.of_items(outputs.probabilities), outputs.shape(self._dimensions))
        return hidden + self.project(outputs.encoded(self.encoder)) if self.encoder and self.project else hidden


class Patches(OutputScorer):
    """An energy that sums, over the items, one hidden layer on the input and on the patch of labels around each.

    Before its ReLU that layer is linear in the output, so a move is scored from only the patches that it touches.
    """

    def __init__(
        self, setup: Setup, encoder: Encoder | None, hidden: int, dropout: float, dimensions: int, reach: int
    ) -> None:
        super().__init__(dimensions, reach, starts_from_overlap=not dimensions)
        concepts = len(setup.schema.names[0])
        self.surroundings = ItemContext(concepts, encoder, hidden, dimensions, reach)
        self.labels = window_layer(concepts, hidden, dimensions, reach)
        self.dropout = Dropout(dropout)
        self.top = nn.Parameter(torch.zeros(hidden))

    def energy(self, outputs: Outputs) -> Energy:
        return _PatchEnergy(self, outputs)


class _PatchEnergy(Energy):
    def __init__(self, network: Patches, outputs: Outputs) -> None:
        self._layer, self._shape = network.labels, outputs.shape(network.dimensions)
        self._context = network.surroundings(outputs)
        # Hidden units are dropped for a whole example, so that its outputs stay comparable.
        self._top = network.dropout(network.top.expand(outputs.layout.examples, -1).contiguous())
        self._items = np.diff(outputs.scored.frame.items.starts)
        super().__init__(outputs, self._total, 2 * self._context[0].numel())
        self.floats_per_move = 2 * len(network.top) * self._layer.weight[0, 0].numel()

    def _hidden(self, example: Tensor, output: Tensor) -> Tensor:
        labels = self._outputs.of_items(output)
        return over_items(self._layer, labels, self._shape) + self._context.index_select(0, example)

    def _by_item(self, example: Tensor, hidden: Tensor) -> Tensor:
        real = self._outputs.of_items(self._outputs.given)[example, :, 0]
        return (hidden.relu() @ self._top[example, :, None])[:, :, 0] * real

    def _total(self, example: Tensor, output: Tensor) -> Tensor:
        return self._by_item(example, self._hidden(example, output)).sum(dim=1)

    def after(self, states: States, moves: Moves) -> Tensor:
        outputs, tensor = self._outputs, self._outputs.tensor
        hidden = self._hidden(tensor(states.example), outputs.floats(states.values))
        before = self._by_item(tensor(states.example), hidden)
        touched, weights, signs = self._touched(states, moves)
        heads = np.flatnonzero(run_heads(touched))
        move, item = np.divmod(touched[heads], outputs.most_items)
        table = self._layer.weight.permute(2, 3, 1, 0).flatten(0, 2).contiguous()
        change = nn.functional.embedding_bag(
            tensor(weights), table, tensor(heads), mode="sum", per_sample_weights=outputs.floats(signs)
        )
        patch = tensor(moves.parent[move] * outputs.most_items + item)
        units = (hidden.flatten(0, 1).index_select(0, patch) + change).relu_()
        now = torch.linalg.vecdot(units, self._top.index_select(0, tensor(states.example[moves.parent[move]])))
        totals = before.sum(dim=1).index_select(0, tensor(moves.parent))
        return totals.index_add(0, tensor(move), now - before.flatten().index_select(0, patch))

    def _touched(self, states: States, moves: Moves) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each patch that a change lies in, sorted: its move and item in one number, the weight, and the sign."""
        outputs, (rows, columns) = self._outputs, self._shape
        on_items = moves.place < outputs.layout.item_places
        move, (item, concept) = moves.owner[on_items], np.divmod(moves.place[on_items], outputs.concepts)
        height, width = self._layer.kernel_size
        down, across = np.divmod(np.arange(height * width), width)
        row, column = item[:, None] // columns - down + height // 2, item[:, None] % columns - across + width // 2
        centre = row * columns + column
        inside = (row >= 0) & (row < rows) & (column >= 0) & (column < columns)
        change, offset = (inside & (centre < self._items[states.example[moves.parent[move]], None])).nonzero()
        touched = move[change] * outputs.most_items + centre[change, offset]
        order = touched.argsort(kind="stable")
        change, offset = change[order], offset[order]
        return touched[order], offset * outputs.concepts + concept[change], 2.0 * moves.value[on_items][change] - 1


def window_layer(inputs: int, outputs: int, dimensions: int, reach: int) -> nn.Conv2d:
    """A convolution over the items within `reach`: none for 0 dimensions, along a row for 1, and a square for 2."""
    reaches = (reach if dimensions == 2 else 0, reach if dimensions else 0)
    return nn.Conv2d(inputs, outputs, (2 * reaches[0] + 1, 2 * reaches[1] + 1), padding=reaches)


def over_items(layer: nn.Conv2d, vectors: Tensor, shape: tuple[int, int]) -> Tensor:
    """From `[outputs, items, inputs]` to `[outputs, items, hidden]`."""
    if layer.kernel_size == (1, 1):
        return nn.functional.linear(vectors, layer.weight[:, :, 0, 0], layer.bias)
    return layer(vectors.unflatten(1, shape).permute(0, 3, 1, 2)).permute(0, 2, 3, 1).flatten(1, 2)


def label_set(setup: Setup, encoder: Encoder | None, hidden: int, dropout: float) -> Patches:
    return Patches(setup, encoder, hidden, dropout, dimensions=0, reach=0)


def sequence(setup: Setup, encoder: Encoder | None, hidden: int, dropout: float, reach: int) -> Patches:
    return Patches(setup, encoder, hidden, dropout, dimensions=1, reach=reach)


def image(setup: Setup, encoder: Encoder | None, hidden: int, dropout: float, reach: int) -> Patches:
    return Patches(setup, encoder, hidden, dropout, dimensions=2, reach=reach)
