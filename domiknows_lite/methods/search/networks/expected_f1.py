"""The expected F1 of a set of labels when labels depend on each other (Dembczyński et al., 2011).

It needs only each label's probability and, given that the label is true, the distribution of the true set's size.
"""

from __future__ import annotations

import torch
from torch import Tensor, nn

from domiknows_lite.learning.base import Setup
from domiknows_lite.learning.dropout import Dropout
from domiknows_lite.methods.search.networks.accuracy import Accuracy
from domiknows_lite.methods.search.networks.base import Energy, OutputScorer
from domiknows_lite.methods.search.networks.outputs import Outputs

_RATE_MULTIPLIER = 4.0
"""The weights start at zero, and have only the few steps of a second stage to grow."""


class ExpectedF1(OutputScorer):
    """The energy is the whole score. Sizes are learned from the concept and the item's probabilities."""

    def __init__(self, setup: Setup, most: int, hidden: int, dropout: float) -> None:
        super().__init__(dimensions=0, reach=0, starts_from_overlap=True)
        self._initial[:2] = 0.0, 0.0
        self.dials.requires_grad_(False)
        concepts = len(setup.schema.names[0])
        self.of_item = nn.Sequential(nn.Linear(concepts, hidden), nn.ReLU(), Dropout(dropout), nn.Linear(hidden, most))
        self.of_concept, self.of_total = nn.Parameter(torch.zeros(concepts, most)), nn.Linear(2, most)
        for weights in (*self.of_item[-1].parameters(), *self.of_total.parameters()):
            nn.init.zeros_(weights)

    def energy(self, outputs: Outputs) -> Energy:
        chances = outputs.of_items(outputs.probabilities * outputs.open)
        total = chances.sum(dim=(1, 2), keepdim=True).clamp(min=1e-3).log().expand_as(chances)
        logits = self.of_item(chances)[:, :, None] + self.of_concept + self.of_total(torch.stack([total, chances], 3))
        return _SizeEnergy(outputs, chances.flatten(1), (_RATE_MULTIPLIER * logits).log_softmax(dim=3).flatten(1, 2))


class _SizeEnergy(Energy):
    def __init__(self, outputs: Outputs, chances: Tensor, log_sizes: Tensor) -> None:
        """`log_sizes[example, place, s]` is the log-probability of s + 1 true labels, given that the place is one."""
        self._log_sizes, self._joint = log_sizes, chances[..., None] * log_sizes.exp()
        self._sizes = torch.arange(1.0, log_sizes.shape[2] + 1, device=chances.device)
        super().__init__(outputs, self._expected, self._joint[0].numel())

    def _expected(self, example: Tensor, output: Tensor) -> Tensor:
        """Scaled as the overlap of the other networks is."""
        outputs = self._outputs
        chosen = (output * outputs.open[example])[:, : outputs.layout.item_places]
        by_size = (chosen[:, None] @ self._joint.index_select(0, example))[:, 0]
        return 8 * outputs.size[example] * (by_size / (self._sizes + chosen.sum(dim=1, keepdim=True))).sum(dim=1)

    def own_loss(self, accuracy: Accuracy) -> Tensor:
        true = accuracy.true[:, : self._outputs.layout.item_places]
        size = (true.sum(dim=1).long() - 1).clamp(0, len(self._sizes) - 1)
        return -(self._log_sizes[torch.arange(len(size)), :, size] * true).sum()
