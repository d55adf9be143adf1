"""How a learner or a decoder adds its own figures to a run's metrics."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np

from domiknows_lite.grounding.frame import Frame
from domiknows_lite.grounding.gold import Gold
from domiknows_lite.inference.ilp import Assignment
from domiknows_lite.learning.network import Scored

Figures = dict[str, dict[str, float]]
"""A table, by row and then by column."""


@dataclass(slots=True)
class Revised(Assignment):
    """The answer of a search, with the ILP's answer to the same scores in `exact`, so that metrics can compare them."""

    exact: Assignment | None = None


def answers_of(assignment: Assignment) -> dict[str, Assignment]:
    """The answer, and the ILP's where a search revised it, by the suffix of their figures' names."""
    exact = assignment.exact if isinstance(assignment, Revised) else None
    return {"": assignment} | ({"_ilp": exact} if exact else {})


def views_of(frame: Frame, local: np.ndarray, assignment: Assignment) -> dict[str, np.ndarray]:
    """The labels to score, by the suffix of their figures' names. An example without an answer has none."""
    answers = answers_of(assignment)
    return {end: answer.true_atoms(frame) for end, answer in answers.items()} | {"_local": local}


class Measure:
    """Accumulates figures. It is called with each chunk's gold labels, scores, thresholded labels and answer."""

    def __call__(self, gold: Gold, scored: Scored, local: np.ndarray, assignment: Assignment) -> None:
        raise NotImplementedError

    def scores(self) -> dict[str, float]:
        """For `summary`."""
        return {}

    def tables(self) -> dict[str, Figures]:
        """For `tables`, by title."""
        return {}


@runtime_checkable
class Measuring(Protocol):
    """Any module of the network may be this."""

    def measures(self, final: bool) -> list[Measure]:
        """`final` is false on the `dev` data during training, where only `scores` are read."""
