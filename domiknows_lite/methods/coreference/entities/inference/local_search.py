"""Beam search over a document's complete outputs."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from domiknows_lite.methods.coreference.entities.inference.changes import LEAST_GAIN, promising_outputs
from domiknows_lite.methods.coreference.entities.inference.potentials import (
    BARRED,
    COREFERENCE,
    LABEL_TASKS,
    TASKS,
    TYPES,
    Edges,
    Labelling,
    Potentials,
)
from domiknows_lite.methods.search.beam import beam_search, best_states
from domiknows_lite.methods.search.states import Moves, States

MAX_DEPTH = 100
"""A search of real documents ends at a local optimum within ten or twenty steps."""


def good_start(potentials: Potentials) -> np.ndarray:
    """The better of two greedy outputs: the best labels and then the best edges for them, or the other way round."""
    by_labels = np.array([potentials.edges.loops, *(potentials.alone(task).argmax(axis=1) for task in LABEL_TASKS)])
    by_labels[COREFERENCE] = potentials.edges.best(potentials.edges_given(by_labels))
    by_edges = by_labels.copy()
    by_edges[COREFERENCE] = potentials.edges.best(potentials.edge_upper_bounds)
    for task in LABEL_TASKS:
        by_edges[task] = _best_for_chains(potentials.labelling(task), potentials.edges, by_edges[COREFERENCE])
    return max(by_labels, by_edges, key=potentials.score)


def random_start(potentials: Potentials, random: np.random.Generator) -> np.ndarray:
    """Any labels that are allowed, and any edges that they allow."""

    def noise(scores: np.ndarray) -> np.ndarray:
        return random.random(scores.shape) - (scores < BARRED / 2)

    output = np.zeros((len(TASKS), len(potentials.edges.loops)), np.intp)
    for task in LABEL_TASKS:
        output[task] = noise(potentials.values_given(task, output)).argmax(axis=1)
    output[COREFERENCE] = potentials.edges.best(noise(potentials.edges_given(output)))
    return output


def search(potentials: Potentials, width: int, random: np.random.Generator | None = None) -> np.ndarray:
    """The best output found from a good start or, given `random`, from a random one."""
    kept = potentials.useful_edges()
    useful = potentials.with_edges(kept)
    first = good_start(useful) if random is None else random_start(useful, random)
    outputs = _Outputs(useful, width)
    start = States(np.zeros(1, np.intp), first.reshape(1, -1))
    (best,) = _outputs_in(best_states(beam_search(outputs, outputs, start, width, MAX_DEPTH)))
    best[COREFERENCE] = kept[best[COREFERENCE]]
    return best


def search_one_task(potentials: Potentials, output: np.ndarray, task: int, width: int) -> np.ndarray:
    """The same output, with one task's best choices given those of the others."""
    best, edges = output.copy(), potentials.edges
    if task == COREFERENCE:
        best[task] = edges.best(potentials.edges_given(output))
        return best
    free, chosen = replace(potentials.labelling(task), unary=potentials.values_given(task, output)), output[COREFERENCE]
    if free.tied or edges.is_loop[chosen].all():
        best[task] = _best_for_chains(free, edges, chosen)
        return best
    nothing, edge = Labelling.alone(np.zeros((len(chosen), 1)), len(edges)), np.full(len(edges), BARRED)
    edge[chosen] = 0
    alone = Potentials(edges, edge, free, nothing, np.zeros((free.size, 1)))
    best[task] = search(alone.with_edges(np.union1d(edges.loops, chosen)), width)[TYPES]
    return best


def _best_for_chains(scores: Labelling, edges: Edges, chosen: np.ndarray) -> np.ndarray:
    """The best values, with one for each chain."""
    root = edges.earlier[chosen]
    while (root != (above := root[root])).any():
        root = above
    totals = np.zeros_like(scores.unary)
    np.add.at(totals, root, scores.unary + scores.agreeing(chosen))
    return totals.argmax(axis=1)[root]


@dataclass(frozen=True)
class _Outputs:
    """The space and its scorer. A move makes many changes at once, so long as they touch no term in common: a search
    then takes a few steps, and not one for every mistake.
    """

    potentials: Potentials
    width: int

    def of_states(self, states: States) -> np.ndarray:
        return self.potentials.scores(_outputs_in(states))

    def of_moves(self, states: States, moves: Moves) -> np.ndarray:
        return self.of_states(moves.applied(states))

    def moves(self, states: States) -> Moves:
        successors = [self._successors(output) for output in _outputs_in(states)]
        parent = np.arange(len(states)).repeat([len(group) for group in successors])
        values = np.array([output for group in successors for output in group], np.intp).reshape(
            -1, states.values.shape[1]
        )
        changed = values != states.values[parent]
        return Moves(parent, changed.sum(axis=1), changed.nonzero()[1], values[changed])

    def _successors(self, output: np.ndarray) -> list[np.ndarray]:
        potentials = self.potentials
        if not len(proposed := promising_outputs(potentials, output)):
            return []
        changed = proposed != output
        relabelled = changed[:, 1:].any(axis=1)
        touched = changed[:, COREFERENCE] | relabelled | relabelled[:, potentials.edges.earlier[output[COREFERENCE]]]
        numbers, mentions = touched.nonzero()
        steps = potentials.terms(proposed, numbers, mentions) - potentials.terms(output[None], 0, mentions)
        gains = np.bincount(numbers, steps, len(proposed))
        relied_on = np.zeros_like(touched)
        relied_on[numbers, potentials.edges.earlier[proposed[numbers, COREFERENCE, mentions]]] = True
        order = np.argsort(-gains, kind="stable")[: (gains > LEAST_GAIN).sum()]
        bundles = _bundles(
            _as_bits(touched[order]), _as_bits(relabelled[order]), _as_bits(relied_on[order]), self.width
        )
        return [output + (proposed[order[bundle]] - output).sum(axis=0) for bundle in bundles]


def _bundles(touched: list[int], relabelled: list[int], relied_on: list[int], most: int) -> list[list[int]]:
    """Sets of changes whose gains add up, each filled best first. A later one starts from a change not yet used."""
    bundles: list[list[int]] = []
    unused = list(range(len(touched)))
    while unused and len(bundles) < most:
        bundle, all_touched, all_relabelled, all_relied_on = [], 0, 0, 0
        for change in (unused[0], *range(len(touched))):
            clash = relabelled[change] & all_relied_on or relied_on[change] & all_relabelled
            if not (clash or touched[change] & all_touched):
                bundle.append(change)
                all_touched |= touched[change]
                all_relabelled |= relabelled[change]
                all_relied_on |= relied_on[change]
        bundles.append(bundle)
        unused = sorted(set(unused).difference(bundle))
    return bundles


def _as_bits(sets: np.ndarray) -> list[int]:
    return [int.from_bytes(row.tobytes()) for row in np.packbits(sets, axis=1)]


def _outputs_in(states: States) -> np.ndarray:
    return states.values.reshape(len(states), len(TASKS), -1)
