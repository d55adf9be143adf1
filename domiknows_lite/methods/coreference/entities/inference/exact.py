"""The best of all complete outputs, by ILP."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from domiknows_lite.inference.lp_first import improve_on
from domiknows_lite.inference.problem import Problem
from domiknows_lite.inference.solvers.choice import Solver
from domiknows_lite.methods.coreference.entities.inference.potentials import (
    BARRED,
    COREFERENCE,
    LABEL_TASKS,
    LINKS,
    TYPES,
    Potentials,
)
from domiknows_lite.methods.coreference.entities.inference.pruning import possible_values

MAX_VARIABLES = 2_000_000
"""Past this no ILP is built, and the search's output stands unproven."""


@dataclass(frozen=True)
class Proof:
    """The best output known, and whether it is proven optimal."""

    output: np.ndarray
    proven: bool
    gap: float
    """How much higher the best score may be. NaN if no bound is known."""


def prove(potentials: Potentials, incumbent: np.ndarray, solver: Solver, seconds: float) -> Proof:
    """The best output or, if time runs out, the best so far, which may be the `incumbent`."""
    kept = potentials.useful_edges()
    useful = potentials.with_edges(kept)
    sizes = [scores.size if scores.tied else scores.size**2 for scores in (useful.types, useful.links)]
    if len(kept) * sum(sizes) + useful.cross.size * incumbent.shape[1] > MAX_VARIABLES:
        return Proof(incumbent, False, np.nan)
    program, best = _IlpBuilder(useful), incumbent
    answer = improve_on(potentials.score(incumbent), program.problem(), solver, seconds)
    if answer.values is not None:
        best = program.output(answer.values)
        best[COREFERENCE] = kept[best[COREFERENCE]]
    gap = max(answer.upper_bound - potentials.score(best), 0.0) if np.isfinite(answer.upper_bound) else np.nan
    return Proof(best, answer.proven, 0.0 if answer.proven else gap)


class _IlpBuilder:
    """A variable per edge, per type and link of a mention, and per pair of values at the two ends of an edge."""

    def __init__(self, potentials: Potentials) -> None:
        self._potentials, self._gains, self._bounds = potentials, [np.empty(0)], [np.empty(0)]
        self._terms: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []
        types, links = potentials.types, potentials.links
        both = types.unary[:, :, None] + links.unary[:, None, :] + potentials.cross
        self._choices = np.nonzero(possible_values(potentials))
        self._labels = self._variables(both[self._choices])
        self._edges = self._variables(potentials.edge)
        self._rows(len(both), [(self._choices[0], self._labels, 1)], 1, exactly=True)
        for task in LABEL_TASKS:
            self._tie_ends(task)

    def _variables(self, gains: np.ndarray) -> np.ndarray:
        self._gains.append(gains)
        return np.arange(len(gains)) + sum(map(len, self._gains[:-1]))

    def _rows(self, count: int, terms: list[tuple[np.ndarray, np.ndarray, int]], bound: int, exactly: bool) -> None:
        """Each sums to `bound`, or to no more. A term gives rows, variables and their sign."""
        for side in (1, -1) if exactly else (1,):
            first = sum(map(len, self._bounds))
            self._terms += [(first + rows, columns, np.full(len(rows), side * sign)) for rows, columns, sign in terms]
            self._bounds.append(np.full(count, side * bound))

    def _tie_ends(self, task: int) -> None:
        potentials, scores = self._potentials, self._potentials.labelling(task)
        edges, size = potentials.edges, scores.size
        possible = np.zeros(scores.unary.shape, bool)
        possible[self._choices[0], self._choices[task]] = True
        later, earlier = np.nonzero(scores.between > BARRED / 2)
        gains = scores.on_edges(np.arange(len(edges))[:, None], later, earlier)
        over_loop = gains - scores.agreeing(edges.loops)[:, later][edges.later]
        may_beat_loop = (
            over_loop + (potentials.edge_upper_bounds - potentials.task_upper_bounds[task - TYPES])[:, None] > 0
        )
        fits = possible[edges.later][:, later] & possible[edges.earlier][:, earlier] & (gains > BARRED / 2)
        edge, pair = np.nonzero(fits & np.where(edges.is_loop[:, None], later == earlier, may_beat_loop))
        ends = self._variables(gains[edge, pair])
        self._rows(len(edges), [(edge, ends, 1), (np.arange(len(edges)), self._edges, -1)], 0, exactly=True)
        # One variable per mention and value keeps the rows short.
        has = self._variables(np.zeros(possible.sum()))
        place = (possible.cumsum() - 1).reshape(possible.shape)
        whole = (np.arange(len(has)), has, -1)
        self._rows(len(has), [(place[self._choices[0], self._choices[task]], self._labels, 1), whole], 0, exactly=True)
        self._rows(len(has), [(place[edges.later[edge], later[pair]], ends, 1), whole], 0, exactly=True)
        real = ~edges.is_loop[edge]
        keys, rows = np.unique((edge * size + earlier[pair])[real], return_inverse=True)
        theirs = has[place[edges.earlier[keys // size], keys % size]]
        self._rows(len(keys), [(rows, ends[real], 1), (np.arange(len(keys)), theirs, -1)], 0, exactly=False)

    def problem(self) -> Problem:
        gains, bounds = np.concatenate(self._gains), np.concatenate(self._bounds)
        row, column, sign = map(np.concatenate, zip(*self._terms, strict=True))
        order, one_example = row.argsort(kind="stable"), np.zeros(len(bounds), np.intp)
        return Problem(
            np.arange(len(gains)), gains, row[order], column[order], sign[order].astype(float), bounds, one_example
        )

    def output(self, values: np.ndarray) -> np.ndarray:
        chosen = values[self._labels]
        return np.array(
            [np.flatnonzero(values[self._edges]), self._choices[TYPES][chosen], self._choices[LINKS][chosen]]
        )
