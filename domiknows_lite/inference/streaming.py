"""Answers a stream of scored examples a batch at a time, in constant memory."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence

from domiknows_lite.data.example import Example, Record
from domiknows_lite.grounding.batching import batches
from domiknows_lite.grounding.scores import Scores
from domiknows_lite.inference.ilp import Ilp
from domiknows_lite.inference.results import decode, scores_of, write_results
from domiknows_lite.util.errors import InputError


def answer_stream(
    ilp: Ilp, examples: Iterable[Example], explained: bool = False, would_wait: Callable[[], bool] = bool
) -> Iterator[tuple[Scores, list[Record]]]:
    """Every example before a faulty one is answered before the fault is raised."""
    for batch in batches(examples, ilp.constraints.schema, would_wait):
        yield from _answer(ilp, batch, explained)


def _answer(ilp: Ilp, batch: Sequence[Example], explained: bool) -> Iterator[tuple[Scores, list[Record]]]:
    try:
        scores = scores_of(ilp, batch)
        assignment = decode(ilp, scores.evidence, scores.gains)
    except InputError:
        if len(batch) == 1:
            raise
        yield from _answer(ilp, batch[: len(batch) // 2], explained)
        yield from _answer(ilp, batch[len(batch) // 2 :], explained)
    else:
        yield scores, write_results(ilp, scores, assignment, explained)
