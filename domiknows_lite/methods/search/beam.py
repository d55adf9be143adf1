"""The one search algorithm. Greedy search is a beam of one, and a restart is one more starting state."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from domiknows_lite.grounding.arrays import offsets, run_heads
from domiknows_lite.methods.search.states import Moves, Scorer, Space, States


@dataclass(frozen=True)
class Expansion:
    """All the moves from a beam, with their scores."""

    parents: States
    moves: Moves
    scores: np.ndarray


@dataclass(frozen=True)
class Level:
    """The beams at one depth, best first within each. A `lane` is the number of the starting state."""

    states: States
    scores: np.ndarray
    lane: np.ndarray
    came_from: Expansion | None = None


def beam_search(
    space: Space, scorer: Scorer, start: States, width: int, depth: int, stop_at_optimum: bool = True
) -> Iterator[Level]:
    """Searches from each starting state apart, and never returns to a state.

    A lane ends at `depth`, when it has no move left or, with `stop_at_optimum`, when no move beats its best state.
    """
    level = Level(start, scorer.of_states(start), np.arange(len(start)))
    best, keys = level.scores.copy(), scrambled(level.lane, -1)
    seen = np.sort(keys)
    yield level
    for _ in range(depth):
        if not len(moves := space.moves(level.states)):
            return
        scores, lanes = scorer.of_moves(level.states, moves), level.lane[moves.parent]
        keys = keys[moves.parent] ^ _changes_to_keys(level.states, moves)
        chosen = _best_unseen(lanes, scores, keys, seen, width)
        leaders = chosen[run_heads(lanes[chosen])]
        improved = np.zeros(len(start), bool)
        improved[lanes[leaders]] = scores[leaders] > best[lanes[leaders]]
        np.maximum.at(best, lanes[leaders], scores[leaders])
        if stop_at_optimum:
            chosen = chosen[improved[lanes[chosen]]]
        expansion, keys = Expansion(level.states, moves, scores), keys[chosen]
        level = Level(moves.take(chosen).applied(level.states), scores[chosen], lanes[chosen], expansion)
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
    """The places of each group's `most` highest scores: by group, and then best first. The earlier wins a tie."""
    order = np.lexsort((-scores, groups))
    return order[_ranks(groups[order]) < most]


def scrambled(first: np.ndarray, second: np.ndarray | int) -> np.ndarray:
    """64 bits that look random for each pair of whole numbers (SplitMix64)."""
    bits = ((first.astype(np.int64) << 32) + second).view(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


def _changes_to_keys(states: States, moves: Moves) -> np.ndarray:
    """A state's key is the exclusive or of its changes since the start, so the route to it makes no difference."""
    before = states.values[moves.parent[moves.owner], moves.place]
    changes = scrambled(-1 - moves.place, before) ^ scrambled(-1 - moves.place, moves.value)
    running = np.concatenate([np.zeros(1, np.uint64), np.bitwise_xor.accumulate(changes)])[offsets(moves.sizes)]
    return running[1:] ^ running[:-1]


def _best_unseen(lanes: np.ndarray, scores: np.ndarray, keys: np.ndarray, seen: np.ndarray, width: int) -> np.ndarray:
    fresh = np.flatnonzero(seen[np.minimum(seen.searchsorted(keys), len(seen) - 1)] != keys)
    order = fresh[np.lexsort((-scores[fresh], lanes[fresh]))]
    if width > 1:  # several moves may lead to one state
        order = order[np.sort(np.unique(keys[order], return_index=True)[1])]
    return order[_ranks(lanes[order]) < width]


def _ranks(ordered: np.ndarray) -> np.ndarray:
    """Each value's place in its run of equal values."""
    places = np.arange(len(ordered))
    return places - np.maximum.accumulate(np.where(run_heads(ordered), places, 0))
