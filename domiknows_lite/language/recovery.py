"""Going on after a syntax error: where the next statement starts, and what the broken one may have defined."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator, Sequence

from domiknows_lite.language import syntax
from domiknows_lite.language.expressions import subexpressions
from domiknows_lite.util.errors import InputError, Source

ONTOLOGY_STATEMENTS = ("import", "concept", "disjoint", "partition", "choice", "acyclic", "rule", "value", "describe")
STATEMENTS = (*ONTOLOGY_STATEMENTS, "let", "data", "learn", "infer", "train")

_START = re.compile(rf'\s*(?:(?:{"|".join(STATEMENTS)})\s+(?!(?:and|or|is-a|has-a|weight)\b)[\w`"*]|rule\s+[-(])')
_TOKEN = re.compile(r'#.*|"(?:[^"\\\n]|\\.)*"?|`(?:[^`\n]|``)*`?|(?:is|has)-a\b|(?:\w|[^\x00-\x7f\s])+|<?->|\S')
_JOINERS = frozenset({",", "and", "or", "->", "<->", "with", "is-a", "has-a", "=", ":", "+", "*", "|"})


def starts_statement(line: str) -> bool:
    """Whether a line reads as the start of a statement, and not as a keyword that is used as a name."""
    return bool(_START.match(line))


def rough_tokens(text: str, comments: bool = False) -> list[str]:
    """The tokens of text that need not parse."""
    return [token for token in _TOKEN.findall(text) if comments or not token.startswith("#")]


def end_of_statement(text: str, start: int) -> int:
    """The offset of the first line after the broken statement at `start`. `text` ends with a line end."""
    depth, last, position = 0, ",", start
    while position < len(text):
        end = text.index("\n", position) + 1
        if tokens := rough_tokens(line := text[position:end]):
            goes_on = depth > 0 or last in _JOINERS or tokens[0] in _JOINERS or tokens[0] in ")]}"
            if position > start and (starts_statement(line) or not goes_on):
                break
            depth += sum((token in ("(", "[", "{")) - (token in (")", "]", "}")) for token in tokens)
            last = tokens[-1]
        position = end
    return position


def broken_statement(text: str, error: InputError) -> syntax.Broken:
    first, *tokens = rough_tokens(text) or [""]
    keyword = next(iter(difflib.get_close_matches(first.lower(), STATEMENTS, n=1)), "")
    if keyword in ("let", "data", "value"):
        tokens = tokens[: tokens.index("=") if "=" in tokens else 3]
    elif not keyword:
        tokens.append(first)
    elif keyword not in ("concept", "partition", "choice") and keyword == first:
        tokens = []
    names = {token.strip('`"').replace("``", "`") for token in tokens}
    if tokens:
        names.update(re.findall(r"\w+(?:[-./]\w+)+", text[:100_000]))  # `Work-For`, without its backticks
    return syntax.Broken(error.source or Source(""), text, error, keyword, frozenset(names))


def possible_concepts(statement: syntax.Statement) -> Sequence[syntax.Name]:
    """The names in a statement that stand, or in a program's values may stand, for a concept or a choice."""
    match statement:
        case syntax.Concept(names=names, parents=parents, parts=parts):
            return [*names, *parents, *(name for part in parts for name in part.concepts)] if parts else names + parents
        case syntax.Disjoint(names=names) | syntax.Acyclic(names=names):
            return names
        case syntax.Partition(parent=parent, members=members) | syntax.Choice(parent=parent, members=members):
            return (parent, *members)
        case syntax.Describe(name=name):
            return (name,)
        case syntax.NamedValue(term=term):
            return _applied(term)
        case syntax.Rule(loops=loops, formula=formula):
            looped = {name.text for loop in loops for name in loop.names}
            listed = [name for loop in loops for row in (*loop.rows, [loop.below]) for name in row if name]
            return [*listed, *(name for name in _applied(formula) if name.text not in looped)]
        case syntax.Learn(targets=targets):
            return [*(target.name for target in targets if target.name), *_in_arguments(statement.value)]
        case syntax.ProgramStatement(value=value):
            return list(_in_arguments(value))
    return ()


def _applied(expression: syntax.Expression) -> list[syntax.Name]:
    return [inner.name for inner in subexpressions(expression) if inner.kind == "application" and inner.name]


def _in_arguments(value: syntax.Value) -> Iterator[syntax.Name]:
    match value:
        case syntax.Call(arguments=arguments, options=options):
            for inner in (*arguments, *(given for _, given in options)):
                yield from [inner] if isinstance(inner, syntax.Name) else _in_arguments(inner)
        case syntax.List(values=values):
            for inner in values:
                yield from _in_arguments(inner)
        case syntax.Dict(entries=entries):
            yield from (name for entry in entries for name in entry if isinstance(name, syntax.Name))
