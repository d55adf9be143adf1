"""Solves a textbook structure with one statement more, such as a budget, by calling its algorithm again and again.

The answer is exact where the bounds meet. Elsewhere a solver takes over, from the best labels found here.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from domiknows_lite.grounding.grounder import Grounder, GroundingTooLarge
from domiknows_lite.inference.anytime.incumbent import Incumbent
from domiknows_lite.inference.problem import PartialSolution, Problem
from domiknows_lite.inference.structures.dispatch import Structures
from domiknows_lite.inference.structures.recognition import cheap_rows

_MOST_STEPS, _MOST_NODES, _MOST_BRANCHES = 100, 64, 16
_LEAST_STEP = 1e-7


def bound_by_relaxation(incumbent: Incumbent, structures: Structures) -> None:
    """Improves the incumbent's labels and its upper bound, if leaving out one statement gives a structure."""
    frame, gains, options = incumbent.grounder.frame, incumbent.gains, []
    for source, relaxed, solution in structures.relaxations(frame, gains):
        with suppress(GroundingTooLarge):
            own = Grounder(incumbent.grounder.constraints.of_statement(source), frame)
            rows, helper_gains = cheap_rows(own, gains)
            if not len(helper_gains) and not own.constraints.acyclic:
                side = Problem.of(rows, gains, helper_gains)
                side = side.fix(np.isinf(side.gain), side.gain > 0, PartialSolution(gains > 0, 1))
                options.append(_Relaxation(incumbent, relaxed, side, solution.labels))
                if options[-1].broken() <= 1:
                    break
    if options:
        best = min(options, key=_Relaxation.broken)
        best.solve()
        incumbent.proof = best.method


@dataclass
class _Relaxation:
    """`side` has the rows that `structures` leaves out, and `first` the best labels without them."""

    incumbent: Incumbent
    structures: Structures
    side: Problem
    first: np.ndarray
    method: str = ""

    def broken(self) -> int:
        return int((self._excess(self.first) > 0).sum())

    def solve(self) -> None:
        lengths = np.bincount(self.side.row, minlength=len(self.side.bound))
        if lengths[self._excess(self.first) > 0].sum() <= _MOST_BRANCHES:
            self.method = "branch and bound"
            self._branch()
        if not self.incumbent.is_proven:
            self.method = "Lagrangian relaxation"
            self._price()

    def _excess(self, labels: np.ndarray) -> np.ndarray:
        return self.side.row_sums(self.side.coefficient * labels[self.side.atom][self.side.column]) - self.side.bound

    def _best(self, atoms: np.ndarray, extra: np.ndarray) -> np.ndarray | None:
        """The best labels of the structure alone, with these atoms' gains raised."""
        gains = self.incumbent.gains.copy()
        gains[atoms] += extra
        solution = self.structures.solution(self.incumbent.grounder.frame, gains)
        return solution.labels if solution else None

    def _price(self) -> None:
        """Each side row has a price, which rises while it is broken. With one row, the steps are a bisection."""
        side, incumbent, labels = self.side, self.incumbent, self.first
        prices, last, has_turned = np.zeros((3, len(side.bound)))
        steps, was_valid = np.bincount(side.row) / side.row_sums(np.abs(side.coefficient)), False
        for count in range(_MOST_STEPS):
            excess, objective = self._excess(labels), incumbent.without_hard_rules(labels)
            incumbent.upper_bound = min(incumbent.upper_bound, objective - prices @ excess)
            if (excess <= 0).all() and objective > incumbent.objective:
                was_valid = incumbent.offer(labels) > -np.inf
            signs = np.sign(excess) * ((excess > 0) | (prices > 0))
            if incumbent.is_proven or steps[signs != 0].max(initial=0) < _LEAST_STEP:
                return
            has_turned[signs * last < 0] = True
            growth = np.where(has_turned, 0.5 if np.count_nonzero(prices) <= 1 else 1.2, 2)
            steps *= np.where(signs * last < 0, 0.5, np.where(signs * last > 0, growth, 1))
            if 2 * count > _MOST_STEPS and not was_valid:  # any valid labels matter more than a bound
                signs, steps = np.maximum(signs, 0), np.maximum(steps, prices / 4)
            prices, last = np.maximum(prices + signs * steps, 0), np.where(signs, signs, last)
            costs = np.bincount(side.column, side.coefficient * prices[side.row], len(side))
            if (found := self._best(side.atom, -costs)) is None:
                return
            labels = found

    def _branch(self) -> None:
        """A broken row gives a branch for each change that would help it. A large gain fixes a decision."""
        side, incumbent, waiting = self.side, self.incumbent, [dict[int, bool]()]
        large = 2 * np.abs(incumbent.gains[np.isfinite(incumbent.gains)]).sum() + 1
        for _ in range(_MOST_NODES if np.isinf(incumbent.grounder.constraints.weights).all() else 0):
            fixed = waiting.pop()
            atoms, values = np.array([*fixed], np.intp), np.array([*fixed.values()], bool)
            if (labels := self._best(atoms, large * (2 * values - 1)) if fixed else self.first) is None:
                return
            if (labels[atoms] == values).all() and incumbent.gained(labels) > incumbent.objective:
                if not len(broken := np.flatnonzero(self._excess(labels) > 0)):
                    if incumbent.offer(labels) == -np.inf:
                        return
                else:
                    terms = side.row == broken[0]
                    own = side.atom[side.column[terms]]
                    for atom in own[labels[own] == (side.coefficient[terms] > 0)].tolist():
                        if atom not in fixed:
                            waiting.append(fixed | {atom: not labels[atom]})
                            fixed = fixed | {atom: bool(labels[atom])}
            if not waiting:
                incumbent.upper_bound = incumbent.upper_bound if incumbent.labels is None else incumbent.objective
                return
