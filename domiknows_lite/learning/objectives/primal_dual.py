"""Primal-dual training (Nandwani et al., 2019): the network itself is pushed to obey the constraints."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from torch import Tensor

from domiknows_lite.grounding.constraints import Constraints
from domiknows_lite.grounding.ground_formulas import AtLeast, Conjunction, Every, Exactly, GroundFormula, Literals, Some
from domiknows_lite.grounding.grounder import Grounder
from domiknows_lite.grounding.rows import stacked
from domiknows_lite.learning.objectives.base import Step
from domiknows_lite.learning.objectives.nll import Nll

_NEGLIGIBLE = 0.02
"""A probability this near to 0 or 1 is taken as settled when the groundings to look at are chosen."""
_LIKELY_ARC = 0.25
"""Cycles are looked for among the arcs above this. One with two arcs below it is never violated."""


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
    chances = torch.where(step.tensor(scored) > 0, step.scored.probabilities(), step.tensor(settled))
    values = chances.detach().cpu().numpy()
    grounder, everyone = Grounder(constraints, frame), np.arange(len(frame.examples))
    cycles = (row for arcs in grounder.arcs(values > _LIKELY_ARC) for row in arcs.cycle_rows())
    rows = stacked([constraints.templates.ground(frame, (values > _NEGLIGIBLE).nonzero()[0]), *cycles])
    terms = step.tensor(rows.coefficient) * chances[step.indices(rows.atom)]
    excess = step.tensor(-rows.bound).index_add(0, step.indices(rows.row), terms).relu()
    totals = [chances.new_zeros(len(constraints.axioms)).index_add(0, step.indices(rows.axiom), excess)]

    interpretation = grounder.interpretation(values >= 1 - _NEGLIGIBLE, values > _NEGLIGIBLE)
    failing = [grounder.failing(rule, interpretation, everyone) for rule in constraints.rules]
    for rule in grounder.ground_rules(interpretation, failing):
        total = _violation(rule.formula, len(rule.example), chances, step).sum()
        totals.append(total * step.tensor(np.arange(len(constraints.axioms)) == rule.axiom))
    return torch.stack(totals).sum(0)


def _violation(formula: GroundFormula, count: int, chances: Tensor, step: Step) -> Tensor:
    """How far each of `count` formulas is from true. A sum's shortfall is in units of its largest term."""

    def truths(body: GroundFormula, owner: np.ndarray) -> Tensor:
        return (1 - _violation(body, len(owner), chances, step)).relu()

    def totals(owner: np.ndarray, amounts: Tensor) -> Tensor:
        return chances.new_zeros(count).index_add(0, step.indices(owner), amounts)

    match formula:
        case Literals(codes):
            chance = chances[step.indices(codes // 2)]
            return torch.where(step.tensor(codes % 2) > 0, chance, 1 - chance)
        case Every(owner, body):
            return totals(owner, 1 - truths(body, owner))
        case Some(owner, body):
            return (1 - totals(owner, truths(body, owner))).relu()
        case AtLeast(terms, bound) | Exactly(terms, bound):
            unit = np.ones(count)
            for term in terms:
                np.maximum.at(unit, term.owner, term.weights)
            reached = (totals(o, truths(body, o) * step.tensor(weights / unit[o])) for o, body, weights in terms)
            shortfall = step.tensor(bound / unit) - sum(reached)
            return shortfall.abs() if isinstance(formula, Exactly) else shortfall.relu()
    parts = torch.stack([_violation(child, count, chances, step) for child in formula.children])
    return parts.sum(0) if isinstance(formula, Conjunction) else (1 - (1 - parts).relu().sum(0)).relu()
