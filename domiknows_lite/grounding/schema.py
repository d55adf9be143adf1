"""Gives each concept a column: one table for items, and one for the tuples of each arity."""

from __future__ import annotations

import logging
from collections import defaultdict
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from domiknows_lite.grounding.arrays import Ragged
from domiknows_lite.ontology.graph import ConstraintGraph
from domiknows_lite.ontology.model import Choice, Cover, Disjoint, Ontology

log = logging.getLogger(__name__)


class ChoiceColumns(NamedTuple):
    """Where a choice lies: the table of this `arity`, its concept's column, and those of its members in order."""

    choice: Choice
    arity: int
    parent: int
    members: np.ndarray


class Schema:
    """The columns that an ontology's concepts have in every `Frame`.

    `names[arity]` lists a table's concepts, `column` gives each one's place there, and `spellings[arity]` does so for
    every name that a concept goes by. Arity 0 is the table of items, and its column 0 is `thing`.
    """

    def __init__(self, ontology: Ontology) -> None:
        self.ontology = ontology
        self.names: dict[int, list[str]] = {}
        self.column: dict[str, int] = {}
        for name, concept in sorted(ontology.by_name.items(), key=lambda entry: len(entry[1].parts)):
            table = self.names.setdefault(len(concept.parts), [])
            self.column[name] = len(table)
            table.append(name)
        self.spellings: dict[int, dict[str, int]] = {arity: {} for arity in self.names}
        for spelling, name in ontology.names.items():
            self.spellings[ontology.arity(name)][spelling] = self.column[name]
        self.warned: set[str] = set()
        self._ancestors: dict[str, np.ndarray] = {}
        self._excluded: dict[str, np.ndarray] = {}

    @cached_property
    def graph(self) -> ConstraintGraph:
        return ConstraintGraph(self.ontology)

    def warn_once(self, topic: str, message: str) -> None:
        if topic not in self.warned:
            self.warned.add(topic)
            log.warning(message)

    def columns(self, names: list[str] | tuple[str, ...]) -> np.ndarray:
        return np.array([self.column[name] for name in names], np.intp)

    def ancestors(self, name: str) -> np.ndarray:
        """The columns of a concept and of all that it implies."""
        if name not in self._ancestors:
            self._ancestors[name] = self.columns(self.graph.ancestors(name))
        return self._ancestors[name]

    def excluded(self, kind: str) -> np.ndarray:
        """The columns that are false of an item of this kind."""
        if kind not in self._excluded:
            self._excluded[kind] = self.columns(self.graph.ruled_out(kind))
        return self._excluded[kind]

    @cached_property
    def choices(self) -> dict[str, ChoiceColumns]:
        arity = self.ontology.arity
        return {
            one.name: ChoiceColumns(one, arity(one.parent), self.column[one.parent], self.columns(one.members))
            for one in self.ontology.choices
        }

    @cached_property
    def exclusive_covers(self) -> list[Cover]:
        """The covers whose members exclude each other."""
        disjoint = {frozenset(axiom.concepts) for axiom in self.ontology.axioms if isinstance(axiom, Disjoint)}
        covers = (axiom for axiom in self.ontology.axioms if isinstance(axiom, Cover) and axiom.members)
        return [
            cover
            for cover in covers
            if frozenset(cover.members) in disjoint
            or all(self.graph.exclusive(*pair) for pair in combinations(cover.members, 2))
        ]

    @cached_property
    def partitions(self) -> dict[int, Ragged]:
        """By arity, the members' columns of each of the `exclusive_covers`."""
        by_arity = defaultdict(list)
        for cover in self.exclusive_covers:
            by_arity[self.ontology.arity(cover.parent)].append([self.column[name] for name in cover.members])
        return {arity: Ragged(lists) for arity, lists in by_arity.items()}
