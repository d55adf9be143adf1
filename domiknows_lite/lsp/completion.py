"""What may be written at the cursor. The statement there is unfinished, so it is read by its tokens alone."""

from __future__ import annotations

import heapq
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from domiknows_lite.language.recovery import STATEMENTS, rough_tokens, starts_statement
from domiknows_lite.lsp.hover import kind_text, signature
from domiknows_lite.lsp.symbols import Category, Symbols, builtin_called
from domiknows_lite.methods.registry import REGISTRY
from domiknows_lite.ontology.model import THING
from domiknows_lite.ontology.text import quoted
from domiknows_lite.program.builtin import Builtin
from domiknows_lite.program.values import ANYTHING, Concepts, Kind, Role

MOST_OFFERED = 200
_MOST_LINES = 200
_WORD = re.compile(r"`(?:[^`]|``)*|(?:is|has)-a?|(?:\w|[^\x00-\x7f\s])+")
_UNFINISHED = re.compile(r'#.*|"(?:[^"\\]|\\.)*\\?')
_ROLES = {"data": Role.DATA, "learn": Role.LEARNER, "infer": Role.INFERENCE}
_KEYWORDS = {
    "concept": ("is-a", "has-a"),
    "choice": ("of",),
    "rule": ("and", "or", "not", "exists", "forall", "count", "sum", "if", "for", "in", "weight", "example"),
    "value": ("and", "or", "not", "exists", "forall", "count", "sum", "if", "example"),
    "learn": ("with",),
}


class Offer(NamedTuple):
    """`category` is None for a keyword."""

    label: str
    text: str
    category: Category | None = None
    detail: str = ""


@dataclass
class _Bracket:
    """An open call, list or table. `kind` is what may stand at the cursor, and `given` the arguments so far."""

    kind: Kind | None
    builtin: Builtin | None = None
    given: tuple[str, ...] = ()
    is_named: bool = False


def complete(symbols: Symbols | None, lines: list[str], line: int, column: int) -> tuple[str, list[Offer]]:
    """The part of a word that stands before the cursor, and what may replace it, the best first."""
    before = lines[line - 1][: column - 1]
    if any(_UNFINISHED.fullmatch(token) for token in rough_tokens(before, comments=True)[-1:]):
        return "", []
    tokens = _statement_tokens([*lines[max(0, line - _MOST_LINES) : line - 1], before])
    if tokens[-2:] in (["is", "-"], ["has", "-"]):
        tokens[-2:] = ["".join(tokens[-2:])]
    typed = tokens.pop() if tokens and before.endswith(tokens[-1]) and _WORD.fullmatch(tokens[-1]) else ""
    wanted = typed.lstrip("`").casefold()
    offers = (offer for offer in dict.fromkeys(_offers(symbols, tokens)) if wanted in offer.label.casefold())
    return typed, heapq.nsmallest(MOST_OFFERED, offers, key=lambda offer: not offer.label.casefold().startswith(wanted))


def _statement_tokens(lines: list[str]) -> list[str]:
    """Of the statement that is open at the end of the lines."""
    tokens: list[str] = []
    depth = 0
    for line in lines:
        if starts_statement(line) or (depth <= 0 and tokens[-1:] != [","]):
            tokens, depth = [], 0
        for token in rough_tokens(line):
            depth += (token in ("(", "[", "{")) - (token in (")", "]", "}"))
            tokens.append(token)
    return tokens


def _offers(symbols: Symbols | None, tokens: list[str]) -> Iterator[Offer]:
    if not tokens:
        yield from (Offer(word, word) for word in STATEMENTS)
        return
    keyword = tokens[0]
    opener = "=" if keyword in ("let", "data") else "with"
    if keyword in ("let", "train", *_ROLES) and opener in tokens:
        yield from _values(symbols, _innermost(keyword, tokens[tokens.index(opener) + 1 :]))
    elif keyword in ("infer", "train"):
        yield Offer("with", "with")
    elif keyword not in ("let", "data", "import") and tokens[-1] != ".":
        if keyword in ("rule", "value") and tokens[-1] in ("(", ",") and not _is_in_list(tokens):
            names = [name for mark, name in pairwise(tokens) if mark in ("(", ",", "exists", "forall")]
            yield from (Offer(name, name, Category.VARIABLE) for name in names if _is_variable(name, symbols))
        if keyword == "rule":
            yield from (Offer(name, name, Category.VARIABLE) for name in _loop_names(tokens))
        if symbols:
            yield from _concepts(symbols, relations_only=keyword == "acyclic")
            if keyword in ("rule", "value", "learn", "describe"):
                yield from (Offer(n, quoted(n), Category.CHOICE, "choice") for n in symbols.ontology.choice_named)
            if keyword in ("rule", "value"):
                yield from (Offer(n, quoted(n), Category.VALUE, "value") for n in symbols.ontology.values)
        yield from (Offer(word, word) for word in _KEYWORDS.get(keyword, ()))


def _loop_names(tokens: list[str]) -> Iterator[str]:
    """What stands between each `for` and its `in`."""
    for start, token in enumerate(tokens):
        if token == "for" and "in" in tokens[start:]:
            yield from tokens[start + 1 : tokens.index("in", start) : 2]


def _is_in_list(tokens: list[str]) -> bool:
    return tokens.count("[") > tokens.count("]")


def _is_variable(name: str, symbols: Symbols | None) -> bool:
    return quoted(name) == name and not (symbols and name in symbols.ontology.names)


def _concepts(symbols: Symbols, relations_only: bool = False) -> Iterator[Offer]:
    for name, concept in symbols.ontology.by_name.items():
        is_declared = concept.source.file or name == THING  # and is not a stand-in for one that failed
        if is_declared and (concept.parts or not relations_only):
            shown = symbols.ontology.shown(name)
            yield Offer(shown, quoted(shown), Category.CONCEPT, f"({', '.join(concept.parts or ['item'])})")


def _innermost(keyword: str, tokens: list[str]) -> _Bracket:
    """The bracket that is open after the tokens of a value. A `train` statement is one call."""

    def call(builtin: Builtin | None, given: tuple[str, ...]) -> _Bracket:
        key = next((key for key in builtin.parameters if key not in given), None) if builtin else None
        return _Bracket(builtin.parameters[key][0] if builtin and key else ANYTHING, builtin, given)

    stack = [call(REGISTRY.train, ()) if keyword == "train" else _Bracket(_ROLES.get(keyword))]
    for previous, token in pairwise(["", *tokens]):
        top = stack[-1]
        if token == "(":
            stack.append(call(builtin_called(previous, top.kind), ()))
        elif token in ("[", "{"):
            stack.append(_Bracket(Concepts() if token == "{" else top.kind))
        elif token in (")", "]", "}") and stack[1:]:
            stack.pop()
        elif token == "=" and top.builtin:
            kind = top.builtin.parameters.get(previous, (ANYTHING,))[0]
            stack[-1] = _Bracket(kind, top.builtin, (*top.given, previous), is_named=True)
        elif token == "," and top.builtin:
            positional = [key for key in top.builtin.parameters if key not in top.given][: not top.is_named]
            stack[-1] = call(top.builtin, (*top.given, *positional))
            if top.is_named or top.builtin is REGISTRY.train:  # from here on, an argument needs its name
                stack[-1].kind = ANYTHING
    return stack[-1]


def _values(symbols: Symbols | None, bracket: _Bracket) -> Iterator[Offer]:
    kind, builtin = bracket.kind, bracket.builtin
    if builtin and not bracket.is_named and (bracket.given or builtin is not REGISTRY.train):
        for key, (takes, _) in builtin.parameters.items():
            if key not in bracket.given:
                yield Offer(key, f"{key} = ", Category.ARGUMENT, kind_text(takes))
        if kind is ANYTHING:
            return
    if symbols:
        yield from (Offer(name, quoted(name), Category.LET, "let") for name in symbols.lets)
        if kind in (Role.DATA, None):
            yield from (Offer(name, quoted(name), Category.DATA, "data") for name in symbols.data)
        if isinstance(kind, Concepts):
            yield from _concepts(symbols)
    if kind is None or isinstance(kind, Role):
        for name, offered in REGISTRY.named(kind).items():
            yield Offer(name, name, Category.BUILTIN, signature(name, offered))
    elif not isinstance(kind, Concepts):
        truths = ("true", "false") if kind.accepts(True) else ()
        yield from (Offer(word, word) for word in (*kind.words, *truths))
