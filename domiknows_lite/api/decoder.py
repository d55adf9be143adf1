"""Exact inference on padded arrays of logits."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar, Unpack

import numpy as np
from scipy.special import log_softmax

from domiknows_lite.api.axes import UNKNOWN, Axis, as_array, concepts_named
from domiknows_lite.api.padded import Context, Padded
from domiknows_lite.api.records import make_ilp
from domiknows_lite.grounding.constraints import Grounder
from domiknows_lite.grounding.evidence import Evidence
from domiknows_lite.grounding.scores import LARGEST_LOGIT, LEAST_PROBABILITY
from domiknows_lite.inference.ilp import DEFAULT_TIME_LIMIT, Assignment
from domiknows_lite.inference.results import STATUS_NAMES, decode
from domiknows_lite.ontology.model import THING, Ontology
from domiknows_lite.util.errors import InputError

Array = TypeVar("Array")
"""A torch tensor or a NumPy array. What comes back is of the same sort, on the same device."""

LARGEST_IN_SOFTMAX = 1e30
"""An infinite logit is read as this, so that a softmax stays a number."""


@dataclass(frozen=True)
class Decoded(Generic[Array]):
    """Booleans shaped like the logits. Padding is false, and so is all of an example that has no answer."""

    labels: Array
    relation_labels: Array | None
    status: list[str]
    """For each example: optimal, feasible, infeasible or unknown."""
    choices: dict[str, Array] = field(default_factory=dict)
    """Each choice's class index on each item or tuple, or -1 where it has no member."""
    values: dict[str, Array] = field(default_factory=dict)
    """Each value's number in each example, or NaN where it has none."""


class Inferred(NamedTuple):
    """One call's answer, with the arrays over its frame that a loss needs."""

    decoded: Decoded
    padded: Padded
    evidence: Evidence
    assignment: Assignment


class Decoder:
    """`concepts` and `relations` name the last axis of the logits. The other concepts are decided at no cost.

    By default they are all of the ontology's concepts without parts, and all with two, in the order of declaration.
    A choice's name stands for its members, whose logits are those of one softmax.
    """

    def __init__(
        self,
        ontology: Ontology,
        concepts: Sequence[str] | None = None,
        relations: Sequence[str] | None = None,
        *,
        solver: str = "auto",
        time_limit: float = DEFAULT_TIME_LIMIT,
    ) -> None:
        self._ilp = make_ilp(ontology, solver, time_limit)
        self._schema = schema = self._ilp.constraints.schema
        first = relations[0] if relations and not isinstance(relations, str) else THING
        arity = ontology.arity(concepts_named(schema, first)[0])
        self._axes = Axis(schema, concepts, 0), Axis(schema, relations, arity or 2)
        self.concepts, self.relations = (axis.concepts for axis in self._axes)

    def decode(
        self, logits: Array, relation_logits: Array | None = None, lengths: Any = None, **context: Unpack[Context]
    ) -> Decoded[Array]:
        """`logits` is [examples, concepts] for one item each, or [examples, items, concepts].

        `relation_logits` is [examples, items, items, relations], with an axis of items per part; every tuple of
        distinct items is a candidate, or those in the mask `candidates`. `lengths` gives each example's number of
        items, and the rest is padding. `attributes`, `fields`, `kinds`, `known` and `relation_known` say what a record
        would.
        """
        return self._infer(logits, relation_logits, lengths, context).decoded

    def _infer(self, logits: Any, relation_logits: Any, lengths: Any, context: Context) -> Inferred:
        arrays = [as_array(logits, "`logits`")]
        arrays += [] if relation_logits is None else [as_array(relation_logits, "`relation_logits`")]
        sizes = self._sizes(arrays, lengths)
        padded = Padded(self._schema, self._axes, arrays[0].shape[:-1], sizes, len(arrays) > 1, context)
        frame, gains = padded.frame, np.zeros(padded.frame.size)
        for axis, array in zip(self._axes, arrays, strict=False):
            table = frame.tables[axis.arity]
            scores = array.reshape(int(np.prod(array.shape[:-1])), array.shape[-1])[padded.rows[axis.arity]]
            if (broken := np.isnan(scores).any(axis=1)).any():
                raise InputError(f"the logits of example {table.example[broken.argmax()]} hold NaN")
            table.view(gains)[:, axis.columns] = _gains(axis, scores)
        evidence = Evidence(frame)
        assignment = decode(self._ilp, evidence, evidence.impose(gains))
        return Inferred(self._decoded(padded, assignment, logits, relation_logits), padded, evidence, assignment)

    def _decoded(self, padded: Padded, assignment: Assignment, logits: Any, relation_logits: Any) -> Decoded:
        frame = padded.frame
        chosen = assignment.labels & frame.spread(assignment.answered)

        def labels(axis: Axis, like: Any) -> Any:
            return _like(padded.spread(frame.tables[axis.arity].view(chosen)[:, axis.columns], axis.arity, 0), like)

        choices = {}
        for name, (_, arity, _, members) in self._schema.choices.items():
            if arity in padded.rows and (not arity or relation_logits is not None or len(padded.rows[arity])):
                true = frame.tables[arity].view(chosen)[:, members]
                indices = np.where(true.any(axis=1), true.argmax(axis=1), UNKNOWN).astype(np.int64)
                choices[name] = _like(padded.spread(indices, arity, UNKNOWN), logits)
        values = Grounder(self._ilp.constraints, frame).values(chosen) if self._schema.ontology.values else {}
        return Decoded(
            labels(self._axes[0], logits),
            None if relation_logits is None else labels(self._axes[1], relation_logits),
            [STATUS_NAMES[status] for status in assignment.status],
            choices,
            {name: _like(np.where(assignment.answered, numbers, np.nan), logits) for name, numbers in values.items()},
        )

    def _sizes(self, arrays: list[np.ndarray], lengths: Any) -> list[int]:
        """Checks the arrays' shapes, and gives each example's number of items."""
        if arrays[0].ndim not in (2, 3) or arrays[0].shape[-1] != len(self.concepts):
            wanted = f"[examples, {len(self.concepts)}] or [examples, items, {len(self.concepts)}]"
            raise InputError(f"`logits` must be {wanted}, with a last axis for {', '.join(self.concepts[:20])}")
        count, longest = len(arrays[0]), arrays[0].shape[1] if arrays[0].ndim == 3 else 1
        shape = (count, *[longest] * self._axes[1].arity, len(self.relations))
        if arrays[1:] and (arrays[1].shape != shape or not self.relations):
            raise InputError(f"`relation_logits` is {list(arrays[1].shape)}, and must be {list(shape)}")
        sizes = np.full(count, longest) if lengths is None else as_array(lengths, "`lengths`")
        if sizes.shape != (count,) or not ((sizes >= 0) & (sizes <= longest) & (sizes % 1 == 0)).all():
            raise InputError(f"`lengths` must be {count} whole numbers from 0 to {longest}")
        return sizes.astype(int).tolist()


def _gains(axis: Axis, logits: np.ndarray) -> np.ndarray:
    """As `infer` would make them of the probabilities."""
    gains = logits.clip(-LARGEST_LOGIT, LARGEST_LOGIT)
    for places in axis.choices.values():
        logs = log_softmax(logits[:, places].clip(-LARGEST_IN_SOFTMAX, LARGEST_IN_SOFTMAX), axis=1)
        gains[:, places] = logs.clip(np.log(LEAST_PROBABILITY), np.log1p(-LEAST_PROBABILITY))
    return gains


def _like(array: np.ndarray, original: Any) -> Any:
    if not hasattr(original, "new_tensor"):
        return array
    import torch  # the caller has it already, and one who passes arrays need not

    return torch.from_numpy(array).to(original.device)
