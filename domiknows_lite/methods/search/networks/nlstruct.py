"""NLStruct: a nonlinear top over unary and pairwise scores."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from domiknows_lite.learning.base import Setup
from domiknows_lite.methods.search.networks.base import Energy, OutputScorer
from domiknows_lite.methods.search.networks.outputs import Outputs

_DIMENSIONS = {"labels": 0, "neighbours": 1, "pixels": 2}


class NlStruct(OutputScorer):
    """The top reads, for each concept, the sum of its unary scores and the sum of its pairwise ones.

    A pair is two `labels` of an item, an item and the next, or a pixel and the one to its right or below it.
    """

    def __init__(self, setup: Setup, pairs: str, hidden: int, rank: int) -> None:
        super().__init__(_DIMENSIONS[pairs], 1, starts_from_overlap=pairs == "labels")
        concepts, directions = len(setup.schema.names[0]), max(self.dimensions, 1)
        self.first = nn.Parameter(torch.randn(directions, concepts, rank) * rank**-0.5)
        self.second = nn.Parameter(torch.zeros(directions, rank, concepts))
        self.top = nn.Sequential(nn.Linear(2 * concepts, hidden), nn.Softplus(), nn.Linear(hidden, 1, bias=False))
        nn.init.zeros_(self.top.get_parameter("2.weight"))

    def energy(self, outputs: Outputs) -> Energy:
        logits, shape = outputs.of_items(outputs.logits), outputs.shape(self.dimensions)

        def total(example: Tensor, output: Tensor) -> Tensor:
            labels, size = outputs.of_items(output), outputs.size[example]
            unary = (labels * logits.index_select(0, example)).sum(dim=1)
            pairwise = self._pairwise(labels.unflatten(1, shape))
            return pairwise.sum(dim=1) + size * self.top(torch.cat([unary, pairwise], dim=1) / size[:, None])[:, 0]

        return Energy(outputs, total, outputs.most_items * (3 * outputs.concepts + self.first.shape[2]))

    def _pairwise(self, grid: Tensor) -> Tensor:
        """From `[outputs, rows, columns, concepts]` to `[outputs, concepts]`."""
        sides = [(grid[:, :, :-1], grid[:, :, 1:]), (grid[:, :-1], grid[:, 1:])] if self.dimensions else [(grid, grid)]
        scores = (
            (torch.linalg.multi_dot([one.flatten(0, 2), first, second]).view_as(other) * other).sum(dim=(1, 2))
            for (one, other), first, second in zip(sides, self.first, self.second, strict=False)
        )
        return torch.stack(list(scores)).sum(dim=0)
