"""Leaves a decision at its preferred value unless changing it could help a row that may fail."""

from __future__ import annotations

import numpy as np

from domiknows_lite.inference.problem import PartialSolution, Problem
from domiknows_lite.util.deadline import check_deadline

_MOST_ROUNDS = 24


def dominance(problem: Problem, solution: PartialSolution) -> Problem:
    """Fix to its preferred value, the sign of its gain, every decision that no optimum needs to change.

    The set of movable decisions grows until each row is either safe whatever the set does, or has in the set every
    decision whose change would help it. In any solution, the other decisions can then go back to their preferred
    values: that costs no more, a safe row still holds, and any other row loses only changes that hurt it.
    """
    preferred = problem.gain > 0
    on = preferred[problem.column]
    slack = problem.bound - problem.row_sums(problem.coefficient * on)
    change = np.where(on, -problem.coefficient, problem.coefficient)
    helps, harm = change < 0, np.maximum(change, 0)
    movable = np.zeros(len(problem), bool)
    at_risk, count = slack < 0, 0
    for _ in range(_MOST_ROUNDS):
        check_deadline()
        movable[problem.column[helps & at_risk[problem.row]]] = True
        if count == (count := int(np.count_nonzero(movable))):
            return problem.fix(~movable, preferred, solution)
        at_risk = problem.row_sums(harm * movable[problem.column]) > slack
    return problem  # the set is growing along a chain, which elimination solves faster
