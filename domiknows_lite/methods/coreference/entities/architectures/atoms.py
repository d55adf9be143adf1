"""Between a document's choices and the decisions of a frame."""

from __future__ import annotations

import numpy as np

from domiknows_lite.grounding.frame import Frame
from domiknows_lite.methods.coreference.entities.architectures.model import Features
from domiknows_lite.methods.coreference.entities.inference.agreement import Vocabulary
from domiknows_lite.methods.coreference.entities.inference.potentials import BARRED, COREFERENCE, LABEL_TASKS


class Atoms:
    """`by_task` holds the atom of each choice, in the shape of its scores. A loop or no link is the absent atom."""

    def __init__(self, frame: Frame, number: int, features: Features, words: Vocabulary) -> None:
        self._frame, self._edges, self._words = frame, features.pairs.edges, words
        start, column = frame.items.starts[number], frame.schema.column
        self._mentions = mentions = features.document.places + start
        nothing = np.full((len(mentions), 1), frame.absent)

        def of_pairs(first: np.ndarray, second: np.ndarray, relation: str) -> np.ndarray:
            ends = np.stack(np.broadcast_arrays(first, second), axis=-1)
            rows = frame.tables[2].find(ends.reshape(-1, 2)).reshape(ends.shape[:-1])
            return np.where(rows < 0, frame.absent, frame.tables[2].atoms(rows, column[relation]))

        edges = of_pairs(mentions[self._edges.later], mentions[self._edges.earlier], words.chain)
        types = frame.items.atoms(mentions[:, None], frame.schema.columns(words.types)) if words.types else nothing
        links = nothing
        if words.link and features.links:
            links = np.hstack([nothing, of_pairs(mentions[:, None], features.links.places + start, words.link)])
        self.by_task = [edges, types, links]

    def ruled_out(self, task: int, true: np.ndarray, false: np.ndarray) -> np.ndarray:
        """The choices that are false, or that rival a true one. Both are by choice."""
        real = self.by_task[task] != self._frame.absent
        true = true & real
        if task == COREFERENCE:
            settled = np.logical_or.reduceat(true, self._edges.loops)[self._edges.later]
        else:
            settled = true.any(axis=1, keepdims=True)
        return (false & real) | (settled & ~true)

    def evidence(self, gains: np.ndarray) -> list[np.ndarray]:
        """For each task, `BARRED` on the choices that kinds and `known` rule out."""
        given = [gains[atoms] for atoms in self.by_task]
        return [BARRED * self.ruled_out(task, own == np.inf, own == -np.inf) for task, own in enumerate(given)]

    def write(self, output: np.ndarray, labels: np.ndarray) -> None:
        chosen = [self.by_task[task][np.arange(len(self._mentions)), output[task]] for task in LABEL_TASKS]
        labels[np.concatenate(self.by_task, axis=None)] = False
        labels[np.concatenate([self.by_task[COREFERENCE][output[COREFERENCE]], *chosen])] = True
        labels[self._frame.absent] = False
