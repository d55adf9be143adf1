"""Rewrites the gains of choices so that the other passes have less to do. The best labels stay the best."""

from __future__ import annotations

from collections import Counter

import numpy as np

from domiknows_lite.grounding.constraints import Constraints
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.ontology.model import partition_axioms


class ChoiceReduction:
    def __init__(self, constraints: Constraints) -> None:
        schema, stated = constraints.schema, set(constraints.axioms) if constraints.schema.choices else set()
        uses = Counter(name for axiom in stated for name in schema.ontology.concepts_of(axiom))
        self._choices = []
        for columns in schema.choices.values():
            choice = columns.choice
            # The search for a conflict leaves some statements out.
            if stated.issuperset(axioms := partition_axioms(choice.parent, choice.members, choice.source)):
                in_partition = len(axioms) - len(choice.members) + 1
                self._choices.append((columns, schema.columns([m for m in choice.members if uses[m] == in_partition])))

    def reduced(self, frame: Frame, gains: np.ndarray, best: int = 1) -> np.ndarray:
        """Under these gains, the `best` few labellings are the same."""
        gains = gains.copy() if self._choices else gains
        for columns, interchangeable in self._choices:
            table = frame.tables[columns.arity].view(gains)
            if len(interchangeable):  # of the members that nothing else mentions, only the likeliest can be needed
                members = table[:, interchangeable]
                kept = members == np.inf
                likeliest = members.argmax(axis=1)[:, None] if best == 1 else (-members).argsort(axis=1)[:, :best]
                np.put_along_axis(kept, likeliest, True, axis=1)
                table[:, interchangeable] = np.where(kept, members, -np.inf)
            # Where exactly one member holds, moving all their gains alike changes nothing. With only the likeliest
            # above zero, `dominance` can leave most items as they are.
            rows = np.flatnonzero(table[:, columns.parent] == np.inf)[:, None]
            ranked = np.sort(table[rows, columns.members], axis=1)
            if len(columns.members) > 1:
                middle = (ranked[:, -1:].clip(-1e6, 1e6) + ranked[:, -2:-1].clip(-1e6, 1e6)) / 2
                table[rows, columns.members] -= np.where(
                    np.isfinite(ranked[:, -2:]).all(axis=1, keepdims=True), middle, 0
                )
        return gains
