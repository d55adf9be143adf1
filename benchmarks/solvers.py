"""The solvers beside each other, on problems that presolve leaves to them.

    python benchmarks/solvers.py

Each figure is the wall time of `Decoder.decode` for five examples with random logits, under a limit of 10 s each.
"""

import time
from pathlib import Path

import numpy as np
from limits import CLUSTERS, noisy
from timing import note

import domiknows_lite as dk
from domiknows_lite.inference.solvers import choice

ROOT, COUNT, LIMIT = Path(__file__).parent.parent, 5, 10


def problems():
    """Each with its ontology and the arguments of `decode`."""
    rng = np.random.default_rng(0)

    def logits(*shape):
        return 2 * rng.normal(size=(COUNT, *shape))

    def each(**attributes):
        return {"attributes": {name: np.tile(values, (COUNT, 1)) for name, values in attributes.items()}}

    conll04 = dk.load_ontology(ROOT / "ontologies/conll04.owl")
    width = sum(not concept.parts for concept in conll04.concepts)
    yield "CoNLL04, 10 items", conll04, (logits(10, width), logits(10, 10, 5)), {}
    for size in (12, 30):
        gains = np.array([noisy(size, seed)[0] for seed in range(COUNT)])[..., None]
        yield f"Transitivity, {size} items", dk.parse_ontology(CLUSTERS), (logits(size, 0), gains), {}
    row, column = np.indices((9, 9)).reshape(2, -1)
    cells = each(row=row, column=column, box=row // 3 * 3 + column // 3)
    yield "Sudoku", dk.load_ontology(ROOT / "programs/sudoku.kb"), (logits(81, 9),), cells
    total = dk.parse_ontology(f"choice digit: 0..9\nrule sum(x: x.place * digit(x)) == {10**15 - 123456789}")
    yield "A sum of two 15-digit numbers", total, (logits(30, 10),), each(place=10 ** (np.arange(30) % 15))
    sizes = {f"s{n}": rng.integers(1, 1000, 60) for n in range(5)}
    budgets = "".join(f"\nrule sum(x: x.{name} if chosen(x)) <= 8000" for name in sizes)
    yield "Five budgets, 60 items", dk.parse_ontology("concept chosen" + budgets), (4 + logits(60, 1),), each(**sizes)
    order = dk.parse_ontology("concept before has-a a: thing, b: thing\nacyclic before")
    yield "Acyclic, 16 items", order, (logits(16, 0), logits(16, 16, 1)), {}
    links = (
        "concept near has-a a: thing, b: thing\nchoice colour: a, b, c, d\nrule near(x, y) -> colour(x) != colour(y)"
    )
    edges = {"relation_known": {"near": np.where(np.triu(rng.random((COUNT, 60, 60)) < 0.11, 1), 1, -1)}}
    yield "Four colours, 60 nodes", dk.parse_ontology(links), (logits(60, 4),), edges


if __name__ == "__main__":
    for name, ontology, arguments, context in problems():
        figures, optima = [], []
        for solver in choice.SOLVERS[1:]:
            decoder = dk.Decoder(ontology, solver=solver, time_limit=LIMIT)
            decoder._ilp.solver.require()
            started = time.perf_counter()
            try:
                answer = decoder.decode(*arguments, **context)
            except dk.InputError:  # past the size of Gurobi's licence
                continue
            seconds, late = (
                time.perf_counter() - started,
                sum(s not in ("optimal", "infeasible") for s in answer.status),
            )
            figures.append(f"{solver} {seconds:.2f} s" + f" ({late} unproven)" * bool(late))
            pairs = zip(arguments, (answer.labels, answer.relation_labels), strict=False)
            optima += [sum(given[labels].sum() for given, labels in pairs)] * (not late)
        np.testing.assert_allclose(optima, optima[:1] * len(optima), atol=1e-5)
        note(name, ", ".join(figures), f"the {len(optima)} that proved all agree")
