"""Every name in a statement, with what it refers to. Hover, definition and rename all start here."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from domiknows_lite.language import syntax
from domiknows_lite.language.expressions import subexpressions
from domiknows_lite.language.loading import LoadedFile
from domiknows_lite.language.variables import variables_of
from domiknows_lite.methods.registry import REGISTRY
from domiknows_lite.program.builtin import Builtin
from domiknows_lite.program.values import ANYTHING, Concepts, Kind, Role
from domiknows_lite.util.errors import Source

TRAIN = "train"


class Category(Enum):
    CONCEPT = "concept"
    CHOICE = "choice"
    VALUE = "value"
    LET = "let"
    DATA = "data"
    VARIABLE = "variable"
    BUILTIN = "built-in"
    ARGUMENT = "argument"
    FILE = "file"


class Symbol(NamedTuple):
    """`scope` tells apart those of one name: a variable's first place, a call's built-in, or the file of a `let`."""

    category: Category
    name: str
    scope: Source | Builtin | str | None = None


@dataclass(frozen=True, slots=True)
class Occurrence:
    symbol: Symbol
    source: Source
    defines: bool = False


def role_of(statement: syntax.ProgramStatement) -> Role | None:
    roles = {syntax.Data: Role.DATA, syntax.Learn: Role.LEARNER, syntax.Infer: Role.INFERENCE}
    return roles.get(type(statement))


def builtin_called(name: str, kind: Kind | None) -> Builtin | None:
    return (REGISTRY.find(name, kind) if isinstance(kind, Role) else None) or REGISTRY.builtins.get(name)


class Symbols:
    """Of one loaded file, which may have errors. A name that is not defined has no occurrence."""

    def __init__(self, file: LoadedFile) -> None:
        self.file, self.ontology = file, file.ontology
        self.lets = {one.name.text: one for one in file.program if isinstance(one, syntax.Let)}
        self.data = {name.text: one for one in file.program if isinstance(one, syntax.Data) for name in one.names}

    def at(self, line: int, column: int) -> Occurrence | None:
        """The name under a cursor in the file itself, or else the one that ends there."""
        path = str(self.file.path)
        for statement in self.file.statements:
            if statement.source.file == path and statement.source.line <= line <= statement.source.end_line:
                on_line = (one for one in self.occurrences_in(statement) if one.source.line == line)
                touched = [one for one in on_line if one.source.column <= column <= one.source.end_column]
                return max(touched, key=lambda one: one.source.column, default=None)
        return None

    def occurrences(self, symbol: Symbol) -> list[Occurrence]:
        """In the file and its imports."""
        return [
            one for statement in self.file.statements for one in self.occurrences_in(statement) if one.symbol == symbol
        ]

    def occurrences_in(self, statement: syntax.Statement) -> Iterator[Occurrence]:
        match statement:
            case syntax.Import(path=path, options=options):
                imported = Path(statement.source.file).parent / str(path.value)
                yield Occurrence(Symbol(Category.FILE, str(imported)), path.source)
                for listed in (value.values for _, value in options if isinstance(value, syntax.List)):
                    yield from self._concepts(*(name for name in listed if isinstance(name, syntax.Name)))
            case syntax.Concept(names=names, parents=parents, parts=parts):
                yield from self._concepts(*names, defines=True)
                yield from self._concepts(*parents, *(name for part in parts for name in part.concepts))
            case syntax.Disjoint(names=names) | syntax.Acyclic(names=names):
                yield from self._concepts(*names)
            case syntax.Describe(name=name):
                yield from self._concepts(name)
            case syntax.Partition(parent=parent, members=members):
                yield from self._concepts(parent)
                yield from self._concepts(*members, defines=True)
            case syntax.Choice(name=name, parent=parent, members=members):
                yield Occurrence(Symbol(Category.CHOICE, name.text), name.source, defines=True)
                yield from self._concepts(parent) if parent.source != statement.source else ()
                yield from self._concepts(*members, defines=True)
            case syntax.NamedValue(name=name, term=term):
                yield Occurrence(Symbol(Category.VALUE, name.text), name.source, defines=True)
                yield from self._in_expression(term, {})
            case syntax.Rule(loops=loops, formula=formula):
                looped = {
                    name.text: Symbol(Category.VARIABLE, name.text, name.source) for o in loops for name in o.names
                }
                for loop in loops:
                    yield from (Occurrence(looped[name.text], name.source, defines=True) for name in loop.names)
                    yield from self._concepts(*(name for row in (*loop.rows, [loop.below]) for name in row if name))
                yield from self._in_expression(formula, looped)
            case syntax.ProgramStatement() if statement.source.file == str(self.file.path):
                yield from self._in_program(statement)

    def _concepts(self, *names: syntax.Name, defines: bool = False) -> Iterator[Occurrence]:
        for name in names:
            if name.text in self.ontology.choice_named:
                yield Occurrence(Symbol(Category.CHOICE, name.text), name.source)
            elif name.text in self.ontology.names:
                yield Occurrence(Symbol(Category.CONCEPT, self.ontology.names[name.text]), name.source, defines)

    def _in_expression(self, whole: syntax.Expression, looped: dict[str, Symbol]) -> Iterator[Occurrence]:
        places = set()
        for variable in variables_of(whole, self.ontology.values):
            symbol = Symbol(Category.VARIABLE, variable.name.text, variable.name.source)
            for source in dict.fromkeys([variable.name.source, *(use.name.source for use in variable.uses)]):
                places.add(source)
                yield Occurrence(symbol, source, defines=source == variable.name.source)
        for inner in subexpressions(whole):
            if (name := inner.name) and inner.kind == "application":
                yield from [Occurrence(looped[name.text], name.source)] if name.text in looped else self._concepts(name)
            elif name and inner.kind == "bare_name" and name.source not in places and name.text in self.ontology.values:
                yield Occurrence(Symbol(Category.VALUE, name.text), name.source)

    def _local(self, category: Category, name: syntax.Name, defines: bool = False) -> Occurrence:
        return Occurrence(Symbol(category, name.text, str(self.file.path)), name.source, defines)

    def _in_program(self, statement: syntax.ProgramStatement) -> Iterator[Occurrence]:
        match statement:
            case syntax.Train(value=value, options=options):
                start = statement.source
                keyword = Source(
                    start.file, start.line, start.column, start.text, start.line, start.column + len(TRAIN)
                )
                yield from self._in_call(syntax.Call(TRAIN, (value,), options, keyword), REGISTRY.train)
                return
            case syntax.Let(name=name):
                yield self._local(Category.LET, name, defines=True)
            case syntax.Data(names=names):
                yield from (self._local(Category.DATA, name, defines=True) for name in names)
            case syntax.Learn(targets=targets):
                yield from self._concepts(*(target.name for target in targets if target.name))
        yield from self._in_value(statement.value, role_of(statement))

    def _in_call(self, call: syntax.Call, builtin: Builtin | None) -> Iterator[Occurrence]:
        kinds = {key: kind for key, (kind, _) in builtin.parameters.items()} if builtin else {}
        if builtin:
            yield Occurrence(Symbol(Category.BUILTIN, call.name, builtin), call.source)
        in_order = iter(kinds.values())
        for value in call.arguments:
            yield from self._in_value(value, next(in_order, ANYTHING))
        for key, value in call.options:
            if key.text in kinds:
                yield Occurrence(Symbol(Category.ARGUMENT, key.text, builtin), key.source)
            yield from self._in_value(value, kinds.get(key.text, ANYTHING))

    def _in_value(self, value: syntax.Value, kind: Kind | None) -> Iterator[Occurrence]:
        """Follows the order in which `Binder` looks names up. `kind` is None in a `let`, where only its use tells."""
        may_be_concept = kind is None or isinstance(kind, Concepts)
        match value:
            case syntax.Name(text=text) if text in self.lets:
                yield self._local(Category.LET, value)
            case syntax.Name(text=text) if text in self.data and kind in (Role.DATA, None):
                yield self._local(Category.DATA, value)
            case syntax.Name(text=text) if may_be_concept and text in self.ontology.names:
                yield from self._concepts(value)
            case syntax.Name(text=text) if kind is None or isinstance(kind, Role):
                yield from self._in_call(syntax.Call(text, (), (), value.source), builtin_called(text, kind))
            case syntax.Literal(value=str() as text) if isinstance(kind, Concepts):
                yield from self._concepts(syntax.Name(text, value.source))
            case syntax.Call():
                yield from self._in_call(value, builtin_called(value.name, kind))
            case syntax.List(values=values):
                for member in values:
                    yield from self._in_value(member, kind)
            case syntax.Dict(entries=entries):
                for key, member in entries:
                    is_number = isinstance(member, syntax.Literal) and not isinstance(member.value, str)
                    if (isinstance(kind, Concepts) and kind.values) or (kind is None and is_number):
                        yield from self._concepts(key)
                        yield from self._in_value(member, ANYTHING)
                    elif may_be_concept and isinstance(member, syntax.Name) and member.text in self.ontology.names:
                        yield from self._concepts(member)
                    else:
                        yield from self._in_value(member, Concepts() if may_be_concept else ANYTHING)
