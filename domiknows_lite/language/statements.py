"""From the parser's trees to the statements of `syntax`."""

from __future__ import annotations

import json
import math
import sys
from functools import partial
from typing import Any

from domiknows_lite.language import syntax
from domiknows_lite.language.automaton import Token, Tree
from domiknows_lite.ontology.model import MAX_CONCEPTS, MAX_NESTING
from domiknows_lite.util.errors import InputError, Source, counted, did_you_mean

MAX_WEIGHT = 1e6


class StatementBuilder:
    """Converts the parse trees of one file's `text` to `syntax` nodes that know their line and column."""

    def __init__(self, text: str, file: str) -> None:
        self.text, self.file = text, file
        self.lines = text.split("\n")
        self._numbered_members = 0

    def source(self, node: Tree | Token) -> Source:
        first, last = (node.first, node.last) if isinstance(node, Tree) else (node, node)
        return Source(
            self.file, first.line, first.column, self.lines[first.line - 1], last.line, last.column + len(last)
        )

    def too_deep(self, node: Tree | Token) -> InputError:
        return InputError(f"this is nested more than {MAX_NESTING} deep", self.source(node), "Split the statement up.")

    def statement(self, tree: Tree) -> syntax.Statement:
        keyword, *body, end = children = tree.children
        last = [child for child in body if child is not None][-1]
        last = last.last if isinstance(last, Tree) else last
        line = keyword.line
        source = Source(self.file, line, keyword.column, self.lines[line - 1], last.line, last.column + len(last))
        where = source, self.text[keyword.start : end.start]
        match tree.data, body:
            case "import", [path, options]:
                return syntax.Import(*where, self._string(path), self._options(options))
            case "concept", [names, parents, parts]:
                typed_parts = tuple(map(self._part, parts.children)) if parts else ()
                return syntax.Concept(*where, self._names(names), self._names(parents), typed_parts)
            case "disjoint", [names]:
                return syntax.Disjoint(*where, self._names(names))
            case "partition", [parent, members]:
                return syntax.Partition(*where, self._name(parent), self._names(members))
            case "choice", [name, parent, members]:
                name = self._name(name)
                parent = self._name(parent) if parent else syntax.Name("thing", source)
                return syntax.Choice(*where, name, parent, *self._members(name.text, _children(members)))
            case "acyclic", [names]:
                return syntax.Acyclic(*where, self._names(names))
            case "rule", [*headers, formula, weight]:
                return syntax.Rule(*where, *self._headers(headers), self._expression(formula, 0), self._weight(weight))
            case "named_value", [name, term]:
                return syntax.NamedValue(*where, self._name(name), self._expression(term, 0))
            case "describe", [name, text]:
                return syntax.Describe(*where, self._name(name), self._string(text))
            case "let", [name, value]:
                return syntax.Let(*where, self.value(value), self._name(name))
            case "data", [names, value]:
                return syntax.Data(*where, self.value(value), self._names(names))
            case "learn", [targets, value]:
                return syntax.Learn(*where, self.value(value), tuple(map(self._target, _children(targets))))
            case "infer", [value]:
                return syntax.Infer(*where, self.value(value))
        return syntax.Train(*where, self.value(children[1]), self._options(children[2]))

    def value(self, tree: Any, depth: int = 0) -> syntax.Value:
        if depth > MAX_NESTING:
            raise self.too_deep(tree)
        first, *rest = _children(tree)
        match tree.data:
            case "number":
                return syntax.Literal(self._number(tree), self.source(tree))
            case "string":
                return self._string(first)
            case "reference":
                return self._name(first)
            case "list":
                return syntax.List(tuple(self.value(value, depth + 1) for value in rest), self.source(tree))
            case "table":
                return syntax.Dict(self._pairs(rest, depth), self.source(tree))
        named = [argument for argument in rest if argument.data == "option"]
        unnamed = rest[: len(rest) - len(named)]
        if any(argument.data == "option" for argument in unnamed):
            misplaced = next(argument for argument in reversed(rest) if argument.data != "option")
            raise InputError("an argument without a name cannot follow one with a name", self.source(misplaced))
        arguments = tuple(self.value(argument, depth + 1) for argument in unnamed)
        return syntax.Call(self._name(first).text, arguments, self._pairs(named, depth), self.source(first))

    def _options(self, tree: Tree | None) -> tuple[syntax.Option, ...]:
        return self._pairs(_children(tree), 0)

    def _pairs(self, trees: list[Tree], depth: int) -> tuple[syntax.Option, ...]:
        pairs: dict[str, syntax.Option] = {}
        for key, value in map(_children, trees):
            text = str(self._string(key).value) if key.type == "STRING" else self._name(key).text
            if text in pairs:
                raise InputError(f"`{text}` is given twice", self.source(key))
            pairs[text] = syntax.Name(text, self.source(key)), self.value(value, depth + 1)
        return tuple(pairs.values())

    def _part(self, tree: Tree) -> syntax.Part:
        name, *concepts = self._names(tree)
        return syntax.Part(name, tuple(concepts))

    def _target(self, tree: Tree) -> syntax.Target:
        if tree.data == "everything":
            return syntax.Target(None, below=True)
        name, star = _children(tree)
        return syntax.Target(self._name(name), below=star is not None)

    def _members(self, choice: str, members: list[Any]) -> tuple[tuple[syntax.Name, ...], tuple[int, ...] | None]:
        """A choice's members and, if they are written as numbers, those numbers."""
        if odd := next((m for m in members if isinstance(m, Token) != isinstance(members[0], Token)), None):
            hint = "A number that is meant as a name goes in backticks."
            raise InputError("a choice is among names or among whole numbers, not both", self.source(odd), hint)
        if isinstance(members[0], Token):
            return tuple(map(self._name, members)), None
        numbers: list[tuple[int, Source]] = []
        for member in members:
            ends = [self._whole(end) for end in (_children(member) if member.data == "range" else [member])]
            if ends[0] > ends[-1]:
                raise InputError("a range goes from its smaller number to its larger", self.source(member))
            if self._numbered_members + ends[-1] - ends[0] >= MAX_CONCEPTS:
                raise InputError(f"an ontology may have {MAX_CONCEPTS:,} concepts", self.source(member))
            self._numbered_members += ends[-1] - ends[0] + 1
            source = self.source(member)
            numbers += [(number, source) for number in range(ends[0], ends[-1] + 1)]
        return tuple(syntax.Name(f"{choice}={n}", source) for n, source in numbers), tuple(n for n, _ in numbers)

    def _whole(self, tree: Tree) -> int:
        if (number := self._number(tree)) != int(number) or abs(number) > 2**53:
            hint = "A range has two dots, as in 0..9."
            raise InputError("a choice's numbers are whole, and at most 2^53", self.source(tree), hint)
        return int(number)

    def _headers(self, headers: list[Any]) -> tuple[str | None, tuple[syntax.Loop, ...]]:
        """A rule's name, and its loops."""
        names = [self._name(header) for header in headers if isinstance(header, Token)]
        if names[1:]:
            raise InputError("this rule has a name already", names[1].source)
        loops = (self._loop(*header.children) for header in headers if isinstance(header, Tree))
        return names[0].text if names else None, tuple(loops)

    def _loop(self, variables: Any, values: Any) -> syntax.Loop:
        names, (first, *entries) = self._names(variables), _children(values)
        if values.data == "below":
            if len(names) > 1:
                hint = "Several names take a list of lists, as in: for b, i in [[B_PER, I_PER], [B_LOC, I_LOC]]"
                raise InputError(f"`{first}.*` gives one concept at a time", self.source(first), hint)
            return syntax.Loop(names, (), self._name(first))
        if not entries:
            raise InputError("this list is empty, so there would be no rule", self.source(values))
        rows = [
            tuple(map(self._name, [entry] if isinstance(entry, Token) else entry.children[1:])) for entry in entries
        ]
        for entry, row in zip(entries, rows, strict=True):
            if len(row) != len(names):
                message = f"the loop has {counted(len(names), 'name')}, and this gives {counted(len(row), 'concept')}"
                raise InputError(message, self.source(entry))
        return syntax.Loop(names, tuple(rows), None)

    def _expression(self, tree: Tree, depth: int) -> syntax.Expression:
        if depth > MAX_NESTING:
            raise self.too_deep(tree)
        kind, children = tree.data, tree.children
        make = partial(syntax.Expression, kind, self.source(tree))
        match kind:
            case "constant":
                return make(constant=self._number(Tree("number", [None, *children], tree.first, tree.last)))
            case "string":
                return make(constant=self._string(children[0]).value)
            case "bare_name":
                return make(name=self._name(children[0]))
            case "attribute":
                return make(name=self._name(children[1]), variables=(self._name(children[0]),))
            case "application":
                return make(name=self._name(children[0]), variables=self._names(children[1]))
        if kind == "sum" and (word := children[0]) != "sum":
            hint = did_you_mean(word, ("sum", "count"), "Only `sum` and `count` take `variables:`.")
            raise InputError(f"`{word}` cannot range over variables", self.source(word), hint)
        branches = [child for child in children if isinstance(child, Tree)]
        variables = self._names(branches.pop(0)) if kind in ("exists", "forall", "count", "sum") else ()
        signs = tuple(str(child) for child in children if isinstance(child, Token))
        operators = ("+", *signs) if kind == "addition" else signs if kind == "comparison" else ()
        operands = tuple(self._expression(branch, depth + (kind != "comparison")) for branch in branches)
        return make(operands, variables=variables, operators=operators)

    def _weight(self, tree: Tree | None) -> float | None:
        if tree is None:
            return None
        if not 0 <= (weight := self._number(tree)) <= MAX_WEIGHT:
            hint = "To reward a formula's failure, negate the formula. To forbid it, leave the weight out."
            raise InputError(f"a weight is between 0 and {MAX_WEIGHT:,.0f}", self.source(tree), hint)
        return float(weight)

    def _names(self, tree: Tree | None) -> tuple[syntax.Name, ...]:
        return tuple(map(self._name, tree.children)) if tree else ()

    def _name(self, token: Token) -> syntax.Name:
        if token.type == "QUOTED":
            return syntax.Name(token[1:-1].replace("``", "`"), self.source(token))
        if not token.isidentifier():
            hint = 'Put text in straight "quotes", and any other name in `backticks`.'
            raise InputError(f"{str(token)!r} is not a name", self.source(token), hint)
        # One string for all the uses of a name takes less memory, and a dict finds it by identity.
        return syntax.Name(sys.intern(str(token)), self.source(token))

    def _number(self, tree: Tree) -> int | float:
        minus, digits = _children(tree)
        if not math.isfinite(float(digits)):
            raise InputError("this number is too large", self.source(digits))
        number = int(digits) if digits.isdigit() and len(digits) < 400 else float(digits)
        return -number if minus else number

    def _string(self, token: Token) -> syntax.Literal:
        try:
            text = json.loads(token, strict=False)
            text.encode()
        except ValueError:
            hint = "Write a backslash as \\\\, or use / in a path."
            raise InputError("this text has a backslash that escapes nothing", self.source(token), hint) from None
        if "\0" in text:
            raise InputError("text cannot hold the character U+0000", self.source(token))
        return syntax.Literal(text, self.source(token))


def _children(tree: Tree | None) -> list[Any]:
    return [] if tree is None else tree.children
