"""The most promising changes to a complete output.

Where mentions must agree, no single variable can change alone. So a change takes along a mention's followers: those
below it in its chain that share its value.
"""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from domiknows_lite.methods.coreference.entities.inference.potentials import COREFERENCE, LABEL_TASKS, Potentials

LEAST_GAIN = 1e-7


def promising_outputs(potentials: Potentials, output: np.ndarray) -> np.ndarray:
    """For each mention, the output after its best change of antecedent, and of each label, if that seems to gain."""
    tasks = [_Followers(potentials, output, task) for task in LABEL_TASKS if potentials.labelling(task).size > 1]
    gains = potentials.edge.copy()
    for task in LABEL_TASKS:
        if (fixed := potentials.labelling(task)).size == 1:
            gains += fixed.along[fixed.context, 0]
    ways = [followers.ways_to_attach() for followers in tasks]
    present = potentials.edges_given(output, output[COREFERENCE])

    def reattached(total: np.ndarray, mentions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        best = potentials.edges.best(total)
        movers = np.flatnonzero(mentions & (total[best] > present + LEAST_GAIN) & (best != output[COREFERENCE]))
        moved = np.repeat(output[None], len(movers), axis=0)
        moved[np.arange(len(movers)), COREFERENCE, movers] = best[movers]
        return moved, best[movers]

    everyone = np.ones(output.shape[1], bool)
    moved, edges = reattached(gains + sum(way.max(axis=0) for way in ways), everyone)
    for followers, way in zip(tasks, ways, strict=True):
        moved[:, followers.task] = followers.attached(edges, way[:, edges].argmax(axis=0))
    # A gain from changing labels is only an estimate, so the best change that keeps them is offered too.
    doubtful = everyone.copy()
    doubtful[potentials.edges.later[edges]] = (moved[:, 1:] != output[1:]).any(axis=(1, 2))
    plain, _ = reattached(gains + sum(way[0] for way in ways), doubtful)
    return np.concatenate([moved, plain, *(followers.relabelled() for followers in tasks)])


class _Followers:
    """For one label task, what each mention and its followers would score with each value."""

    def __init__(self, potentials: Potentials, output: np.ndarray, task: int) -> None:
        self.task, self._output, self._edges = task, output, potentials.edges
        self._scores = scores = potentials.labelling(task)
        self._values = values = output[task]
        edge, mentions, options = output[COREFERENCE], np.arange(len(values)), np.arange(scores.size)
        parent = self._edges.earlier[edge]
        follows, is_loop = (values == values[parent]) & (parent != mentions), parent == mentions
        self._first, self._count, self._leader = _preorder(tuple(np.where(follows, parent, mentions).tolist()))

        agreeing = scores.agreeing(edge)
        upward, attached = agreeing.copy(), np.flatnonzero(~is_loop)
        upward[attached] = scores.on_edges(edge[attached, None], options, values[parent[attached], None])
        alone = potentials.values_given(task, output)
        inward = agreeing * follows[:, None]

        def from_children(children: np.ndarray) -> np.ndarray:
            """What these mentions' edges score with each value of their parents."""
            steps = scores.on_edges(edge[children, None], values[children, None], options).ravel()
            return np.bincount((parent[children, None] * scores.size + options).ravel(), steps, alone.size).reshape(
                alone.shape
            )

        summed = alone + inward + from_children(np.flatnonzero(~is_loop & ~follows))
        running = np.zeros((len(values) + 1, scores.size))
        running[self._first + 1] = summed
        running = running.cumsum(axis=0)
        self._below = self._gains(running[self._first + self._count] - running[self._first] - inward)
        """By mention and value, the gain of it and its followers taking that value, apart from its own edge."""
        self._in_place = self._below + self._gains(upward)
        self._on_loop = self._below + scores.agreeing(self._edges.loops)
        self._singly = None if scores.tied else self._gains(alone + upward + from_children(attached))

    def _gains(self, scores: np.ndarray) -> np.ndarray:
        return scores - scores[np.arange(len(scores)), self._values, None]

    def ways_to_attach(self) -> np.ndarray:
        """For each edge, the score if all keep their values, if the later end yields, and if the earlier end does."""
        edges, scores, everything = self._edges, self._scores, np.arange(len(self._edges))
        later, earlier = self._values[edges.later], self._values[edges.earlier]
        ways = np.tile(scores.on_edges(everything, later, earlier), (3, 1))
        rows = np.flatnonzero(later != earlier)
        for way, gains, yielding, value in (
            (ways[1], self._below, edges.later[rows], earlier[rows]),
            (ways[2], self._in_place, self._leader[edges.earlier[rows]], later[rows]),
        ):
            way[rows] = gains.take(yielding * scores.size + value) + scores.on_edges(rows, value, value)
        ways[1, edges.loops] = self._on_loop.max(axis=1)
        return ways

    def attached(self, edges: np.ndarray, ways: np.ndarray) -> np.ndarray:
        """For each of these edges, every mention's value once it is taken. `ways` are rows of `ways_to_attach`."""
        later, earlier = self._edges.later[edges], self._edges.earlier[edges]
        offered = np.where(later == earlier, self._on_loop[later].argmax(axis=1), self._values[earlier])
        values = np.where(ways == 1, offered, self._values[later])
        return self._with(np.where(ways == 2, self._leader[earlier], later), values, self._count)

    def relabelled(self) -> np.ndarray:
        pieces = []
        for gains, counts in ((self._in_place, self._count), (self._singly, np.ones_like(self._count))):
            if gains is not None:
                mentions = np.flatnonzero(gains.max(axis=1) > LEAST_GAIN)
                pieces.append(self._with(mentions, gains[mentions].argmax(axis=1), counts))
        values = np.concatenate(pieces)
        outputs = np.repeat(self._output[None], len(values), axis=0)
        outputs[:, self.task] = values
        return outputs

    def _with(self, mentions: np.ndarray, values: np.ndarray, counts: np.ndarray) -> np.ndarray:
        offset = self._first - self._first[mentions, None]
        return np.where((offset >= 0) & (offset < counts[mentions, None]), values[:, None], self._values)


@lru_cache(maxsize=1)  # tasks that must agree along chains have the same forest
def _preorder(parent: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each node's place in a depth-first walk, the size of its subtree, and its root. No parent follows its child."""
    sizes, roots = [1] * len(parent), list(range(len(parent)))
    for node in reversed(range(len(parent))):
        if parent[node] != node:
            sizes[parent[node]] += sizes[node]
    places, free, next_tree = [0] * len(parent), [0] * len(parent), 0
    for node, above in enumerate(parent):
        if above == node:
            places[node], next_tree = next_tree, next_tree + sizes[node]
        else:
            places[node], roots[node] = free[above], roots[above]
            free[above] += sizes[node]
        free[node] = places[node] + 1
    return np.array(places), np.array(sizes), np.array(roots)
