"""First-order formulas over the items of one example."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace


@dataclass(frozen=True, slots=True)
class Atom:
    """A concept applied to variables, as in `work_for(x, y)`."""

    concept: str
    variables: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Item:
    """The item that a variable stands for. Items are ordered as the example lists them."""

    variable: str


@dataclass(frozen=True, slots=True)
class Attribute:
    """A field of a variable's item plus a constant, as in `x.start + 1`."""

    variable: str
    name: str
    offset: float = 0


@dataclass(frozen=True, slots=True)
class Constant:
    value: float | str | bool


Term = Item | Attribute | Constant


@dataclass(frozen=True, slots=True)
class Comparison:
    left: Term
    operator: str
    right: Term


@dataclass(frozen=True, slots=True)
class Not:
    operand: Formula


@dataclass(frozen=True, slots=True)
class And:
    operands: tuple[Formula, ...]


@dataclass(frozen=True, slots=True)
class Or:
    operands: tuple[Formula, ...]


@dataclass(frozen=True, slots=True)
class Implies:
    condition: Formula
    consequence: Formula


@dataclass(frozen=True, slots=True)
class Iff:
    left: Formula
    right: Formula


@dataclass(frozen=True, slots=True)
class Exists:
    variables: tuple[str, ...]
    body: Formula


@dataclass(frozen=True, slots=True)
class ForAll:
    variables: tuple[str, ...]
    body: Formula


@dataclass(frozen=True, slots=True)
class Count:
    """Compares `bound` with the number of assignments to `variables` that satisfy `body`."""

    variables: tuple[str, ...]
    body: Formula
    operator: str
    bound: int


Formula = Atom | Comparison | Not | And | Or | Implies | Iff | Exists | ForAll | Count


def children(formula: Formula) -> tuple[Formula, ...]:
    match formula:
        case Not(operand) | Exists(_, operand) | ForAll(_, operand) | Count(_, operand):
            return (operand,)
        case And(operands) | Or(operands):
            return operands
        case Implies(left, right) | Iff(left, right):
            return (left, right)
    return ()


def walk(formula: Formula) -> Iterator[Formula]:
    """The formula and all of its subformulas, in pre-order."""
    yield formula
    for child in children(formula):
        yield from walk(child)


def free_variables(formula: Formula) -> tuple[str, ...]:
    """The variables that no quantifier binds, in order of first use."""
    match formula:
        case Atom(_, variables):
            free = list(variables)
        case Comparison(left, _, right):
            free = [term.variable for term in (left, right) if not isinstance(term, Constant)]
        case Exists(bound, body) | ForAll(bound, body) | Count(bound, body):
            free = [variable for variable in free_variables(body) if variable not in bound]
        case _:
            free = [variable for child in children(formula) for variable in free_variables(child)]
    return tuple(dict.fromkeys(free))


def with_concepts(formula: Formula, rename: Callable[[str], str]) -> Formula:
    """The same formula with each atom's concept renamed."""
    inner = tuple(with_concepts(child, rename) for child in children(formula))
    match formula:
        case Atom(concept, variables):
            return Atom(rename(concept), variables)
        case And() | Or():
            return type(formula)(inner)
        case Not():
            return Not(*inner)
        case Implies() | Iff():
            return type(formula)(*inner)
        case Exists() | ForAll() | Count():
            return replace(formula, body=inner[0])
    return formula
