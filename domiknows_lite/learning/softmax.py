"""A choice's members as one softmax: their log-probabilities given its concept, and their marginals."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from domiknows_lite.grounding.frame import Frame
from domiknows_lite.grounding.schema import Schema
from domiknows_lite.grounding.scores import LARGEST_LOGIT


class ChoiceGroup(NamedTuple):
    """Choices of one arity, size and depth, so that one array operation serves them all: their columns, a row each."""

    arity: int
    parents: np.ndarray
    members: np.ndarray


def choice_groups(schema: Schema, concepts: Collection[str] | None = None) -> list[ChoiceGroup]:
    """The choices, or those among `concepts`. A choice of a member comes after that member's choice."""
    alike = defaultdict(list)
    for columns in schema.choices.values():
        if concepts is None or columns.choice.members[0] in concepts:
            alike[len(schema.ancestors(columns.choice.parent)), columns.arity, len(columns.members)].append(columns)
    return [
        ChoiceGroup(arity, np.array([one.parent for one in group]), np.stack([one.members for one in group]))
        for (_, arity, _), group in sorted(alike.items())
    ]


all_choice_groups = lru_cache(maxsize=8)(choice_groups)


def choice_atoms(frame: Frame, only_items: bool = False) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """By group, with a row per choice on an item or tuple: the atom of its concept, and those of its members."""
    for arity, parents, members in all_choice_groups(frame.schema):
        if arity and only_items:
            continue
        firsts = frame.tables[arity].atoms(np.arange(frame.tables[arity].rows), 0)[:, None]
        yield (firsts + parents).ravel(), (firsts[:, None] + members).reshape(-1, members.shape[1])


def log_softmax(table: Tensor, groups: Collection[ChoiceGroup]) -> Tensor:
    """A table of logits, with each choice's members normalised along its last dimension."""
    if not groups:
        return table
    members = [torch.from_numpy(group.members).to(table.device) for group in groups]
    logs = torch.cat([table[..., columns].log_softmax(-1).flatten(-2) for columns in members], dim=-1)
    return table.index_copy(-1, torch.cat([columns.flatten() for columns in members]), logs)


def log_marginals(
    logits: Tensor, frame: Frame, learned: np.ndarray, given: np.ndarray, only_items: bool = False
) -> Tensor:
    """Each atom's log-probability, from flat logits in which a member holds its log-softmax.

    A member's is multiplied by its concept's, where that is `learned` or is `given` as an infinity.
    """
    logs = nn.functional.logsigmoid(logits)
    for parents, members in choice_atoms(frame, only_items):
        fixed = np.where(given[parents] == -np.inf, -2 * LARGEST_LOGIT, 0).astype(np.float32)
        scored, fixed_logs, concepts, atoms = (
            torch.from_numpy(array).to(logits.device)
            for array in (learned[parents] & np.isfinite(given[parents]), fixed, parents, members)
        )
        joint = logits[atoms] + torch.where(scored, logs[concepts], fixed_logs)[:, None]
        logs = logs.index_copy(0, atoms.flatten(), joint.flatten())
    return logs


def log_odds(logs: Tensor) -> Tensor:
    """The logits of these log-probabilities."""
    logs = logs.clamp(max=-1e-7)
    return logs - torch.log(-torch.expm1(logs))
