"""Rules compiled, once per program, to negation normal form: only atoms and comparisons are negated.

Each node lists its `free` variables. `exists`, `forall` and `count` all become a `Cardinality`, and a
comparison with arithmetic in it becomes one or two `Linear`.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from domiknows_lite.ontology import formulas as f
from domiknows_lite.ontology.model import Rule


@dataclass(frozen=True, slots=True)
class Literal:
    """A concept, at `column` of the table of this `arity`, applied to variables; negated unless `positive`."""

    arity: int
    column: int
    arguments: tuple[str, ...]
    positive: bool
    free: frozenset[str]


@dataclass(frozen=True, slots=True)
class Test:
    """A comparison of items or attributes; negated unless `positive`. It involves no decision."""

    comparison: f.Comparison
    positive: bool
    free: frozenset[str]


@dataclass(frozen=True, slots=True)
class All:
    children: tuple[Node, ...]
    free: frozenset[str]


@dataclass(frozen=True, slots=True)
class Any:
    children: tuple[Node, ...]
    free: frozenset[str]


@dataclass(frozen=True, slots=True)
class Cardinality:
    """At least `bound` (or, with `at_most`, no more than `bound`) values of the variables make the body true."""

    variables: tuple[str, ...]
    body: Node
    bound: int
    at_most: bool
    free: frozenset[str]


@dataclass(frozen=True, slots=True)
class NumberedMembers:
    """A choice among numbers, applied to variables: the literal of its concept, and each member's column and number."""

    parent: Literal
    columns: tuple[int, ...]
    numbers: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Summand:
    """The product of `factors`, added for each value of the variables that makes `guard` true.

    No factor depends on a decision. With `members`, the product is also multiplied by the chosen number.
    """

    variables: tuple[str, ...]
    guard: Node
    factors: tuple[f.Attribute | f.ExampleField | f.Constant | Total, ...]
    members: NumberedMembers | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Total:
    """A term, written out as a sum of products."""

    summands: tuple[Summand, ...]
    free: frozenset[str]


@dataclass(frozen=True, slots=True)
class Linear:
    """`left <= right` or, if `strict`, `left < right`."""

    left: Total
    right: Total
    strict: bool
    free: frozenset[str]


Node = Literal | Test | All | Any | Cardinality | Linear
TRUE = All((), frozenset())


@dataclass(frozen=True, slots=True)
class CompiledRule:
    """`holds` must be true of each grounding of `variables`; `fails` finds the groundings of which it is not."""

    rule: Rule
    axiom: int
    variables: tuple[str, ...]
    holds: Node
    fails: Node
    degree: int
    """The most variables in scope at once: an example of n items has about n to this power terms."""


def negated(node: Node) -> Node:
    match node:
        case Literal():  # the commonest, and `replace` is slow
            return Literal(node.arity, node.column, node.arguments, not node.positive, node.free)
        case Test():
            return replace(node, positive=not node.positive)
        case All(children):
            return Any(tuple(map(negated, children)), node.free)
        case Any(children):
            return All(tuple(map(negated, children)), node.free)
        case Linear(left, right, strict):
            return Linear(right, left, not strict, node.free)
    return replace(node, bound=node.bound + (1 if node.at_most else -1), at_most=not node.at_most)


def joined(kind: type[All] | type[Any], nodes: list[Node]) -> Node:
    """The conjunction or disjunction of these nodes, flattened."""
    flat = [child for node in nodes for child in (node.children if isinstance(node, kind) else (node,))]
    return flat[0] if len(flat) == 1 else kind(tuple(flat), frozenset().union(*(node.free for node in flat)))


def conjuncts(node: Node) -> tuple[Node, ...]:
    return node.children if isinstance(node, All) else (node,)


def are_equation(one: Node, other: Node) -> bool:
    """Whether these are the two halves of `left == right`."""
    return isinstance(one, Linear) and not one.strict and other == Linear(one.right, one.left, False, one.free)


def subnodes(node: Node) -> Iterator[Node]:
    """The node and all the formulas inside it."""
    yield node
    match node:
        case All(children) | Any(children):
            inner = children
        case Cardinality(_, body):
            inner = (body,)
        case Linear(left, right):
            inner = tuple(
                part
                for s in left.summands + right.summands
                for part in (s.guard, s.members and s.members.parent)
                if part
            )
        case _:
            inner = ()
    for child in inner:
        yield from subnodes(child)


def is_static(node: Node) -> bool:
    """Whether the record alone makes it true or false, whatever the decisions."""
    return not any(isinstance(inner, Literal) for inner in subnodes(node))
