"""The one training loop."""

from __future__ import annotations

import random
import time
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from domiknows_lite.data.example import Example
from domiknows_lite.errors import InputError
from domiknows_lite.inference.ilp import Ilp
from domiknows_lite.learners.network import Network, NotFinite
from domiknows_lite.objectives.base import Step
from domiknows_lite.progress import progress_bar
from domiknows_lite.runs.assembly import Assembly
from domiknows_lite.runs.checkpoints import Checkpoint, Checkpoints, Progress
from domiknows_lite.runs.epochs import epoch_batches
from domiknows_lite.runs.optimizers import parameter_groups
from domiknows_lite.runs.parameters import Spec
from domiknows_lite.runs.scoring import evaluate, tune_thresholds
from domiknows_lite.runs.weights import Tensors, copy_of, restore, state_of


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
    progress: Progress
    checkpoints: Checkpoints | None = None

    def train(self, stage: Spec, examples: Sequence[Example], resumed: Checkpoint | None = None) -> None:
        progress = self.progress
        seed_everything(self.seed, progress.fold, progress.stage)
        updater = Updater(self, stage)
        best: Tensors = {}
        if resumed:
            resumed.restore(updater.model, updater.optimizer)
            best = resumed.sections["best"]
        per_epoch = -(-len(examples) // stage["batch"])
        steps = stage["epochs"] * per_epoch
        batches: list[list[Example]] = []
        with progress_bar("training", steps, "step", initial=progress.step) as bar:
            while progress.step < steps and not self._out_of_patience(stage, progress.step // per_epoch):
                started = time.monotonic()
                epoch, place = divmod(progress.step, per_epoch)
                if not place or not batches:
                    batches = epoch_batches(examples, stage["batch"], (self.seed, progress.fold, progress.stage, epoch))
                seed_everything(self.seed, progress.fold, progress.stage, progress.step)
                progress.loss += updater.update(batches[place], (progress.step + 0.5) / steps, epoch)
                progress.step += 1
                if ended := place + 1 == per_epoch:
                    entry = self._end_epoch(epoch + 1, len(examples))
                    bar.set_postfix({key: entry[key] for key in ("epoch", "loss", "dev_f1") if key in entry}, False)
                    if stage["patience"] and progress.best_epoch == epoch + 1:
                        best = copy_of(state_of(self.network))
                progress.seconds += time.monotonic() - started
                if self.checkpoints and self.checkpoints.due(ended):
                    self.checkpoints.save(progress, updater.model, updater.optimizer, best)
                bar.update()
        if best:
            restore(self.network, best)
        if stage["thresholds"] == "tuned":
            tune_thresholds(self.network, self.dev)
        progress.stage, progress.step, progress.best_score, progress.best_epoch = progress.stage + 1, 0, -1.0, 0

    def _out_of_patience(self, stage: Spec, epochs: int) -> bool:
        # A network that has found nothing yet is not past its best.
        return (
            bool(stage["patience"])
            and self.progress.best_score > 0
            and epochs - self.progress.best_epoch >= stage["patience"]
        )

    def _end_epoch(self, epoch: int, examples: int) -> dict[str, float]:
        progress = self.progress
        entry = {
            "fold": progress.fold + 1,
            "stage": progress.stage + 1,
            "epoch": epoch,
            "loss": progress.loss / examples,
        }
        progress.loss = 0.0
        if self.dev:
            averages = evaluate(
                self.network, self.ilp, self.dev, self.assembly.plan.inference["train_time_limit"]
            ).averages()
            entry["dev_local_f1"], entry["dev_f1"] = (
                averages[view]["all"]["macro_f1"] for view in ("local", "inferred")
            )
            if entry["dev_f1"] >= progress.best_score:
                progress.best_score, progress.best_epoch = entry["dev_f1"], epoch
        progress.history.append(entry)
        return entry


class Updater:
    """One stage's objective and optimizer."""

    def __init__(self, trainer: Trainer, stage: Spec) -> None:
        self._trainer, self._stage = trainer, stage
        assembly, network = trainer.assembly, trainer.network
        self._objective = assembly.make(stage["objective"])
        self.model = nn.ModuleDict({"network": network, "objective": self._objective})
        if not (groups := parameter_groups(self.model)):
            raise InputError("the learners have no weights to train", stage.source)
        self.optimizer = assembly.make(stage["optimizer"], groups=groups)
        self._rates = [group["lr"] for group in self.optimizer.param_groups]
        self._parameters = [parameter for group in groups for parameter in group["params"]]
        self._schedule = assembly.make(stage["schedule"])
        for head in network.each_head():
            head.shift.zero_()

    def update(self, batch: Sequence[Example], done: float, epoch: int) -> float:
        """Take one step, and return the batch's loss."""
        trainer = self._trainer
        if not trainer.network.training:
            self.model.train()
        for group, rate in zip(self.optimizer.param_groups, self._rates, strict=True):
            group["lr"] = rate * self._schedule(done, epoch)
        try:
            step = Step(trainer.network(batch), trainer.ilp, trainer.assembly.plan.inference["train_time_limit"], done)
        except NotFinite as error:
            raise self._diverged(error.message, batch, epoch) from None
        loss = self._objective(step)
        if not torch.isfinite(loss):
            raise self._diverged(f"the objective gave {loss.item()} for finite scores", batch, epoch)
        self.optimizer.zero_grad()
        if loss.requires_grad:
            (loss / len(batch)).backward()
        if not torch.isfinite(nn.utils.clip_grad_norm_(self._parameters, self._stage["clip"], foreach=True)):
            broken = [
                name for name, p in self.model.named_parameters() if p.grad is not None and not p.grad.isfinite().all()
            ]
            raise self._diverged(
                f"the loss is {loss.item():.4g}, but the gradient of {next(iter(broken), 'it')} is not finite",
                batch,
                epoch,
            )
        self.optimizer.step()
        for statuses in step.statuses:
            trainer.progress.statuses = (np.bincount(statuses, minlength=4) + trainer.progress.statuses).tolist()
        return loss.item()

    def _diverged(self, cause: str, batch: Sequence[Example], epoch: int) -> InputError:
        where = f"step {self._trainer.progress.step + 1} (epoch {epoch + 1}, on the batch with {batch[0].source})"
        hint = "Try a lower `lr`, or look for huge feature values. No checkpoint holds the broken step."
        return InputError(f"the loss is not a number at {where}: {cause}", self._stage.source, hint)
