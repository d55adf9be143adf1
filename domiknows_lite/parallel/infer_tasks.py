"""`infer` as tasks of up to a few megabytes of lines, for several workers."""

from __future__ import annotations

import uuid
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from domiknows_lite.data.example import Example
from domiknows_lite.data.readers.jsonl import examples_of_lines, json_line
from domiknows_lite.grounding.constraints import Constraints
from domiknows_lite.grounding.schema import Schema
from domiknows_lite.inference.asked import Asked
from domiknows_lite.inference.ilp import Ilp
from domiknows_lite.inference.lp_file import lp_text
from domiknows_lite.inference.solvers.choice import Solver
from domiknows_lite.inference.streaming import Answerer
from domiknows_lite.ontology.model import Ontology
from domiknows_lite.util.errors import InputError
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
    key: uuid.UUID = field(default_factory=uuid.uuid4)
    _compiled: ClassVar[dict[uuid.UUID, Answerer]] = {}

    def _answerer(self) -> Answerer:
        if self.key not in self._compiled:
            self._compiled.clear()
            ilp = Ilp(Constraints(Schema(self.ontology)), Solver(self.solver), self.time_limit, self.presolve)
            self._compiled[self.key] = Answerer(ilp, self.asked, self.trust)
        return self._compiled[self.key]

    def stream(self, examples: Iterable[Example], path: Path | str = "") -> Iterator[Answers]:
        answerer = self._answerer()
        for scores, results in answerer.stream(examples, waiting(path)):
            batch = scores.frame.examples
            for number, example in enumerate(batch):
                if self.lp_folder:
                    write_file(
                        self.lp_folder / f"line-{example.source.line}.lp",
                        lp_text(answerer.ilp.constraints, scores, number),
                    )
            lines = [json_line(example.record, example.source) for example in batch]
            yield b"".join(lines), Counter([result["status"] for result in results])

    def __call__(self, task: Lines | InputError) -> tuple[list[Answers], InputError | None]:
        """A fault is returned beside the answers that came before it."""
        answers: list[Answers] = []
        try:
            if isinstance(task, InputError):
                raise task
            for answer in self.stream(examples_of_lines(task, self.file)):
                answers.append(answer)
        except InputError as error:
            return answers, error
        return answers, None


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
