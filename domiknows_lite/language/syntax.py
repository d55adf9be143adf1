"""The statements of a `.kb` file, as written: nothing is resolved yet."""

from __future__ import annotations

from dataclasses import dataclass

from domiknows_lite.util.errors import InputError, Source


@dataclass(frozen=True, slots=True)
class Name:
    text: str
    source: Source


@dataclass(frozen=True, slots=True)
class Literal:
    value: int | float | str
    source: Source


@dataclass(frozen=True, slots=True)
class Call:
    name: str
    arguments: tuple[Value, ...]
    options: tuple[Option, ...]
    source: Source


@dataclass(frozen=True, slots=True)
class List:
    values: tuple[Value, ...]
    source: Source


@dataclass(frozen=True, slots=True)
class Dict:
    entries: tuple[Option, ...]
    source: Source


Value = Name | Literal | Call | List | Dict
Option = tuple[Name, Value]


@dataclass(frozen=True, slots=True)
class Statement:
    source: Source
    text: str


@dataclass(frozen=True, slots=True)
class Broken(Statement):
    """A statement with a syntax error."""

    error: InputError
    keyword: str
    """What it starts with, or the keyword nearest to that. Empty if there is none."""
    names: frozenset[str]
    """Those that it may have been meant to define."""


@dataclass(frozen=True, slots=True)
class Import(Statement):
    path: Literal
    options: tuple[Option, ...]


@dataclass(frozen=True, slots=True)
class Part:
    name: Name
    concepts: tuple[Name, ...]


@dataclass(frozen=True, slots=True)
class Concept(Statement):
    names: tuple[Name, ...]
    parents: tuple[Name, ...]
    parts: tuple[Part, ...]


@dataclass(frozen=True, slots=True)
class Disjoint(Statement):
    names: tuple[Name, ...]


@dataclass(frozen=True, slots=True)
class Partition(Statement):
    parent: Name
    members: tuple[Name, ...]


@dataclass(frozen=True, slots=True)
class Choice(Statement):
    name: Name
    parent: Name
    members: tuple[Name, ...]
    numbers: tuple[int, ...] | None


@dataclass(frozen=True, slots=True)
class Acyclic(Statement):
    names: tuple[Name, ...]


@dataclass(frozen=True, slots=True)
class Expression:
    """A formula or a term. `kind` is the name of its rule in the grammar."""

    kind: str
    source: Source
    operands: tuple[Expression, ...] = ()
    name: Name | None = None
    """What is applied, the attribute that is read, or the bare name."""
    variables: tuple[Name, ...] = ()
    """Those that it binds, is applied to, or reads an attribute of."""
    operators: tuple[str, ...] = ()
    """A comparison's sign, or the sign before each operand of an addition."""
    constant: int | float | str | None = None


@dataclass(frozen=True, slots=True)
class Loop:
    """`for a, b in ...`: a concept per name in each of `rows` or, with `below`, each concept under that one."""

    names: tuple[Name, ...]
    rows: tuple[tuple[Name, ...], ...]
    below: Name | None


@dataclass(frozen=True, slots=True)
class Rule(Statement):
    name: str | None
    loops: tuple[Loop, ...]
    formula: Expression
    weight: float | None


@dataclass(frozen=True, slots=True)
class NamedValue(Statement):
    name: Name
    term: Expression


@dataclass(frozen=True, slots=True)
class Describe(Statement):
    name: Name
    description: Literal


@dataclass(frozen=True, slots=True)
class ProgramStatement(Statement):
    value: Value


@dataclass(frozen=True, slots=True)
class Let(ProgramStatement):
    name: Name


@dataclass(frozen=True, slots=True)
class Data(ProgramStatement):
    names: tuple[Name, ...]


@dataclass(frozen=True, slots=True)
class Target:
    """What a `learn` statement names: a concept or, with `below`, its descendants. For a bare `*`, `name` is None."""

    name: Name | None
    below: bool


@dataclass(frozen=True, slots=True)
class Learn(ProgramStatement):
    targets: tuple[Target, ...]


@dataclass(frozen=True, slots=True)
class Infer(ProgramStatement):
    pass


@dataclass(frozen=True, slots=True)
class Train(ProgramStatement):
    options: tuple[Option, ...]
