"""`run`: reads the data, trains and scores each fold, and fills the run folder."""

from __future__ import annotations

import hashlib
import logging
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch

from domiknows_lite.data.example import Example
from domiknows_lite.inference.ilp import Ilp
from domiknows_lite.inference.results import STATUS_NAMES
from domiknows_lite.learning.assembly import Assembly
from domiknows_lite.learning.metrics.counts import VIEWS
from domiknows_lite.learning.metrics.effects import Effects
from domiknows_lite.learning.metrics.evaluation import Observer, evaluate
from domiknows_lite.learning.metrics.summary import Summary
from domiknows_lite.learning.priors import start_at_priors
from domiknows_lite.learning.training.checkpoints import Checkpoints, Progress
from domiknows_lite.learning.training.process_group import ProcessGroup
from domiknows_lite.learning.training.trainer import Trainer, seed_everything
from domiknows_lite.learning.user_code import UserCode
from domiknows_lite.learning.weights import restore
from domiknows_lite.ontology.text import ontology_text
from domiknows_lite.program.plan import EVALUATED, Plan
from domiknows_lite.report.page import report_html
from domiknows_lite.runs.datasets import Datasets
from domiknows_lite.runs.folder import CHECKPOINT, METRICS, REPORT, RunFolder, read_json, write_json
from domiknows_lite.runs.label_survey import survey_labels, survey_scored_data
from domiknows_lite.runs.merging import merged_metrics
from domiknows_lite.runs.saved_model import ProgramFiles, load_model, save_model
from domiknows_lite.util.errors import InputError, counted, listing
from domiknows_lite.util.files import write_file
from domiknows_lite.util.progress import progress_bar

log = logging.getLogger(__name__)

_LEARN_WITHOUT_LABELS = ("primal_dual", "self_training", "python")


@dataclass
class Run:
    plan: Plan
    ilp: Ilp
    seed: int = 0
    data_folder: Path | None = None
    team: ProcessGroup = field(default_factory=ProcessGroup)

    def __post_init__(self) -> None:
        """All that can fail quickly does so here, before the run folder is touched."""
        self.files = ProgramFiles(self.plan)
        self.code = UserCode(self.files.locate)
        for spec in self.plan.specs():
            if spec.name == "python":
                self.code.find(spec)
        self.datasets = Datasets(self.plan, self.code, self.data_folder)
        if self.datasets.notice:
            log.warning(f"SAMPLE DATA: {self.datasets.notice}")
        survey_labels(self.ilp.constraints, self.datasets.files())
        self.evaluated = next((name for name in EVALUATED if name in self.plan.data), "train")
        if self.evaluated == "train":
            log.warning("there is no data named `test` or `dev`, so the scores are on the training data")

    def execute(self, folder: RunFolder) -> dict[str, Any]:
        fingerprint = self._fingerprint()
        # The model is built before a new folder is, so that a model that cannot be built leaves nothing behind.
        first = self._first_fold(folder.has_run_to_resume())
        with folder.claimed(fingerprint):
            checkpoints, done = self.team.agree((folder.path / CHECKPOINT, len(folder.folds)))
            for number, fold in self._trained_folds(first, checkpoints, done):
                if not number:
                    one_item = all(len(example.items) == 1 for example in fold.training)
                    save_model(folder.path, fold.assembly, fold.network, self.files, self.code, one_item)
                    self._warn_unless_it_loads(folder.path)
                folder.add_fold(fold.results())
            if folder.finished:
                log.info(f"the run in {folder.path} is already finished")
                return read_json(folder.path / METRICS)
            metrics = self._description() | merged_metrics(folder.folds)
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
        """What the team's other processes do while the first one executes: they train, and write nothing."""
        first = self._first_fold(resuming=False)
        for _ in self._trained_folds(first, *self.team.agree((Path(), 0))):
            pass

    def _first_fold(self, resuming: bool) -> Fold | None:
        return None if self.team.agree(resuming) else self.fold(0)

    def _trained_folds(self, first: Fold | None, checkpoints: Path, done: int) -> Iterator[tuple[int, Fold]]:
        # Optimizers leave tiny numbers behind, on which a CPU is many times slower.
        torch.set_flush_denormal(True)
        for number in range(done, self.datasets.rounds):
            if self.datasets.rounds > 1:
                log.info(f"fold {number + 1} of {self.datasets.rounds}")
            fold, first = first or self.fold(number), None
            fold.train(Checkpoints(checkpoints))
            yield number, fold
            self.team.wait()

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
            path.parent / own
            for path, imported in self.code.imported.items()
            for own in (Path(path.name), *sorted(imported))
        ]
        return {
            "the ontology": digest(ontology_text(self.plan.schema.ontology)),
            "the program or its --set values": digest(self.plan.outline()),
            "the seed": str(self.seed),
            "the Python code": digest(b"\0".join(path.read_bytes() for path in code)),
            **{f"the data in {name}": value for name, value in self.datasets.fingerprints().items()},
        }


class Fold:
    """One network, from its first weights to its scores."""

    def __init__(self, run: Run, number: int) -> None:
        self._run, plan = run, run.plan
        self.stage_data = [run.datasets.examples(plan.training_data(stage), number) for stage in plan.stages]
        self.sets: dict[str, Sequence[Example]] = {"train": self.stage_data[0]}
        self.sets |= {name: run.datasets.examples(spec, number) for name, spec in plan.data.items()}
        self.training = list(dict.fromkeys(example for examples in self.stage_data for example in examples))
        self._require_labels()
        if not number:
            survey_scored_data(self.training, {name: self.sets[name] for name in ("dev", "test") if name in self.sets})
        seed_everything(run.seed, number)
        self.assembly = Assembly(plan, run.code, run.files.locate, self.training)
        self.network = self.assembly.network().to(run.team.device)
        started = time.monotonic()
        self._extend_examples()
        everything = list(dict.fromkeys(e for group in (self.training, *self.sets.values()) for e in group))
        with self.assembly.suggesting_builtin_encoder():
            if run.team.size > 1:  # processes that share a cache share the encoding too
                self.network.prepare(run.team.share_of(everything))
                run.team.wait()
            self.network.prepare(everything)
        self._encoding_seconds = time.monotonic() - started
        if unseen := start_at_priors(self.network, self.training):
            log.warning(f"no training example is labelled {listing(map(plan.schema.ontology.shown, unseen))}")
        self.trainer = Trainer(
            self.assembly, self.network, run.ilp, self.sets.get("dev", ()), run.seed, run.team, Progress(number)
        )

    def _extend_examples(self) -> None:
        trained_on = {example: self.network.extended(example, training=True) for example in self.training}
        self.training = list(trained_on.values())
        self.stage_data = [[trained_on[example] for example in examples] for examples in self.stage_data]
        self.sets = {
            name: [(name == "train" and trained_on.get(e)) or self.network.extended(e) for e in examples]
            for name, examples in self.sets.items()
        }

    def _require_labels(self) -> None:
        plan = self._run.plan
        needing = [(f"`{name}`", own, plan.data[name].source) for name, own in self.sets.items() if name != "train"]
        needing.append(("the training data", self.training, plan.training_data(plan.stages[0]).source))
        for stage, own in zip(plan.stages, self.stage_data, strict=True):
            if stage["objective"].name not in _LEARN_WITHOUT_LABELS:
                needing.append((f"the data of `{stage['objective'].name}`", own, stage.source))
        for name, examples, source in needing:
            if not any(example.has_labels() for example in examples):
                hint = "An item's gold answer is its `labels` list. To label new data, use `predict`."
                raise InputError(f"none of the {counted(len(examples), 'example')} in {name} has labels", source, hint)

    def train(self, checkpoints: Checkpoints | None = None) -> None:
        trainer, stages = self.trainer, self._run.plan.stages
        trainer.checkpoints = checkpoints
        resumed = checkpoints.load(trainer.progress.fold) if checkpoints else None
        if resumed:
            trainer.progress = resumed.progress
            log.info(f"resuming at step {resumed.progress.step + 1:,} of stage {resumed.progress.stage + 1}")
        if resumed and resumed.between_stages:
            restore(self.network, resumed.sections["network"])
            resumed = None
        while (place := trainer.progress.stage) < len(stages):
            trainer.train(stages[place], self.stage_data[place], resumed)
            resumed = None

    def results(self) -> dict[str, Any]:
        run, progress, started = self._run, self.trainer.progress, time.monotonic()
        examples, effects = self.sets[run.evaluated], Effects(run.ilp.constraints, self.network)
        summary = Summary(self.network)
        with progress_bar("testing", len(examples), "example") as bar:
            observers: list[Observer] = [effects, summary, lambda gold, *_: bar.update(len(gold.frame.examples))]
            evaluation = evaluate(self.network, run.ilp, examples, observers=observers)
        statuses = {"train": progress.statuses, "test": evaluation.statuses.tolist()}
        return {
            **{view: evaluation.by_concept(view) for view in VIEWS},
            "averages": evaluation.averages(),
            "summary": summary.scores(),
            "tables": summary.tables(),
            "violations": evaluation.violations,
            "changes": effects.changes,
            "missed": dict(evaluation.missed),
            "seconds": {
                "encode": self._encoding_seconds,
                "train": progress.seconds,
                "infer": time.monotonic() - started,
            },
            "statuses": {part: dict(zip(STATUS_NAMES, numbers, strict=True)) for part, numbers in statuses.items()},
            "constraints": effects.statements(),
            "history": progress.history,
            "sizes": {name: len(own) for name, own in self.sets.items()},
            "examples": [] if progress.fold else effects.examples(),
        }
