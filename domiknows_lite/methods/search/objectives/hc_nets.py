"""HC-Nets: the heuristic H is trained to generate good outputs, and then the cost function C to select among them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from domiknows_lite.grounding.arrays import offsets
from domiknows_lite.inference.ilp import Assignment, Ilp
from domiknows_lite.learning.network import InferenceMethod, Scored
from domiknows_lite.learning.objectives.base import Step
from domiknows_lite.learning.objectives.nll import Nll
from domiknows_lite.methods.search.beam import top_of_each
from domiknows_lite.methods.search.inference.beam import Beam, Start
from domiknows_lite.methods.search.networks.accuracy import Accuracy
from domiknows_lite.methods.search.networks.base import BatchScorer
from domiknows_lite.methods.search.objectives.base import WholeObjective
from domiknows_lite.methods.search.states import Moves, Scorer, States

_PARENTS_OF_AN_EXAMPLE = 6
"""The states of one search are much alike, so H learns from the moves of only this many."""
_RANDOM_RIVALS = 2


@dataclass
class _Siblings:
    """Outputs in groups, within which the better should score higher."""

    group: np.ndarray
    example: np.ndarray
    values_by: Callable[[BatchScorer], Tensor]
    accuracies: np.ndarray


class HcNets(WholeObjective):
    """Trains the search's heuristic on the successors of its states or, in the phase `cost`, its cost function.

    The cost function learns from all the states that the heuristic generates. In the share `oracle` of the examples,
    the true accuracy guides the search that the heuristic learns from. `noise` perturbs the starting state.
    With `joint`, the learners go on training, by their NLL plus that many times the same loss.
    """

    inference: Beam

    def __init__(
        self, search: Beam, reduction: str, oracle: float, noise: float, joint: float, metric: str, phase: str
    ) -> None:
        super().__init__(search, metric)
        self._loss = _ranking_loss if reduction == "ranking" else _regression_loss
        self._oracle, self._noise, self._joint, self.trains_learners = oracle, noise, joint, bool(joint)
        self._trains_cost = phase == "cost"

    def decoder(self) -> InferenceMethod:
        return self.inference if self._trains_cost else _HeuristicAlone(self.inference)

    def forward(self, step: Step) -> Tensor:
        search = self.inference
        # The networks must learn from scores as wrong as those of new data, and not from those that are being fitted.
        held_out = step.rescored(trained_on=True) if self._joint else step.scored
        start = search.start(held_out, step.ilp, step.time_limit, self._noise)
        accuracy = Accuracy(start.outputs, step.gold, self.metric)
        start.states = start.states.take(np.flatnonzero(accuracy.labelled[start.states.example]))
        network = search.cost if self._trains_cost else search.heuristic
        assert network is not None
        scorer = network.given(start.outputs)
        if not len(start.states):
            return step.logits.new_zeros(())
        siblings = (self._candidates if self._trains_cost else self._successors)(start, scorer, accuracy)
        loss = self._loss(siblings, scorer) + scorer.energy.own_loss(accuracy)
        if not self._joint:
            return loss
        of_learners = self._loss(siblings, network.given(start.outputs.with_logits(step.logits)))
        (gradient,) = torch.autograd.grad(of_learners, step.logits)
        return loss + Nll(0, 0, {})(step) + self._joint * gradient @ (step.logits - step.logits.detach())

    def _candidates(self, start: Start, scorer: BatchScorer, accuracy: Accuracy) -> _Siblings:
        """What H generates, as it will on new data."""
        if self.inference.heuristic and self.inference.heuristic is not self.inference.cost:
            self.inference.heuristic.eval()
        with torch.no_grad():
            states = self.inference.generate(start).states
        return _Siblings(states.example, states.example, lambda by: by.values_of(states), accuracy.of_states(states))

    def _successors(self, start: Start, scorer: BatchScorer, accuracy: Accuracy) -> _Siblings:
        """Some of the states on the search's beams, each with its successors."""
        by_oracle = torch.rand(start.outputs.layout.examples).numpy() < self._oracle
        guide = accuracy if by_oracle.all() else start.space.penalised(scorer)
        if by_oracle.any():
            guide = _PerExampleScorer(by_oracle, accuracy, guide)
        visited = self.inference.generate(start, guide).states
        parents = visited.take(top_of_each(visited.example, torch.rand(len(visited)).numpy(), _PARENTS_OF_AN_EXAMPLE))
        moves = start.space.moves(parents)
        group = np.concatenate([np.arange(len(parents)), moves.parent])

        def values_by(scorer: BatchScorer) -> Tensor:
            return torch.cat([scorer.values_of(parents), scorer.values_after(parents, moves)])

        accuracies = np.concatenate([accuracy.of_states(parents), accuracy.of_moves(parents, moves)])
        return _Siblings(group, parents.example[group], values_by, accuracies)


def _regression_loss(siblings: _Siblings, scorer: BatchScorer) -> Tensor:
    """The cross-entropy between an output's estimated accuracy and its true one."""
    outputs = scorer.outputs
    logits = scorer.accuracy_logits(outputs.tensor(siblings.example), siblings.values_by(scorer))
    weights = outputs.floats(1 / np.bincount(siblings.example)[siblings.example])
    targets = outputs.floats(siblings.accuracies)
    return nn.functional.binary_cross_entropy_with_logits(logits, targets, weights, reduction="sum")


def _ranking_loss(siblings: _Siblings, scorer: BatchScorer) -> Tensor:
    """Each output is paired with the first of its group, the one that now scores highest, and some at random.

    A pair's logistic loss is weighted by its gap in accuracy. The gold labels play no part in choosing the pairs,
    so the order that is learned is that of expected accuracy.
    """
    outputs, group = scorer.outputs, np.unique(siblings.group, return_inverse=True)[1]
    values, sizes, order = siblings.values_by(scorer), np.bincount(group), group.argsort(kind="stable")
    firsts = offsets(sizes)[group]
    drawn = (torch.rand(_RANDOM_RIVALS, len(group), dtype=torch.float64).numpy() * sizes[group]).astype(np.intp)
    leaders = top_of_each(group, values.detach().cpu().numpy(), 1)
    rivals = np.stack([order[firsts], leaders[group], *order[firsts + drawn]])
    accuracy_gaps = siblings.accuracies - siblings.accuracies[rivals]
    margins = (values - values[outputs.tensor(rivals)]) * outputs.floats(np.sign(accuracy_gaps))
    weights = outputs.floats(np.abs(accuracy_gaps) / np.bincount(siblings.example)[siblings.example])
    return (nn.functional.softplus(-margins) * weights * outputs.size[outputs.tensor(siblings.example)]).sum()


@dataclass(frozen=True)
class _PerExampleScorer:
    """One scorer for some of the examples, and another for the rest."""

    uses_first: np.ndarray
    first: Scorer
    second: Scorer

    def of_states(self, states: States) -> np.ndarray:
        return np.where(self.uses_first[states.example], self.first.of_states(states), self.second.of_states(states))

    def of_moves(self, states: States, moves: Moves) -> np.ndarray:
        scores = self.first.of_moves(states, moves)
        rest = np.flatnonzero(~self.uses_first[states.example[moves.parent]])
        scores[rest] = self.second.of_moves(states, moves.take(rest))
        return scores


class _HeuristicAlone(InferenceMethod):
    """The search without its cost function, which is not trained yet."""

    def __init__(self, search: Beam) -> None:
        super().__init__()
        self.search = search

    def decode(self, scored: Scored, ilp: Ilp, time_limit: float | None = None) -> Assignment:
        return self.search.decode(scored, ilp, time_limit, selects=False)
