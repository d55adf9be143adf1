"""Padded logits as one differentiable gain per atom."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from domiknows_lite.api.padded import Padded
from domiknows_lite.learning.softmax import all_choice_groups, log_softmax
from domiknows_lite.util.errors import InputError

_LARGEST = 1e4
"""An infinite logit is read as this, so that a sum of gains stays a number."""


def torch_gains(padded: Padded, logits: Sequence[Tensor | None]) -> Tensor:
    """In 32 bits or more. A member of a choice has its log-softmax, and an atom without a logit 0."""
    for one, what in zip(logits, ("`logits`", "`relation_logits`"), strict=False):
        if one is not None and not isinstance(one, Tensor):
            raise InputError(f"{what} must be a torch tensor here, for the gradient, and not a {type(one).__name__}")
    frame, (first, *_) = padded.frame, (given := [one for one in logits if one is not None])
    dtype, scored = torch.promote_types(first.dtype, torch.float32), {}
    for axis, scores in zip(padded.axes, given, strict=True):
        table, rows = frame.tables[axis.arity], padded.rows[axis.arity]
        scores = scores.flatten(0, -2)
        if len(rows) < len(scores):
            scores = scores.index_select(0, torch.from_numpy(rows).to(first.device))
        scores, start = scores.to(dtype).clamp(-_LARGEST, _LARGEST), axis.columns.min(initial=table.width)
        groups = all_choice_groups(frame.schema, frozenset(axis.concepts)) if axis.choices else []
        if [len(places) for places in axis.choices.values()] == [len(axis.columns)]:
            scores, groups = scores.log_softmax(1), []
        if np.array_equal(axis.columns, np.arange(start, table.width)):
            scores = torch.nn.functional.pad(scores, (int(start), 0))
        else:
            columns = torch.from_numpy(axis.columns).to(first.device)
            scores = scores.new_zeros(table.rows, table.width).index_copy(1, columns, scores)
        scored[axis.arity] = log_softmax(scores, groups).flatten()
    sizes = {arity: table.end - table.offset for arity, table in frame.tables.items()} | {-1: 1}
    return torch.cat([scored[a] if a in scored else first.new_zeros(size, dtype=dtype) for a, size in sizes.items()])
