"""The one search algorithm. Greedy search is a beam of one, and a restart is one more starting state."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from domiknows_lite.grounding.arrays import offsets, run_heads
from domiknows_lite.methods.search.states import Moves, Scorer, Space, States


@dataclass(frozen=True)
class Level:
    """The beams at one depth, best first within each. `root` numbers the starting state that each came from."""

    states: States
    scores: np.ndarray
    root: np.ndarray


def beam_search(
    space: Space, scorer: Scorer, start: States, width: int, depth: int, stop_at_optimum: bool = True
) -> Iterator[Level]:
    """Yield the beams at depth 0, 1, 2 and so on: up to `width` states for each state of `start`.

    Each starting state has a separate search, which never returns to a state. It ends at `depth`, when it has no move
    left or, with `stop_at_optimum`, when no move beats its best state.
    """
    level = Level(start, scorer.of_states(start), np.arange(len(start)))
    best, keys = level.scores.copy(), hash_pairs(level.root, -1)
    seen = np.sort(keys)
    yield level
    for _ in range(depth):
        if not len(moves := space.moves(level.states)):
            return
        scores, roots = scorer.of_moves(level.states, moves), level.root[moves.parent]
        keys = keys[moves.parent] ^ _changes_to_keys(level.states, moves)
        chosen = _best_unseen(roots, scores, keys, seen, width)
        leaders = chosen[run_heads(roots[chosen])]
        improved = np.zeros(len(start), bool)
        improved[roots[leaders]] = scores[leaders] > best[roots[leaders]]
        np.maximum.at(best, roots[leaders], scores[leaders])
        if stop_at_optimum:
            chosen = chosen[improved[roots[chosen]]]
        keys = keys[chosen]
        level = Level(moves.take(chosen).applied(level.states), scores[chosen], roots[chosen])
        yield level
        if not len(chosen):
            return
        seen = np.sort(np.concatenate([seen, keys]), kind="stable")


def best_states(levels: Iterable[Level]) -> States:
    """The best state that a search met for each example, in the examples' order. The earlier wins a tie."""
    kept = None
    for level in levels:
        states, scores = level.states, level.scores
        if kept:
            states, scores = States.joined([kept[0], states]), np.concatenate([kept[1], scores])
        winners = top_of_each(states.example, scores, 1)
        kept = states.take(winners), scores[winners]
    assert kept is not None
    return kept[0]


def top_of_each(groups: np.ndarray, scores: np.ndarray, most: int) -> np.ndarray:
    """Top-k within groups: the indices of the `most` highest `scores` among those with each value of `groups`.

    They come by group, and then best first. The earlier wins a tie.
    """
    order = np.lexsort((-scores, groups))
    return order[_ranks(groups[order]) < most]


def hash_pairs(first: np.ndarray, second: np.ndarray | int) -> np.ndarray:
    """A 64-bit hash of each pair of integers (SplitMix64)."""
    bits = ((first.astype(np.int64) << 32) + second).view(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


def _changes_to_keys(states: States, moves: Moves) -> np.ndarray:
    """What each move XORs into its state's key. This is Zobrist hashing, so the route to a state does not matter."""
    before = states.values[moves.parent[moves.owner], moves.place]
    changes = hash_pairs(-1 - moves.place, before) ^ hash_pairs(-1 - moves.place, moves.value)
    running = np.concatenate([np.zeros(1, np.uint64), np.bitwise_xor.accumulate(changes)])[offsets(moves.sizes)]
    return running[1:] ^ running[:-1]


def _best_unseen(roots: np.ndarray, scores: np.ndarray, keys: np.ndarray, seen: np.ndarray, width: int) -> np.ndarray:
    unseen = np.flatnonzero(seen[np.minimum(seen.searchsorted(keys), len(seen) - 1)] != keys)
    order = unseen[np.lexsort((-scores[unseen], roots[unseen]))]
    if width > 1:  # several moves may lead to one state
        order = order[np.sort(np.unique(keys[order], return_index=True)[1])]
    return order[_ranks(roots[order]) < width]


def _ranks(ordered: np.ndarray) -> np.ndarray:
    """Each value's place in its run of equal values."""
    places = np.arange(len(ordered))
    return places - np.maximum.accumulate(np.where(run_heads(ordered), places, 0))
