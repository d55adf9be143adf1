"""Finds an exact algorithm for each part of an example's ground problem, whatever its scores."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from domiknows_lite.grounding.constraints import Constraints
from domiknows_lite.grounding.cycles import Arcs
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.grounding.grounder import Grounder
from domiknows_lite.grounding.groundings import lower_limit
from domiknows_lite.grounding.rows import Rows
from domiknows_lite.inference.presolve.components import column_roots, components
from domiknows_lite.inference.presolve.propagation import propagation
from domiknows_lite.inference.problem import PartialSolution, Problem
from domiknows_lite.inference.solvers.answer import SolverResult
from domiknows_lite.inference.structures.algorithm import Algorithm
from domiknows_lite.inference.structures.arborescence import Arborescence
from domiknows_lite.inference.structures.intervals import Intervals
from domiknows_lite.inference.structures.matching import Matching
from domiknows_lite.inference.structures.minimum_cut import MinimumCut
from domiknows_lite.inference.structures.substitution import Substituted, substitutions
from domiknows_lite.inference.structures.viterbi import Viterbi
from domiknows_lite.util.deadline import check_deadline

ALGORITHMS: tuple[type[Algorithm], ...] = (Intervals, Viterbi, MinimumCut, Matching)
"""The first that recognises a problem solves it."""

_GROUNDINGS_AN_ATOM, _GROUNDINGS_AN_EXAMPLE = 16, 20_000
"""A rule with more makes none of these structures, and is better grounded lazily."""
LEAST_DECISIONS = 20
"""In a smaller component, elimination is as quick, and does not wait for SciPy to be imported."""
_ROWS_A_COLUMN = 3
"""With more, as under transitivity, no change of variables gives a structure."""
_MOST_PARTS = 64
_OPEN = -1


class Part(NamedTuple):
    """Some columns and their algorithm. `atoms` numbers them within the example, and the helpers come last."""

    algorithm: Algorithm
    atoms: np.ndarray
    helper_gains: np.ndarray


class Structure(NamedTuple):
    """The atoms that are in no part follow their gains, unless the rows force them to be `true` or `false`."""

    parts: list[Part]
    true: np.ndarray
    false: np.ndarray
    terms: int
    beats_checking: bool = True
    """Whether to solve it is about as quick as to check that some labels are valid."""


def recognise(problem: Problem, owners: np.ndarray | None) -> Algorithm | None:
    if algorithm := _as_it_stands(problem, owners):
        return algorithm
    for one in substitutions(problem) if len(problem.bound) <= _ROWS_A_COLUMN * len(problem) else ():
        if algorithm := _as_it_stands(one.problem, None if owners is None else owners[one.problem.atom]):
            return Substituted(algorithm, one)
    return None


def _as_it_stands(problem: Problem, owners: np.ndarray | None) -> Algorithm | None:
    for kind in ALGORITHMS:
        check_deadline(2 * len(problem.row))
        if algorithm := kind.recognise(problem, owners):
            return algorithm
    return None


def textbook_algorithm(problem: Problem) -> SolverResult | None:
    """The optimum of a component that presolve has left, if it has one of the structures."""
    if len(problem) < LEAST_DECISIONS or not (algorithm := recognise(problem, None)):
        return None
    return replace(algorithm.solve(problem.gain), algorithm=algorithm.name)


def cheap_rows(grounder: Grounder, gains: np.ndarray) -> tuple[Rows, np.ndarray]:
    """All rows, and the helpers' gains. Raises `GroundingTooLarge` unless they grow no faster than the decisions."""
    frame = grounder.frame
    with lower_limit(_GROUNDINGS_AN_ATOM * frame.size + _GROUNDINGS_AN_EXAMPLE * len(frame.examples)):
        return grounder.compact_rows(gains)


def structures_of(constraints: Constraints, frame: Frame, gains: np.ndarray) -> list[Structure | None]:
    """For each example. Only the infinite gains matter. May raise `GroundingTooLarge`."""
    rows, helper_gains = cheap_rows(grounder := Grounder(constraints, frame), gains)
    forced = PartialSolution(np.full(frame.size, _OPEN, np.int8), len(frame.examples))
    problem = Problem.of(rows, gains, helper_gains)
    problem = propagation(problem.fix(np.isinf(problem.gain), problem.gain > 0, forced), forced)
    values = np.where(np.isinf(gains), gains > 0, forced.labels)
    by_example = {part.example[0]: part for part in problem.by_example()}
    cyclic = [(arcs, {part.example[0] for part in arcs.cyclic_parts()}) for arcs in grounder.arcs(values != 0)]
    found = list[Structure | None]()
    for number in range(len(frame.examples)):
        example = _Example(frame, number, values, np.isfinite(gains))
        arcs = [
            arcs.take(slice(*arcs.example.searchsorted([number, number + 1])))
            for arcs, where in cyclic
            if number in where
        ]
        own = by_example.get(number) or problem.take(np.zeros(len(problem), bool))
        found.append(None if forced.infeasible[number] or len(arcs) > 1 else example.structure(own, *arcs))
    return found


class _Example:
    """`values` has, by atom of the frame, 1 or 0 where the evidence or the rows decide it."""

    def __init__(self, frame: Frame, number: int, values: np.ndarray, is_decision: np.ndarray) -> None:
        self._frame, self._values, self._is_decision = frame, values, is_decision
        self._spans = frame.spans(number)

    def structure(self, problem: Problem, arcs: Arcs | None = None) -> Structure | None:
        parts, terms = list[Part](), len(problem.row)
        for part in self._parts(problem, arcs):
            if part is None:
                return None
            parts.append(part)
        values, is_decision = (
            np.concatenate([a[span] for span in self._spans]) for a in (self._values, self._is_decision)
        )
        return Structure(
            parts, np.flatnonzero(is_decision & (values == 1)), np.flatnonzero(is_decision & (values == 0)), terms
        )

    def _parts(self, problem: Problem, arcs: Arcs | None) -> Iterator[Part | None]:
        if arcs:
            is_open = self._values[arcs.atoms] == _OPEN
            problem = _with_columns(problem, arcs.atoms[is_open])
            columns, roots = problem.atom.searchsorted(arcs.atoms[is_open]), column_roots(problem)
            tree, problem = (problem.take(np.isin(roots, roots[columns]) == inside) for inside in (True, False))
            columns = np.where(is_open, tree.atom.searchsorted(arcs.atoms), -1)
            algorithm = Arborescence.of(tree, columns, np.array([arcs.tails, arcs.heads])) if len(tree.bound) else None
            yield self._part(tree, algorithm) if algorithm else None
        if not len(problem):
            return
        if whole := self._recognised(problem):
            yield whole
        elif 1 < len(parts := components(problem)) <= _MOST_PARTS:
            yield from map(self._recognised, parts)
        else:
            yield None

    def _recognised(self, problem: Problem) -> Part | None:
        owner, first = np.zeros(len(problem), np.intp), 0
        for table, rows, _ in self._frame.split(problem.atom):
            owner[first : (first := first + len(rows))] = table.offset + rows
        found = recognise(problem, owner)
        return self._part(problem, found) if found else None

    def _part(self, problem: Problem, algorithm: Algorithm) -> Part:
        atoms, before = problem.atom[: problem.atom.searchsorted(self._frame.size)].copy(), 0
        for span in self._spans:
            atoms[slice(*problem.atom.searchsorted([span.start, span.stop]))] += before - span.start
            before += span.stop - span.start
        return Part(algorithm, atoms, problem.gain[len(atoms) :].copy())


def _with_columns(problem: Problem, atoms: np.ndarray) -> Problem:
    """With a column for each of these atoms, even if no row has it."""
    atoms = np.union1d(problem.atom, atoms)
    places, gain = atoms.searchsorted(problem.atom), np.zeros(len(atoms))
    gain[places] = problem.gain
    return replace(problem, atom=atoms, gain=gain, column=places[problem.column])
