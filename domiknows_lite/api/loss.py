"""The Inference-Masked Loss as a torch module."""

from __future__ import annotations

from typing import Any, Unpack

import numpy as np
import torch
from torch import Tensor, nn

from domiknows_lite.api.axes import UNKNOWN
from domiknows_lite.api.decoder import LARGEST_IN_SOFTMAX, Decoded, Decoder
from domiknows_lite.api.padded import Context
from domiknows_lite.learning.objectives.cross_entropy import choice_penalties, masking, penalties
from domiknows_lite.learning.objectives.targets import choice_targets
from domiknows_lite.util.errors import InputError


class IML(nn.Module):
    """λ·NLL + (1 − λ)·IML, where `trade_off` is λ, summed over an example's decisions and averaged over examples.

    A choice is one decision, by cross-entropy. After each call, `decoded` holds what inference made of the batch.
    """

    def __init__(self, decoder: Decoder, trade_off: float = 0.6, *, focal: float = 0.0, smoothing: float = 0.0) -> None:
        super().__init__()
        if not (0 <= trade_off <= 1 and focal >= 0 and 0 <= smoothing < 1):
            raise InputError("`trade_off` is from 0 to 1, `focal` from 0 up, and `smoothing` from 0 to below 1")
        self.decoder, self.trade_off, self.focal, self.smoothing = decoder, trade_off, focal, smoothing
        self.decoded: Decoded[Tensor] | None = None

    def forward(
        self,
        logits: Tensor,
        labels: Any,
        relation_logits: Tensor | None = None,
        relation_labels: Any = None,
        lengths: Any = None,
        **context: Unpack[Context],
    ) -> Tensor:
        """All but the labels are as for `Decoder.decode`.

        Labels have their logits' shape: 1, 0, or negative where unknown. Or they are a dict by the name of a concept or
        of a choice, whose entries are class indices, or those indices alone if the axis is one choice.
        """
        self.decoded, padded, evidence, assignment = self.decoder._infer(logits, relation_logits, lengths, context)
        frame, device = padded.frame, logits.device
        flat = logits.new_zeros(frame.size, dtype=torch.promote_types(logits.dtype, torch.float32))
        gold, scored = np.full(frame.size, UNKNOWN, np.int8), np.zeros(frame.size, bool)

        def tensor(array: np.ndarray) -> Tensor:
            return torch.from_numpy(array).to(device)

        for axis, scores, given in zip(
            self.decoder._axes, (logits, relation_logits), (labels, relation_labels), strict=True
        ):
            if scores is None:
                continue
            table, rows = frame.tables[axis.arity], padded.rows[axis.arity]
            for column, truths in axis.labels(given, padded.shapes[axis.arity], rows).items():
                table.view(gold)[:, column] = truths
            atoms = table.atoms(np.arange(table.rows)[:, None], axis.columns).ravel()
            flat = flat.index_copy(0, tensor(atoms), scores.flatten(0, -2)[tensor(rows)].flatten().to(flat.dtype))
            scored[atoms] = True
        fixed = evidence.impose(np.zeros(frame.size))
        counted, answered = scored & (gold >= 0) & (fixed == 0), frame.spread(assignment.answered)

        def masked(losses: Tensor, right: np.ndarray) -> Tensor:
            return (losses * masking(tensor(right).to(flat.dtype), self.trade_off)).sum()

        atoms = (counted & ~frame.in_choice).nonzero()[0]
        losses = penalties(flat[tensor(atoms)], tensor(gold[atoms]).to(flat.dtype), self.focal, self.smoothing)
        total = masked(losses, (assignment.labels[atoms] == gold[atoms]) & answered[atoms])
        if frame.schema.choices:
            surely = frame.with_ancestors((gold == 1) | (fixed > 0))
            for targets in choice_targets(frame, surely, surely | ((gold < 0) & (fixed == 0)), counted):
                logs = flat[tensor(targets.atoms)].clamp(-LARGEST_IN_SOFTMAX, LARGEST_IN_SOFTMAX).log_softmax(1)
                losses = choice_penalties(logs, tensor(targets.allowed), self.focal, self.smoothing)
                total = total + masked(losses, targets.met_by(assignment.labels & answered))
        return total / max(len(logits), 1)
