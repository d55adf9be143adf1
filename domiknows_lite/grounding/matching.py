"""Finds the groundings of a formula by joins, many at a time, without listing those that cannot be true."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from domiknows_lite.data.example import row_keys
from domiknows_lite.grounding.arrays import numbered, ranges
from domiknows_lite.grounding.attributes import Attributes
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.grounding.normal_form import All, Any, Literal, Node, Tally, Test, conjuncts
from domiknows_lite.ontology import formulas as f

MAX_GROUNDINGS = 10_000_000
"""Of one rule on one example, at any step of its join."""


class TooManyGroundings(Exception):
    def __init__(self, size: int) -> None:
        self.size = size


@dataclass(slots=True)
class Groundings:
    """Items for some variables, a grounding per index. `origin` says which earlier grounding each one extends."""

    example: np.ndarray
    items: dict[str, np.ndarray]
    origin: np.ndarray

    @staticmethod
    def of(example: np.ndarray, items: dict[str, np.ndarray]) -> Groundings:
        return Groundings(example, items, np.arange(len(example)))

    def __len__(self) -> int:
        return len(self.example)

    def take(self, which: np.ndarray) -> Groundings:
        return Groundings(self.example[which], {v: items[which] for v, items in self.items.items()}, self.origin[which])

    def table(self, variables: Collection[str]) -> np.ndarray:
        return np.stack([self.items[variable] for variable in variables], axis=1)


class World:
    """What is known of each atom: it is true where `surely`, and false where not `possibly`.

    With both the same array, "may be true" is plain truth. With the bounds of a problem, it finds the groundings that
    need rows.
    """

    def __init__(self, frame: Frame, attributes: Attributes, surely: np.ndarray, possibly: np.ndarray) -> None:
        self.frame, self.attributes, self.surely, self.possibly = frame, attributes, surely, possibly

    def atoms(self, literal: Literal, groundings: Groundings) -> np.ndarray:
        table = self.frame.tables[literal.arity]
        rows = table.find(groundings.table(literal.arguments))
        return np.where(rows < 0, self.frame.absent, table.atoms(rows, literal.column))

    def may_hold(self, node: Node, groundings: Groundings) -> np.ndarray:
        match node:
            case Literal():
                atoms = self.atoms(node, groundings)
                return self.possibly[atoms] if node.positive else ~self.surely[atoms]
            case Test(comparison, positive):
                return np.broadcast_to(
                    self.attributes.compare(comparison, groundings.items) == positive, len(groundings)
                )
            case Tally(variables, body, bound, at_most):
                # Under an upper limit only what surely holds counts, which is what "may hold" with the bounds swapped.
                world = World(self.frame, self.attributes, self.possibly, self.surely) if at_most else self
                counts = np.bincount(world.matches(body, variables, groundings).origin, minlength=len(groundings))
                return counts <= bound if at_most else counts >= bound
        decisive = isinstance(node, Any)
        result = np.full(len(groundings), decisive)
        undecided = Groundings.of(groundings.example, groundings.items)
        for child in node.children:
            if len(undecided):
                undecided = undecided.take(self.may_hold(child, undecided) != decisive)
        result[undecided.origin] = not decisive
        return result

    def matches(self, node: Node, variables: Collection[str], groundings: Groundings) -> Groundings:
        """Every way to give items to `variables` under which the node may hold."""
        found = Groundings.of(groundings.example, groundings.items)
        waiting = sorted(conjuncts(node), key=lambda child: not isinstance(child, Test | Literal))
        while True:
            bound = set(found.items)
            for child in waiting:
                if child.free <= bound and len(found):
                    found = found.take(self.may_hold(child, found))
            waiting = [child for child in waiting if not child.free <= bound]
            unbound = [variable for variable in variables if variable not in bound]
            if not unbound or not len(found):
                found.items = found.items | dict.fromkeys(unbound, found.example)
                return found
            found = self._extend(found, waiting, unbound)

    def _extend(self, found: Groundings, waiting: list[Node], unbound: list[str]) -> Groundings:
        """Bind more variables, by the narrowest means at hand. A conjunct that this makes true leaves `waiting`."""
        bound = set(found.items)
        positives = [child for child in waiting if isinstance(child, Literal) and child.positive]
        linked = [literal for literal in positives if literal.free & bound]
        for child in waiting if not linked else ():
            if (
                isinstance(child, Test)
                and child.positive
                and (joined := self._join_equal(found, child.comparison)) is not None
            ):
                return joined
        if positives:
            literal = max(linked or positives, key=lambda child: (len(child.free & bound), child.arity))
            waiting.remove(literal)
            return self._join_atoms(found, literal)
        for child in waiting:
            if isinstance(child, Any) and all(map(_starts_a_join, child.children)):
                waiting.remove(child)
                return self._union(found, child, [variable for variable in unbound if variable in child.free])
        starts = self.frame.items.starts
        first = starts[found.example]
        return _expand(found, first, starts[found.example + 1] - first, {unbound[0]: self.frame.items.members[:, 0]})

    def _join_atoms(self, found: Groundings, literal: Literal) -> Groundings:
        table = self.frame.tables[literal.arity]
        rows = np.flatnonzero(table.view(self.possibly)[:, literal.column])
        place = {variable: literal.arguments.index(variable) for variable in literal.arguments}
        for position, variable in enumerate(literal.arguments):
            if place[variable] != position:
                rows = rows[table.members[rows, position] == table.members[rows, place[variable]]]
        members = table.members[rows]
        if shared := [variable for variable in place if variable in found.items]:
            base = self.frame.items.rows
            keys = row_keys(found.table(shared), base), row_keys(members[:, [place[v] for v in shared]], base)
        else:
            keys = found.example, table.example[rows]
        return _join(found, *keys, {v: members[:, place[v]] for v in place if v not in found.items})

    def _join_equal(self, found: Groundings, comparison: f.Comparison) -> Groundings | None:
        """Match `x.index == y.index + 1` by sorting, so that a chain grounds in time near its length."""
        if comparison.operator != "==" or not self.attributes.is_uniform(comparison):
            return None
        for known, new in ((comparison.left, comparison.right), (comparison.right, comparison.left)):
            assert isinstance(known, f.Attribute) and isinstance(new, f.Attribute)
            if known.variable in found.items:
                everything = {new.variable: self.frame.items.members[:, 0]}
                values = [self.attributes.term(known, found.items)[1], self.attributes.term(new, everything)[1]]
                distinct, ranks = numbered(np.nan_to_num(np.concatenate(values)))
                keys = np.concatenate([found.example, self.frame.items.example]) * len(distinct) + ranks
                return _join(found, keys[: len(found)], keys[len(found) :], everything)
        return None

    def _union(self, found: Groundings, options: Any, variables: list[str]) -> Groundings:
        pieces = [self.matches(child, variables, found) for child in options.children]
        _refuse_past_limit(sum(map(len, pieces)))
        table = np.concatenate([np.column_stack([piece.origin, piece.table(variables)]) for piece in pieces])
        table = table[np.unique(row_keys(table, max(len(found), self.frame.items.rows)), return_index=True)[1]]
        union = found.take(table[:, 0])
        union.items.update(zip(variables, table.T[1:], strict=True))
        return union


def _starts_a_join(node: Node) -> bool:
    return any(isinstance(c, Literal) and c.positive for c in (node.children if isinstance(node, All) else [node]))


def _join(found: Groundings, keys: np.ndarray, others: np.ndarray, items: dict[str, np.ndarray]) -> Groundings:
    order = others.argsort(kind="stable")
    first, last = (others[order].searchsorted(keys, side) for side in ("left", "right"))
    return _expand(found, first, last - first, {variable: column[order] for variable, column in items.items()})


def _expand(found: Groundings, first: np.ndarray, counts: np.ndarray, items: dict[str, np.ndarray]) -> Groundings:
    _refuse_past_limit(int(counts.sum()))
    owners, places = ranges(first, counts)
    extended = found.take(owners)
    extended.items.update({variable: column[places] for variable, column in items.items()})
    return extended


def _refuse_past_limit(size: int) -> None:
    if size > MAX_GROUNDINGS:
        raise TooManyGroundings(size)
