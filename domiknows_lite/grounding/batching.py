"""Groups a stream of examples into batches of bounded size."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from domiknows_lite.data.example import Example
from domiknows_lite.grounding.frame import count_decisions
from domiknows_lite.grounding.schema import Schema
from domiknows_lite.util.errors import InputError

_MOST_DECISIONS, _MOST_RECORDS = 500_000, 10_000


def batches(
    examples: Iterable[Example], schema: Schema, would_wait: Callable[[], bool] = bool
) -> Iterator[list[Example]]:
    """A batch ends early if the next example `would_wait`, or if reading it fails."""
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
