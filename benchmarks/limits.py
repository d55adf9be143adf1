"""Whether the time limit holds, how good the answer is by then, and whether memory stays level.

    python benchmarks/limits.py [deadlines knapsacks quality memory]

Times are wall time around `Decoder.decode`. The scores are log-odds of ±1 for a planted clustering, with noise of 2.
"""

import sys
import time
from functools import partial
from itertools import product

import numpy as np
import psutil
from timing import fastest, note, show

import domiknows_lite as dk
from domiknows_lite.inference.problem import Problem
from domiknows_lite.inference.solvers.choice import SOLVERS, Solver

LIMITS = (0.1, 0.5, 2)
TRANSITIVE = "concept same has-a a: thing, b: thing\nrule same(x, y) and same(y, z) -> same(x, z)"
CLUSTERS = TRANSITIVE + "\nrule same(x, y) -> same(y, x)"


def noisy(size, seed=0):
    rng = np.random.default_rng(seed)
    cluster = rng.integers(size // 10, size=size)
    planted = cluster[:, None] == cluster
    return rng.normal(np.where(planted, 1, -1), 2) * (1 - np.eye(size)), planted


def decoded(text, gains, solver, limit):
    """The seconds, the status and the gain. The labels are checked here, by a product of matrices."""
    decoder = dk.Decoder(dk.parse_ontology(text), solver=solver, time_limit=limit)
    started = time.perf_counter()
    answer = decoder.decode(np.zeros((1, len(gains), 0)), gains[None, ..., None])
    seconds, same = time.perf_counter() - started, answer.relation_labels[0, ..., 0]
    assert not ((same @ same) & ~same & ~np.eye(len(same), dtype=bool)).any()
    assert text == TRANSITIVE or (same == same.T).all()
    return seconds, answer.status[0], gains[same].sum()


def deadlines():
    for solver in SOLVERS:
        for limit in LIMITS:
            try:
                runs = [
                    decoded(text, noisy(n)[0], solver, limit)
                    for text in (CLUSTERS, TRANSITIVE)
                    for n in (30, 50, 75, 100)
                ]
            except dk.InputError as error:
                note(f"{solver}, {limit} s", "not run", error.message)
                break
            longest, allowed, statuses = max(run[0] for run in runs), 1.2 * limit + 0.2, [run[1] for run in runs]
            detail = ", ".join(f"{statuses.count(status)} {status}" for status in sorted(set(statuses)))
            met = longest <= allowed and "unknown" not in statuses
            show(f"{solver}, a limit of {limit} s", f"at most {longest:.2f} s", f"{allowed:.2f} s", met, detail)


def knapsacks():
    """Small enough for Gurobi's free licence, and too hard for any solver."""
    rng, budgets = np.random.default_rng(0), range(10)
    sizes = rng.integers(1, 1000, (len(budgets), 250))
    rules = "".join(f"\nrule sum(x: x.s{n} if chosen(x)) <= {sizes[n].sum() // 4}" for n in budgets)
    gains, attributes = sizes.mean(axis=0) / 100 + 5 * rng.random(250), {f"s{n}": sizes[n][None] for n in budgets}
    for solver, limit in product(SOLVERS[1:], LIMITS):
        decoder = dk.Decoder(dk.parse_ontology("concept chosen" + rules), solver=solver, time_limit=limit)
        seconds, answer = fastest(partial(decoder.decode, gains[None, :, None], attributes=attributes), 1)
        assert (sizes @ answer.labels.ravel() <= sizes.sum(axis=1) // 4).all()
        allowed, detail = 1.2 * limit + 0.2, f"{answer.status[0]}, with a gain of {gains @ answer.labels.ravel():.1f}"
        show(f"Ten budgets, {solver}, {limit} s", f"{seconds:.2f} s", f"{allowed:.2f} s", seconds <= allowed, detail)


def average_link(gains):
    """What a user would do instead, with the threshold that suits the objective."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    cluster = fcluster(linkage(squareform(100 - gains - gains.T, checks=False), "average"), 100, "distance")
    return gains[cluster[:, None] == cluster].sum()


def quality():
    for size in (30, 50, 100):
        cases = [noisy(size, seed) for seed in range(3)]
        found = {
            limit: np.mean([decoded(CLUSTERS, gains, "auto", limit)[2] for gains, _ in cases])
            for limit in (0.1, 0.5, 10)
        }
        linked, planted = np.mean([(average_link(gains), gains[same].sum()) for gains, same in cases], axis=0)
        figure = ", ".join(f"{gain:.1f} in {limit} s" for limit, gain in found.items())
        note(
            f"The gain on {size} items, three seeds",
            figure,
            f"average link {linked:.1f}; the planted clusters {planted:.1f}",
        )


def memory(solves=100_000):
    """Of this process and the solvers' own."""

    def megabytes():
        family = [psutil.Process(), *psutil.Process().children()]
        return psutil.Process().memory_info().rss / 2**20, max(
            one.memory_info().rss for one in family[1:] or family
        ) / 2**20

    rng, ring = np.random.default_rng(0), np.arange(5)
    terms = ring.repeat(2), np.column_stack([ring, np.roll(ring, 1)]).ravel(), np.ones(10), np.ones(5), 0 * ring
    for name in SOLVERS[1:]:
        solver, sizes = Solver(name), []
        for number in range(solves):
            assert solver.solve(Problem(ring, 1 + rng.random(5), *terms), 60).proven
            if number % 100 == 99:
                sizes.append(megabytes())
        early, late = (np.max(part, axis=0) for part in (sizes[: len(sizes) // 10], sizes))
        detail = f"at most {early[0]:.0f} MB in the first tenth and {late[0]:.0f} MB in all"
        detail += f"; a solver's process {early[1]:.0f} and {late[1]:.0f} MB" * (name != "gurobi")
        show(
            f"{solves:,} solves by {name}",
            f"{max(late / early):.2f} times",
            "1.05 times",
            max(late / early) <= 1.05,
            detail,
        )


PARTS = {part.__name__: part for part in (deadlines, knapsacks, quality, memory)}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
