"""Which questions the ontology makes needless."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from domiknows_lite.data.example import Example
from domiknows_lite.grounding.evidence import Evidence
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.grounding.schema import Schema
from domiknows_lite.learning.base import Task
from domiknows_lite.ontology.model import Choice, Cover, IsA, Rule, Value

UNLIKELY = 0.05


class Decision(NamedTuple):
    """One yes/no concept, or a whole choice, by its places among a learner's concepts."""

    places: list[int]
    choice: Choice | None = None
    parent: int | None = None
    """The place of the choice's concept, if the same learner scores it."""


def decisions_by_depth(schema: Schema, task: Task) -> list[list[Decision]]:
    """A choice comes after the decision that scores its concept."""
    places, choice_of = {name: place for place, name in enumerate(task.concepts)}, schema.ontology.choice_of
    depths = dict.fromkeys((name for name in task.concepts if name not in choice_of), 0)
    levels = [[Decision([places[name]]) for name in depths]]
    choices = (choice for choice in schema.ontology.choices if choice.members[0] in places)
    for choice in sorted(choices, key=lambda choice: len(schema.ancestors(choice.parent))):
        depth = depths.get(choice.parent, -1) + 1
        depths |= dict.fromkeys(choice.members, depth)
        levels += [[]] * (depth == len(levels))
        levels[depth].append(
            Decision([places[name] for name in choice.members], choice, places[choice.parent] if depth else None)
        )
    return levels


def can_be_required(schema: Schema, task: Task) -> np.ndarray:
    """By concept, whether making it false could break a constraint.

    If not, a score below a half always makes it false. So a relation whose parts are less likely than a half to fit is
    false whatever the model would answer, since its score is that answer times theirs.
    """
    ontology, required = schema.ontology, set[str]()
    for axiom in ontology.axioms:
        if isinstance(axiom, IsA):
            required.add(axiom.parent)
        elif isinstance(axiom, Cover | Rule | Value):
            required |= ontology.concepts_of(axiom)
    return np.array([name in required for name in task.concepts])


def is_open(schema: Schema, task: Task, examples: Sequence[Example], members: np.ndarray) -> np.ndarray:
    """By row and concept, whether the kinds and `known` leave it to be decided."""
    frame, columns = Frame(schema, examples), schema.columns(task.concepts)
    evidence, table = Evidence(frame), frame.tables[task.arity]
    fixed = table.view(evidence.impose(np.zeros(frame.size)))
    free = fixed == 0
    for choice in (choice for choice in schema.ontology.choices if choice.members[0] in task.concepts):
        of_choice = schema.columns(choice.members)
        free[:, of_choice] &= (fixed[:, of_choice] <= 0).all(axis=1, keepdims=True)
    free = free[:, columns]
    if not task.arity:
        return free
    result = np.ones((len(members), len(columns)), bool)
    rows = table.find(members)
    result[rows >= 0] = free[rows[rows >= 0]]
    kinds, kind_of = np.unique(evidence.kinds, return_inverse=True)
    for part in range(task.arity) if len(members) else ():
        fits = [[schema.graph.fits(schema.names[0][kind], name, part) for name in task.concepts] for kind in kinds]
        result &= np.array(fits, bool)[kind_of[members[:, part]]]
    return result
