"""The parts of a search problem: states, the moves between them, a space that lists moves, and a scorer."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from domiknows_lite.grounding.arrays import offsets, ranges


@dataclass(frozen=True)
class States:
    """Complete outputs of a batch: state s belongs to `example[s]`, and `values[s]` has a place per variable.

    Smaller examples are padded.
    """

    example: np.ndarray
    values: np.ndarray

    def __len__(self) -> int:
        return len(self.example)

    def take(self, rows: np.ndarray) -> States:
        return States(self.example[rows], self.values[rows])

    @staticmethod
    def joined(pieces: list[States]) -> States:
        examples = np.concatenate([piece.example for piece in pieces])
        return States(examples, np.concatenate([piece.values for piece in pieces]))


@dataclass(frozen=True)
class Moves:
    """Move m starts from the state `parent[m]`, and makes `sizes[m]` changes, each to a different place.

    The changes of all moves lie end to end: change c sets `place[c]` to `value[c]`.
    """

    parent: np.ndarray
    sizes: np.ndarray
    place: np.ndarray
    value: np.ndarray

    def __len__(self) -> int:
        return len(self.parent)

    @cached_property
    def owner(self) -> np.ndarray:
        """The move that each change belongs to."""
        return np.arange(len(self)).repeat(self.sizes)

    def take(self, rows: np.ndarray) -> Moves:
        changes = ranges(offsets(self.sizes)[rows], self.sizes[rows])[1]
        return Moves(self.parent[rows], self.sizes[rows], self.place[changes], self.value[changes])

    def applied(self, states: States) -> States:
        """The state that each move leads to."""
        successors = states.take(self.parent)
        successors.values[self.owner, self.place] = self.value
        return successors


class Space(Protocol):
    def moves(self, states: States) -> Moves:
        """The moves from all of these states. Each leads to a state that is allowed."""


class Scorer(Protocol):
    """Higher is better. Both calls take the states of many examples at once."""

    def of_states(self, states: States) -> np.ndarray: ...

    def of_moves(self, states: States, moves: Moves) -> np.ndarray:
        """The score of the state that each move leads to."""


@dataclass(frozen=True)
class LinearScorer:
    """The sum of the `gains[example, place]` of a state's true places: the objective that an ILP maximises."""

    gains: np.ndarray

    def of_states(self, states: States) -> np.ndarray:
        return (self.gains[states.example] * states.values).sum(axis=1)

    def of_moves(self, states: States, moves: Moves) -> np.ndarray:
        gains = self.gains[states.example[moves.parent[moves.owner]], moves.place]
        steps = np.bincount(moves.owner, np.where(moves.value, gains, -gains), len(moves))
        return self.of_states(states)[moves.parent] + steps
