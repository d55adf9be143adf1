"""Groups a stream of examples into batches of bounded size, and splits a batch that fails."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from domiknows_lite.data.example import Example
from domiknows_lite.grounding.frame import count_decisions
from domiknows_lite.grounding.schema import Schema
from domiknows_lite.util.errors import InputError

T = TypeVar("T")

_MOST_DECISIONS, _MOST_RECORDS = 500_000, 10_000


def batches(
    examples: Iterable[Example], schema: Schema, would_wait: Callable[[], bool] = bool
) -> Iterator[list[Example]]:
    """Consecutive examples in lists, each small enough to ground at once.

    A batch ends early if `would_wait()` says that reading the next example would block, or if reading it fails.
    """
    batch: list[Example] = []
    decisions = records = 0
    try:
        for example in examples:
            batch.append(example)
            tuples = {arity: len(members) for arity, members in example.members.items()}
            decisions += count_decisions(schema, example, tuples)
            records += 1 + len(example.items) + sum(tuples.values())
            if decisions >= _MOST_DECISIONS or records >= _MOST_RECORDS or would_wait():
                yield batch
                batch, decisions, records = [], 0, 0
    except InputError:
        if batch:
            yield batch
        raise
    if batch:
        yield batch


def halve_and_retry(attempt: Callable[[range], T], numbers: range, error: type[Exception]) -> Iterator[T]:
    """Yield `attempt(numbers)` or, if that raises `error`, the results of each half in turn, halved again as needed.

    `numbers` are positions in a batch. An error on a single example is raised, after the results of all before it.
    """
    try:
        result = attempt(numbers)
    except error:
        if len(numbers) <= 1:
            raise
    else:
        yield result
        return
    middle = len(numbers) // 2
    yield from halve_and_retry(attempt, numbers[:middle], error)
    yield from halve_and_retry(attempt, numbers[middle:], error)
