"""The one training loop."""

from __future__ import annotations

import random
import time
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from scipy.special import logit

from domiknows_lite.data.example import Example
from domiknows_lite.inference.ilp import Ilp
from domiknows_lite.learning.assembly import Assembly
from domiknows_lite.learning.metrics.evaluation import evaluate
from domiknows_lite.learning.metrics.summary import Summary
from domiknows_lite.learning.network import Network, NotFinite
from domiknows_lite.learning.objectives.base import Fit, Objective
from domiknows_lite.learning.training.checkpoints import Checkpoint, Checkpoints, Progress
from domiknows_lite.learning.training.epochs import epoch_batches
from domiknows_lite.learning.training.gradient_steps import Updater
from domiknows_lite.learning.training.process_group import ProcessGroup
from domiknows_lite.learning.training.tuning import move_item_thresholds, tune_shared_threshold, tune_thresholds
from domiknows_lite.learning.weights import Tensors, copy_of, restore, state_of
from domiknows_lite.program.parameters import Spec
from domiknows_lite.util.errors import InputError, placed
from domiknows_lite.util.progress import progress_bar


def seed_everything(*numbers: int | str) -> None:
    seed = zlib.crc32(repr(numbers).encode())
    random.seed(seed)
    np.random.seed(seed)
    torch.manual_seed(seed)


@dataclass
class Trainer:
    """Trains one fold's network, a stage at a time."""

    assembly: Assembly
    network: Network
    ilp: Ilp
    dev: Sequence[Example]
    seed: int
    team: ProcessGroup
    progress: Progress
    checkpoints: Checkpoints | None = None

    def train(self, stage: Spec, examples: Sequence[Example], resumed: Checkpoint | None = None) -> None:
        progress = self.progress
        seed_everything(self.seed, progress.fold, progress.stage)
        objective = self.objective(stage)
        if isinstance(objective, Fit):
            self._fit(stage, objective, examples)
        else:
            self._descend(stage, objective, examples, resumed)
        if stage["thresholds"] == "tuned":
            tune_thresholds(self.network, self.dev)
        elif stage["thresholds"] == "shared":
            tune_shared_threshold(self.network, self.ilp, self.dev, stage["metric"])
        elif stage["thresholds"] != "half":
            move_item_thresholds(self.network, float(logit(stage["thresholds"])))
        progress.stage, progress.step, progress.best_score, progress.best_epoch = progress.stage + 1, 0, -1.0, 0
        if isinstance(objective, Fit) and self.checkpoints and not self.team.rank:
            self.checkpoints.save_between_stages(progress, self.network)

    def _fit(self, stage: Spec, objective: Fit, examples: Sequence[Example]) -> None:
        progress, started, best = self.progress, time.monotonic(), {}
        with placed(stage.source):
            for number, progress.loss in enumerate(objective.fit(examples, self.ilp, stage.arguments), start=1):
                self._end_epoch(stage, objective, number, len(examples))
                if stage["patience"] and progress.best_epoch == number:
                    best = copy_of(state_of(self.network))
                if self._out_of_patience(stage, number):
                    break
        if best:
            restore(self.network, best)
        progress.seconds += time.monotonic() - started

    def _descend(
        self, stage: Spec, objective: Objective, examples: Sequence[Example], resumed: Checkpoint | None
    ) -> None:
        progress, updater = self.progress, self.updater(stage, objective)
        best: Tensors = {}
        if resumed:
            resumed.restore(updater.model, updater.optimizer)
            best = resumed.sections["best"]
        per_epoch = -(-len(examples) // stage["batch"])
        steps = max(stage["epochs"], -(-(stage["least_steps"] or 0) // per_epoch)) * per_epoch
        batches: list[list[Example]] = []
        with progress_bar("training", steps, "step", initial=progress.step) as bar:
            while progress.step < steps and not self._out_of_patience(stage, progress.step // per_epoch):
                started = time.monotonic()
                epoch, place = divmod(progress.step, per_epoch)
                if not place or not batches:
                    batches = epoch_batches(examples, stage["batch"], (self.seed, progress.fold, progress.stage, epoch))
                with placed(stage.source):
                    self._step(updater, batches[place], steps, epoch)
                if ended := place + 1 == per_epoch:
                    entry = self._end_epoch(stage, objective, epoch + 1, len(examples))
                    bar.set_postfix({key: entry[key] for key in ("epoch", "loss", "dev_f1") if key in entry}, False)
                    if stage["patience"] and progress.best_epoch == epoch + 1:
                        best = copy_of(state_of(self.network))
                progress.seconds += time.monotonic() - started
                if self.checkpoints and not self.team.rank and self.checkpoints.due(ended):
                    self.checkpoints.save(progress, updater.model, updater.optimizer, best)
                bar.update()
        if best:
            restore(self.network, best)

    def objective(self, stage: Spec) -> Objective:
        offered = {"constraints": self.ilp.constraints, "network": self.network, "metric": stage["metric"]}
        return self.assembly.make(stage["objective"], **offered, phase=stage.arguments.get("phase"))

    def updater(self, stage: Spec, objective: Objective | None = None) -> Updater:
        return Updater(self.assembly, self.network, self.ilp, self.team, stage, objective or self.objective(stage))

    def _step(self, updater: Updater, batch: Sequence[Example], steps: int, epoch: int) -> None:
        progress = self.progress
        seed_everything(self.seed, progress.fold, progress.stage, progress.step, self.team.rank)
        try:
            loss, statuses = updater.update(batch, (progress.step + 0.5) / steps, epoch)
        except NotFinite as error:
            where = f"step {progress.step + 1} (epoch {epoch + 1}, on the batch with {batch[0].source})"
            hint = "Try a lower `lr`, or look for huge feature values. No checkpoint holds the broken step."
            raise InputError(f"the loss is not a number at {where}: {error.message}", hint=hint) from None
        progress.step, progress.loss = progress.step + 1, progress.loss + loss
        progress.statuses = (statuses + progress.statuses).tolist()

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
            entry |= self.team.agree(self._dev_scores(stage, objective))  # a time limit may fall differently in each
            if entry["dev_f1"] >= progress.best_score:
                progress.best_score, progress.best_epoch = entry["dev_f1"], epoch
        progress.history.append(entry)
        return entry

    def _dev_scores(self, stage: Spec, objective: Objective) -> dict[str, float]:
        """By the stage's `metric`, whatever that is."""
        limit, metric = self.assembly.plan.exact["train_time_limit"], stage["metric"]
        summaries = [] if metric == "macro_f1" else [Summary(self.network, metric)]
        averages = evaluate(self.network, self.ilp, self.dev, limit, summaries, objective.decoder()).averages()
        if not summaries:
            return {"dev_local_f1": averages["local"]["all"][metric], "dev_f1": averages["inferred"]["all"][metric]}
        if metric not in (scores := summaries[0].scores()):
            raise InputError(f"`{metric}` does not apply to this program and its `dev` data", stage.source)
        return {"dev_local_f1": scores.get(f"{metric}_local", scores[metric]), "dev_f1": scores[metric]}
