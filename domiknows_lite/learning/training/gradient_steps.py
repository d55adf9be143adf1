"""One step of training: scores, loss, gradient, update."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from domiknows_lite.data.example import Example
from domiknows_lite.inference.ilp import Ilp, Status
from domiknows_lite.learning.assembly import Assembly
from domiknows_lite.learning.network import Network, NotFinite
from domiknows_lite.learning.objectives.base import Objective, Step
from domiknows_lite.learning.training.optimizers import parameter_groups
from domiknows_lite.learning.training.process_group import ProcessGroup
from domiknows_lite.program.parameters import Spec
from domiknows_lite.util.errors import InputError


class Updater:
    """One stage's objective and optimizer."""

    def __init__(
        self, assembly: Assembly, network: Network, ilp: Ilp, team: ProcessGroup, stage: Spec, objective: Objective
    ) -> None:
        self._network, self._ilp, self._team, self._stage = network, ilp, team, stage
        self._time_limit = assembly.plan.exact["train_time_limit"]
        self._objective = objective
        self.model = nn.ModuleDict({"network": network, "objective": self._objective}).to(team.device).train()
        if not (
            groups := parameter_groups(self.model, () if objective.trains_learners else network.heads.parameters())
        ):
            raise InputError("the learners have no weights to train", stage.source)
        self.optimizer = assembly.make(stage["optimizer"], groups=groups)
        self._rates = [group["lr"] for group in self.optimizer.param_groups]
        self._parameters = [parameter for group in groups for parameter in group["params"]]
        self._schedule = assembly.make(stage["schedule"])
        for head in network.each_head() if objective.trains_learners else ():
            head.shift.zero_()

    def update(self, batch: Sequence[Example], done: float, epoch: int) -> tuple[float, np.ndarray]:
        """Returns the batch's loss, and how many of its answers had each status. Raises NotFinite before any harm."""
        if not self._network.training:
            self.model.train()
        for group, rate in zip(self.optimizer.param_groups, self._rates, strict=True):
            group["lr"] = rate * self._schedule(done, epoch)
        self.optimizer.zero_grad()
        # A process with no share of a short batch still has to take part, with a weight of nothing.
        share = self._team.share_of(batch)
        totals, statistics = self._backward(share or batch[:1], done, bool(share) / len(batch))
        if self._team.size > 1:
            self._add_up([totals, *statistics])
        loss, *statuses = (totals * len(batch)).tolist()
        if not nn.utils.clip_grad_norm_(self._parameters, self._stage["clip"], foreach=True).isfinite():
            raise NotFinite(f"the objective gave {loss:.4g}, but its gradient is not finite")
        self.optimizer.step()
        for own in statistics:
            self._objective.after_step(own)
        return loss, np.rint(statuses).astype(int)

    def _backward(self, examples: Sequence[Example], done: float, weight: float) -> tuple[Tensor, list[Tensor]]:
        if held := not self._objective.trains_learners:
            self._network.heads.eval()
        with (
            torch.autocast(self._team.device.type, torch.bfloat16, enabled=self._stage["precision"] == "mixed"),
            torch.set_grad_enabled(not held),
        ):
            scored = self._network(examples, trained_on=held)
        step = Step(scored, self._ilp, self._time_limit, done, self._network)
        loss = self._objective(step)
        if not loss.isfinite():
            raise NotFinite(f"the objective gave {loss.item()} for finite scores")
        if loss.requires_grad:
            (loss * weight).backward()
        statuses = np.bincount(np.concatenate([np.empty(0, int), *step.statuses]), minlength=len(Status))
        totals = torch.tensor([loss.item(), *statuses], dtype=torch.float64, device=self._team.device) * weight
        statistics = self._objective.statistics()
        return totals, [] if statistics is None else [statistics * weight]

    def _add_up(self, others: list[Tensor]) -> None:
        """A weight that no process used keeps no gradient, so that the optimizer leaves it as it would alone."""
        used = torch.tensor(
            [float(parameter.grad is not None) for parameter in self._parameters], device=self._team.device
        )
        gradients = [torch.zeros_like(p) if p.grad is None else p.grad for p in self._parameters]
        self._team.add_up([used, *gradients])
        self._team.add_up(others)
        for parameter, gradient, anyone in zip(self._parameters, gradients, used.tolist(), strict=True):
            parameter.grad = gradient if anyone else None
