"""Exact inference on padded arrays of logits."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar, Unpack

import numpy as np

from domiknows_lite.api.axes import UNKNOWN, Axis, as_array, as_floats, concepts_named, like, shape_of
from domiknows_lite.api.distribution import Distribution
from domiknows_lite.api.padded import Context, Padded, fingerprint
from domiknows_lite.api.records import make_ilp
from domiknows_lite.grounding.grounder import Grounder
from domiknows_lite.grounding.scores import LARGEST_LOGIT, LEAST_PROBABILITY, row_blocks
from domiknows_lite.inference.counting.counter import Counter
from domiknows_lite.inference.ilp import DEFAULT_TIME_LIMIT, Assignment
from domiknows_lite.inference.results import STATUS_NAMES, decode
from domiknows_lite.ontology.model import THING, Ontology
from domiknows_lite.util.errors import InputError

Array = TypeVar("Array")
"""A torch tensor or a NumPy array. What comes back is of the same sort, on the same device."""

LARGEST_IN_SOFTMAX = 1e30
"""An infinite logit is read as this, so that a softmax stays a number."""
_LOG_PROBABILITIES = np.log(LEAST_PROBABILITY), np.log1p(-LEAST_PROBABILITY)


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
        self._last: tuple[object, Padded] | None = None
        self._ilp.prepare(wait=True)

    def __getstate__(self) -> dict[str, Any]:
        """A copy compiles its circuits and lays out its batches anew."""
        return {name: value for name, value in vars(self).items() if name != "_counter"} | {"_last": None}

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

    def distribution(
        self, logits: Array, relation_logits: Array | None = None, lengths: Any = None, **context: Unpack[Context]
    ) -> Distribution[Array]:
        """The distribution over valid labellings, whose most probable one `decode` gives for the same arguments."""
        padded, scores = self._padded(logits, relation_logits, lengths, context), (logits, relation_logits)
        return Distribution(self._counter, padded, scores, _gains(padded, scores))

    @cached_property
    def _counter(self) -> Counter:
        return Counter(self._ilp)

    def _padded(self, logits: Any, relation_logits: Any, lengths: Any, context: Context) -> Padded:
        """A batch that has the shape and the context of the last one is not laid out again."""
        shapes = [shape_of(logits, "`logits`")]
        shapes += [] if relation_logits is None else [shape_of(relation_logits, "`relation_logits`")]
        sizes = self._sizes(shapes, lengths)
        key, last = (shapes, sizes, fingerprint(context)), self._last
        if last is None or key != last[0]:
            last = self._last = key, Padded(self._schema, self._axes, shapes[0][:-1], sizes, len(shapes) > 1, context)
        return last[1]

    def _infer(self, logits: Any, relation_logits: Any, lengths: Any, context: Context) -> Inferred:
        padded = self._padded(logits, relation_logits, lengths, context)
        gains = padded.evidence.impose(_gains(padded, (logits, relation_logits)))
        assignment = decode(self._ilp, padded.evidence, gains)
        return Inferred(self._decoded(padded, assignment, logits, relation_logits), padded, assignment)

    def _decoded(self, padded: Padded, assignment: Assignment, logits: Any, relation_logits: Any) -> Decoded:
        frame = padded.frame
        chosen = assignment.true_atoms(frame)

        def labels(axis: Axis, original: Any) -> Any:
            return like(padded.spread(frame.tables[axis.arity].view(chosen)[:, axis.columns], axis.arity, 0), original)

        choices = {}
        for name, (_, arity, _, members) in self._schema.choices.items():
            if arity in padded.rows and (not arity or relation_logits is not None or len(padded.rows[arity])):
                true = frame.tables[arity].view(chosen)[:, members]
                indices = np.where(true.any(axis=1), true.argmax(axis=1), UNKNOWN).astype(np.int64)
                choices[name] = like(padded.spread(indices, arity, UNKNOWN), logits)
        values = Grounder(self._ilp.constraints, frame).values(chosen) if self._schema.ontology.values else {}
        return Decoded(
            labels(self._axes[0], logits),
            None if relation_logits is None else labels(self._axes[1], relation_logits),
            [STATUS_NAMES[status] for status in assignment.status],
            choices,
            {name: like(np.where(assignment.answered, numbers, np.nan), logits) for name, numbers in values.items()},
        )

    def _sizes(self, shapes: list[tuple[int, ...]], lengths: Any) -> list[int]:
        """Checks the arrays' shapes, and gives each example's number of items."""
        if len(shapes[0]) not in (2, 3) or shapes[0][-1] != len(self.concepts):
            wanted = f"[examples, {len(self.concepts)}] or [examples, items, {len(self.concepts)}]"
            raise InputError(f"`logits` must be {wanted}, with a last axis for {', '.join(self.concepts[:20])}")
        count, longest = shapes[0][0], shapes[0][1] if len(shapes[0]) == 3 else 1
        shape = (count, *[longest] * self._axes[1].arity, len(self.relations))
        if shapes[1:] and (shapes[1] != shape or not self.relations):
            raise InputError(f"`relation_logits` is {list(shapes[1])}, and must be {list(shape)}")
        sizes = np.full(count, longest) if lengths is None else as_array(lengths, "`lengths`")
        if sizes.shape != (count,) or not ((sizes >= 0) & (sizes <= longest) & (sizes % 1 == 0)).all():
            raise InputError(f"`lengths` must be {count} whole numbers from 0 to {longest}")
        return sizes.astype(int).tolist()


def _gains(padded: Padded, logits: Sequence[Any]) -> np.ndarray:
    """By atom, as `infer` would make them of the probabilities."""
    flat = np.zeros(padded.frame.size)
    for axis, given, what in zip(padded.axes, logits, ("`logits`", "`relation_logits`"), strict=False):
        table, array = padded.frame.tables[axis.arity], as_floats(given, what)
        by_place = array.reshape(math.prod(array.shape[:-1]), array.shape[-1])
        for block in row_blocks(table):
            scores = by_place[padded.rows[axis.arity][block]].astype(float, copy=False)
            if (broken := np.isnan(scores).any(axis=1)).any():
                raise InputError(f"the logits of example {table.example[block][broken.argmax()]} hold NaN")
            gains = scores.clip(-LARGEST_LOGIT, LARGEST_LOGIT)
            for places in axis.choices.values():
                logs = scores[:, places].clip(-LARGEST_IN_SOFTMAX, LARGEST_IN_SOFTMAX)
                logs -= logs.max(axis=1, keepdims=True)  # SciPy's log_softmax would be a tenth of a sentence's time
                logs -= np.log(np.exp(logs).sum(axis=1, keepdims=True))
                gains[:, places] = logs.clip(*_LOG_PROBABILITIES)
            table.view(flat)[block, axis.columns] = gains
    return flat
