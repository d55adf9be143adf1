"""Ways to divide examples. Each has its own seed, so a run's seed never moves an example into the test set."""

from __future__ import annotations

import logging
import random
from collections.abc import Sequence

from domiknows_lite.data.example import Example, without_gold
from domiknows_lite.util.errors import InputError, counted

log = logging.getLogger(__name__)

Examples = Sequence[Example]


def _shuffled(count: int, seed: int) -> list[int]:
    order = list(range(count))
    random.Random(seed).shuffle(order)
    return order


def _divide(examples: Examples, chosen: Sequence[int]) -> tuple[list[Example], list[Example]]:
    """The chosen examples and the others, both in the file's order."""
    inside = set(chosen)
    return [e for n, e in enumerate(examples) if n in inside], [e for n, e in enumerate(examples) if n not in inside]


def split(examples: Examples, size: float, seed: int) -> tuple[list[Example], list[Example]]:
    """A fraction of the examples, or from 1 up a number of them, and the rest."""
    count = round(size * len(examples)) if size < 1 else int(size)
    if not 0 < count < len(examples):
        raise InputError(f"a split of {size:g} leaves one side empty: there is {counted(len(examples), 'example')}")
    return _divide(examples, _shuffled(len(examples), seed)[:count])


def take(examples: Examples, size: float, seed: int) -> list[Example]:
    """A random fraction of the examples (1 is all) or, above 1, that many. Smaller sizes give subsets of larger."""
    count = max(round(size * len(examples)), 1) if size <= 1 else int(size)
    if count > len(examples):
        log.warning(f"`take` asks for {count:,} examples, and there are only {len(examples):,}")
    return _divide(examples, _shuffled(len(examples), seed)[:count])[0]


def fold(examples: Examples, count: int, number: int, seed: int) -> tuple[list[Example], list[Example]]:
    """The examples outside fold `number` of `count`, and those inside it. Folds count from 0."""
    if count > len(examples):
        raise InputError(f"{counted(len(examples), 'example')} cannot make {count} folds")
    held_out, rest = _divide(examples, _shuffled(len(examples), seed)[number::count])
    return rest, held_out


def unlabelled(examples: Examples, has_values: bool = False) -> list[Example]:
    """Copies without their gold answers, which include `values` under an ontology that `has_values`."""
    return [example.with_record(without_gold(example.record, has_values)) for example in examples]


def part(of: Sequence[Examples], place: int) -> Examples:
    """One of the two sets that `split` or `fold` gives."""
    return of[place]


def joined(sets: Sequence[Examples]) -> list[Example]:
    return [example for examples in sets for example in examples]
