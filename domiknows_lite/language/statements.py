"""From Lark's tree to the statements of `syntax`."""

from __future__ import annotations

import json
import math
from typing import Any

from lark import Token, Tree

from domiknows_lite.language import syntax
from domiknows_lite.ontology import formulas as f
from domiknows_lite.ontology.model import MAX_NESTING
from domiknows_lite.util.errors import InputError, Source

MAX_WEIGHT = 1e6

_TRUTHS = {"true": True, "false": False}


class StatementBuilder:
    """Converts the parse trees of one file's `text` to `syntax` nodes that know their line and column."""

    def __init__(self, text: str, file: str) -> None:
        self.text, self.file = text, file
        self.lines = text.split("\n")
        self._atoms: list[tuple[syntax.Name, int]] = []

    def source(self, node: Tree | Token) -> Source:
        while isinstance(node, Tree):
            node = next(child for child in node.children if child is not None)
        line = node.line or 1
        return Source(self.file, line, node.column or 1, self.lines[line - 1])

    def too_deep(self, node: Tree | Token) -> InputError:
        return InputError(f"this is nested more than {MAX_NESTING} deep", self.source(node), "Split the statement up.")

    def statement(self, tree: Tree[Any]) -> syntax.Statement:
        keyword, *body, end = children = _children(tree)
        where = self.source(keyword), self.text[keyword.start_pos : end.start_pos]
        match tree.data, body:
            case "import", [path, options]:
                return syntax.Import(*where, self._string(path), self._options(options))
            case "concept", [names, parents, parts]:
                split = [self._names(part) for part in _children(parts)]
                typed_parts = tuple(syntax.Part(name, tuple(concepts)) for name, *concepts in split)
                return syntax.Concept(*where, self._names(names), self._names(parents), typed_parts)
            case "disjoint", [names]:
                return syntax.Disjoint(*where, self._names(names))
            case "partition", [parent, members]:
                return syntax.Partition(*where, self._name(parent), self._names(members))
            case "rule", [name, formula, weight]:
                self._atoms = []
                built = self._formula(formula, 0)
                return syntax.Rule(*where, name and self._name(name).text, built, self._weight(weight), (*self._atoms,))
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
                return syntax.List(tuple(self.value(value, depth + 1) for value in rest), self.source(first))
            case "table":
                return syntax.Dict(self._pairs(rest, depth), self.source(first))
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

    def _target(self, tree: Tree) -> syntax.Target:
        if tree.data == "everything":
            return syntax.Target(None, below=True)
        name, star = _children(tree)
        return syntax.Target(self._name(name), below=star is not None)

    def _formula(self, tree: Tree, depth: int) -> f.Formula:
        if depth > MAX_NESTING:
            raise self.too_deep(tree)
        children = _children(tree)
        match tree.data:
            case "atom":
                name, variables = self._name(children[0]), tuple(v.text for v in self._names(children[1]))
                self._atoms.append((name, len(variables)))
                return f.Atom(name.text, variables)
            case "comparison":
                return self._comparison(*children)
            case "exists" | "forall" | "count":
                return self._quantified(tree, self._formula(children[1], depth + 1))
        operands = tuple(self._formula(child, depth + 1) for child in children)
        match tree.data:
            case "negation":
                return f.Not(*operands)
            case "implies":
                return f.Implies(*operands)
            case "iff":
                return f.Iff(*operands)
        return f.And(operands) if tree.data == "conjunction" else f.Or(operands)

    def _quantified(self, tree: Tree, body: f.Formula) -> f.Formula:
        children = _children(tree)
        names = self._names(children[0])
        variables = tuple(name.text for name in names)
        for place, name in enumerate(names):
            if name.text in variables[:place]:
                raise InputError(f"the variable `{name.text}` is named twice", name.source)
        if tree.data != "count":
            return (f.Exists if tree.data == "exists" else f.ForAll)(variables, body)
        bound = self._number(children[3])
        if bound != int(bound) or abs(bound) > 2**53:
            raise InputError("a count is compared with a whole number below 2^53", self.source(children[3]))
        return f.Count(variables, body, str(children[2]), int(bound))

    def _comparison(self, left: Tree, operator: Token, right: Tree) -> f.Comparison:
        terms = [self._term(left), self._term(right)]
        for place, term in enumerate(terms):
            if isinstance(term, f.Item) and not isinstance(terms[1 - place], f.Item):
                if term.variable not in _TRUTHS:
                    raise InputError(
                        f"`{term.variable}` is an item, which can only be compared with another item",
                        self.source((left, right)[place]),
                        f'For an attribute write {term.variable}.name, and for text "{term.variable}".',
                    )
                terms[place] = f.Constant(_TRUTHS[term.variable])
        return f.Comparison(terms[0], str(operator), terms[1])

    def _term(self, tree: Tree) -> f.Term:
        children = _children(tree)
        match tree.data:
            case "item":
                return f.Item(self._name(children[0]).text)
            case "number":
                return f.Constant(self._number(tree))
            case "string":
                return f.Constant(self._string(children[0]).value)
        variable, name, sign, amount = children
        offset = 0 if amount is None else self._number(Tree("number", [sign if sign == "-" else None, amount]))
        return f.Attribute(self._name(variable).text, self._name(name).text, offset)

    def _weight(self, tree: Tree | None) -> float | None:
        if tree is None:
            return None
        if not 0 <= (weight := self._number(tree)) <= MAX_WEIGHT:
            hint = "To reward a formula's failure, negate the formula. To forbid it, leave the weight out."
            raise InputError(f"a weight is between 0 and {MAX_WEIGHT:,.0f}", self.source(tree), hint)
        return float(weight)

    def _names(self, tree: Tree | None) -> tuple[syntax.Name, ...]:
        return tuple(map(self._name, _children(tree)))

    def _name(self, token: Token) -> syntax.Name:
        if token.type == "QUOTED":
            return syntax.Name(token[1:-1].replace("``", "`"), self.source(token))
        if not token.isidentifier():
            hint = 'Put text in straight "quotes", and any other name in `backticks`.'
            raise InputError(f"{token.value!r} is not a name", self.source(token), hint)
        return syntax.Name(str(token), self.source(token))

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
