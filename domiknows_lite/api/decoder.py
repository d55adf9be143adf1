"""Exact inference on padded arrays of logits."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from domiknows_lite.api.records import make_ilp
from domiknows_lite.data.example import Example
from domiknows_lite.grounding.evidence import Evidence
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.grounding.scores import LARGEST_LOGIT
from domiknows_lite.grounding.tuples import permutations
from domiknows_lite.inference.ilp import DEFAULT_TIME_LIMIT
from domiknows_lite.inference.results import STATUS_NAMES
from domiknows_lite.ontology.model import Ontology
from domiknows_lite.util.errors import InputError, Source

Array = TypeVar("Array")
"""A torch tensor or a NumPy array. What comes back is of the same sort, on the same device."""


@dataclass(frozen=True)
class Decoded(Generic[Array]):
    """Booleans shaped like the logits. Padding is false, and so is all of an example that has no answer."""

    labels: Array
    relation_labels: Array | None
    status: list[str]
    """For each example: optimal, feasible, infeasible or unknown."""


class Decoder:
    """`concepts` and `relations` name the last axis of the logits. The other concepts are decided at no cost.

    By default they are all of the ontology's concepts without parts, and all with two, in the order of declaration.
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
        self._schema = self._ilp.constraints.schema
        self._arity = ontology.arity(ontology.resolve(relations[0])) or 2 if relations else 2
        self.concepts, self.relations = _axis(ontology, concepts, 0), _axis(ontology, relations, self._arity)
        self._columns = self._schema.columns(self.concepts), self._schema.columns(self.relations)

    def decode(self, logits: Array, relation_logits: Array | None = None, lengths: Any = None) -> Decoded[Array]:
        """`logits` is [examples, concepts] for one item each, or [examples, items, concepts].

        `relation_logits` is [examples, items, items, relations], with an axis of items per part; every tuple of
        distinct items is a candidate. `lengths` gives each example's number of items, and the rest is padding.
        """
        return self._decode(logits, relation_logits, lengths)[0]

    def _decode(self, logits: Any, relation_logits: Any, lengths: Any) -> tuple[Decoded, list[np.ndarray]]:
        """Also returns, for each array, which of its rows are not padding."""
        arrays = [_as_array(logits)] + ([] if relation_logits is None else [_as_array(relation_logits)])
        if one_item := arrays[0].ndim == 2:
            arrays[0] = arrays[0][:, None]
        sizes = self._check(arrays, lengths)
        examples = {
            size: Example({"items": [{"id": n, "index": n} for n in range(size)]}, Source("logits"))
            for size in set(sizes)
        }
        tuples = {size: {self._arity: permutations(size, self._arity)} if arrays[1:] else {} for size in examples}
        frame = Frame(self._schema, [examples[size] for size in sizes], [tuples[size] for size in sizes])
        gains, tables = np.zeros(frame.size), [frame.tables[arity] for arity in (0, self._arity)[: len(arrays)]]
        places = [(t.example, *(t.members - frame.items.starts[t.example, None]).T) for t in tables]
        for array, table, place, columns in zip(arrays, tables, places, self._columns, strict=False):
            if (broken := np.isnan(scores := array[place]).any(axis=1)).any():
                raise InputError(f"the logits of example {table.example[broken.argmax()]} hold NaN")
            table.view(gains)[:, columns] = scores.astype(float).clip(-LARGEST_LOGIT, LARGEST_LOGIT)
        assignment = self._ilp.decode(frame, Evidence(frame).impose(gains))
        chosen = assignment.labels & frame.spread(assignment.answered)
        labels, real = [np.zeros(a.shape, bool) for a in arrays], [np.zeros((*a.shape[:-1], 1), bool) for a in arrays]
        for out, mask, table, place, columns in zip(labels, real, tables, places, self._columns, strict=False):
            out[place], mask[place] = table.view(chosen)[:, columns], True
        if one_item:
            labels[0], real[0] = labels[0][:, 0], real[0][:, 0]
        relation_labels = _like(labels[1], relation_logits) if labels[1:] else None
        return Decoded(_like(labels[0], logits), relation_labels, [STATUS_NAMES[s] for s in assignment.status]), real

    def _check(self, arrays: list[np.ndarray], lengths: Any) -> list[int]:
        if arrays[0].ndim != 3 or arrays[0].shape[2] != len(self.concepts):
            wanted = f"[examples, {len(self.concepts)}] or [examples, items, {len(self.concepts)}]"
            raise InputError(f"`logits` must be {wanted}, with a last axis for {', '.join(self.concepts[:20])}")
        count, longest, _ = arrays[0].shape
        shape = (count, *[longest] * self._arity, len(self.relations))
        if arrays[1:] and (arrays[1].shape != shape or not self.relations):
            raise InputError(f"`relation_logits` is {list(arrays[1].shape)}, and must be {list(shape)}")
        sizes = np.full(count, longest) if lengths is None else _as_array(lengths)
        if sizes.shape != (count,) or not ((sizes >= 0) & (sizes <= longest) & (sizes % 1 == 0)).all():
            raise InputError(f"`lengths` must be {count} whole numbers from 0 to {longest}")
        return sizes.astype(int).tolist()


def _axis(ontology: Ontology, names: Sequence[str] | None, arity: int) -> tuple[str, ...]:
    if names is None:
        return tuple(concept.name for concept in ontology.concepts if len(concept.parts) == arity)
    if isinstance(names, str):
        raise InputError(f"expected a list of names, not the text {names!r}")
    resolved = tuple(map(ontology.resolve, names))
    for place, name in enumerate(resolved):
        if ontology.arity(name) != arity:
            raise InputError(f"`{name}` has {ontology.arity(name)} parts, and this axis is for concepts with {arity}")
        if resolved.index(name) != place:
            raise InputError(f"`{name}` is named twice")
    return resolved


def _as_array(values: Any) -> np.ndarray:
    return values.detach().cpu().double().numpy() if hasattr(values, "detach") else np.asarray(values, float)


def _like(labels: np.ndarray, original: Any) -> Any:
    return original.new_tensor(labels).bool() if hasattr(original, "new_tensor") else labels
