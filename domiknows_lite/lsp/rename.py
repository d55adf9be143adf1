"""Renames a symbol in every file that uses it, or refuses. No edit is given out before the result has been checked."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from domiknows_lite.language import syntax
from domiknows_lite.lsp.project import Project
from domiknows_lite.lsp.symbols import Category, Occurrence, Symbol, Symbols
from domiknows_lite.ontology.model import THING
from domiknows_lite.ontology.text import quoted
from domiknows_lite.program.plan import EVALUATED
from domiknows_lite.util.errors import InputError, Source

_SHARED = (Category.CONCEPT, Category.CHOICE, Category.VALUE)
_CONSTANTS = ("true", "false", "none")


class Edit(NamedTuple):
    source: Source
    text: str


def require_renamable(symbols: Symbols, symbol: Symbol) -> None:
    category, name, ontology = symbol.category, symbol.name, symbols.ontology
    if category in (Category.BUILTIN, Category.ARGUMENT) or (category, name) == (Category.CONCEPT, THING):
        raise InputError(f"`{name}` is part of the language, and cannot be renamed")
    if category is Category.FILE:
        raise InputError("a file cannot be renamed from here")
    if category is Category.DATA and name in EVALUATED:
        raise InputError(f"a run finds the data `{name}` by this name")
    if category is Category.CONCEPT and ontology.by_name[name].iri:
        raise InputError(f"`{name}` comes from {ontology.by_name[name].source.file}; rename it in an OWL editor")
    if category is Category.CONCEPT and (choice := ontology.choice_of.get(name)) and choice.numbers:
        raise InputError(f"`{name}` is named after its choice; rename `{choice.name}`")


def rename(project: Project, path: Path, symbol: Symbol, written: str) -> dict[Path, list[Edit]]:
    """The edits, by resolved path, that give a symbol of the file at `path` a new name, in backticks or not."""
    name = written.strip()
    if len(name) > 2 and name[0] == name[-1] == "`":
        name = name[1:-1].replace("``", "`")
    if not name or not name.isprintable():
        raise InputError("a name is one line of printable text")
    first = _without_errors(project, path, "correct this first")
    require_renamable(first, symbol)
    if name == symbol.name:
        return {}
    if name in _CONSTANTS or (symbol.category is Category.DATA and name in EVALUATED):
        raise InputError(f"the name `{name}` has a meaning of its own")
    users = _users(project, first, symbol) if symbol.category in _SHARED else [first]
    edits: dict[Path, dict[tuple[int, int], Edit]] = defaultdict(dict)
    for symbols in users:
        require_renamable(symbols, symbol)
        for source, text in _edits(symbols, symbol, name):
            if not project.exists(file := Path(source.file).resolve()):
                raise InputError(f"`{symbol.name}` is used in {source.file}, which cannot be edited from here")
            edits[file][source.line, source.column] = Edit(source, text)
    ordered = {file: [by_place[place] for place in sorted(by_place)] for file, by_place in edits.items()}
    edited = project.with_texts({file: _applied(project.text(file), changes) for file, changes in ordered.items()})
    for before in users:
        after = _without_errors(edited, before.file.path, f"the name `{name}` would cause an error")
        if _pattern(before) != _pattern(after):
            raise InputError(f"`{name}` already means something else in {before.file.path.name}")
    return ordered


def _without_errors(project: Project, path: Path, reason: str) -> Symbols:
    checked = project.check(path)
    if checked.errors or not checked.file:
        error = checked.errors.in_order()[0]
        raise InputError(f"{reason}: {error.source}: {error.message}")
    return Symbols(checked.file)


def _users(project: Project, first: Symbols, symbol: Symbol) -> list[Symbols]:
    """This file, and every other that imports a file in which the symbol stands."""
    users, holders = [first], set[Path]()
    imports = {path: project.imports(path) for path in sorted(project.kb_files(first.file.files))}
    for symbols in users:
        holders |= {Path(file).resolve() for file in {one.source.file for one in symbols.occurrences(symbol)}}
        for path in [path for path, imported in imports.items() if imported & holders]:
            del imports[path]
            # An imported file need not make sense alone, since it is checked as part of its importer.
            is_imported = any(path in user.file.files for user in users)
            if is_imported and (path == first.file.path or project.check(path).errors):
                continue
            other = _without_errors(project, path, f"{path.name} may use this name, so correct it first")
            if other.occurrences(symbol):
                users.append(other)
    return users


def _occurrences(symbols: Symbols) -> Iterator[tuple[syntax.Statement, Occurrence]]:
    return ((statement, one) for statement in symbols.file.statements for one in symbols.occurrences_in(statement))


def _edits(symbols: Symbols, symbol: Symbol, name: str) -> Iterator[Edit]:
    renamed = {symbol: name}
    if symbol.category is Category.CHOICE and (choice := symbols.ontology.choice_named[symbol.name]).numbers:
        renamed |= {
            Symbol(Category.CONCEPT, f"{symbol.name}={number}"): f"{name}={number}" for number in choice.numbers
        }
    for statement, one in _occurrences(symbols):
        is_number = one.defines and one.symbol != symbol and isinstance(statement, syntax.Choice)
        if (new := renamed.get(one.symbol)) and not is_number:
            is_text = one.source.text[one.source.column - 1] == '"'
            yield Edit(one.source, json.dumps(new, ensure_ascii=False) if is_text else quoted(new))


def _applied(text: str, edits: list[Edit]) -> str:
    lines = text.split("\n")
    for source, new in reversed(edits):
        line = lines[source.line - 1]
        lines[source.line - 1] = line[: source.column - 1] + new + line[source.end_column - 1 :]
    return "\n".join(lines)


def _pattern(symbols: Symbols) -> object:
    """Which names of a file refer to the same thing. A safe rename changes neither this nor the built-ins called."""
    numbers: dict[Symbol, int] = {}
    found = [one.symbol for _, one in _occurrences(symbols)]
    return [(symbol.category, numbers.setdefault(symbol, len(numbers))) for symbol in found]
