"""One network, from its first weights to its scores."""

from __future__ import annotations

import logging
import time
from collections.abc import Sequence
from itertools import chain
from typing import Any

from domiknows_lite.data.example import Example
from domiknows_lite.inference.results import STATUS_NAMES
from domiknows_lite.learning.assembly import Assembly
from domiknows_lite.learning.network import RunData
from domiknows_lite.learning.objectives.base import COUNTING
from domiknows_lite.learning.priors import start_at_priors
from domiknows_lite.learning.training.checkpoints import Checkpoints, Progress
from domiknows_lite.learning.training.seeding import seed_everything
from domiknows_lite.learning.training.trainer import Trainer
from domiknows_lite.learning.weights import restore
from domiknows_lite.program.capabilities import UNLABELLED_LOSS, VALUES_LOSS
from domiknows_lite.runs.context import RunContext
from domiknows_lite.runs.label_survey import (
    require_answers,
    require_labels,
    require_labels_for_tuning,
    survey_scored_data,
)
from domiknows_lite.runs.results import measure
from domiknows_lite.util.errors import listing

log = logging.getLogger(__name__)


class Fold:
    """A program without `folds` has one."""

    def __init__(self, run: RunContext, number: int) -> None:
        self._run, plan = run, run.plan
        self.stage_data = [run.datasets.examples(plan.training_data(stage), number) for stage in plan.stages]
        self.sets: dict[str, Sequence[Example]] = {"train": self.stage_data[0] if plan.stages else []}
        self.sets |= {name: run.datasets.examples(spec, number) for name, spec in plan.data.items()}
        self.training = list(dict.fromkeys(chain(*self.stage_data or [self.sets["train"]])))
        self._require_labels()
        if not number:
            scored = {name: self.sets[name] for name in sorted(self.sets.keys() - {"train"})}
            survey_scored_data(plan, self.training, scored)
        seed_everything(run.seed, number)
        self.assembly = Assembly(plan, run.code, run.files.locate, self.training)
        self.network = self.assembly.network().to(run.processes.device)
        started = time.monotonic()
        self._extend_examples()
        everything = list(dict.fromkeys(e for group in (self.training, *self.sets.values()) for e in group))
        with self.assembly.suggesting_builtin_encoder():
            if run.processes.world_size > 1:  # processes that share a cache share the encoding too
                self.network.prepare(run.processes.shard(everything))
                run.processes.barrier()
            self.network.prepare(everything)
        self._encoding_seconds = time.monotonic() - started
        trained = plan.trained
        unseen = [name for name in start_at_priors(self.network, self.training) if name in trained]
        if unseen and plan.learns_from_labels:
            log.warning(f"no training example is labelled {listing(map(plan.schema.ontology.shown, unseen))}")
        self.trainer = Trainer(
            self.assembly, self.network, run.ilp, run.seed, run.processes, Progress(number), self.sets.get("dev", ())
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
        for name in sorted(self.sets.keys() - ({"train"} if plan.learns_from_labels else {"train", "test"})):
            require_answers(self.sets[name], plan.schema.ontology, f"`{name}`", plan.data[name].source)
        stages, learns_values = plan.stages, [stage["objective"].gives(VALUES_LOSS) for stage in plan.stages]
        needing = []
        if plan.learns_from_labels:
            source = plan.training_data(stages[0]).source
            needing.append(("the training data", self.training, source, any(learns_values)))
        for stage, examples, from_values in zip(stages, self.stage_data, learns_values, strict=True):
            require_labels_for_tuning(self.sets.get("dev", ()), stage)
            if not stage["objective"].gives(UNLABELLED_LOSS):
                needing.append((f"the data of `{stage['objective'].name}`", list(examples), stage.source, from_values))
        for name, examples, source, from_values in needing:
            (require_answers if from_values else require_labels)(examples, plan.schema.ontology, name, source)

    def train(self, checkpoints: Checkpoints | None = None) -> None:
        trainer, stages = self.trainer, self._run.plan.stages
        trainer.checkpoints, trainer.on_epoch = checkpoints, self._run.on_epoch
        self._adapt()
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
        if stages and self._run.plan.trained:  # what is worth asking depends on the trained learners
            self._adapt()

    def _adapt(self) -> None:
        started, scored = time.monotonic(), self.sets[self._run.evaluated]
        self.network.adapt(RunData(self._run.ilp, self.training, self.sets.get("dev", ()), scored))
        self._encoding_seconds += time.monotonic() - started

    def results(self) -> dict[str, Any]:
        """The fold's entry in `run.json`."""
        progress = self.trainer.progress
        results = measure(self._run.plan, self.network, self._run.ilp, self.sets[self._run.evaluated])
        return results | {
            "seconds": {"encode": self._encoding_seconds, "train": progress.seconds} | results["seconds"],
            "statuses": {"train": dict(zip(STATUS_NAMES, progress.statuses, strict=True))} | results["statuses"],
            "counting": dict(zip(COUNTING, progress.counting, strict=True)),
            "history": progress.history,
            "sizes": {name: len(examples) for name, examples in self.sets.items()},
            "examples": [] if progress.fold else results["examples"],
        }
