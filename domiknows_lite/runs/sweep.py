"""A grid of runs. Each cell is an ordinary run folder, so a sweep resumes as its runs do."""

from __future__ import annotations

import hashlib
import json
import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

from domiknows_lite.language.loading import load_file
from domiknows_lite.runs.data_files import DataFileReader
from domiknows_lite.runs.folder import RunFolder
from domiknows_lite.runs.programs import checked_plan
from domiknows_lite.util.errors import InputError

_MOST_WARNINGS = 10_000


@dataclass(frozen=True)
class Cell:
    values: tuple[tuple[str, str], ...]
    seed: int

    def folder_name(self) -> str:
        """Readable, and unique even where two values look alike once they are fit for a file name."""
        readable = re.sub(r"[^\w.=]+", "_", "_".join(f"{name}={value}" for name, value in self.values), flags=re.ASCII)
        digest = hashlib.sha256(json.dumps(sorted(self.values)).encode()).hexdigest()[:6]
        return f"{readable.strip('_')[:80] or 'run'}-{digest}-seed{self.seed}"


def grid(varied: Mapping[str, Sequence[str]], seeds: Sequence[int]) -> Iterator[Cell]:
    """Seed by seed, so that a sweep that is stopped early has covered the whole grid."""
    for seed, values in product(seeds, product(*varied.values())):
        yield Cell(tuple(zip(varied, values, strict=True)), seed)


@dataclass(frozen=True)
class CellRunner:
    """On a cluster, the program, its data and the sweep's folder must lie at the same paths on every node."""

    program: Path
    folder: Path
    settings: dict[str, str]
    data_folder: Path | None
    solver: str | None
    device: str
    overwrite: bool

    @property
    def wants_gpu(self) -> bool:
        return self.device != "cpu"

    def __call__(self, cell: Cell) -> tuple[dict[str, Any] | InputError, list[str]]:
        """The cell's metrics, or its failure, which does not stop the others; and its warnings."""
        from domiknows_lite.learning.training.process_group import ProcessGroup
        from domiknows_lite.runs.run import Run

        log, heard = logging.getLogger("domiknows_lite"), BufferingHandler(_MOST_WARNINGS)
        before = log.level, log.handlers
        log.handlers = [heard]
        log.setLevel(logging.WARNING)
        outcome: dict[str, Any] | InputError
        try:
            file = load_file(self.program, reader=DataFileReader(self.data_folder))
            plan = checked_plan(file, self.settings | dict(cell.values))
            run = Run(plan, plan.make_ilp(self.solver), cell.seed, self.data_folder, ProcessGroup(self.device))
            outcome = run.execute(
                RunFolder(self.folder / "cells" / cell.folder_name(), not self.overwrite, self.overwrite)
            )
        except InputError as error:
            outcome = error
        finally:
            log.setLevel(before[0])
            log.handlers = before[1]
        return outcome, [record.getMessage() for record in heard.buffer]
