"""The k-flipbit space of a grounded problem, in which every state obeys the hard constraints."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from itertools import combinations
from math import comb

import numpy as np

from domiknows_lite.grounding.constraints import Constraints
from domiknows_lite.grounding.grounder import Grounder
from domiknows_lite.grounding.rows import Rows
from domiknows_lite.methods.search.layout import Layout
from domiknows_lite.methods.search.repair import Repairer
from domiknows_lite.methods.search.states import Moves, Scorer, States
from domiknows_lite.util.errors import InputError

MAX_MOVES = 200_000
"""From one state."""
_PLACES_CHECKED_AT_ONCE = 4_000_000


class FlipSpace:
    """A move flips up to `flips` of the `movable` decisions, and whatever else the constraints then need.

    With `branching`, it chooses among that many of them: those whose flip costs the least by `gains`.
    """

    def __init__(
        self,
        constraints: Constraints,
        layout: Layout,
        gains: np.ndarray,
        movable: np.ndarray,
        flips: int = 1,
        branching: int | None = None,
    ) -> None:
        self._constraints, self._layout, self._gains = constraints, layout, gains[layout.atoms]
        rows, helpers = Grounder(constraints, layout.frame).all_rows(gains, acyclic=False)
        self._movable = ((movable | _in_rows_with_helpers(rows, len(gains))) & np.isfinite(gains))[layout.atoms]
        most = int(self._movable.sum(axis=1).max(initial=0))
        self._choices = min(branching or most, most)
        self._flips = min(flips, self._choices)
        most_moves = 0
        for size in range(1, self._flips + 1):
            most_moves += comb(self._choices, size)
            if most_moves > MAX_MOVES:
                example = layout.frame.examples[self._movable.sum(axis=1).argmax()]
                raise InputError(
                    f"a search of this example has more than {MAX_MOVES:,} moves from each state",
                    example.source,
                    "Give the search fewer `flips`, or a smaller `branching`.",
                )
        self._repairer = Repairer(layout, rows, self._gains)
        self.memory_per_state = max(most_moves, (layout.places + self._repairer.most_rows) // 8, 1)
        """About how much memory a state's successors take, counted in moves."""
        # The rows of a nested formula need helper atoms, which states lack. Such a rule is checked, not repaired,
        # and so is `acyclic`.
        self._checks_rules = bool((helpers == 0).any() or constraints.acyclic)
        self._has_soft_rules = bool((helpers != 0).any())

    def moves(self, states: States) -> Moves:
        moves = self._repairer.repaired(states, self._unrepaired_moves(states))
        if self._checks_rules:
            return moves.take(np.flatnonzero(np.isfinite(self.penalties_after(states, moves))))
        return moves

    def _unrepaired_moves(self, states: States) -> Moves:
        movable, gains = self._movable[states.example], self._gains[states.example]
        costs = np.where(movable, np.where(states.values, gains, -gains), np.inf)
        places = np.sort(np.argpartition(costs, max(self._choices - 1, 0), axis=1)[:, : self._choices], axis=1)
        members = _subsets(self._choices, self._flips)
        usable = np.pad(np.take_along_axis(movable, places, axis=1), ((0, 0), (0, 1)), constant_values=True)
        parent, subset = np.nonzero(usable[:, members].all(axis=2))
        owner, slot = (members[subset] < self._choices).nonzero()
        place = places[parent[owner], members[subset[owner], slot]]
        return Moves(parent, np.bincount(owner, minlength=len(parent)), place, ~states.values[parent[owner], place])

    def penalties(self, states: States) -> np.ndarray:
        """The weights of the groundings that each state breaks: infinite if one is hard."""
        copies = Layout(self._layout.frame.part(states.example.tolist())[0])
        # The copies may be narrower than the batch, so their places are matched through its real atoms.
        labels = np.zeros(copies.frame.size, bool)
        real = self._layout.atoms[states.example] != self._layout.frame.absent
        labels[copies.atoms[copies.atoms != copies.frame.absent]] = states.values[real]
        examples, axioms = Grounder(self._constraints, copies.frame).violations(labels)
        return np.bincount(examples, self._constraints.weights[axioms], len(states))

    def penalties_after(self, states: States, moves: Moves) -> np.ndarray:
        pieces = np.array_split(np.arange(len(moves)), len(moves) * self._layout.places // _PLACES_CHECKED_AT_ONCE + 1)
        penalties = [self.penalties(moves.take(piece).applied(states)) for piece in pieces if len(piece)]
        return np.concatenate([np.empty(0), *penalties])

    def penalised(self, scorer: Scorer) -> Scorer:
        """The scorer, less the weight of each broken grounding of a soft rule."""
        return _Penalised(self, scorer) if self._has_soft_rules else scorer


@dataclass(frozen=True)
class _Penalised:
    space: FlipSpace
    scorer: Scorer

    def of_states(self, states: States) -> np.ndarray:
        return self.scorer.of_states(states) - self.space.penalties(states)

    def of_moves(self, states: States, moves: Moves) -> np.ndarray:
        return self.scorer.of_moves(states, moves) - self.space.penalties_after(states, moves)


def _in_rows_with_helpers(rows: Rows, atoms: int) -> np.ndarray:
    """No repair flips these, so a move must be able to."""
    helped = np.bincount(rows.row, rows.atom >= atoms, len(rows.bound)) > 0
    return np.bincount(rows.atom[helped[rows.row]], minlength=atoms)[:atoms] > 0


@cache
def _subsets(choices: int, most: int) -> np.ndarray:
    """Each set of up to `most` of the choices as a row, padded with `choices`."""
    sets = (subset for size in range(1, most + 1) for subset in combinations(range(choices), size))
    rows = [(*subset, *[choices] * (most - len(subset))) for subset in sets]
    return np.array(rows, np.intp).reshape(len(rows), most)
