"""What the gold labels ask of each choice."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from domiknows_lite.grounding.frame import Frame
from domiknows_lite.learning.softmax import choice_atoms


class ChoiceTargets(NamedTuple):
    """A row per decision: the `atoms` of a choice's members on one item or tuple, and which of them are `allowed`."""

    atoms: np.ndarray
    allowed: np.ndarray

    def met_by(self, labels: np.ndarray) -> np.ndarray:
        """For each decision, whether these labels hold an allowed member."""
        return (labels[self.atoms] & self.allowed).any(axis=1)


def choice_targets(
    frame: Frame, surely: np.ndarray, possibly: np.ndarray, counted: np.ndarray
) -> Iterator[ChoiceTargets]:
    """The choices whose concept is `surely` true, and whose `counted` labels allow some members and not all."""
    for parents, members in choice_atoms(frame):
        members = members[surely[parents] & counted[members].any(axis=1)]
        chosen = surely[members]
        allowed = np.where(chosen.any(axis=1, keepdims=True), chosen, possibly[members])
        given = (chosen & ~counted[members]).any(axis=1)
        if (kept := allowed.any(axis=1) & ~allowed.all(axis=1) & ~given).any():
            yield ChoiceTargets(members[kept], allowed[kept])
