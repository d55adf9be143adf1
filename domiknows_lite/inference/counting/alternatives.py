"""The k most probable labellings: from the circuit where it can give them, and else from the ILP, one at a time."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from domiknows_lite.grounding.constraints import Grounder
from domiknows_lite.grounding.rows import Rows, stacked
from domiknows_lite.inference.circuits.circuit import LOG_ZERO
from domiknows_lite.inference.counting.counter import Count, Counter
from domiknows_lite.inference.counting.query import SCORED, Query
from domiknows_lite.inference.ilp import Ilp, Status


class Alternatives(NamedTuple):
    """`weights` is by example and rank, and minus infinity past the last. `labels` is by scored atom and rank.

    A weight is the true atoms' gains less the penalties. An example is not `exact` if the ILP ran out of time.
    """

    weights: np.ndarray
    labels: np.ndarray
    exact: np.ndarray


def alternatives(counter: Counter, query: Query, gains: np.ndarray, k: int) -> Alternatives:
    weights, labels, left_out = Count(counter, query, whole=True).top(gains, k)
    exact = np.ones(len(weights), bool)
    for number in left_out.nonzero()[0].tolist():
        alone, atoms = query.part([number])
        weights[number], labels[atoms], exact[number] = _by_cuts(counter.ilp, alone, gains[atoms], k)
    found = weights > LOG_ZERO / 2
    return Alternatives(
        np.where(found, weights, -np.inf), labels & found[query.frame.spread(np.arange(len(found)))], exact
    )


def _by_cuts(ilp: Ilp, query: Query, gains: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray, bool]:
    """After each answer, a row says that the next must differ from it on a scored atom."""
    frame, is_scored = query.frame, query.states == SCORED
    weights, labels, cuts = np.full(k, LOG_ZERO), np.zeros((frame.size, k), bool), list[Rows]()
    atoms, bounded, zero = np.flatnonzero(is_scored), gains + query.bounds(True), np.zeros(1, np.intp)
    for rank in range(k):
        answer = ilp.decode_next(frame, bounded, stacked(cuts)) if cuts else ilp.decode(frame, bounded)
        if answer.answered[0] and not stacked(cuts).broken(answer.labels).any():
            labels[:, rank], true = answer.labels & is_scored, answer.labels[atoms]
            broken = Grounder(ilp.constraints, frame).violations(answer.labels)[1]
            weights[rank] = gains @ labels[:, rank] - ilp.constraints.weights[broken].sum()
            cuts.append(Rows(zero.repeat(len(atoms)), atoms, 2.0 * true - 1, np.full(1, true.sum() - 1.0), zero, zero))
        if answer.status[0] != Status.OPTIMAL:
            return weights, labels, answer.status[0] == Status.INFEASIBLE
    return weights, labels, True


def completed(ilp: Ilp, query: Query, labels: np.ndarray) -> np.ndarray:
    """These labels of the scored atoms, with the unscored ones that the constraints then need."""
    is_scored = query.states == SCORED
    return ilp.decode(query.frame, np.where(is_scored, np.where(labels, np.inf, -np.inf), query.bounds(False))).labels
