"""Hands the examples that have a known structure to its algorithm."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from domiknows_lite.grounding.constraints import Constraints
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.inference.presolve.taxonomy import Taxonomy
from domiknows_lite.inference.problem import TIE, PartialSolution
from domiknows_lite.inference.structures.algorithm import Algorithm
from domiknows_lite.inference.structures.cache import StructureCache
from domiknows_lite.inference.structures.folding import Folding
from domiknows_lite.inference.structures.recognition import Part, Structure
from domiknows_lite.ontology.model import THING, Acyclic, Cover, Disjoint, HasA
from domiknows_lite.util.deadline import check_deadline
from domiknows_lite.util.errors import Source

_MOST_STATEMENTS = 12
"""That are left out in turn."""


class Structures:
    def __init__(self, constraints: Constraints, taxonomy: Taxonomy, has_diagrams: bool = True) -> None:
        self._given, self._folding = (constraints, taxonomy), Folding(constraints, taxonomy)
        self._has_a = [a for a in constraints.axioms if isinstance(a, HasA) and THING not in a.concepts]
        self._cache, self._without = StructureCache(self._folding.constraints, has_diagrams), dict[Source, Structures]()
        self.have_served = False

    def __reduce__(self) -> tuple[type[Structures], tuple[Constraints, Taxonomy]]:
        return Structures, self._given

    def solve(
        self, frame: Frame, gains: np.ndarray, examples: np.ndarray, solution: PartialSolution, only_seen: bool = False
    ) -> np.ndarray:
        """Records the answers that it finds, and returns the other examples. `only_seen` is as for the cache."""
        if not len(eligible := examples[~self._has_open_parts(frame, gains)[examples]] if self._has_a else examples):
            return examples
        folded = self._folding.fold(frame, _without_ties(frame, gains))
        if (conflicting := np.isnan(folded.gains)).any():
            eligible = np.setdiff1d(eligible, frame.examples_of(conflicting.nonzero()[0]))
        structures = self._cache.of(frame, folded.gains, eligible.tolist(), only_seen)
        labels, is_solved = folded.gains > 0, np.zeros(len(frame.examples), bool)
        if not structures:
            return examples
        is_solved[list(structures)] = True
        self.have_served |= any(structure.beats_checking for structure in structures.values())
        _solve_parts(frame, folded.gains, structures, labels, is_solved, solution)
        self._folding.unfold(frame, folded, labels)
        np.copyto(solution.labels, labels, where=is_solved.all() or frame.spread(is_solved))
        return examples[~is_solved[examples]]

    def solution(self, frame: Frame, gains: np.ndarray) -> PartialSolution | None:
        """For a frame of one example, if some textbook algorithm finds its best labels."""
        solution = PartialSolution(np.zeros(frame.size, bool), 1)
        is_solved = not len(self.solve(frame, gains, np.arange(1), solution)) and not solution.infeasible[0]
        return solution if is_solved and solution.algorithms else None

    def relaxations(self, frame: Frame, gains: np.ndarray) -> Iterator[tuple[Source, Structures, PartialSolution]]:
        """For a frame of one example: each statement without which it has a `solution`, the last rules first."""
        constraints = self._given[0]
        others = (axiom for axiom in constraints.axioms if isinstance(axiom, Disjoint | Cover | HasA | Acyclic))
        sources = [axiom.source for axiom in (*others, *(rule.rule for rule in constraints.rules))]
        for source in list(dict.fromkeys(reversed(sources)))[:_MOST_STATEMENTS]:
            if source not in self._without:
                check_deadline(1000 * len(constraints.axioms))
                rest = constraints.of_statement(source, inverted=True)
                self._without[source] = Structures(rest, Taxonomy(rest), has_diagrams=False)
            if solution := self._without[source].solution(frame, gains):
                yield source, self._without[source], solution

    def _has_open_parts(self, frame: Frame, gains: np.ndarray) -> np.ndarray:
        """By example, whether a has-a ties decisions together. Presolve does better there, and grounds far less."""
        found, schema = np.zeros(len(frame.examples), bool), frame.schema
        for axiom in self._has_a:
            table = frame.tables[schema.ontology.arity(axiom.relation)]
            is_open = np.isfinite(frame.items.view(gains)[:, schema.columns(axiom.concepts)]).any(axis=1)
            if is_open.any():
                is_tied = np.isfinite(table.view(gains)[:, schema.column[axiom.relation]])
                found[table.example[is_tied & is_open[table.members[:, axiom.position]]]] = True
        return found


def _without_ties(frame: Frame, gains: np.ndarray) -> np.ndarray:
    """Ties go to false, and then to the first concept, as in the is-a tree. So the route does not change the labels."""
    gains = gains.copy()
    for table in frame.tables.values():
        table.view(gains)[:] += TIE * (1 + np.arange(table.width) / max(10, table.width / 100))
    return gains


def _solve_parts(
    frame: Frame,
    gains: np.ndarray,
    structures: dict[int, Structure],
    labels: np.ndarray,
    is_solved: np.ndarray,
    solution: PartialSolution,
) -> None:
    """Writes into `labels`, and clears `is_solved` where an algorithm gives up."""
    jobs = defaultdict[type[Algorithm], list[tuple[int, Part, np.ndarray, np.ndarray]]](list)
    for number, structure in structures.items():
        atoms = frame.atoms_of(number)
        labels[atoms[structure.true]], labels[atoms[structure.false]] = True, False
        for part in structure.parts:
            gain = gains[own := atoms[part.atoms]]
            gain = np.append(gain, part.helper_gains) if len(part.helper_gains) else gain
            jobs[type(part.algorithm)].append((number, part, own, gain))
    for kind, batch in jobs.items():
        answers = kind.solve_batch([(part.algorithm, gain) for _, part, _, gain in batch])
        for (number, part, atoms, _), answer in zip(batch, answers, strict=True):
            if answer.values is not None:
                labels[atoms] = answer.values[: len(atoms)]
                solution.algorithms[number][part.algorithm.name] += len(atoms)
            elif answer.proven:
                solution.infeasible[number] = True
            else:
                is_solved[number] = False
