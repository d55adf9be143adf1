"""Solves the examples that have a known structure, which is recognised once for each shape of example."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from itertools import chain
from weakref import WeakKeyDictionary

import numpy as np

from domiknows_lite.grounding.batching import halve_and_retry
from domiknows_lite.grounding.constraints import Constraints, GroundingTooLarge
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.grounding.shape_keys import shape_keys
from domiknows_lite.inference.presolve.taxonomy import Taxonomy
from domiknows_lite.inference.problem import TIE, PartialSolution
from domiknows_lite.inference.structures.algorithm import Algorithm
from domiknows_lite.inference.structures.folding import Folding
from domiknows_lite.inference.structures.recognition import Part, Structure, structures_of
from domiknows_lite.ontology.model import THING, HasA

_MOST_SHAPES, _MOST_BYTES = 1024, 400_000_000


class Structures:
    """A shape is an example's items and candidates, the fields that rules read, and its evidence."""

    def __init__(self, constraints: Constraints, taxonomy: Taxonomy) -> None:
        self._given, self._folding = (constraints, taxonomy), Folding(constraints, taxonomy)
        self._has_a = [a for a in constraints.axioms if isinstance(a, HasA) and THING not in a.concepts]
        self._keys = WeakKeyDictionary[Frame, list[tuple[Hashable, ...]]]()
        self._known, self._seen, self._bytes = dict[Hashable, Structure | None](), set[int](), 0
        self.have_served = False

    def __reduce__(self) -> tuple[type[Structures], tuple[Constraints, Taxonomy]]:
        return Structures, self._given

    def solve(
        self, frame: Frame, gains: np.ndarray, examples: np.ndarray, solution: PartialSolution, only_seen: bool = False
    ) -> np.ndarray:
        """Records the answers that it finds, and returns the other examples.

        With `only_seen`, and if most shapes are new, it leaves those: they may be valid already, and never come again.
        """
        if not len(eligible := examples[~self._has_open_parts(frame, gains)[examples]]):
            return examples
        folded = self._folding.fold(frame, gains)
        if (conflicting := np.isnan(folded.gains)).any():
            eligible = np.setdiff1d(eligible, frame.examples_of(conflicting.nonzero()[0]))
        structures = self._structures(frame, folded.gains, eligible.tolist(), only_seen)
        labels, is_solved = folded.gains > 0, np.zeros(len(frame.examples), bool)
        if not structures:
            return examples
        self.have_served = is_solved[list(structures)] = True
        _solve_parts(frame, folded.gains, structures, labels, is_solved, solution)
        self._folding.unfold(frame, folded, labels)
        np.copyto(solution.labels, labels, where=is_solved.all() or frame.spread(is_solved))
        return examples[~is_solved[examples]]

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
        found = self._recognised(frame, gains, list(new.values()))
        known.update(zip(new, found, strict=True))
        self._seen.update(map(hash, keys.values()) if only_seen else ())
        for key, structure in zip(new, found, strict=True):
            self._bytes += 20 * sum(map(len, key[1:])) + (50 * structure.terms if structure else 0)  # type: ignore[arg-type]
        if len(known) > _MOST_SHAPES or (self._bytes > _MOST_BYTES and len(known) > 1):
            self._known, self._bytes = {}, 0  # another thread may be reading the old one
        if len(self._seen) > 8 * _MOST_SHAPES:
            self._seen = set()
        return {number: structure for number, key in keys.items() if (structure := known.get(key))}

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
            gain[gain == 0] = TIE
            gain = np.append(gain, part.helper_gains) if len(part.helper_gains) else gain
            jobs[type(part.algorithm)].append((number, part, own, -gain if part.negated else gain))
    for kind, batch in jobs.items():
        answers = kind.solve_batch([(part.algorithm, gain) for _, part, _, gain in batch])
        for (number, part, atoms, _), answer in zip(batch, answers, strict=True):
            if answer.values is not None:
                labels[atoms] = answer.values[: len(atoms)] ^ part.negated
                solution.algorithms[number][kind.name] += len(atoms)
            elif answer.proven:
                solution.infeasible[number] = True
            else:
                is_solved[number] = False
