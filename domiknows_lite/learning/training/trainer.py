"""Runs a program's stages through the training loop, with scores on `dev`, early stopping and checkpoints."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from scipy.special import logit

from domiknows_lite.data.example import Example
from domiknows_lite.learning.loop import Updater, train_steps
from domiknows_lite.learning.metrics.accuracies import ValueAccuracies
from domiknows_lite.learning.metrics.evaluation import evaluate
from domiknows_lite.learning.metrics.summary import Summary
from domiknows_lite.learning.network import RunData
from domiknows_lite.learning.objectives.base import NonGradientObjective, Objective
from domiknows_lite.learning.training.checkpoints import Checkpoint, Checkpoints
from domiknows_lite.learning.training.gradient_steps import GradientUpdater, TrainingContext
from domiknows_lite.learning.training.seeding import seed_everything
from domiknows_lite.learning.training.tuning import move_item_thresholds, tune_shared_threshold, tune_thresholds
from domiknows_lite.learning.weights import Tensors, copy_of, restore, state_of
from domiknows_lite.program.builtin import Spec
from domiknows_lite.util.errors import InputError, placed

EpochCallback = Callable[[dict[str, Any]], object]
"""Is given each epoch's entry of `history`."""


@dataclass
class Trainer(TrainingContext):
    """Trains one fold's network, a stage at a time."""

    dev: Sequence[Example] = ()
    checkpoints: Checkpoints | None = None
    on_epoch: EpochCallback | None = None

    def train(self, stage: Spec, examples: Sequence[Example], resumed: Checkpoint | None = None) -> None:
        progress = self.progress
        seed_everything(self.seed, progress.fold, progress.stage)
        objective = self.objective(stage)
        with placed(stage.source):
            objective.start(RunData(self.ilp, examples, self.dev))
            self._run_stage(stage, objective, examples, resumed)
        self._set_thresholds(stage)
        progress.stage, progress.step, progress.best_score, progress.best_epoch = progress.stage + 1, 0, -1.0, 0
        if isinstance(objective, NonGradientObjective) and self.checkpoints and not self.processes.rank:
            self.checkpoints.save_between_stages(progress, self.network)

    def objective(self, stage: Spec) -> Objective:
        offered = {"constraints": self.ilp.constraints, "network": self.network, "metric": stage["metric"]}
        return self.assembly.make(stage["objective"], **offered, phase=stage.arguments.get("phase"))

    def updater(self, stage: Spec, objective: Objective, examples: Sequence[Example]) -> Updater:
        if isinstance(objective, NonGradientObjective):
            return objective.updater(examples, self.ilp, stage["epochs"])
        return GradientUpdater(self, stage, objective, examples)

    def _run_stage(
        self, stage: Spec, objective: Objective, examples: Sequence[Example], resumed: Checkpoint | None
    ) -> None:
        progress, updater = self.progress, self.updater(stage, objective, examples)
        checkpoints = None if self.processes.rank else self.checkpoints
        best: Tensors = {}
        shown: dict[str, Any] = {}
        if resumed and isinstance(updater, GradientUpdater):
            resumed.restore(updater.model, updater.optimizer)
            best = resumed.sections["best"]
        stopped = self._out_of_patience(stage, progress.step // updater.steps_per_epoch)
        started = time.monotonic()
        for position, loss in () if stopped else train_steps(updater, first_step=progress.step, shown=shown):
            progress.step, progress.loss = position.step + 1, progress.loss + loss
            if position.ends_epoch:
                with updater.evaluation_weights():
                    entry = self._end_epoch(stage, objective, position.epoch + 1, len(examples))
                    if stage["patience"] and progress.best_epoch == position.epoch + 1:
                        best = copy_of(state_of(self.network))
                shown |= {key: entry[key] for key in ("epoch", "loss", "dev_f1") if key in entry}
            progress.seconds += time.monotonic() - started
            if checkpoints and isinstance(updater, GradientUpdater) and checkpoints.due(position.ends_epoch):
                checkpoints.save(progress, updater.model, updater.optimizer, best)
            if position.ends_epoch and self.on_epoch:
                self.on_epoch(dict(entry))
            if position.ends_epoch and self._out_of_patience(stage, position.epoch + 1):
                break
            started = time.monotonic()
        if best:
            restore(self.network, best)

    def _set_thresholds(self, stage: Spec) -> None:
        if stage["thresholds"] == "tuned":
            tune_thresholds(self.network, self.dev)
        elif stage["thresholds"] == "shared":
            tune_shared_threshold(self.network, self.ilp, self.dev, stage["metric"])
        elif stage["thresholds"] != "half":
            move_item_thresholds(self.network, float(logit(stage["thresholds"])))

    def _out_of_patience(self, stage: Spec, epochs: int) -> bool:
        # A network that has found nothing yet is not past its best.
        return (
            bool(stage["patience"])
            and self.progress.best_score > 0
            and epochs - self.progress.best_epoch >= stage["patience"]
        )

    def _end_epoch(self, stage: Spec, objective: Objective, epoch: int, examples: int) -> dict[str, Any]:
        progress = self.progress
        entry: dict[str, Any] = {
            "fold": progress.fold + 1,
            "stage": progress.stage + 1,
            "epoch": epoch,
            "metric": stage["metric"],
            "loss": progress.loss / examples,
        }
        if phase := stage.arguments.get("phase"):
            entry["phase"] = phase
        progress.loss = 0.0
        if self.dev:
            # A time limit may fall differently in each process, and all must stop at the same epoch.
            entry |= self.processes.broadcast(self._dev_scores(stage, objective))
            if entry["dev_f1"] >= progress.best_score:
                progress.best_score, progress.best_epoch = entry["dev_f1"], epoch
        progress.history.append(entry)
        return entry

    def _dev_scores(self, stage: Spec, objective: Objective) -> dict[str, float]:
        """By the stage's `metric`, whatever that is."""
        limit, metric = self.assembly.plan.exact["train_time_limit"], stage["metric"]
        summaries = (
            [] if metric == "macro_f1" else [Summary(self.network, metric), ValueAccuracies(self.ilp.constraints)]
        )
        evaluation = evaluate(self.network, self.ilp, self.dev, limit, summaries, objective.decoder())
        if not summaries:
            averages = evaluation.averages(with_implied=True)  # a stored run's best epoch was chosen by this
            return {"dev_local_f1": averages["local"]["all"][metric], "dev_f1": averages["inferred"]["all"][metric]}
        if metric not in (scores := summaries[0].scores() | summaries[1].scores()):
            raise InputError(f"`{metric}` does not apply to this program and its `dev` data", stage.source)
        return {"dev_local_f1": scores.get(f"{metric}_local", scores[metric]), "dev_f1": scores[metric]}
