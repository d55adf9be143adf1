"""Changes of variables under which a problem may show a structure."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from domiknows_lite.grounding.arrays import numbered
from domiknows_lite.inference.presolve.components import component_roots
from domiknows_lite.inference.problem import PartialSolution, Problem
from domiknows_lite.inference.solvers.answer import SolverResult
from domiknows_lite.inference.structures.algorithm import Algorithm


class Substitution(NamedTuple):
    """Each column equals, or is the negation of, the column `standing` for it. `problem` is over some of those."""

    problem: Problem
    standing: np.ndarray
    negated: bool


class Substituted(Algorithm):
    def __init__(self, inner: Algorithm, substitution: Substitution) -> None:
        self.name, self._inner, self._columns = inner.name, inner, substitution.problem.atom
        _, self._standing, self._negated = substitution

    def solve(self, gain: np.ndarray) -> SolverResult:
        totals = np.bincount(self._standing, -gain if self._negated else gain)
        if (answer := self._inner.solve(totals[self._columns])).values is None:
            return answer
        values = totals > 0
        values[self._columns] = answer.values
        return replace(answer, values=values[self._standing] ^ self._negated)


def substitutions(problem: Problem) -> Iterator[Substitution]:
    """The negation, for a rule that says which span is `none`; and one column for a pair and its inverse."""
    columns = np.arange(size := len(problem))
    own = replace(problem, atom=columns, first_helper=int(problem.atom.searchsorted(problem.first_helper)))
    if (problem.coefficient < 0).all() and not problem.is_helper.any():
        bound = problem.bound - problem.row_sums(problem.coefficient)
        yield Substitution(replace(own, gain=-own.gain, coefficient=-own.coefficient, bound=bound), columns, True)
    is_implication = (
        (np.diff(problem.row_starts()) == 2) & (problem.bound == 0) & (problem.row_sums(problem.coefficient) == 0)
    )
    terms = is_implication[problem.row]
    premise, conclusion = (problem.column[terms & (sign * problem.coefficient > 0)] for sign in (1, -1))
    mutual = np.isin(premise * size + conclusion, conclusion * size + premise) & (
        np.maximum(premise, conclusion) < own.first_helper
    )
    if mutual.any():
        standing = component_roots(premise[mutual], conclusion[mutual], size)
        keys, places = numbered(problem.row * size + standing[problem.column])
        sums = np.bincount(places, problem.coefficient)
        row, column = np.divmod(keys[sums != 0], size)
        merged = replace(own, row=row, column=column, coefficient=sums[sums != 0], example=0 * problem.example)
        merged = merged.fix(nothing := columns < 0, nothing, solution := PartialSolution(nothing, 1))
        if len(merged) and not solution.infeasible[0]:
            yield Substitution(merged, standing, False)
