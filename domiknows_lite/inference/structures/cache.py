"""Remembers the structure of each shape of example: its candidates, its evidence and the fields that rules read."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import chain
from weakref import WeakKeyDictionary

import numpy as np

from domiknows_lite.grounding.arrays import NO_INDICES
from domiknows_lite.grounding.batching import halve_and_retry
from domiknows_lite.grounding.constraints import Constraints
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.grounding.grounder import Grounder, GroundingTooLarge
from domiknows_lite.grounding.normal_form import CompiledRule, Linear, conjuncts, is_static
from domiknows_lite.grounding.shape_keys import shape_keys
from domiknows_lite.inference.structures.recognition import Part, Structure, structures_of
from domiknows_lite.ontology.formulas import Attribute
from domiknows_lite.util.deadline import time_left

EXAMPLES_FOR_A_DIAGRAM, _SECONDS_FOR_A_DIAGRAM = 64, 3
"""Of one shape that has no other structure; and the time that must be left, since compiling cannot be stopped."""
_MOST_SHAPES, _MOST_BYTES = 1024, 400_000_000
_BYTES_AN_ATOM, _BYTES_A_TERM = 20, 50


@dataclass
class _Entry:
    structure: Structure | None
    examples_until_diagram: int


class StructureCache:
    """When it is full it is replaced and not emptied, since another thread may be reading it."""

    def __init__(self, constraints: Constraints, has_diagrams: bool) -> None:
        self._constraints, self._has_diagrams = constraints, has_diagrams
        self._has_weighted_sum = any(map(_is_weighted_sum, constraints.rules))
        self._layouts = WeakKeyDictionary[Frame, list[tuple[Hashable, ...]]]()
        self._entries, self._seen, self._bytes = dict[Hashable, _Entry](), set[int](), 0

    def of(self, frame: Frame, gains: np.ndarray, examples: list[int], only_seen: bool) -> dict[int, Structure]:
        """For those of these examples that have one.

        With `only_seen`, and if most shapes are new, it leaves those: they may be valid already, and never come again.
        """
        keys, entries = self._keys(frame, gains, examples), self._entries
        new = {key: number for number, key in keys.items() if key not in entries}
        if only_seen and 2 * len(new) > len(keys):
            new = {key: number for key, number in new.items() if hash(key) in self._seen}
            self._seen = {*(self._seen if len(self._seen) < _MOST_SHAPES else ()), *map(hash, keys.values())}
        for (key, number), structure in zip(new.items(), self._recognised(frame, gains, [*new.values()]), strict=True):
            entries[key] = _Entry(structure, EXAMPLES_FOR_A_DIAGRAM * self._has_diagrams)
            self._bytes += _BYTES_AN_ATOM * sum(span.stop - span.start for span in frame.spans(number))
            self._bytes += _BYTES_A_TERM * structure.terms if structure else 0
        found = {number: entries[key] for number, key in keys.items() if key in entries}
        for number, entry in found.items() if not only_seen else ():
            if not entry.structure and entry.examples_until_diagram > 0 and time_left() > _SECONDS_FOR_A_DIAGRAM:
                entry.examples_until_diagram -= 1
                entry.structure = None if entry.examples_until_diagram else self._diagram(frame, gains, number)
        if len(entries) > _MOST_SHAPES or (self._bytes > _MOST_BYTES and len(entries) > 1):
            self._entries, self._bytes = {}, 0
        usable = ((number, entry.structure) for number, entry in found.items())
        return {number: one for number, one in usable if one and (one.beats_checking or not only_seen)}

    def _keys(self, frame: Frame, gains: np.ndarray, examples: list[int]) -> dict[int, Hashable]:
        if frame not in self._layouts:
            self._layouts[frame] = shape_keys(frame, self._constraints.simple_terms)
        layouts, evidence = self._layouts[frame], (np.isinf(gains).view(np.int8) + (gains == np.inf)).tobytes()
        return {number: (layouts[number], *(evidence[span] for span in frame.spans(number))) for number in examples}

    def _recognised(self, frame: Frame, gains: np.ndarray, examples: list[int]) -> list[Structure | None]:
        def attempt(places: range) -> list[Structure | None]:
            part, atoms = frame.part(examples[places.start : places.stop])
            try:
                return structures_of(self._constraints, part, gains[atoms])
            except GroundingTooLarge:
                if len(places) > 1:
                    raise
                return [None]

        if self._has_weighted_sum or not examples:
            return [None] * len(examples)
        return list(chain.from_iterable(halve_and_retry(attempt, range(len(examples)), GroundingTooLarge)))

    def _diagram(self, frame: Frame, gains: np.ndarray, number: int) -> Structure | None:
        from domiknows_lite.inference.structures.diagram import Diagram  # the circuits are slow to import

        alone, atoms = frame.part([number])
        if not (diagram := Diagram.of(Grounder(self._constraints, alone), gains[atoms])):
            return None
        self._bytes += _BYTES_A_TERM * diagram.size
        parts = [Part(diagram, diagram.atoms, np.empty(0))]
        return Structure(parts, NO_INDICES, NO_INDICES, diagram.size, beats_checking=False)


def _is_weighted_sum(rule: CompiledRule) -> bool:
    """Whether it always weighs the items, as a budget does. Only a diagram can then serve, so no more is tried."""
    sums = (node for node in conjuncts(rule.holds) if isinstance(node, Linear))
    counted = (s for node in sums for s in node.left.summands + node.right.summands if s.variables)
    return any(not is_static(s.guard) and any(isinstance(one, Attribute) for one in s.factors) for s in counted)
