"""Any small or narrow problem, such as a sum with a known total: its circuit, evaluated with max for many examples.

Compiling takes longer than a solver would, so it is only for a shape that keeps coming.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from domiknows_lite.grounding.grounder import Grounder, GroundingTooLarge
from domiknows_lite.grounding.groundings import lower_limit
from domiknows_lite.inference.circuits.backend import Array
from domiknows_lite.inference.circuits.circuit import LOG_ZERO, Circuit, Input, Penalty
from domiknows_lite.inference.circuits.compiler import Theory, compile_theory
from domiknows_lite.inference.circuits.evaluation import Evaluation
from domiknows_lite.inference.circuits.semirings import Semiring
from domiknows_lite.inference.circuits.translation import Translation, count_terms, positions
from domiknows_lite.inference.solvers.answer import UNKNOWN, SolverResult
from domiknows_lite.inference.structures.algorithm import Algorithm
from domiknows_lite.util.deadline import check_deadline

_MOST_TERMS, _MOST_STEPS, _MOST_CELLS = 10_000, 100_000, 2_000_000
_LAYERS_A_SOLVE = 60
"""About as many take the time of the general method on one example."""
_TIED = 1e-7


class Diagram(Algorithm):
    """It leaves ties to the general method, so that an answer does not depend on how often its shape has come."""

    name = "decision diagram"

    def __init__(self, circuit: Circuit, inputs: list[Input], atoms: np.ndarray) -> None:
        self.atoms, self._circuit = atoms, circuit
        read = np.array([-1, -1, *(one if isinstance(one, int) else -1 for one in inputs)])
        self._columns = np.where(read < 0, len(atoms), atoms.searchsorted(read))
        self._constants = np.array([LOG_ZERO, 0, *(-one.weight if isinstance(one, Penalty) else 0 for one in inputs)])

    @property
    def size(self) -> int:
        return self._circuit.slots.shape[1] + len(self._columns)

    @classmethod
    def of(cls, grounder: Grounder, gains: np.ndarray) -> Self | None:
        """For a frame of one example. Its columns are the `atoms` that have no evidence."""
        try:
            with lower_limit(_MOST_TERMS):
                problem = grounder.ground_problem(gains)
        except GroundingTooLarge:
            return None
        if count_terms(problem) + len(atoms := np.flatnonzero(np.isfinite(gains))) > _MOST_TERMS:
            return None
        constraints = [constraint for constraint, _ in Translation(grounder.frame, gains).constraints(problem)]
        theory = Theory(constraints, atoms.tolist(), (), position=positions(grounder.frame).__getitem__)
        circuit, inputs, remainders = compile_theory(theory, _MOST_STEPS)
        return None if remainders or circuit.arborescences else cls(circuit, inputs, atoms)

    @classmethod
    def solve_batch(cls, jobs: Sequence[tuple[Self, np.ndarray]]) -> list[SolverResult]:
        places, answers = defaultdict(list), [UNKNOWN] * len(jobs)
        for place, (diagram, _) in enumerate(jobs):
            places[diagram].append(place)
        for diagram, own in places.items():
            if len(diagram._circuit.schedule.layers) > _LAYERS_A_SOLVE * len(own):
                continue
            for start in range(0, len(own), step := _MOST_CELLS // diagram.size + 1):
                gains = np.column_stack([jobs[place][1] for place in own[start : start + step]])
                for place, answer in zip(own[start:], diagram._solve_columns(gains), strict=False):
                    answers[place] = answer
        return answers

    def _solve_columns(self, gains: np.ndarray) -> list[SolverResult]:
        check_deadline(self.size * gains.shape[1])
        gains, best = np.pad(gains, ((0, 1), (0, 0))), _Best(gains.shape[1])
        evaluation = Evaluation(self._circuit.schedule, best, gains[self._columns] + self._constants[:, None])
        values = np.zeros(gains.shape, bool)
        values[self._columns] = evaluation.flows(np.ones_like(evaluation.roots)) > 0
        is_sure = (evaluation.roots[0] > LOG_ZERO / 2) & ~best.is_tied
        return [SolverResult(own, True) if sure else UNKNOWN for own, sure in zip(values[:-1].T, is_sure, strict=True)]


class _Best(Semiring):
    """Max, whose flows mark the best labelling of each column, unless that `is_tied`."""

    def __init__(self, columns: int) -> None:
        super().__init__()
        self.is_tied = np.zeros(columns, bool)

    def up(self, children: Array, allowed: Array | None) -> tuple[Array, Any]:
        best = (terms := self.products(children, allowed)).max(axis=0)
        return best, terms >= best - _TIED

    def down(self, memo: Any, flows: Array) -> Array:
        passed = memo & (flows > 0)
        self.is_tied |= (passed.sum(axis=0) > 1).any(axis=0)
        return passed.astype(float)
