"""What stands in for the part of an example that has no circuit."""

from __future__ import annotations

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from scipy.special import logsumexp, softmax

from domiknows_lite.data.example import Example
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.grounding.grounder import Grounder
from domiknows_lite.grounding.values import as_json
from domiknows_lite.inference.circuits.circuit import LOG_ZERO
from domiknows_lite.inference.counting.annealing import Annealer, Effort
from domiknows_lite.inference.counting.query import SCORED, Query
from domiknows_lite.inference.counting.shapes import Shape
from domiknows_lite.inference.ilp import Ilp

NO_ESTIMATE = 0.5
"""The standard error of marginals that cannot be trusted at all."""

_ANNEALERS: WeakKeyDictionary[Shape, list[Annealer]] = WeakKeyDictionary()


@dataclass
class Estimate:
    """Weighted labellings of some `atoms` of one example. `labels` is by atom and labelling."""

    atoms: np.ndarray
    labels: np.ndarray
    weights: np.ndarray
    log_total: float
    penalty: float
    standard_error: float

    def sample(self, draws: int, generator: np.random.Generator) -> np.ndarray:
        return self.labels[:, generator.choice(len(self.weights), draws, p=self.weights)]


def annealed(shape: Shape, gains: np.ndarray, effort: Effort, generator: np.random.Generator) -> list[Estimate] | None:
    """One for each remainder of the shape, or None if no particle of one was valid."""
    estimates = []
    if shape not in _ANNEALERS:
        _ANNEALERS[shape] = [Annealer(remainder) for remainder in shape.remainders]
    for remainder, annealer in zip(shape.remainders, _ANNEALERS[shape], strict=True):
        atoms, labels, penalties, log_weights = annealer.particles(gains, effort, generator)
        if not (log_weights > -np.inf).any():
            return None
        weights, log_total = softmax(log_weights), logsumexp(log_weights) - np.log(log_weights.size)
        inputs = [(place, one) for place, atom in enumerate(atoms) for one in remainder.inputs.get(atom, ())]
        places, shown = np.array(inputs, int).reshape(-1, 2).T
        error = _standard_error(labels[places], log_weights)
        flat = labels[places].reshape(len(places), weights.size)
        estimates.append(Estimate(shown, flat, weights.ravel(), log_total, (weights * penalties).sum(), error))
    return estimates


def _standard_error(labels: np.ndarray, log_weights: np.ndarray) -> float:
    """The largest among the marginals, from the spread of the populations. A dominant one counts as one."""
    alive = (log_weights > -np.inf).any(axis=1)
    if alive.sum() < 2:
        return NO_ESTIMATE
    means = (labels[:, alive] * softmax(log_weights[alive], axis=1)).sum(axis=2)
    shares = softmax(logsumexp(log_weights[alive], axis=1))
    variance = means.var(axis=1, ddof=1).max(initial=0) * (shares**2).sum()
    return min(float(np.sqrt(variance + (log_weights > -np.inf).sum() ** -2.0)), NO_ESTIMATE)


def with_targets(query: Query) -> Frame:
    """The frame of a query, with each target in its example's `known`, where the ILP reads it."""
    frame, examples = query.frame, []
    for example, targets in zip(frame.examples, query.targets.T.tolist(), strict=True):
        known = dict(zip(frame.schema.ontology.values, map(as_json, targets), strict=True))
        examples.append(Example(example.record | {"known": known}, example.source) if known else example)
    return Frame(frame.schema, examples, frame.candidates)


def best_only(ilp: Ilp, query: Query, gains: np.ndarray, time_limit: float | None) -> Estimate:
    """The best labelling of one example, as if there were no other."""
    frame = with_targets(query)
    answer = ilp.decode(frame, gains + query.bounds(True), time_limit)
    scored = answer.labels & (query.states == SCORED)
    labels = frame.with_ancestors(scored) if query.ancestors else scored
    penalty = ilp.constraints.weights[Grounder(ilp.constraints, frame).violations(answer.labels)[1]].sum()
    log_total, penalty = (gains @ scored - penalty, penalty) if answer.answered[0] else (LOG_ZERO, 0)
    return Estimate(np.arange(frame.size), labels[:, None], np.ones(1), log_total, penalty, NO_ESTIMATE)
