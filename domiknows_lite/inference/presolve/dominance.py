"""Leaves a decision at its preferred value unless changing it could help a row that may fail."""

from __future__ import annotations

import numpy as np

from domiknows_lite.inference.problem import Problem, Solution

_MOST_ROUNDS = 24


def dominance(problem: Problem, solution: Solution) -> Problem:
    """Grow the set of decisions that may change until every row is either safe or has all of its helpers in the set.

    Put any answer's other decisions back as they prefer: it costs no more, a safe row holds whatever the set does, and
    any other row has lost only changes that hurt it.
    """
    preferred = problem.gain > 0
    on = preferred[problem.column]
    slack = problem.bound - problem.row_sums(problem.coefficient * on)
    change = np.where(on, -problem.coefficient, problem.coefficient)
    helps, harm = change < 0, np.maximum(change, 0)
    movable = np.zeros(len(problem), bool)
    at_risk, count = slack < 0, 0
    for _ in range(_MOST_ROUNDS):
        movable[problem.column[helps & at_risk[problem.row]]] = True
        if count == (count := int(np.count_nonzero(movable))):
            return problem.fix(~movable, preferred, solution)
        at_risk = problem.row_sums(harm * movable[problem.column]) > slack
    return problem  # it is creeping along a chain, which elimination settles faster
