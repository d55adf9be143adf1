"""Answers a stream of scored examples a batch at a time, in constant memory."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence

from domiknows_lite.data.example import Example, Record
from domiknows_lite.grounding.batching import batches, halve_and_retry
from domiknows_lite.grounding.scores import Scores
from domiknows_lite.inference.ilp import Assignment, Ilp
from domiknows_lite.inference.results import decode, scores_of, write_results
from domiknows_lite.util.errors import InputError


def answer_stream(
    ilp: Ilp, examples: Iterable[Example], explained: bool = False, would_wait: Callable[[], bool] = bool
) -> Iterator[tuple[Scores, list[Record]]]:
    """For each batch, its scores and its records with the results written on them.

    Every example before a faulty one is answered before the fault is raised.
    """
    for batch in batches(examples, ilp.constraints.schema, would_wait):
        yield from _answer(ilp, batch, explained)


def _answer(ilp: Ilp, batch: Sequence[Example], explained: bool) -> Iterator[tuple[Scores, list[Record]]]:
    def attempt(numbers: range) -> tuple[Scores, Assignment]:
        scores = scores_of(ilp, batch[numbers.start : numbers.stop])
        return scores, decode(ilp, scores.evidence, scores.gains)

    for scores, assignment in halve_and_retry(attempt, range(len(batch)), InputError):
        yield scores, write_results(ilp, scores, assignment, explained)
