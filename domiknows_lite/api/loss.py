"""The Inference-Masked Loss and the likelihood, as torch modules."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Unpack

import numpy as np
import torch
from torch import Tensor, nn

from domiknows_lite.api.answers import matching
from domiknows_lite.api.decoder import Decoded, Decoder
from domiknows_lite.api.padded import Context
from domiknows_lite.api.torch_gains import torch_gains
from domiknows_lite.inference.counting.counter import Counter
from domiknows_lite.inference.counting.method import Method
from domiknows_lite.learning.counting import negative_log_likelihood
from domiknows_lite.learning.objectives.cross_entropy import choice_penalties, masking, penalties
from domiknows_lite.learning.objectives.targets import choice_targets
from domiknows_lite.util.errors import InputError


def _checked(decoder: object) -> Decoder:
    if not isinstance(decoder, Decoder):
        raise InputError(f"`decoder` is a Decoder, not {type(decoder).__name__}", hint="Give `Decoder(ontology)`.")
    return decoder


class IML(nn.Module):
    """λ·NLL + (1 − λ)·IML, where `trade_off` is λ, summed over an example's decisions and averaged over examples.

    A choice is one decision, by cross-entropy. After each call, `decoded` holds what inference made of the batch.
    """

    def __init__(self, decoder: Decoder, trade_off: float = 0.6, *, focal: float = 0.0, smoothing: float = 0.0) -> None:
        super().__init__()
        if not (0 <= trade_off <= 1 and focal >= 0 and 0 <= smoothing < 1):
            raise InputError("`trade_off` is from 0 to 1, `focal` from 0 up, and `smoothing` from 0 to below 1")
        self.decoder, self.trade_off, self.focal, self.smoothing = _checked(decoder), trade_off, focal, smoothing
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
        self.decoded, padded, assignment = self.decoder._infer(logits, relation_logits, lengths, context)
        flat, gold = torch_gains(padded, (logits, relation_logits)), padded.gold((labels, relation_labels), True)
        frame, device = padded.frame, logits.device

        def tensor(array: np.ndarray) -> Tensor:
            return torch.from_numpy(array).to(device)

        fixed = padded.evidence.impose(np.zeros(frame.size))
        counted, answered = padded.scored & (gold >= 0) & (fixed == 0), frame.spread(assignment.answered)

        def masked(losses: Tensor, right: np.ndarray) -> Tensor:
            return (losses * masking(tensor(right).to(flat.dtype), self.trade_off)).sum()

        atoms = (counted & ~frame.in_choice).nonzero()[0]
        losses = penalties(flat[tensor(atoms)], tensor(gold[atoms]).to(flat.dtype), self.focal, self.smoothing)
        total = masked(losses, (assignment.labels[atoms] == gold[atoms]) & answered[atoms])
        if frame.schema.choices:
            surely = frame.with_ancestors((gold == 1) | (fixed > 0))
            for targets in choice_targets(frame, surely, surely | ((gold < 0) & (fixed == 0)), counted):
                logs = flat[tensor(targets.atoms)]
                losses = choice_penalties(logs, tensor(targets.allowed), self.focal, self.smoothing)
                total = total + masked(losses, targets.met_by(assignment.labels & answered))
        return total / max(len(logits), 1)


class Likelihood(nn.Module):
    """-log P(the labels and values that are given), with every other decision summed out, averaged over examples.

    After each call, `left_out` lists the examples whose labels no valid labelling matches, which add nothing, and
    `estimated` those that were too large to count exactly.
    """

    def __init__(self, decoder: Decoder) -> None:
        super().__init__()
        self.decoder, self._counter = _checked(decoder), Counter(decoder._ilp, thorough=False)
        self.left_out: list[int] = []
        self.estimated: list[int] = []

    def forward(
        self,
        logits: Tensor,
        labels: Any = None,
        relation_logits: Tensor | None = None,
        relation_labels: Any = None,
        lengths: Any = None,
        values: Mapping[str, Any] | None = None,
        **context: Unpack[Context],
    ) -> Tensor:
        """The arguments are those of `IML`. `values` has each example's gold number by name, or NaN."""
        padded = self.decoder._padded(logits, relation_logits, lengths, context)
        frame, gains = padded.frame, torch_gains(padded, (logits, relation_logits))
        if gains.detach().sum().isnan():
            raise InputError(
                f"the logits of example {frame.examples_of(gains.isnan().nonzero()[0].cpu().numpy())[0]} hold NaN"
            )
        answered = matching(padded, labels, relation_labels, values)
        loss, left_out, method = negative_log_likelihood(self._counter, padded.query, answered, gains)
        self.left_out, self.estimated = left_out.nonzero()[0].tolist(), (method != Method.EXACT).nonzero()[0].tolist()
        if self.left_out:
            message = f"no valid labelling matches the labels of example {self.left_out[0]}, so the loss leaves it out"
            frame.schema.warn_once("left out", f"{message}. After each call, `left_out` lists all such.")
        if self.estimated:
            message = f"example {self.estimated[0]} is too large to count exactly, so its likelihood is estimated"
            frame.schema.warn_once("estimated", f"{message}. After each call, `estimated` lists all such.")
        return loss / max(len(logits), 1)
