"""First-order formulas and arithmetic terms over the items of one example."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass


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


@dataclass(frozen=True, slots=True)
class ExampleField:
    """A field of the example's record, as in `example.budget`. With `key`, that entry of the field's object."""

    name: str
    key: str | None = None


@dataclass(frozen=True, slots=True)
class Chosen:
    """The member of a choice that holds of these variables, as in `digit(x)`."""

    choice: str
    variables: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class ValueName:
    """The term that a `value` statement gives this name."""

    name: str


@dataclass(frozen=True, slots=True)
class Sum:
    """The total of `term` over the assignments to `variables` that satisfy `condition`. `count` is a sum of ones."""

    variables: tuple[str, ...]
    term: Term
    condition: Formula | None


@dataclass(frozen=True, slots=True)
class Addition:
    """Each operand is added or, where its sign is -1, subtracted."""

    operands: tuple[Term, ...]
    signs: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Product:
    operands: tuple[Term, ...]


SimpleTerm = Item | Attribute | Constant | ExampleField
"""A term that is read straight from the record."""
Term = SimpleTerm | Chosen | ValueName | Sum | Addition | Product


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


Expression = Formula | Term


def children(expression: Expression) -> tuple[Expression, ...]:
    match expression:
        case Atom():  # the commonest, which would otherwise be tried against every case
            return ()
        case Not(operand) | Exists(_, operand) | ForAll(_, operand) | Count(_, operand):
            return (operand,)
        case And(operands) | Or(operands) | Addition(operands) | Product(operands):
            return operands
        case Implies(left, right) | Iff(left, right) | Comparison(left, _, right):
            return (left, right)
        case Sum(_, term, condition):
            return (term,) if condition is None else (term, condition)
    return ()


def walk(expression: Expression) -> Iterator[Expression]:
    """The expression and all the formulas and terms inside it, in pre-order. A value's name is not opened up."""
    yield expression
    for child in children(expression):
        yield from walk(child)


def free_variables(expression: Expression) -> tuple[str, ...]:
    """The variables that no quantifier or sum binds, in order of first use."""
    match expression:
        case Atom(_, variables) | Chosen(_, variables):
            return tuple(dict.fromkeys(variables))
        case Item(variable) | Attribute(variable):
            return (variable,)
    bound = expression.variables if isinstance(expression, Exists | ForAll | Count | Sum) else ()
    used = (variable for child in children(expression) for variable in free_variables(child))
    return tuple(dict.fromkeys(variable for variable in used if variable not in bound))
