"""The baseline: each example's whole ILP, in matrix form, handed to a solver. Building the matrix is not timed."""

import time
from collections import Counter

import numpy as np

from domiknows_lite.grounding.grounder import Grounder
from domiknows_lite.inference.problem import PartialSolution, Problem
from domiknows_lite.inference.solvers.cbc import Cbc
from domiknows_lite.inference.solvers.choice import Solver
from domiknows_lite.inference.solvers.highs import Highs
from domiknows_lite.util.errors import InputError

SOLVERS = {name: Solver(name) for name in ("gurobi", "highs", "cbc")}
SOLVERS["highs"]._started["highs"], SOLVERS["cbc"]._started["cbc"] = Highs(), Cbc()  # here, where their time is counted


def whole_problem(constraints, frame, gains):
    solution = PartialSolution(gains > 0, 1)
    rows, helper_gains = Grounder(constraints, frame).all_rows(gains)
    problem = Problem.of(rows, gains, helper_gains)
    problem = problem.fix(np.isinf(problem.gain), problem.gain > 0, solution)
    return problem.split(np.zeros(len(problem), int))[0] if len(problem) else None, solution


def solve_plainly(constraints, frame, gains):
    """The CPU seconds of the fastest solver on each example, added up; each example's gain; how often each won."""
    total, values, wins = 0.0, [], Counter()
    for number in range(len(frame.examples)):
        part, atoms = frame.part([number])
        problem, solution = whole_problem(constraints, part, gains[atoms])
        seconds, limit = {}, 600
        for name in SOLVERS if problem else ():
            started, cpu_started = time.perf_counter(), time.process_time()
            try:
                # A solver that is already slower than another need not finish.
                answer = SOLVERS[name].solve(problem, limit + 0.01)
            except InputError:  # past the size of Gurobi's licence
                continue
            if answer.proven:
                seconds[name] = time.process_time() - cpu_started
                limit = min(limit, time.perf_counter() - started)
                solution.record(problem.atom, answer.values)
        if seconds:
            total += min(seconds.values())
            wins[min(seconds, key=seconds.get)] += 1
        values.append(gained(part, gains[atoms], solution.labels)[0])
    return total, np.array(values), dict(wins)


def gained(frame, gains, labels):
    return frame.totals(np.where(labels & np.isfinite(gains), gains, 0))
