"""The statements of a `.kb` file, as written: nothing is resolved yet."""

from __future__ import annotations

from dataclasses import dataclass

from domiknows_lite.ontology.formulas import Formula
from domiknows_lite.util.errors import Source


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
class Rule(Statement):
    name: str | None
    formula: Formula
    weight: float | None
    atoms: tuple[tuple[Name, int], ...]
    """Each concept that the formula uses, with the number of variables that it is given."""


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
