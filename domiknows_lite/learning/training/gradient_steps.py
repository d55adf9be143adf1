"""One step of gradient descent: scores, loss, gradient, update."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from domiknows_lite.data.example import Example
from domiknows_lite.inference.ilp import Ilp, Status
from domiknows_lite.learning.assembly import Assembly
from domiknows_lite.learning.loop import Position, Updater, epochs_for
from domiknows_lite.learning.network import Network, NotFinite
from domiknows_lite.learning.objectives.base import Objective, Step
from domiknows_lite.learning.optimizers import parameter_groups
from domiknows_lite.learning.training.checkpoints import Progress
from domiknows_lite.learning.training.epochs import epoch_batches, examples_for
from domiknows_lite.learning.training.process_group import ProcessGroup
from domiknows_lite.learning.training.seeding import seed_everything
from domiknows_lite.program.builtin import Spec
from domiknows_lite.util.errors import InputError


@dataclass
class TrainingContext:
    """What all the stages of one fold share."""

    assembly: Assembly
    network: Network
    ilp: Ilp
    seed: int
    processes: ProcessGroup
    progress: Progress


class GradientUpdater(Updater):
    """Gradient descent on one stage's objective. The processes share each batch, and sum their gradients."""

    def __init__(
        self, context: TrainingContext, stage: Spec, objective: Objective, examples: Sequence[Example]
    ) -> None:
        assembly, network = context.assembly, context.network
        self._network, self._ilp, self._processes = network, context.ilp, context.processes
        self._stage, self._objective, self._examples, self._progress = stage, objective, examples, context.progress
        self._seed = context.seed, context.progress.fold, context.progress.stage
        self._time_limit = assembly.plan.exact["train_time_limit"]
        self._ilp.prepare(wait=False, time_limit=self._time_limit)
        self._batch_size = examples_for(stage["batch_items"], examples) if stage["batch_items"] else stage["batch"]
        self.steps_per_epoch = -(-len(examples) // self._batch_size)
        self.epochs = epochs_for(stage["epochs"], stage["least_steps"] or 0, self.steps_per_epoch)

        self.model = nn.ModuleDict({"network": network, "objective": objective}).to(self._processes.device).train()
        groups = parameter_groups(self.model, () if objective.trains_learners else network.heads.parameters())
        if not groups:
            raise InputError("the learners have no weights to train", stage.source)
        self.optimizer = assembly.make(stage["optimizer"], groups=groups)
        self._rates = [group["lr"] for group in self.optimizer.param_groups]
        self._parameters = [parameter for group in groups for parameter in group["params"]]
        self._schedule = assembly.make(stage["schedule"])
        for head in () if objective.keeps_thresholds else network.each_head():
            head.shift.zero_()

    def batches(self, epoch: int) -> list[list[Example]]:
        return epoch_batches(self._examples, self._batch_size, (*self._seed, epoch))

    def update(self, batch: Sequence[Example], position: Position) -> float:
        seed_everything(*self._seed, position.step, self._processes.rank)
        try:
            loss, tallies = self._descend(batch, position.done, position.epoch)
        except NotFinite as error:
            where = f"step {position.step + 1} (epoch {position.epoch + 1}, on the batch with {batch[0].source})"
            hint = "Try a lower `lr`, or look for huge feature values. No checkpoint holds the broken step."
            raise InputError(f"the loss is not a number at {where}: {error.message}", hint=hint) from None
        statuses, counting = np.split(tallies, [len(Status)])
        counting[-1] *= not position.epoch  # an example is left out of every epoch, and counted once
        self._progress.statuses = (statuses + self._progress.statuses).tolist()
        self._progress.counting = (counting + self._progress.counting).tolist()
        return loss

    def _descend(self, batch: Sequence[Example], done: float, epoch: int) -> tuple[float, np.ndarray]:
        """Returns the batch's loss, and its tallies of statuses and of `COUNTING`. Raises NotFinite before any harm."""
        if not self._network.training:
            self.model.train()
        for group, rate in zip(self.optimizer.param_groups, self._rates, strict=True):
            group["lr"] = rate * self._schedule(done, epoch)
        self.optimizer.zero_grad()
        # A process with no share of a short batch still has to take part, with a weight of nothing.
        share = self._processes.shard(batch)
        totals, statistics = self._backward(share or batch[:1], done, bool(share) / len(batch))
        if self._processes.world_size > 1:
            self._sum_gradients([totals, *statistics])
        loss, *tallies = (totals * len(batch)).tolist()
        if not nn.utils.clip_grad_norm_(self._parameters, self._stage["clip"], foreach=True).isfinite():
            raise NotFinite(f"the objective gave {loss:.4g}, but its gradient is not finite")
        self.optimizer.step()
        for mean in statistics:
            self._objective.after_step(mean)
        return loss, np.rint(tallies).astype(int)

    def _backward(self, examples: Sequence[Example], done: float, weight: float) -> tuple[Tensor, list[Tensor]]:
        if frozen := not self._objective.trains_learners:
            self._network.heads.eval()
        with (
            torch.autocast(self._processes.device.type, torch.bfloat16, enabled=self._stage["precision"] == "mixed"),
            torch.set_grad_enabled(not frozen),
        ):
            scored = self._network(examples, trained_on=frozen)
            assert scored.batch is not None
            own_losses = [] if frozen else self._network.own_losses(scored.batch)
        step = Step(scored, self._ilp, self._time_limit, done, self._network)
        loss = sum(own_losses, self._objective(step))
        if not loss.isfinite():
            raise NotFinite(f"the objective gave {loss.item()} for finite scores")
        if loss.requires_grad:
            (loss * weight).backward()
        statuses = np.bincount(np.concatenate([np.empty(0, int), *step.statuses]), minlength=len(Status))
        tallies = [loss.item(), *statuses, *step.counting]
        totals = torch.tensor(tallies, dtype=torch.float64, device=self._processes.device) * weight
        statistics = self._objective.statistics()
        return totals, [] if statistics is None else [statistics * weight]

    def _sum_gradients(self, others: list[Tensor]) -> None:
        """A weight that no process used keeps no gradient, so that the optimizer leaves it as it would alone."""
        used = torch.tensor(
            [float(parameter.grad is not None) for parameter in self._parameters], device=self._processes.device
        )
        gradients = [torch.zeros_like(p) if p.grad is None else p.grad for p in self._parameters]
        self._processes.all_reduce([used, *gradients])
        self._processes.all_reduce(others)
        for parameter, gradient, anyone in zip(self._parameters, gradients, used.tolist(), strict=True):
            parameter.grad = gradient if anyone else None
