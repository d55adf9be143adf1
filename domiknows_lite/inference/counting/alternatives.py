"""The k most probable labellings: from the circuit where it can give them, and else from the ILP, one at a time."""

from __future__ import annotations

from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

import numpy as np

from domiknows_lite.grounding.grounder import Grounder
from domiknows_lite.grounding.rows import Rows
from domiknows_lite.inference.circuits.circuit import LOG_ZERO
from domiknows_lite.inference.counting.counter import Count, Counter
from domiknows_lite.inference.counting.query import SCORED, Query
from domiknows_lite.inference.ilp import Ilp, Status

_MOST_CUTS = 3
"""In one problem. Each makes it slower to solve, and dividing a region costs one more problem."""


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
        weights[number], labels[atoms], exact[number] = _by_ilp(counter.ilp, alone, gains[atoms], k)
    found = weights > LOG_ZERO / 2
    labels[:-1] &= found[query.frame.spread(np.arange(len(found)))[:-1]]
    return Alternatives(np.where(found, weights, -np.inf), labels, exact)


class _Region(NamedTuple):
    """The labellings that keep the infinite ones of these `gains`, but for those `taken`, which are ranked already."""

    gains: np.ndarray
    taken: list[np.ndarray]

    def parts(self) -> list[_Region]:
        """Itself or, with too many labellings to cut off, the two values of the atom that divides them most evenly."""
        if len(self.taken) <= _MOST_CUTS:
            return [self]
        atom = np.abs(np.mean(self.taken, axis=0) - 0.5).argmin()
        parts = [_Region(self.gains.copy(), [one for one in self.taken if one[atom] == value]) for value in (0, 1)]
        parts[0].gains[atom], parts[1].gains[atom] = -np.inf, np.inf
        return parts

    def cuts(self, is_scored: np.ndarray) -> Rows:
        """For each labelling that is taken, a row which says that the next must differ from it on an open atom."""
        atoms = np.flatnonzero(is_scored & np.isfinite(self.gains))
        true, zeros = np.array(self.taken)[:, atoms], np.zeros(len(self.taken), np.intp)
        rows, places = np.indices(true.shape).reshape(2, -1)
        return Rows(rows, atoms[places], 2.0 * true.ravel() - 1, true.sum(axis=1) - 1.0, zeros, zeros)


def _by_ilp(ilp: Ilp, query: Query, gains: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray, bool]:
    """Best first over regions of the labellings, as in Lawler's method, so no problem grows with the rank."""
    frame, is_scored, exact = query.frame, query.states == SCORED, True
    weights, labels = np.full(k, LOG_ZERO), np.zeros((frame.size, k), bool)
    waiting, order = list[tuple[float, int, np.ndarray, _Region]](), count()
    unsolved = [_Region(gains + query.bounds(True), [])]
    for rank in range(k):
        for region in unsolved:
            cuts = region.cuts(is_scored) if region.taken else None
            if cuts is not None and not len(cuts.atom):  # its only labelling is taken
                continue
            answer = ilp.decode(frame, region.gains) if cuts is None else ilp.decode_next(frame, region.gains, cuts)
            exact &= answer.status[0] in (Status.OPTIMAL, Status.INFEASIBLE)
            if answer.answered[0] and (cuts is None or not cuts.broken(answer.labels).any()):
                broken, best = Grounder(ilp.constraints, frame).violations(answer.labels)[1], answer.labels & is_scored
                heappush(waiting, (ilp.constraints.weights[broken].sum() - gains @ best, next(order), best, region))
        if not waiting:
            break
        cost, _, best, region = heappop(waiting)
        weights[rank], labels[:, rank] = -cost, best
        if not exact:
            break
        unsolved = region._replace(taken=[*region.taken, best]).parts()
    return weights, labels, exact


def completed(ilp: Ilp, query: Query, labels: np.ndarray) -> np.ndarray:
    """These labels of the scored atoms, with the unscored ones that the constraints then need."""
    is_scored = query.states == SCORED
    return ilp.decode(query.frame, np.where(is_scored, np.where(labels, np.inf, -np.inf), query.bounds(False))).labels
