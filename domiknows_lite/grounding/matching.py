"""Finds the groundings of a formula by joins, many at a time, without listing those that cannot be true."""

from __future__ import annotations

from collections.abc import Collection
from itertools import permutations

import numpy as np

from domiknows_lite.data.example import row_keys
from domiknows_lite.grounding.arithmetic import Arithmetic
from domiknows_lite.grounding.arrays import numbered
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.grounding.groundings import Groundings, band_join, expand, join, refuse_past_limit
from domiknows_lite.grounding.normal_form import All, Any, Cardinality, Linear, Literal, Node, Test, conjuncts
from domiknows_lite.ontology import formulas as f

LEAST_BAND_PAIRS = 15_000
"""Below this, to try every pair is quicker than to sort."""
_ORDERS = {"<": True, "<=": True, ">": False, ">=": False}


class Interpretation:
    """A three-valued interpretation: an atom is true where `surely`, false where not `possibly`, and else unknown.

    It evaluates formulas on many groundings at once. With both the same array, "may hold" is plain truth. With the
    bounds of a problem, it finds the groundings that need rows. With the two swapped, "may hold" means "must hold".
    """

    def __init__(self, frame: Frame, arithmetic: Arithmetic, surely: np.ndarray, possibly: np.ndarray) -> None:
        self.frame, self.surely, self.possibly = frame, surely, possibly
        self.arithmetic, self.attributes = arithmetic, arithmetic.attributes

    def with_bounds(self, surely: np.ndarray, possibly: np.ndarray) -> Interpretation:
        return Interpretation(self.frame, self.arithmetic, surely, possibly)

    def atoms(self, literal: Literal, groundings: Groundings) -> np.ndarray:
        """The literal's atom in each grounding, or the frame's `absent` where its tuple is no candidate."""
        table = self.frame.tables[literal.arity]
        rows = table.find(groundings.table(literal.arguments))
        return np.where(rows < 0, self.frame.absent, table.atoms(rows, literal.column))

    def may_hold(self, node: Node, groundings: Groundings) -> np.ndarray:
        """For each grounding, whether the node is true or unknown."""
        match node:
            case Literal():
                atoms = self.atoms(node, groundings)
                return self.possibly[atoms] if node.positive else ~self.surely[atoms]
            case Test(comparison, positive):
                truth = self.attributes.compare(comparison, groundings.items, groundings.example)
                return np.broadcast_to(truth == positive, len(groundings))
            case Linear():
                return self.arithmetic.least_difference(node, groundings, self) <= -node.strict
            case Cardinality(variables, body, bound, at_most):
                # Under an upper limit only what surely holds counts, which is what "may hold" with the bounds swapped.
                interpretation = self.with_bounds(self.possibly, self.surely) if at_most else self
                counts = np.bincount(
                    interpretation.matches(body, variables, groundings).origin, minlength=len(groundings)
                )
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
        """Every extension of `groundings` with items for `variables` under which the node may hold."""
        partial = Groundings.of(groundings.example, groundings.items)
        unchecked = sorted(conjuncts(node), key=lambda child: not isinstance(child, Test | Literal))
        while True:
            bound = set(partial.items)
            for child in unchecked:
                if child.free <= bound and len(partial):
                    partial = partial.take(self.may_hold(child, partial))
            unchecked = [child for child in unchecked if not child.free <= bound]
            unbound = [variable for variable in variables if variable not in bound]
            if not unbound or not len(partial):
                partial.items = partial.items | dict.fromkeys(unbound, partial.example)
                return partial
            partial = self._extend(partial, unchecked, unbound)

    def _extend(self, partial: Groundings, unchecked: list[Node], unbound: list[str]) -> Groundings:
        """Bind more variables by the most selective join. A conjunct that the join ensures leaves `unchecked`."""
        bound = set(partial.items)
        positives = [child for child in unchecked if isinstance(child, Literal) and child.positive]
        if self.possibly[self.frame.absent]:  # a relation may then hold on tuples that no table lists
            positives = [literal for literal in positives if not literal.arity]
        linked = [literal for literal in positives if literal.free & bound]
        for child in unchecked if not linked else ():
            if (
                isinstance(child, Test)
                and child.positive
                and (joined := self._join_equal(partial, child.comparison)) is not None
            ):
                return joined
        starts = self.frame.items.starts
        is_large = np.diff(starts)[partial.example].sum() * (1 if bound else starts[-1]) >= LEAST_BAND_PAIRS
        if bound and is_large and not linked:
            for variable in unbound:
                if (joined := self._join_between(partial, unchecked, variable)) is not None:
                    return joined
            for child in unchecked:
                if isinstance(child, Any) and child.free & bound and all(map(_has_equality, child.children)):
                    unchecked.remove(child)
                    return self._union(partial, child, [variable for variable in unbound if variable in child.free])
        if positives:
            literal = max(linked or positives, key=lambda child: (len(child.free & bound), child.arity))
            unchecked.remove(literal)
            return self._join_atoms(partial, literal)
        # A union over two new variables lists all their pairs, where an equality could have joined the second.
        for child in unchecked if bound or not is_large or not any(map(_has_equality, unchecked)) else ():
            if isinstance(child, Any) and all(map(_starts_a_join, child.children)):
                unchecked.remove(child)
                return self._union(partial, child, [variable for variable in unbound if variable in child.free])
        first = starts[partial.example]
        return expand(partial, first, starts[partial.example + 1] - first, {unbound[0]: self.frame.items.members[:, 0]})

    def _join_atoms(self, partial: Groundings, literal: Literal) -> Groundings:
        table = self.frame.tables[literal.arity]
        rows = np.flatnonzero(table.view(self.possibly)[:, literal.column])
        place = {variable: literal.arguments.index(variable) for variable in literal.arguments}
        for position, variable in enumerate(literal.arguments):
            if place[variable] != position:
                rows = rows[table.members[rows, position] == table.members[rows, place[variable]]]
        members = table.members[rows]
        if shared := [variable for variable in place if variable in partial.items]:
            base = self.frame.items.rows
            keys = row_keys(partial.table(shared), base), row_keys(members[:, [place[v] for v in shared]], base)
        else:
            keys = partial.example, table.example[rows]
        return join(partial, *keys, {v: members[:, place[v]] for v in place if v not in partial.items})

    def _join_equal(self, partial: Groundings, comparison: f.Comparison) -> Groundings | None:
        """Match `x.index == y.index + 1` by sorting, so that a chain grounds in time near its length."""
        if comparison.operator != "==" or not self.attributes.is_uniform(comparison):
            return None
        for known, new in ((comparison.left, comparison.right), (comparison.right, comparison.left)):
            assert isinstance(known, f.Attribute) and isinstance(new, f.Attribute)
            if known.variable in partial.items:
                everything = {new.variable: self.frame.items.members[:, 0]}
                values = [
                    self.attributes.term(side, items, partial.example)[1]
                    for side, items in ((known, partial.items), (new, everything))
                ]
                distinct, ranks = numbered(np.nan_to_num(self.attributes.rounded(comparison, np.concatenate(values))))
                keys = np.concatenate([partial.example, self.frame.items.example]) * len(distinct) + ranks
                return join(partial, keys[: len(partial)], keys[len(partial) :], everything)
        return None

    def _join_between(self, partial: Groundings, unchecked: list[Node], variable: str) -> Groundings | None:
        """Match `y.start < x.end and x.start < y.end` by sorting, so that spans ground in time near their overlaps."""
        sides: dict[bool, tuple[f.Comparison, f.Attribute, f.Attribute]] = {}
        for test in (node for node in unchecked if isinstance(node, Test) and node.comparison.operator in _ORDERS):
            for new, known in permutations(pair := (test.comparison.left, test.comparison.right)):
                if (
                    isinstance(new, f.Attribute)
                    and isinstance(known, f.Attribute)
                    and new.variable == variable
                    and known.variable in partial.items
                    and self.attributes.is_uniform(test.comparison)
                ):
                    is_less = _ORDERS[test.comparison.operator] ^ (new is pair[1]) ^ (not test.positive)
                    sides.setdefault(is_less, (test.comparison, new, known))
        if len(sides) < 2:
            return None
        options = Groundings.of(self.frame.items.example, {variable: self.frame.items.members[:, 0]})
        for literal in (node for node in unchecked if isinstance(node, Literal) and node.free == {variable}):
            options = options.take(self.may_hold(literal, options))

        def values(comparison: f.Comparison, side: f.Attribute, groundings: Groundings, missing: float) -> np.ndarray:
            found = self.attributes.rounded(
                comparison, self.attributes.term(side, groundings.items, groundings.example)[1]
            )
            return np.where(np.isnan(found), missing, found)  # the comparisons themselves are still to be checked

        orders = (
            (values(comparison, new, options, -far), values(comparison, known, partial, far))
            for (comparison, new, known), far in ((sides[True], np.inf), (sides[False], -np.inf))
        )
        return band_join(partial, options.example, options.items, *orders)

    def _union(self, partial: Groundings, options: Any, variables: list[str]) -> Groundings:
        pieces = [self.matches(child, variables, partial) for child in options.children]
        refuse_past_limit(sum(map(len, pieces)))
        table = np.concatenate([np.column_stack([piece.origin, piece.table(variables)]) for piece in pieces])
        table = table[np.unique(row_keys(table, max(len(partial), self.frame.items.rows)), return_index=True)[1]]
        union = partial.take(table[:, 0])
        union.items.update(zip(variables, table.T[1:], strict=True))
        return union


def _has_equality(node: Node) -> bool:
    tests = (child for child in conjuncts(node) if isinstance(child, Test) and child.positive and len(child.free) == 2)
    return any(test.comparison.operator == "==" for test in tests)


def _starts_a_join(node: Node) -> bool:
    return any(isinstance(c, Literal) and c.positive for c in (node.children if isinstance(node, All) else [node]))
