"""Answers a stream of scored examples a batch at a time, in constant memory."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from domiknows_lite.data.example import Example, Record
from domiknows_lite.grounding.batching import batches, halve_and_retry
from domiknows_lite.grounding.converses import listed_both_ways
from domiknows_lite.grounding.scores import Scores
from domiknows_lite.inference.asked import Asked
from domiknows_lite.inference.ilp import Assignment, Ilp
from domiknows_lite.inference.results import decode, scores_of, write_results
from domiknows_lite.util.errors import InputError, Source

if TYPE_CHECKING:
    from domiknows_lite.inference.counting.counter import Counts
    from domiknows_lite.inference.probabilities import Fields, Probabilities

ERROR = "error"


class Answerer:
    """Makes the results that are `asked` for, and keeps what it has compiled from one batch to the next."""

    def __init__(self, ilp: Ilp, asked: Asked | None = None, trust: float | None = None) -> None:
        self.ilp, self.asked, self._trust = ilp, asked or Asked(), trust
        ilp.prepare(wait=False)

    @cached_property
    def _probabilities(self) -> Probabilities:
        from domiknows_lite.inference.probabilities import Probabilities  # SciPy, which plain `infer` does not wait for

        return Probabilities(self.ilp, self.asked)

    def counts(self, scores: Scores) -> Counts:
        """For a caller that needs the marginals before it asks for the results."""
        return self._probabilities.counts(scores)

    def results(self, scores: Scores, assignment: Assignment, counts: Counts | None = None) -> list[Record]:
        """The examples' records, with their results written on them."""
        return self._written(scores, assignment, self._fields(scores, assignment, counts))

    def _fields(self, scores: Scores, assignment: Assignment, counts: Counts | None = None) -> Fields | None:
        return self._probabilities.fields(scores, assignment, counts) if self.asked.counts else None

    def _written(self, scores: Scores, assignment: Assignment, fields: Fields | None) -> list[Record]:
        records = write_results(self.ilp, scores, assignment, self.asked.explanations)
        if fields:
            fields.write()
        return records

    def stream(
        self, examples: Iterable[Example], would_wait: Callable[[], bool] = bool, keep_going: bool = False
    ) -> Iterator[tuple[Scores | None, list[Record]]]:
        """For each batch, its scores and its results. Every example before a faulty one is answered first.

        With `keep_going`, a faulty example gets an `error_record`, and no scores.
        """
        for batch in batches(examples, self.ilp.constraints.schema, would_wait):
            for given, answer in halve_and_retry(
                partial(self._attempt, batch, keep_going), range(len(batch)), InputError
            ):
                if isinstance(answer, InputError):
                    yield None, [error_record(answer, given[0].source, given[0].record)]
                else:
                    yield answer[0], list(map(_without_idle_pairs, given, self._written(*answer)))

    def _attempt(
        self, batch: Sequence[Example], keep_going: bool, numbers: range
    ) -> tuple[Sequence[Example], tuple[Scores, Assignment, Fields | None] | InputError]:
        given = batch[numbers.start : numbers.stop]
        try:
            scores = scores_of(self.ilp, [listed_both_ways(e, self.ilp.constraints.schema) for e in given], self._trust)
            assignment = decode(self.ilp, scores.evidence, scores.gains)
            return given, (scores, assignment, self._fields(scores, assignment))
        except InputError as error:
            if len(given) > 1 or not keep_going:
                raise
            return given, error


def _without_idle_pairs(example: Example, result: Record) -> Record:
    """Of the reversed pairs that the example did not list, only those with a label are shown."""
    if result is not example.record:
        count = len(example.record["tuples"])
        result["tuples"][count:] = [entry for entry in result["tuples"][count:] if entry.get("labels")]
    return result


def error_record(error: InputError, source: Source, record: object) -> Record:
    """It stands in the place of a result."""
    name = {"id": record["id"]} if isinstance(record, dict) and "id" in record else {}
    text = f"{error.source or source}: {error.message}. {error.hint}".strip()
    return name | {"status": ERROR, "line": source.line, "error": text}
