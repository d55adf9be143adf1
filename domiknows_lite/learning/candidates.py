"""Which tuples a relation is a decision on."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from math import prod

import numpy as np

from domiknows_lite.data.example import Example, bare
from domiknows_lite.grounding.frame import refuse_if_too_large
from domiknows_lite.grounding.schema import Schema
from domiknows_lite.grounding.tuples import distinct_product, permutations
from domiknows_lite.learning.base import CandidateContext, Task, spans_of
from domiknows_lite.learning.user_code import UserDefinition
from domiknows_lite.ontology.model import THING

Filter = Callable[[CandidateContext], np.ndarray]


def all_tuples() -> Filter:
    return lambda context: context.typed_tuples(None)


def listed() -> Filter:
    return listed_tuples


def listed_tuples(context: CandidateContext) -> np.ndarray:
    return context.example.members.get(context.arity, np.empty((0, context.arity), np.intp))


def near(distance: int) -> Filter:
    """The tuples whose items all start within `distance` words of each other. A placeholder is near everything."""

    def choose(context: CandidateContext) -> np.ndarray:
        (starts, ends), pieces = spans_of(context.example).T, [np.empty((0, context.arity), np.intp)]
        placed, last = starts < ends, starts.max(initial=0)
        # A stretch at a time, so that a long text never has all of its tuples listed.
        stride = max(4 * distance, 64)
        for first in range(0, last + 1, stride):
            within = ~placed | ((starts >= first) & (starts < first + stride + distance))
            tuples = context.typed_tuples(np.tile(within, (context.arity, 1)))
            earliest = starts[tuples].min(axis=1, where=placed[tuples], initial=last)
            latest = starts[tuples].max(axis=1, where=placed[tuples], initial=0)
            pieces.append(tuples[(latest - earliest <= distance) & (earliest // stride == first // stride)])
        return np.concatenate(pieces)

    return choose


def likely(most: int) -> Filter:
    """For each part, the `most` items that the network finds likeliest to fit it."""

    def choose(context: CandidateContext) -> np.ndarray:
        ranks = (-context.part_scores()).argsort(axis=1, kind="stable").argsort(axis=1)
        return context.typed_tuples(ranks < most)

    return choose


def where(code: UserDefinition) -> Filter:
    """The tuples for whose items' records the user's function is true."""
    keep = partial(code.guard, code.definition, **code.options)

    def choose(context: CandidateContext) -> np.ndarray:
        tuples, items = context.typed_tuples(None), list(map(bare, context.example.items))
        return tuples[np.array([bool(keep(*(items[n] for n in row))) for row in tuples.tolist()], bool)]

    return choose


class TypedTuples:
    """Lists the tuples that the kinds of an example's items allow for some relations."""

    def __init__(self, schema: Schema, task: Task) -> None:
        self._schema, self._task = schema, task
        self._fits: dict[str, np.ndarray] = {}

    def _of_kind(self, kind: str) -> np.ndarray:
        if kind not in self._fits:
            name, fits = self._schema.ontology.names[kind], self._schema.graph.fits
            self._fits[kind] = np.array(
                [[fits(name, r, p) for r in self._task.concepts] for p in range(self._task.arity)]
            )
        return self._fits[kind]

    def tuples(self, example: Example, kept: np.ndarray | None) -> np.ndarray:
        arity, count = self._task.arity, len(example.items)
        kinds = [item.get("kind") or THING for item in example.items]
        if kept is None and all(self._of_kind(kind).all() for kind in set(kinds)):
            refuse_if_too_large(self._schema, example, {arity: count**arity})
            return permutations(count, arity)
        fits = np.array([self._of_kind(kind) for kind in kinds], bool).reshape(count, arity, len(self._task.concepts))
        options = [np.flatnonzero(fits[:, p].any(axis=1) & (kept is None or kept[p])) for p in range(arity)]
        refuse_if_too_large(self._schema, example, {arity: prod(map(len, options))})
        tuples = distinct_product(options)
        return tuples[fits[tuples, np.arange(arity)].all(axis=1).any(axis=1)]
