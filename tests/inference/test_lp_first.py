"""Improving on an incumbent through the LP relaxation, against enumeration."""

from itertools import combinations, product

import numpy as np
import pytest
from support import WITH_CPSAT

from domiknows_lite.inference import lp_first
from domiknows_lite.inference.lp_first import improve_on
from domiknows_lite.inference.problem import Problem
from domiknows_lite.inference.solvers.answer import UNKNOWN
from domiknows_lite.inference.solvers.choice import Solver


def independent_set(seed, nodes=10):
    """Odd cycles make the LP relaxation fractional."""
    random = np.random.default_rng(seed)
    edges = np.array([pair for pair in combinations(range(nodes), 2) if random.random() < 0.4])
    rows, ones = np.arange(len(edges)), np.ones(len(edges))
    gain = random.uniform(-0.5, 2, nodes)
    return Problem(np.arange(nodes), gain, rows.repeat(2), edges.ravel(), ones.repeat(2), ones, 0 * rows)


def gains_by_enumeration(problem):
    labellings = np.array(list(product((False, True), repeat=len(problem))))
    return sorted(problem.gain @ values for values in labellings if problem.allows(values))


@pytest.mark.slow
@pytest.mark.parametrize("solver", WITH_CPSAT)
def test_any_incumbent_is_proven_or_beaten_by_the_optimum(solver):
    solver, fractional = Solver(solver), 0
    for problem in map(independent_set, range(20)):
        *_, second, best = gains_by_enumeration(problem)
        fractional += problem.gain @ solver.solve_relaxation(problem, 10).values > best + 1e-6
        for incumbent in (0, second):
            result = improve_on(incumbent, problem, solver, 10)
            assert result.proven and problem.allows(result.values)
            assert problem.gain @ result.values == pytest.approx(best)
        result = improve_on(best, problem, solver, 10)
        assert (result.values, result.proven) == (None, True)
    assert fractional >= 3


@pytest.mark.parametrize("solver", WITH_CPSAT)
def test_when_the_mip_runs_out_of_time_the_lp_gives_the_bound(solver, monkeypatch):
    monkeypatch.setattr(lp_first, "_solve_with_fixed", lambda *_: UNKNOWN)
    problem, solver = independent_set(0), Solver(solver)
    result = improve_on(0, problem, solver, 10)
    assert (result.values, result.proven) == (None, False)
    assert result.upper_bound == pytest.approx(problem.gain @ solver.solve_relaxation(problem, 10).values)
