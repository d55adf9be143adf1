"""Inference by search: a heuristic generates outputs, and a cost function selects one."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy.special import logit

from domiknows_lite.inference.ilp import Assignment, Ilp, Status
from domiknows_lite.inference.results import decode
from domiknows_lite.learning.base import Setup
from domiknows_lite.learning.metrics.measure import Measure
from domiknows_lite.learning.network import InferenceMethod, Scored
from domiknows_lite.methods.search.beam import Level, beam_search, hash_pairs, top_of_each
from domiknows_lite.methods.search.flips import FlipSpace
from domiknows_lite.methods.search.inference.by_depth import ByDepth, Candidates, Searched
from domiknows_lite.methods.search.networks.base import OutputScorer
from domiknows_lite.methods.search.networks.outputs import Outputs
from domiknows_lite.methods.search.states import LinearScorer, Scorer, States

_MOVES_AT_ONCE = 500_000


@dataclass
class Start:
    """A batch that is ready to be searched.

    `exact` is the ILP's answer to the learners' scores. An example that it leaves unanswered has no starting state.
    """

    outputs: Outputs
    space: FlipSpace
    states: States
    exact: Assignment


class Beam(InferenceMethod):
    """Beam search over valid outputs: `heuristic` guides it, and `cost` selects among all the states that it visits.

    Without a `heuristic` the learners' scores guide it, and without a `cost` the guide also selects.
    """

    def __init__(
        self,
        setup: Setup,
        heuristic: OutputScorer | None,
        cost: OutputScorer | None,
        depth: int,
        flips: int,
        branching: int | None,
        start: str,
        restarts: int,
        stop: str,
        width: int = 1,
    ) -> None:
        super().__init__()
        self.heuristic, self.cost, self._metric = heuristic, cost, setup.metric
        self._width, self._depth, self._flips, self._branching = width, depth, flips, branching
        self._random_start, self._restarts, self._stops = start == "random", restarts, stop == "optimum"
        if stop == "auto":  # a cost function needs outputs to choose among
            self._stops = cost is None

    def measures(self, final: bool) -> list[Measure]:
        return [ByDepth(self, self._depth, self._metric)] if final else []

    def decode(self, scored: Scored, ilp: Ilp, time_limit: float | None = None, selects: bool = True) -> Assignment:
        with torch.no_grad():
            start = self.start(scored, ilp, time_limit)
            if not len(start.states):
                return start.exact
            candidates = self.generate(start)
            if self.cost and selects:
                candidates = replace(candidates, costs=self.scorer(self.cost, start).of_states(candidates.states))
        chosen = candidates.states.take(top_of_each(candidates.states.example, candidates.costs, 1))
        values = start.exact.labels[start.outputs.layout.atoms]
        values[chosen.example] = chosen.values
        labels = _with_fewest_unscored(ilp, scored, start.outputs.layout.flat(values), time_limit)
        status = np.maximum(start.exact.status, Status.FEASIBLE)
        gaps = np.full(len(status), np.nan)
        return Searched(labels, status, gaps, start.exact.solver_calls, start.exact, self, start.outputs, candidates)

    def start(self, scored: Scored, ilp: Ilp, time_limit: float | None, noise: float = 0) -> Start:
        """The search space and the starting states of a batch.

        A learned start is the ILP's answer. A random one, or a restart, is its answer to scores with noise added.
        """
        outputs, exact = Outputs(scored), decode(ilp, scored.evidence, scored.gains, time_limit)
        starts = []
        for number in range(self._restarts + 1):
            answer, spread = exact, 1.0 if number or self._random_start else noise
            if spread:
                centre = scored.by_concept("prior") if self._random_start else scored.gains
                sample = centre[outputs.layout.atoms] + spread * self._logistic_noise(outputs, number)
                answer = ilp.decode(scored.frame, outputs.as_gains(torch.from_numpy(sample)), time_limit)
            labels = np.where(scored.frame.spread(answer.answered), answer.labels, exact.labels)
            starts.append(States(np.flatnonzero(exact.answered), labels[outputs.layout.atoms[exact.answered]]))
        space = FlipSpace(ilp.constraints, outputs.layout, scored.gains, scored.learned, self._flips, self._branching)
        return Start(outputs, space, States.joined(starts), exact)

    def _logistic_noise(self, outputs: Outputs, number: int) -> np.ndarray:
        """Outside training it depends on the decision alone, so that an answer does not depend on its batch."""
        if self.training:
            return logit(torch.rand(outputs.gains.shape).numpy().clip(1e-6, 1 - 1e-6))
        return logit((hash_pairs(outputs.decided.cumsum(axis=1), number) >> np.uint64(12)) / 2.0**52 + 2.0**-53)

    def scorer(self, network: OutputScorer | None, start: Start) -> Scorer:
        """The network's score, or the learners' if there is none, less the penalties of soft rules."""
        outputs = start.outputs
        unpenalised = network.given(outputs) if network else LinearScorer(np.where(outputs.decided, outputs.gains, 0))
        return start.space.penalised(unpenalised)

    def levels(self, start: Start, guide: Scorer) -> Iterator[tuple[int, Level]]:
        """Each depth and its beams, for as many starting states at a time as fit in memory."""
        step = max(_MOVES_AT_ONCE // (self._width * start.space.memory_per_state), 1)
        for first in range(0, len(start.states), step):
            states = start.states.take(np.arange(first, min(first + step, len(start.states))))
            yield from enumerate(beam_search(start.space, guide, states, self._width, self._depth, self._stops))

    def generate(self, start: Start, guide: Scorer | None = None) -> Candidates:
        """Every state that was on a beam."""
        depths, states, scores = [], [], []
        for depth, level in self.levels(start, guide or self.scorer(self.heuristic, start)):
            depths.append(np.full(len(level.states), depth))
            states.append(level.states)
            scores.append(level.scores)
        return Candidates(States.joined(states), np.concatenate(depths), np.concatenate(scores), np.concatenate(scores))


def _with_fewest_unscored(ilp: Ilp, scored: Scored, labels: np.ndarray, time_limit: float | None) -> np.ndarray:
    """The decisions that have no score follow the others, as in the ILP: true only where the constraints need them."""
    unscored = np.isfinite(scored.gains) & ~scored.learned
    if not unscored.any():
        return labels
    answer = ilp.decode(scored.frame, np.where(unscored, 0, np.where(labels, np.inf, -np.inf)), time_limit)
    return np.where(scored.frame.spread(answer.answered), answer.labels, labels)
