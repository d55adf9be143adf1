"""Architectures in which each task has a model of its own, and answers in its turn."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from domiknows_lite.methods.coreference.entities.architectures.base import Architecture, ArchitectureOutput
from domiknows_lite.methods.coreference.entities.architectures.model import DocumentFeatures, LinearModel
from domiknows_lite.methods.coreference.entities.inference.agreement import Agreement
from domiknows_lite.methods.coreference.entities.inference.local_search import search, search_one_task
from domiknows_lite.methods.coreference.entities.inference.potentials import (
    COREFERENCE,
    LABEL_TASKS,
    TASK_NAMES,
    TASKS,
    Labelling,
    Potentials,
)

_CHAIN_WEIGHT = 2.5
"""When the tasks are made to agree. Unweighted, doubtful types break more good chains than they prevent bad ones."""


class SequentialArchitecture(Architecture):
    """The tasks answer one after another. A last search, over the sum of their scores, makes the answers agree."""

    def __init__(self, order: Sequence[str], width: int, optimal: bool, cycles: int = 1) -> None:
        super().__init__(width, optimal)
        self._order, self._cycles = [TASK_NAMES.index(name) for name in order], cycles

    def order(self, model: LinearModel) -> list[int]:
        return [task for task in self._order if task in model.tasks]

    def seen_by(self, task: int) -> Collection[int]:
        """The other tasks whose answers this one has features of."""
        raise NotImplementedError

    def view(self, model: LinearModel, features: DocumentFeatures, agreement: Agreement, task: int) -> Potentials:
        """The potentials of one task's model. The rules along chains are imposed only on a label task that sees the
        chains.
        """
        potentials = model.potentials(features, task, self.seen_by(task))
        if task == COREFERENCE or COREFERENCE not in self.seen_by(task):
            return potentials
        return replace(agreement.imposed_on(potentials), cross=potentials.cross)

    def turn(self, potentials: Potentials, output: np.ndarray, task: int, width: int) -> np.ndarray:
        """A copy of `output` with one task's row replaced by its best choices."""
        given = output.copy()
        if COREFERENCE not in (task, *self.seen_by(task)):
            given[COREFERENCE] = potentials.edges.loops
        given = search_one_task(potentials, given, task, width)
        return np.where(np.equal(TASKS, task)[:, None], given, output)

    def find(
        self, model: LinearModel, features: DocumentFeatures, agreement: Agreement, evidence: list[np.ndarray]
    ) -> ArchitectureOutput:
        views = [self.view(model, features, agreement, task).plus(evidence) for task in TASKS]
        output = first_output(views)
        for task in self.order(model) * self._cycles:
            output = self.turn(views[task], output, task, self.width)
        edges = features.pairs.edges
        types, links = (
            Labelling.alone(views[task].values_given(task, output), len(edges), views[task].labelling(task).column)
            for task in LABEL_TASKS
        )
        chains = _CHAIN_WEIGHT * views[COREFERENCE].edges_given(output)
        summed = agreement.imposed_on(Potentials(edges, chains, types, links, np.zeros((types.size, links.size))))
        return ArchitectureOutput(summed, search(summed, self.width), None if any(map(self.seen_by, TASKS)) else output)


def first_output(views: Sequence[Potentials]) -> np.ndarray:
    """No chains, and the labels that each task's own features favour."""
    return np.array([views[COREFERENCE].edges.loops, *(views[task].alone(task).argmax(axis=1) for task in LABEL_TASKS)])


class Single(SequentialArchitecture):
    def __init__(self, width: int, optimal: bool) -> None:
        super().__init__(TASK_NAMES, width, optimal)

    def seen_by(self, task: int) -> Collection[int]:
        return ()


class Pipeline(SequentialArchitecture):
    def seen_by(self, task: int) -> Collection[int]:
        return self._order[: self._order.index(task)]


class Cyclic(SequentialArchitecture):
    def seen_by(self, task: int) -> Collection[int]:
        return TASKS
