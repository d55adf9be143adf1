"""The score of a document's complete output, as tables to add up.

An output has three rows, with a place per mention: its edge, its type and its link. An edge leads to an antecedent or,
as a loop, starts a chain. Link 0 is no link.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from domiknows_lite.grounding.arrays import run_heads

COREFERENCE, TYPES, LINKS = TASKS = range(3)
TASK_NAMES = "coreference", "types", "links"
LABEL_TASKS = TYPES, LINKS
BARRED = -1e6
"""What a forbidden choice costs. It is finite so that a search can find its way out of a start that makes one."""
_ONE_VALUE = np.zeros(1, np.intp)


@dataclass(frozen=True)
class Edges:
    """The candidate antecedents: edge e leads from mention `later[e]` to mention `earlier[e]`.

    They are ordered by `later`. Each mention's first edge is its loop, which stands for having no antecedent.
    """

    later: np.ndarray
    earlier: np.ndarray

    def __len__(self) -> int:
        return len(self.later)

    @cached_property
    def is_loop(self) -> np.ndarray:
        return self.later == self.earlier

    @cached_property
    def loops(self) -> np.ndarray:
        return np.flatnonzero(self.is_loop)

    def take(self, rows: np.ndarray) -> Edges:
        return Edges(self.later[rows], self.earlier[rows])

    def best(self, scores: np.ndarray) -> np.ndarray:
        """Each mention's edge with the highest score. The first wins a tie."""
        highest = np.flatnonzero(scores == np.maximum.reduceat(scores, self.loops)[self.later])
        return highest[run_heads(self.later[highest])]


@dataclass(frozen=True)
class Labelling:
    """The unary and pairwise scores of a task that gives each mention one value: a type, or a link."""

    unary: np.ndarray
    """By mention and value."""
    column: np.ndarray
    """Each value's column in `along`."""
    context: np.ndarray
    """Each edge's row in `along`."""
    along: np.ndarray
    """For each column, the score of both ends of an edge having that value, and last the score of their differing."""
    between: np.ndarray
    """By the later mention's value and then its antecedent's. The diagonal is 0."""

    @property
    def size(self) -> int:
        return len(self.column)

    @cached_property
    def best_difference(self) -> float:
        return self.between[~np.eye(self.size, dtype=bool)].max(initial=BARRED)

    @cached_property
    def matters_to_edges(self) -> bool:
        return bool(self.along.any() or self.between.any())

    @property
    def tied(self) -> bool:
        """Whether a chain must have one value throughout."""
        return self.best_difference < BARRED / 2

    def on_edges(self, edges: np.ndarray, later: np.ndarray, earlier: np.ndarray) -> np.ndarray:
        """The pairwise score of each of these edges, given the values at its later and its earlier end."""
        pair = later * self.size + earlier
        return self.along.take(self.context[edges] * self.along.shape[1] + self._columns[pair]) + self.between.take(
            pair
        )

    def agreeing(self, edges: np.ndarray) -> np.ndarray:
        """By edge and value, the score of both ends having it."""
        return self.along.take(self.context[edges], axis=0).take(self.column, axis=1)

    @cached_property
    def _columns(self) -> np.ndarray:
        return np.where(np.eye(self.size, dtype=bool), self.column, self.along.shape[1] - 1).ravel()

    @staticmethod
    def alone(unary: np.ndarray, edges: int, column: np.ndarray = _ONE_VALUE) -> Labelling:
        """A labelling with these unary scores and no pairwise ones."""
        size = unary.shape[1]
        return Labelling(unary, column, np.zeros(edges, np.intp), np.zeros((1, column[-1] + 2)), np.zeros((size, size)))


@dataclass(frozen=True)
class Potentials:
    """The score tables of one document. `edge` has the score of each of the `edges`."""

    edges: Edges
    edge: np.ndarray
    types: Labelling
    links: Labelling
    cross: np.ndarray
    """By a mention's type and link."""

    def labelling(self, task: int) -> Labelling:
        return self.types if task == TYPES else self.links

    def alone(self, task: int) -> np.ndarray:
        """One task's unary scores: by edge, or by mention and value."""
        return self.edge if task == COREFERENCE else self.labelling(task).unary

    def plus(self, extras: list[np.ndarray]) -> Potentials:
        """A copy with `extras[task]` added to each task's unary scores."""
        types, links = (replace(self.labelling(task), unary=self.alone(task) + extras[task]) for task in LABEL_TASKS)
        return replace(self, edge=self.edge + extras[COREFERENCE], types=types, links=links)

    def with_edges(self, rows: np.ndarray) -> Potentials:
        types, links = (replace(scores, context=scores.context[rows]) for scores in (self.types, self.links))
        return Potentials(self.edges.take(rows), self.edge[rows], types, links, self.cross)

    def terms(self, outputs: np.ndarray, numbers: np.ndarray | int, mentions: np.ndarray) -> np.ndarray:
        """The part of the score of `outputs[numbers]` that is due to `mentions` and their edges, element by element."""
        count = outputs.shape[2]
        first = numbers * len(TASKS) * count
        edge, kind, link = (outputs.take(first + task * count + mentions) for task in TASKS)
        parents = first + self.edges.earlier[edge]
        total = self.edge[edge] + self.cross[kind, link]
        for task, scores, value in ((TYPES, self.types, kind), (LINKS, self.links, link)):
            total += scores.unary[mentions, value] + scores.on_edges(edge, value, outputs.take(parents + task * count))
        return total

    def scores(self, outputs: np.ndarray) -> np.ndarray:
        return self.terms(outputs, np.arange(len(outputs))[:, None], np.arange(outputs.shape[2])).sum(axis=1)

    def score(self, output: np.ndarray) -> float:
        return float(self.scores(output[None])[0])

    def edges_given(self, output: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
        """The score of each edge, or of those in `rows`, were the types and links to stay."""
        rows = np.arange(len(self.edges)) if rows is None else rows
        total, later, earlier = self.edge[rows], self.edges.later[rows], self.edges.earlier[rows]
        for task in LABEL_TASKS:
            if (scores := self.labelling(task)).matters_to_edges:
                total = total + scores.on_edges(rows, output[task][later], output[task][earlier])
        return total

    def values_given(self, task: int, output: np.ndarray) -> np.ndarray:
        """The score of each mention's types given its link, or of its links given its type."""
        return self.alone(task) + (self.cross.T[output[LINKS]] if task == TYPES else self.cross[output[TYPES]])

    @cached_property
    def task_upper_bounds(self) -> np.ndarray:
        """By label task and edge, an upper bound on what the task gains if the edge replaces the mention's loop."""
        bounds = []
        for scores in (self.types, self.links):
            by_column = scores.along.T.take(scores.context, axis=1)
            on_loop = scores.along.T[:-1].take(scores.context[self.edges.loops], axis=1)
            agreeing = (by_column[:-1] - on_loop.take(self.edges.later, axis=1)).max(axis=0)
            differing = by_column[-1] + scores.best_difference - on_loop.min(axis=0)[self.edges.later]
            bounds.append(np.maximum(agreeing, differing))
        return np.array(bounds)

    @cached_property
    def edge_upper_bounds(self) -> np.ndarray:
        """For each edge, an upper bound on its gain over the mention's loop, whatever the types and links."""
        return self.edge - self.edge[self.edges.loops][self.edges.later] + self.task_upper_bounds.sum(axis=0)

    def useful_edges(self) -> np.ndarray:
        """The indices of the loops, and of the edges that may beat them. Some best output uses no other edge."""
        return np.flatnonzero((self.edge_upper_bounds > 0) | self.edges.is_loop)
