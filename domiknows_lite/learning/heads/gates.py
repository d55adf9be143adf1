"""The probability that a tuple's parts fit each relation, by the scores of the concepts that has-a names."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np
import torch
from torch import Tensor

from domiknows_lite.grounding.schema import Schema
from domiknows_lite.learning.base import Task
from domiknows_lite.learning.softmax import log_odds


class Gates:
    """Turns the items' logits into log P(the item fits this part of this relation).

    Only a has-a whose concepts are all `scored` is used. Any other is left to inference.
    """

    def __init__(self, schema: Schema, task: Task, scored: Collection[str]) -> None:
        unions: dict[tuple[int, ...], int] = {(): 0}
        self._union_of = np.zeros((task.arity, len(task.concepts)), np.intp)
        for place, relation in enumerate(task.concepts):
            usable = [axiom for axiom in schema.graph.parts(relation) if all(c in scored for c in axiom.concepts)]
            # Of several on one part, the most specific is the one with the most ancestors.
            for axiom in sorted(usable, key=lambda a: min((len(schema.ancestors(c)) for c in a.concepts), default=0)):
                columns = tuple(schema.columns(axiom.concepts).tolist())
                self._union_of[axiom.position, place] = unions.setdefault(columns, len(unions))
        self._unions = [list(columns) for columns in unions][1:]

    def __bool__(self) -> bool:
        return bool(self._unions)

    def by_part(self, item_logits: Tensor) -> Tensor:
        """Log-probabilities by part, item and relation."""
        logs = torch.nn.functional.logsigmoid(item_logits)
        unions = [
            logs[:, union[0]] if len(union) == 1 else logs[:, union].logsumexp(1).clamp(max=0) for union in self._unions
        ]
        table = torch.stack([logs.new_zeros(len(logs)), *unions], dim=1)
        return table[:, torch.from_numpy(self._union_of).to(table.device)].transpose(0, 1)


def joint_logits(conditional_logits: Tensor, log_gates: Tensor) -> Tensor:
    """The logit of P(relation | parts fit) · P(parts fit)."""
    return log_odds(torch.nn.functional.logsigmoid(conditional_logits) + log_gates)
