"""Runs the LALR table that Lark makes of the grammar, and gives a tree for each statement as it ends.

Lark's own lexer, parser and tree builder pass each token through a dozen calls, which was most of the time that a
large file took to load.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from lark import Lark
from lark.grammar import Rule

from domiknows_lite.ontology.model import MAX_NESTING
from domiknows_lite.util.files import bundled_root

END = "$END"
_MOST_STATES = 20 * MAX_NESTING
_BRACKETS = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}


class Token(str):
    """`type` is the name of its terminal, and `start` its offset in the text. No token runs over two lines."""

    __slots__ = ("column", "line", "start", "type")
    type: str
    start: int
    line: int
    column: int


class Tree:
    """`data` names the rule. `first` and `last` are the tokens at its ends, which `children` may leave out."""

    __slots__ = ("children", "data", "first", "last")

    def __init__(self, data: str, children: list[Any], first: Token, last: Token) -> None:
        self.data, self.children, self.first, self.last = data, children, first, last


class Stuck(Exception):
    """The statement whose line starts at the offset `start` has these `tokens`, and cannot go on."""

    def __init__(self, start: int, tokens: list[Token]) -> None:
        self.start, self.tokens = start, tokens


class TooDeep(Stuck):
    """The last of the tokens is nested too deep."""


class Unexpected(Stuck):
    """What stands at `line` and `column` is none of the `accepted` terminals. At the end, that is the last token."""

    def __init__(
        self, start: int, tokens: list[Token], accepted: set[str], place: tuple[int, int], at_end: bool
    ) -> None:
        super().__init__(start, tokens)
        self.accepted, (self.line, self.column), self.at_end = accepted, place, at_end


@dataclass(frozen=True, slots=True)
class _Reduction:
    origin: str
    size: int
    picks: tuple[tuple[int, bool], ...] | None
    """Each child's place from the top of the stack (0 if it is absent), and whether it is a list to splice in.

    None for a rule that only hands on its one symbol.
    """
    data: str
    """The name of its tree. It is empty for a `_rule`, which makes a list."""
    unwraps: bool
    """Whether an only child stands for it, as in a `?rule`."""


def _reduction(rule: Rule) -> _Reduction:
    origin, size = str(rule.origin.name), len(rule.expansion)
    symbols, picks = enumerate(rule.expansion, -size), []
    for is_absent in rule.options.empty_indices or [False] * size:
        if is_absent:
            picks.append((0, False))
            continue
        place, symbol = next(symbols)
        if not getattr(symbol, "filter_out", False):
            picks.append((place, not symbol.is_term and symbol.name.startswith("_")))
    unwraps = rule.options.expand1 and not rule.alias
    data = "" if origin.startswith("_") else str(rule.alias or origin)
    hands_on = unwraps and size == 1 and picks == [(-1, False)]
    return _Reduction(origin, size, None if hands_on else tuple(picks), data, unwraps)


class _Scanners(dict[int, Any]):
    """By state, the `match` of a pattern with a group for each terminal that may come next.

    So a keyword is one only where it can stand. A pattern is compiled when its state is first met.
    """

    def __init__(self, lark: Lark, actions: dict[int, dict[str, Any]]) -> None:
        self._actions = actions
        self._ignored = "|".join(lark.get_terminal(name).pattern.to_regexp() for name in lark.ignore_tokens)
        self._terminals = sorted(
            lark.terminals, key=lambda t: (-t.priority, -t.pattern.max_width, -len(t.pattern.value), t.name)
        )

    def __missing__(self, state: int) -> Any:
        possible = (t for t in self._terminals if t.name in self._actions[state] or t.name == "NL")
        groups = "|".join(f"(?P<{terminal.name}>{terminal.pattern.to_regexp()})" for terminal in possible)
        self[state] = re.compile(f"(?:{self._ignored})*+(?:{groups})?").match
        return self[state]


class Automaton:
    """The parser of one of the grammar's goals: `start` for statements, or `setting` for one value."""

    def __init__(self, goal: str) -> None:
        table = _lark().parse_interactive("", goal).parser_state.parse_conf
        reduction = cache(_reduction)
        self._actions: dict[int, dict[str, Any]] = {
            state: {str(symbol): to if isinstance(to, int) else reduction(to) for symbol, (_, to) in row.items()}
            for state, row in table.states.items()
        }
        """By state and symbol, the next state or a `_Reduction`."""
        self._initial, self._final, self._by_line = table.start_state, table.end_state, goal == "start"
        self._scanners = _Scanners(_lark(), self._actions)

    def trees(self, text: str, start: int = 0) -> Iterator[Tree]:
        """Of each statement from the line at offset `start`, or of the one value. Raises `Stuck` at an error."""
        actions, scanners, by_line = self._actions, self._scanners, self._by_line
        position, line, line_start, depth = start, text.count("\n", 0, start) + 1, start, 0
        # Beside each state but the first lie the value of the symbol that led to it, and that symbol's first token.
        states = [self._initial]
        values: list[Any] = []
        firsts: list[Token] = []
        tokens: list[Token] = []
        while True:
            found = scanners[states[-1]](text, position)
            kind, position = found.lastgroup, found.end()
            token = Token(found[kind] if kind else "")
            token.start = offset = position - len(token)
            token.type, token.line, token.column = kind, line, offset - line_start + 1
            if kind == "NL":
                line, line_start = line + 1, position
                if by_line and not tokens:
                    start = position
                    continue
                if depth or (tokens and tokens[-1] == ","):  # the statement goes on
                    continue
            elif kind is None:
                if position < len(text):
                    raise self._unexpected(start, tokens, states, token)
                if by_line and not tokens:
                    return
                kind = token.type = END
            elif token in _BRACKETS:
                depth += _BRACKETS[token]
            if len(states) > _MOST_STATES and kind != END:
                raise TooDeep(start, [*tokens, token])
            while type(action := actions[states[-1]].get(kind)) is not int:
                if action is None:
                    raise self._unexpected(start, tokens, states, token)
                if action.picks is None:
                    states[-1] = actions[states[-2]][action.origin]
                    continue
                origin, size = action.origin, action.size
                value = _built(action, values, firsts[-size] if size else token, tokens[-1])
                if size:
                    values[-size] = value
                    if size > 1:
                        del states[1 - size :], values[1 - size :], firsts[1 - size :]
                    states[-1] = actions[states[-2]][origin]
                else:
                    states.append(actions[states[-1]][origin])
                    values.append(value)
                    firsts.append(token)
                if states[-1] == self._final:
                    yield value
                    return
            values.append(token)
            if kind == "NL":  # whatever follows, the stack now holds one whole statement
                yield _built(actions[action][END], values, tokens[0], token)
                start, states, values, firsts, tokens = position, [self._initial], [], [], []
            else:
                states.append(action)
                firsts.append(token)
                tokens.append(token)

    def _unexpected(self, start: int, tokens: list[Token], states: list[int], token: Token) -> Unexpected:
        terminals = (symbol for symbol in self._actions[states[-1]] if symbol.isupper())
        accepted = {terminal for terminal in terminals if self._accepts(states.copy(), terminal)}
        place = token.line, token.column
        if at_end := token.type == END:
            place = (tokens[-1].line, tokens[-1].column) if tokens else (1, 1)
        return Unexpected(start, tokens, accepted, place, at_end)

    def _accepts(self, states: list[int], terminal: str) -> bool:
        """An LALR state may reduce on a terminal, and refuse it only afterwards."""
        while isinstance(action := self._actions[states[-1]].get(terminal), _Reduction):
            del states[len(states) - action.size :]
            states.append(self._actions[states[-1]][action.origin])
            if states[-1] == self._final:
                return True
        return action is not None


def _built(reduction: _Reduction, values: list[Any], first: Token, last: Token) -> Any:
    children: list[Any] = []
    for place, is_spliced in reduction.picks or ():
        if not is_spliced:
            children.append(values[place] if place else None)
        elif children:
            children += values[place]
        else:  # a copy would make a long list quadratic
            children = values[place]
    if not reduction.data:
        return children
    return children[0] if reduction.unwraps and len(children) == 1 else Tree(reduction.data, children, first, last)


@cache
def _lark() -> Lark:
    grammar = (bundled_root() / "grammar" / "kb.lark").read_text(encoding="utf-8")
    return Lark(grammar, parser="lalr", lexer="basic", start=["start", "setting"])


@cache
def automaton(goal: str) -> Automaton:
    return Automaton(goal)


def pattern_of(terminal: str) -> str:
    return _lark().get_terminal(terminal).pattern.value
