"""The batches of one epoch."""

from __future__ import annotations

import random
from collections.abc import Sequence

from domiknows_lite.data.example import Example

_BATCHES_A_POOL = 16


def examples_for(items: int, examples: Sequence[Example]) -> int:
    """How many of these examples hold that many items on average, and at least one."""
    return max(round(items * len(examples) / max(sum(len(example.items) for example in examples), 1)), 1)


def epoch_batches(examples: Sequence[Example], size: int, seed: object) -> list[list[Example]]:
    """Shuffled, with examples of like length together, which halves the padding that a recurrent layer reads."""
    generator, order = random.Random(repr(seed)), list(examples)
    generator.shuffle(order)
    pool = size * _BATCHES_A_POOL
    # On little data, sorting would put the same examples together in every epoch.
    for start in range(0, len(order) if len(order) > 4 * pool else 0, pool):
        order[start : start + pool] = sorted(order[start : start + pool], key=lambda example: len(example.items))
    batches = [order[start : start + size] for start in range(0, len(order), size)]
    generator.shuffle(batches)
    return batches
