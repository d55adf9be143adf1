"""Maps a document's edges, types and links to the atoms of a frame."""

from __future__ import annotations

import numpy as np

from domiknows_lite.grounding.frame import Frame
from domiknows_lite.methods.coreference.entities.architectures.model import DocumentFeatures
from domiknows_lite.methods.coreference.entities.inference.agreement import TaskConcepts
from domiknows_lite.methods.coreference.entities.inference.potentials import BARRED, COREFERENCE, LABEL_TASKS


class Atoms:
    """`by_task` holds the atom of each choice, in the shape of its scores. A loop or no link is the absent atom."""

    def __init__(self, frame: Frame, number: int, features: DocumentFeatures, concepts: TaskConcepts) -> None:
        self._frame, self._edges, self._concepts = frame, features.pairs.edges, concepts
        start, column = frame.items.starts[number], frame.schema.column
        self._mentions = mentions = features.document.places + start
        nothing = np.full((len(mentions), 1), frame.absent)

        def of_pairs(first: np.ndarray, second: np.ndarray, relation: str) -> np.ndarray:
            ends = np.stack(np.broadcast_arrays(first, second), axis=-1)
            rows = frame.tables[2].find(ends.reshape(-1, 2)).reshape(ends.shape[:-1])
            return np.where(rows < 0, frame.absent, frame.tables[2].atoms(rows, column[relation]))

        edges = of_pairs(mentions[self._edges.later], mentions[self._edges.earlier], concepts.chain)
        types = (
            frame.items.atoms(mentions[:, None], frame.schema.columns(concepts.types)) if concepts.types else nothing
        )
        links = nothing
        if concepts.link and features.links:
            links = np.hstack([nothing, of_pairs(mentions[:, None], features.links.places + start, concepts.link)])
        self.by_task = [edges, types, links]

    def ruled_out(self, task: int, true: np.ndarray, false: np.ndarray) -> np.ndarray:
        """A mask of a task's choices that are `false`, or whose mention has another choice that is `true`."""
        real = self.by_task[task] != self._frame.absent
        true = true & real
        if task == COREFERENCE:
            decided = np.logical_or.reduceat(true, self._edges.loops)[self._edges.later]
        else:
            decided = true.any(axis=1, keepdims=True)
        return (false & real) | (decided & ~true)

    def evidence(self, gains: np.ndarray) -> list[np.ndarray]:
        """For each task, `BARRED` on the choices that kinds and `known` rule out."""
        given = [gains[atoms] for atoms in self.by_task]
        return [BARRED * self.ruled_out(task, gain == np.inf, gain == -np.inf) for task, gain in enumerate(given)]

    def write(self, output: np.ndarray, labels: np.ndarray) -> None:
        """Set this document's atoms in `labels` to what `output` says."""
        chosen = [self.by_task[task][np.arange(len(self._mentions)), output[task]] for task in LABEL_TASKS]
        labels[np.concatenate(self.by_task, axis=None)] = False
        labels[np.concatenate([self.by_task[COREFERENCE][output[COREFERENCE]], *chosen])] = True
        labels[self._frame.absent] = False
