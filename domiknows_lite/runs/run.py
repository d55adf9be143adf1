"""Trains and scores each fold of a program, and fills the run folder."""

from __future__ import annotations

import hashlib
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch

from domiknows_lite.learning.training.checkpoints import Checkpoints
from domiknows_lite.ontology.text import ontology_text
from domiknows_lite.program.capabilities import NEEDS_NO_TRAINING
from domiknows_lite.report.page import report_html
from domiknows_lite.runs.context import RunContext
from domiknows_lite.runs.fold import Fold
from domiknows_lite.runs.folder import CHECKPOINT, METRICS, REPORT, RunFolder, read_json, write_json
from domiknows_lite.runs.results import merged_metrics
from domiknows_lite.runs.saved_model import load_model, save_model
from domiknows_lite.util.errors import InputError
from domiknows_lite.util.files import write_file

log = logging.getLogger(__name__)


class Run(RunContext):
    def execute(self, folder: RunFolder) -> dict[str, Any]:
        """Returns the content of `metrics.json`."""
        fingerprint = self._fingerprint()
        # The model is built before a new folder is, so that a model that cannot be built leaves nothing behind.
        first = self._first_fold(folder.has_run_to_resume())
        with folder.claimed(fingerprint):
            checkpoints, done = self.processes.broadcast((folder.path / CHECKPOINT, len(folder.folds)))
            for number, fold in self._trained_folds(first, checkpoints, done):
                if not number:
                    save_model(folder.path, fold.assembly, fold.network, self.files, self.code, fold.training)
                    self._warn_unless_it_loads(folder.path)
                folder.add_fold(fold.results())
            if folder.finished:
                log.info(f"the run in {folder.path} is already finished")
                return read_json(folder.path / METRICS)
            metrics = self._description() | merged_metrics(folder.folds)
            metrics["history"] = [entry for fold in folder.folds for entry in fold["history"]]
            metrics["folds"] = [{key: fold[key] for key in ("sizes", "averages")} for fold in folder.folds]
            write_json(folder.path / METRICS, metrics)
            write_file(folder.path / REPORT, report_html(metrics, folder.folds[0]["examples"], self.plan.schema.graph))
            folder.finish()
        return metrics

    def _warn_unless_it_loads(self, folder: Path) -> None:
        """Users' code may read files that the run folder knows nothing of."""
        try:
            if self.code.imported:
                load_model(folder)
        except InputError as error:
            log.warning(
                f"`predict` will fail until what your code needs is beside its copy in the run folder:\n{error}"
            )

    def assist(self) -> None:
        """What the other processes do while the first one executes: they train, and write nothing."""
        first = self._first_fold(resuming=False)
        for _ in self._trained_folds(first, *self.processes.broadcast((Path(), 0))):
            pass

    def _first_fold(self, resuming: bool) -> Fold | None:
        return None if self.processes.broadcast(resuming) else self.fold(0)

    def _trained_folds(self, first: Fold | None, checkpoints: Path, done: int) -> Iterator[tuple[int, Fold]]:
        # Optimizers leave tiny numbers behind, on which a CPU is many times slower.
        torch.set_flush_denormal(True)
        try:
            for number in range(done, self.datasets.rounds):
                if self.datasets.rounds > 1:
                    log.info(f"fold {number + 1} of {self.datasets.rounds}")
                fold, first = first or self.fold(number), None
                fold.train(Checkpoints(checkpoints))
                yield number, fold
                self.processes.barrier()
        finally:
            torch.set_flush_denormal(False)

    def fold(self, number: int) -> Fold:
        return Fold(self, number)

    def _description(self) -> dict[str, Any]:
        return {
            "program": self.plan.file.path.name,
            "settings": self.plan.settings,
            "seed": self.seed,
            "sample": bool(self.datasets.notice),
            "notice": self.datasets.notice,
            "evaluated_on": self.evaluated,
            "metric": self.plan.metric,
        }

    def _fingerprint(self) -> dict[str, str]:
        """What a run's result depends on. Comments, layout and where the files lie are not part of it."""

        def digest(content: str | bytes) -> str:
            return hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()

        code = [
            path.parent / name
            for path, imported in self.code.imported.items()
            for name in (Path(path.name), *sorted(imported))
        ]
        return {
            "the ontology": digest(ontology_text(self.plan.schema.ontology, self.plan.has(NEEDS_NO_TRAINING))),
            "the program or its --set values": digest(self.plan.outline()),
            "the seed": str(self.seed),
            "the Python code": digest(b"\0".join(path.read_bytes() for path in code)),
            **{f"the data in {name}": value for name, value in self.datasets.fingerprints().items()},
        }
