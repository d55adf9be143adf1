"""The base of the networks that score a whole output: the learners' scores plus a learned energy."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn

from domiknows_lite.learning.network import NotFinite
from domiknows_lite.methods.search.networks.accuracy import Accuracy
from domiknows_lite.methods.search.networks.outputs import Outputs
from domiknows_lite.methods.search.states import Moves, States

_FLOATS_AT_ONCE = 2_000_000
_DIALS_RATE_MULTIPLIER = 10.0
"""The dials set the scale of everything else, so a step of the optimiser moves them this many times as far."""


class Energy:
    """The learned term of a score, for the inputs of one batch. Higher is better."""

    def __init__(self, outputs: Outputs, of: Callable[[Tensor, Tensor], Tensor], floats_per_state: int) -> None:
        """`of(example, output)` gives the energy of each row of `output`. `floats_per_state` estimates its memory."""
        self._outputs, self.of = outputs, of
        self.floats_per_state = self.floats_per_move = floats_per_state

    def after(self, states: States, moves: Moves) -> Tensor:
        """The energy of the state that each move leads to."""
        successors = moves.applied(states)
        return self.of(self._outputs.tensor(successors.example), self._outputs.floats(successors.values))

    def own_loss(self, accuracy: Accuracy) -> Tensor | float:
        """What the network learns from the gold labels themselves, beside comparing outputs."""
        return 0


class OutputScorer(nn.Module):
    """A network that scores an input together with a whole output. A subclass supplies `energy`.

    The score adds three terms: the learners' log-odds of the output, its expected overlap (F1) with the truth, and an
    energy that starts at zero. The first has the weight 1 at first and the second 0 or, with `starts_from_overlap`, the
    reverse. So an untrained network is no worse a guide than the learners.

    `dials` holds the eight learned scalars that `BatchScorer` lists, in its order, as scaled offsets from their initial
    values.
    """

    def __init__(self, dimensions: int, reach: int, starts_from_overlap: bool) -> None:
        """The items lie in so many `dimensions`, and the energy ties each to those within `reach`."""
        super().__init__()
        self.dimensions, self.reach, self.starts_from_overlap = dimensions, reach, starts_from_overlap
        self._initial = [float(not starts_from_overlap), float(starts_from_overlap), 1.0, 0.0, 0.0, 0.0, 1.0, 0.0]
        self.dials = nn.Parameter(torch.zeros(len(self._initial)))

    def energy(self, outputs: Outputs) -> Energy:
        raise NotImplementedError

    def given(self, outputs: Outputs) -> BatchScorer:
        """This network applied to the inputs of one batch, ready to score any outputs for them."""
        energy = self.energy(outputs)
        scalars = self.dials.new_tensor(self._initial) + _DIALS_RATE_MULTIPLIER * self.dials
        return BatchScorer(outputs, energy, *scalars)


@dataclass
class BatchScorer:
    """An `OutputScorer` with the inputs of one batch: a `Scorer` for search, and differentiable for training.

    `local_weight` and `overlap_weight` weigh the log-odds and the overlap. `sharpness` and `bias` recalibrate the
    logits that the overlap uses, and `log_padding` smooths its denominator. `log_slope`, `offset` and
    `confidence_weight` serve only `accuracy_logits`.
    """

    outputs: Outputs
    energy: Energy
    local_weight: Tensor
    overlap_weight: Tensor
    sharpness: Tensor
    bias: Tensor
    log_slope: Tensor
    offset: Tensor
    confidence_weight: Tensor
    log_padding: Tensor

    def __post_init__(self) -> None:
        outputs = self.outputs
        probabilities = outputs.relaxed(self.sharpness * outputs.unshifted + self.bias) * outputs.open
        self._addends = torch.stack([outputs.logits, probabilities, outputs.open], dim=2)
        self._expected = probabilities.sum(dim=1) + 0.1 * self.log_padding.exp()

    def values(self, example: Tensor, output: Tensor) -> Tensor:
        """The score of each row of `output`, whose values may lie between 0 and 1, as an output for its `example`."""
        return self._from_sums(example, self._sums(example, output)) + self.energy.of(example, output)

    def of_each(self, output: Tensor) -> Tensor:
        """`values` of one output per example, in order."""
        return self.values(torch.arange(len(output), device=output.device), output)

    def values_of(self, states: States) -> Tensor:
        """`of_states`, with gradients."""
        return self.values(self.outputs.tensor(states.example), self.outputs.floats(states.values))

    def values_after(self, states: States, moves: Moves) -> Tensor:
        """`of_moves`, with gradients."""
        outputs = self.outputs
        example, parent = outputs.tensor(states.example), outputs.tensor(moves.parent)
        cells = states.example[moves.parent[moves.owner]] * outputs.layout.places + moves.place
        steps = self._addends.flatten(0, 1).index_select(0, outputs.tensor(cells))
        sums = self._sums(example, outputs.floats(states.values)).index_select(0, parent)
        sums = sums.index_add(0, outputs.tensor(moves.owner), steps * outputs.floats(2.0 * moves.value - 1)[:, None])
        return self._from_sums(example[parent], sums) + self.energy.after(states, moves)

    def accuracy_logits(self, example: Tensor, values: Tensor) -> Tensor:
        """Turn scores into the log-odds of an estimated accuracy, keeping their order within each example."""
        anchor, level = self._anchors
        relative = (values - anchor[example]) / self.outputs.size[example]
        return self.log_slope.exp() * relative + level[example]

    @cached_property
    def _anchors(self) -> tuple[Tensor, Tensor]:
        """For each example, the score of the learners' probabilities and the log-odds of their estimated accuracy."""
        probabilities = self.outputs.probabilities * self.outputs.open
        confidence = (probabilities * probabilities).sum(dim=1) / probabilities.sum(dim=1).clamp(min=1e-3)
        return self.of_each(self.outputs.probabilities), self.offset + self.confidence_weight * (4 * confidence - 2)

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
            chunk = moves.take(np.arange(*piece))
            first, last = chunk.parent[[0, -1]]
            chunk = Moves(chunk.parent - first, chunk.sizes, chunk.place, chunk.value)
            scores.append(self.values_after(states.take(np.arange(first, last + 1)), chunk))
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
