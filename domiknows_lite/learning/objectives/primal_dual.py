"""Primal-dual training (Nandwani et al., 2019): the network itself is pushed to obey the constraints."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from torch import Tensor

from domiknows_lite.grounding.constraints import Constraints, Grounder
from domiknows_lite.grounding.matching import Groundings, Interpretation
from domiknows_lite.grounding.normal_form import All, Cardinality, Literal, Node, Test
from domiknows_lite.learning.objectives.base import Step
from domiknows_lite.learning.objectives.nll import Nll

_NEGLIGIBLE = 0.02
"""A probability this near to 0 or 1 is taken as settled when the groundings to look at are chosen."""


class PrimalDual(Nll):
    """NLL, plus each axiom's violation by the probabilities times a multiplier that grows while it is violated.

    That needs no labels, so it learns from unlabelled examples too. A soft rule's multiplier stops at its weight.
    """

    multipliers: Tensor

    def __init__(self, constraints: Constraints, rate: float, **options: Any) -> None:
        super().__init__(**options)
        self._rate, self._ceilings = rate, torch.from_numpy(constraints.weights).float()
        self.register_buffer("multipliers", torch.zeros(len(constraints.axioms)))

    def forward(self, step: Step) -> Tensor:
        violations = violations_by_axiom(step)
        loss = super().forward(step) + self.multipliers.clone() @ violations
        self._violations = violations.detach()
        return loss

    def statistics(self) -> Tensor | None:
        return self._violations

    def after_step(self, statistics: Tensor) -> None:
        self.multipliers.add_(self._rate * statistics).clamp_(max=self._ceilings.to(statistics.device))


def violations_by_axiom(step: Step) -> Tensor:
    """In Łukasiewicz logic, where a linear row is violated by as much as it exceeds its bound."""
    constraints, frame, gains = step.ilp.constraints, step.frame, step.scored.gains
    scored = step.scored.learned & np.isfinite(gains)
    # A decision with no learner takes the value that inference gives it.
    settled = gains > 0 if (scored | np.isinf(gains)).all() else step.inferred.labels
    chances = torch.where(step.tensor(scored) > 0, step.logits.sigmoid(), step.tensor(settled))
    values = chances.detach().cpu().numpy()
    rows = constraints.templates.ground(frame, (values > _NEGLIGIBLE).nonzero()[0])
    terms = step.tensor(rows.coefficient) * chances[step.indices(rows.atom)]
    excess = step.tensor(-rows.bound).index_add(0, step.indices(rows.row), terms).relu()
    totals = [chances.new_zeros(len(constraints.axioms)).index_add(0, step.indices(rows.axiom), excess)]
    grounder, everyone = Grounder(constraints, frame), np.arange(len(frame.examples))
    for rule in constraints.rules:
        interpretation = grounder.interpretation(values >= 1 - _NEGLIGIBLE, values > _NEGLIGIBLE)
        total = _violation(
            rule.holds, grounder.failing(rule, interpretation, everyone), interpretation, chances, step
        ).sum()
        totals.append(total * step.tensor(np.arange(len(constraints.axioms)) == rule.axiom))
    return torch.stack(totals).sum(0)


def _violation(
    node: Node, groundings: Groundings, interpretation: Interpretation, chances: Tensor, step: Step
) -> Tensor:
    match node:
        case Literal():
            chance = chances[step.indices(interpretation.atoms(node, groundings))]
            return 1 - chance if node.positive else chance
        case Test():
            return step.tensor(~interpretation.may_hold(node, groundings))
        case Cardinality(variables, body, bound, at_most):
            found = interpretation.matches(body, variables, groundings)
            truths = (1 - _violation(body, found, interpretation, chances, step)).relu()
            count = chances.new_zeros(len(groundings)).index_add(0, step.indices(found.origin), truths)
            return (count - bound if at_most else bound - count).relu()
    parts = torch.stack([_violation(child, groundings, interpretation, chances, step) for child in node.children])
    return parts.sum(0) if isinstance(node, All) else (1 - (1 - parts).relu().sum(0)).relu()
