"""`infer` as tasks of up to a few megabytes of lines, for several workers."""

from __future__ import annotations

import uuid
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

import orjson

from domiknows_lite.data.example import Example, Record
from domiknows_lite.data.readers.jsonl import examples_of_lines, json_line
from domiknows_lite.grounding.constraints import Constraints
from domiknows_lite.grounding.schema import Schema
from domiknows_lite.grounding.scores import Scores
from domiknows_lite.inference.asked import Asked
from domiknows_lite.inference.ilp import Ilp
from domiknows_lite.inference.lp_file import lp_text
from domiknows_lite.inference.solvers.choice import Solver
from domiknows_lite.inference.streaming import Answerer, error_record
from domiknows_lite.ontology.model import Ontology
from domiknows_lite.util.errors import InputError, Source
from domiknows_lite.util.files import waiting, write_file

_CHARACTERS_A_TASK = 4 * 2**20

Lines = list[tuple[int, str]]
Answers = tuple[bytes, Counter[str]]
"""Result lines, and how many have each status."""


@dataclass(frozen=True)
class InferenceTask:
    """All that a worker needs to know. It compiles the ontology once, however many tasks it is sent."""

    ontology: Ontology
    file: str
    solver: str
    time_limit: float
    presolve: bool
    asked: Asked
    lp_folder: Path | None
    trust: float | None = None
    keep_going: bool = False
    key: uuid.UUID = field(default_factory=uuid.uuid4)
    _compiled: ClassVar[dict[uuid.UUID, Answerer]] = {}

    def _answerer(self) -> Answerer:
        if self.key not in self._compiled:
            self._compiled.clear()
            ilp = Ilp(Constraints(Schema(self.ontology)), Solver(self.solver), self.time_limit, self.presolve)
            self._compiled[self.key] = Answerer(ilp, self.asked, self.trust)
        return self._compiled[self.key]

    def stream(self, lines: Iterable[tuple[int, str]], path: Path | str = "") -> Iterator[Answers]:
        answerer, lines, unread = self._answerer(), iter(lines), list[Record]()

        def examples() -> Iterator[Example]:
            """Up to a line that is no example."""
            for number, line in lines:
                try:
                    yield from examples_of_lines([(number, line)], self.file)
                except InputError as error:
                    if not self.keep_going:
                        raise
                    unread.append(error_record(error, Source(self.file, number), _json_or_none(line)))
                    return

        while True:
            for scores, results in answerer.stream(examples(), waiting(path), self.keep_going):
                yield self._answers(answerer, scores, results)
            if not unread:
                return
            yield self._answers(answerer, None, [unread.pop()])

    def _answers(self, answerer: Answerer, scores: Scores | None, results: list[Record]) -> Answers:
        sources = [example.source for example in scores.frame.examples] if scores else [Source(self.file)]
        for number, source in enumerate(sources):
            if scores and self.lp_folder:
                write_file(self.lp_folder / f"line-{source.line}.lp", lp_text(answerer.ilp.constraints, scores, number))
        return b"".join(map(json_line, results, sources)), Counter([result["status"] for result in results])

    def __call__(self, task: Lines | InputError) -> tuple[list[Answers], InputError | None]:
        """A fault is returned beside the answers that came before it."""
        answers: list[Answers] = []
        try:
            if isinstance(task, InputError):
                raise task
            for answer in self.stream(task):
                answers.append(answer)
        except InputError as error:
            return answers, error
        return answers, None


def _json_or_none(line: str) -> object:
    try:
        return orjson.loads(line)
    except orjson.JSONDecodeError:
        return None


def tasks_of(lines: Iterable[tuple[int, str]], workers: int) -> Iterator[Lines | InputError]:
    """Each is a small share of all that came before it, so that even a short file of hard examples is spread."""
    task: Lines = []
    size = before = 0
    try:
        for line in lines:
            task.append(line)
            if (size := size + len(line[1]) + 1) >= min(before // (8 * workers), _CHARACTERS_A_TASK):
                yield task
                task, size, before = [], 0, before + size
    except InputError as error:
        yield from (task, error)
    else:
        yield task
