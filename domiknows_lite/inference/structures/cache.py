"""Solves the examples that have a known structure, which is recognised once for each shape of example."""

from __future__ import annotations

import sys
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from itertools import chain
from weakref import WeakKeyDictionary

import numpy as np

from domiknows_lite.grounding.arrays import NO_INDICES
from domiknows_lite.grounding.batching import halve_and_retry
from domiknows_lite.grounding.constraints import Constraints, Grounder, GroundingTooLarge
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.grounding.normal_form import CompiledRule, Linear, conjuncts, is_static
from domiknows_lite.grounding.shape_keys import shape_keys
from domiknows_lite.inference.presolve.taxonomy import Taxonomy
from domiknows_lite.inference.problem import TIE, PartialSolution
from domiknows_lite.inference.structures.algorithm import Algorithm
from domiknows_lite.inference.structures.folding import Folding
from domiknows_lite.inference.structures.recognition import Part, Structure, structures_of
from domiknows_lite.ontology.formulas import Attribute
from domiknows_lite.ontology.model import THING, Acyclic, Cover, Disjoint, HasA
from domiknows_lite.util.deadline import check_deadline, time_left
from domiknows_lite.util.errors import Source

EXAMPLES_FOR_A_DIAGRAM, _SECONDS_FOR_A_DIAGRAM = 64, 3
"""Of one shape that has no other structure; and the time that must be left, since compiling cannot be stopped."""
_MOST_SHAPES, _MOST_BYTES = 1024, 400_000_000
_MOST_STATEMENTS = 12
"""That are left out in turn."""


class Structures:
    """A shape is an example's items and candidates, the fields that rules read, and its evidence."""

    def __init__(self, constraints: Constraints, taxonomy: Taxonomy, has_diagrams: bool = True) -> None:
        self._has_diagrams, self._has_weighted_sum = has_diagrams, any(map(_is_weighted_sum, constraints.rules))
        self._given, self._folding = (constraints, taxonomy), Folding(constraints, taxonomy)
        self._has_a = [a for a in constraints.axioms if isinstance(a, HasA) and THING not in a.concepts]
        self._keys = WeakKeyDictionary[Frame, list[tuple[Hashable, ...]]]()
        self._known, self._seen, self._bytes = dict[Hashable, Structure | None](), set[int](), 0
        self._misses, self._without, self.have_served = Counter[Hashable](), dict[Source, Structures](), False

    def __reduce__(self) -> tuple[type[Structures], tuple[Constraints, Taxonomy]]:
        return Structures, self._given

    def solve(
        self, frame: Frame, gains: np.ndarray, examples: np.ndarray, solution: PartialSolution, only_seen: bool = False
    ) -> np.ndarray:
        """Records the answers that it finds, and returns the other examples.

        With `only_seen`, and if most shapes are new, it leaves those: they may be valid already, and never come again.
        """
        if not len(eligible := examples[~self._has_open_parts(frame, gains)[examples]] if self._has_a else examples):
            return examples
        folded = self._folding.fold(frame, _without_ties(frame, gains))
        if (conflicting := np.isnan(folded.gains)).any():
            eligible = np.setdiff1d(eligible, frame.examples_of(conflicting.nonzero()[0]))
        structures = self._structures(frame, folded.gains, eligible.tolist(), only_seen)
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

    def _structures(
        self, frame: Frame, gains: np.ndarray, examples: list[int], only_seen: bool
    ) -> dict[int, Structure]:
        if frame not in self._keys:
            self._keys[frame] = shape_keys(frame, self._folding.constraints.simple_terms)
        layouts, evidence = self._keys[frame], (np.isinf(gains).view(np.int8) + (gains == np.inf)).tobytes()
        keys = {number: (layouts[number], *(evidence[span] for span in frame.spans(number))) for number in examples}
        known = self._known
        new = {key: number for number, key in keys.items() if key not in known}
        if only_seen and 2 * len(new) > len(keys):
            new = {key: number for key, number in new.items() if hash(key) in self._seen}
        found = [None] * len(new) if self._has_weighted_sum else self._recognised(frame, gains, list(new.values()))
        known.update(zip(new, found, strict=True))
        for number, key in keys.items() if self._has_diagrams and not only_seen else ():
            if not known[key]:
                self._misses[key] += 1
                if self._misses[key] >= EXAMPLES_FOR_A_DIAGRAM and time_left() > _SECONDS_FOR_A_DIAGRAM:
                    known[key], self._misses[key] = self._diagram(frame, gains, number), -sys.maxsize
                    self._bytes += 50 * structure.terms if (structure := known[key]) else 0
        self._seen.update(map(hash, keys.values()) if only_seen else ())
        for key, structure in zip(new, found, strict=True):
            self._bytes += 20 * sum(map(len, key[1:])) + (50 * structure.terms if structure else 0)  # type: ignore[arg-type]
        if len(known) > _MOST_SHAPES or (self._bytes > _MOST_BYTES and len(known) > 1):
            self._known, self._misses, self._bytes = {}, Counter(), 0  # another thread may be reading the old one
        if len(self._seen) > 8 * _MOST_SHAPES:
            self._seen = set()
        usable = ((number, known.get(key)) for number, key in keys.items())
        return {number: one for number, one in usable if one and (one.beats_checking or not only_seen)}

    def _diagram(self, frame: Frame, gains: np.ndarray, number: int) -> Structure | None:
        from domiknows_lite.inference.structures.diagram import Diagram  # the circuits are slow to import

        alone, atoms = frame.part([number])
        if not (diagram := Diagram.of(Grounder(self._folding.constraints, alone), gains[atoms])):
            return None
        return Structure(
            [Part(diagram, diagram.atoms, np.empty(0))],
            NO_INDICES,
            NO_INDICES,
            diagram.size,
            beats_checking=False,
        )

    def _recognised(self, frame: Frame, gains: np.ndarray, examples: list[int]) -> list[Structure | None]:
        def attempt(places: range) -> list[Structure | None]:
            part, atoms = frame.part(examples[places.start : places.stop])
            try:
                return structures_of(self._folding.constraints, part, gains[atoms])
            except GroundingTooLarge:
                if len(places) > 1:
                    raise
                return [None]

        places = range(len(examples))
        return list(chain.from_iterable(halve_and_retry(attempt, places, GroundingTooLarge))) if examples else []


def _is_weighted_sum(rule: CompiledRule) -> bool:
    """Whether it always weighs the items, as a budget does. Only a diagram can then serve, so no more is tried."""
    summands = (
        s
        for node in conjuncts(rule.holds)
        if isinstance(node, Linear)
        for s in node.left.summands + node.right.summands
    )
    return any(
        s.variables and not is_static(s.guard) and any(isinstance(one, Attribute) for one in s.factors)
        for s in summands
    )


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
