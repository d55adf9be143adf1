"""Answers a stream of scored examples a batch at a time, in constant memory."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from domiknows_lite.data.example import Example, Record
from domiknows_lite.grounding.batching import batches, halve_and_retry
from domiknows_lite.grounding.scores import Scores
from domiknows_lite.inference.asked import Asked
from domiknows_lite.inference.ilp import Assignment, Ilp
from domiknows_lite.inference.results import decode, scores_of, write_results
from domiknows_lite.util.errors import InputError

if TYPE_CHECKING:
    from domiknows_lite.inference.counting.counter import Counts
    from domiknows_lite.inference.probabilities import Fields, Probabilities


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
        self, examples: Iterable[Example], would_wait: Callable[[], bool] = bool
    ) -> Iterator[tuple[Scores, list[Record]]]:
        """For each batch, its scores and its results. Every example before a faulty one is answered first."""
        for batch in batches(examples, self.ilp.constraints.schema, would_wait):
            yield from self._answer(batch)

    def _answer(self, batch: Sequence[Example]) -> Iterator[tuple[Scores, list[Record]]]:
        def attempt(numbers: range) -> tuple[Scores, Assignment, Fields | None]:
            scores = scores_of(self.ilp, batch[numbers.start : numbers.stop], self._trust)
            assignment = decode(self.ilp, scores.evidence, scores.gains)
            return scores, assignment, self._fields(scores, assignment)

        for scores, assignment, fields in halve_and_retry(attempt, range(len(batch)), InputError):
            yield scores, self._written(scores, assignment, fields)
