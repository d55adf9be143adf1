"""Decides how each example of a query is counted, and finds its circuit."""

from __future__ import annotations

from collections import defaultdict, deque
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from domiknows_lite.grounding.constraints import Constraints
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.inference.circuits.automata import OverBudget
from domiknows_lite.inference.counting.blocks import Block, merged, row_blocks
from domiknows_lite.inference.counting.conditioning import Conditioning
from domiknows_lite.inference.counting.query import Query
from domiknows_lite.inference.counting.shapes import Shape, Shapes


class Binding(NamedTuple):
    """The `sampled` examples have no circuit. The `inexact` ones have a shape with remainders, or none."""

    blocks: list[Block]
    sampled: list[int]
    inexact: dict[int, Shape | None]


class Binder:
    """If `thorough`, it compiles an example's evidence in where that may spare it sampling."""

    def __init__(self, constraints: Constraints, thorough: bool) -> None:
        self._shapes, self._thorough = Shapes(constraints), thorough
        self.conditioning = Conditioning(constraints, self._shapes, thorough)
        self._recent: deque[tuple[Frame, object, Binding]] = deque(maxlen=2)
        """A likelihood counts each frame twice, and a training loop may give one frame many times."""

    def bind(self, query: Query, whole: bool) -> Binding:
        """With `whole`, each example is one root, and none is sampled."""
        key = query.states.tobytes(), np.isnan(query.targets).tobytes(), query.ancestors, whole
        for frame, other, binding in self._recent:
            if frame is query.frame and other == key:
                return binding
        binding, holds_for_any_evidence = (None if whole else self._by_row(query)) or self._by_example(query, whole)
        if holds_for_any_evidence:
            self._recent.append((query.frame, key, binding))
        return binding

    def _by_row(self, query: Query) -> tuple[Binding, bool] | None:
        """Where nothing ties items together, each is a column of one small circuit."""
        frame, items = query.frame, query.frame.items
        if not self._shapes.has_rules and frame.absent == items.end and np.isnan(query.targets).all():
            with suppress(OverBudget):
                blocks = row_blocks(
                    self._shapes, 0, items.view(query.states), items.example, items.end, query.ancestors
                )
                return Binding(blocks, [], {}), True
        return None

    def _by_example(self, query: Query, whole: bool) -> tuple[Binding, bool]:
        frame, conditioning, binding = query.frame, self.conditioning, Binding([], [], {})
        applies = conditioning.applies(query)
        too_wide = applies & conditioning.is_too_wide(query, False) if applies.any() else applies
        alike, left = defaultdict[Shape, list[int]](list), list[int]()
        for number, key in enumerate(self._shapes.keys(query)):
            shape = None if too_wide[number] else self._shapes.of_example(key, query, number)
            (alike[shape] if shape and not shape.remainders else left).append(number)
        if left and self._thorough and applies.any():
            applies &= conditioning.is_too_wide(query, True) | (frame.totals(query.given != 0) == 0)
        for number in left:
            if applies[number] and not whole:
                binding.sampled.append(number)
                continue
            if shape := self._with_evidence(query.part([number])[0]):
                alike[shape].append(number)
            if not shape or shape.remainders:
                binding.inexact[number] = shape
        firsts = np.array([table.atoms(table.starts[:-1], 0) for table in frame.tables.values()])
        firsts = np.vstack([firsts, np.full(len(frame.examples), frame.absent)])
        binding.blocks.extend(
            merged([Block.of(shape, firsts[:, each], np.array(each)) for shape, each in alike.items()])
        )
        return binding, not left

    def _with_evidence(self, alone: Query) -> Shape | None:
        with_given = bool(alone.given.any() or not np.isnan(alone.targets).all())
        return self._shapes.of_example(next(self._shapes.keys(alone, with_given)), alone, 0, with_given)
