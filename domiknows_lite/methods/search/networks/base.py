"""What every network of whole outputs shares: it starts from the learners' scores, and adds an energy of its own."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn

from domiknows_lite.learning.network import NotFinite
from domiknows_lite.methods.search.networks.outputs import Outputs
from domiknows_lite.methods.search.states import Moves, States

_FLOATS_AT_ONCE = 2_000_000
_PACE = 10.0
"""A few numbers set the scale of everything else, so they learn this much faster."""


class Energy:
    """A network's own term, for the inputs of one batch."""

    def __init__(self, outputs: Outputs, of: Callable[[Tensor, Tensor], Tensor], floats_per_state: int) -> None:
        """`of` takes the example of each output, and the outputs."""
        self._outputs, self.of = outputs, of
        self.floats_per_state = self.floats_per_move = floats_per_state

    def after(self, states: States, moves: Moves) -> Tensor:
        successors = moves.applied(states)
        return self.of(self._outputs.tensor(successors.example), self._outputs.floats(successors.values))


class OutputScorer(nn.Module):
    """The score adds three terms: the learners' log-odds of the output, its expected overlap with the truth, and an
    energy that starts at zero. So an untrained network is no worse a guide than the learners.
    """

    def __init__(self, dimensions: int, reach: int, starts_from_overlap: bool) -> None:
        """The items lie in so many `dimensions`, and the energy ties each to those within `reach`."""
        super().__init__()
        self.dimensions, self.reach, self.starts_from_overlap = dimensions, reach, starts_from_overlap
        self._first = [float(not starts_from_overlap), float(starts_from_overlap), 1.0, 0.0, 0.0, 0.0, 1.0, 0.0]
        self.dials = nn.Parameter(torch.zeros(len(self._first)))

    def energy(self, outputs: Outputs) -> Energy:
        raise NotImplementedError

    def given(self, outputs: Outputs) -> Judge:
        return Judge(outputs, self.energy(outputs), *(self.dials.new_tensor(self._first) + _PACE * self.dials))


@dataclass
class Judge:
    """A network with the inputs of one batch. It is a `Scorer` for the search, and differentiable for training."""

    outputs: Outputs
    energy: Energy
    local_weight: Tensor
    overlap_weight: Tensor
    sharpness: Tensor
    bias: Tensor
    log_slope: Tensor
    offset: Tensor
    sureness_weight: Tensor
    log_padding: Tensor

    def __post_init__(self) -> None:
        outputs = self.outputs
        chances = outputs.relaxed(self.sharpness * outputs.unshifted + self.bias) * outputs.open
        self._addends = torch.stack([outputs.logits, chances, outputs.open], dim=2)
        self._expected = chances.sum(dim=1) + 0.1 * self.log_padding.exp()

    def values(self, example: Tensor, output: Tensor) -> Tensor:
        """The scores of outputs that may lie between 0 and 1."""
        return self._from_sums(example, self._sums(example, output)) + self.energy.of(example, output)

    def of_each(self, output: Tensor) -> Tensor:
        """For one output per example."""
        return self.values(torch.arange(len(output), device=output.device), output)

    def values_of(self, states: States) -> Tensor:
        return self.values(self.outputs.tensor(states.example), self.outputs.floats(states.values))

    def values_after(self, states: States, moves: Moves) -> Tensor:
        outputs = self.outputs
        example, parent = outputs.tensor(states.example), outputs.tensor(moves.parent)
        cells = states.example[moves.parent[moves.owner]] * outputs.layout.places + moves.place
        steps = self._addends.flatten(0, 1).index_select(0, outputs.tensor(cells))
        sums = self._sums(example, outputs.floats(states.values)).index_select(0, parent)
        sums = sums.index_add(0, outputs.tensor(moves.owner), steps * outputs.floats(2.0 * moves.value - 1)[:, None])
        return self._from_sums(example[parent], sums) + self.energy.after(states, moves)

    def accuracy_logits(self, example: Tensor, values: Tensor) -> Tensor:
        """Scores as the log-odds of an accuracy. Within an example, the order stays."""
        anchor, level = self._anchors
        relative = (values - anchor[example]) / self.outputs.size[example]
        return self.log_slope.exp() * relative + level[example]

    @cached_property
    def _anchors(self) -> tuple[Tensor, Tensor]:
        """The score of the learners' own probabilities, and their accuracy, which is higher the surer they are."""
        chances = self.outputs.probabilities * self.outputs.open
        sureness = (chances * chances).sum(dim=1) / chances.sum(dim=1).clamp(min=1e-3)
        return self.of_each(self.outputs.probabilities), self.offset + self.sureness_weight * (4 * sureness - 2)

    def _sums(self, example: Tensor, output: Tensor) -> Tensor:
        return (output[:, None] @ self._addends.index_select(0, example))[:, 0]

    def _from_sums(self, example: Tensor, sums: Tensor) -> Tensor:
        local, shared, count = sums.unbind(dim=1)
        # F1 with the truth's expected size, scaled so that a flip moves it about as far as it does the log-odds.
        overlap = 8 * self.outputs.size[example] * shared / (count + self._expected[example])
        return self.local_weight * local + self.overlap_weight * overlap

    @torch.no_grad()
    def of_states(self, states: States) -> np.ndarray:
        pieces = _pieces(np.full(len(states), self.energy.floats_per_state + 3 * self.outputs.layout.places))
        return self._checked([self.values_of(states.take(np.arange(*piece))) for piece in pieces])

    @torch.no_grad()
    def of_moves(self, states: States, moves: Moves) -> np.ndarray:
        """The moves must be in their parents' order."""
        scores = []
        per_state = self.energy.floats_per_state + 3 * self.outputs.layout.places
        costs = self.energy.floats_per_move + per_state * (np.diff(moves.parent, prepend=-1) > 0)
        for piece in _pieces(costs):
            own = moves.take(np.arange(*piece))
            first, last = own.parent[[0, -1]]
            own = Moves(own.parent - first, own.sizes, own.place, own.value)
            scores.append(self.values_after(states.take(np.arange(first, last + 1)), own))
        return self._checked(scores)

    def _checked(self, pieces: list[Tensor]) -> np.ndarray:
        scores = torch.cat(pieces).double().cpu().numpy() if pieces else np.empty(0)
        if not np.isfinite(scores).all():
            source = self.outputs.batch.examples[0].source
            raise NotFinite(f"a whole output got the score {scores[~np.isfinite(scores)][0]} in the batch of {source}")
        return scores


def _pieces(costs: np.ndarray) -> list[tuple[int, int]]:
    """Runs whose tensors stay small enough for the processor's cache."""
    starts = np.flatnonzero(np.diff((costs.cumsum() - costs) // _FLOATS_AT_ONCE, prepend=-1)).tolist()
    return list(zip(starts, [*starts[1:], len(costs)], strict=False))
