"""Runs the Lark parser, and turns its failures into messages that say what to write."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache

from lark import Lark, Token, Tree
from lark.exceptions import UnexpectedCharacters, UnexpectedInput, UnexpectedToken
from lark.lark import PostLex

from domiknows_lite.language import syntax
from domiknows_lite.language.statements import StatementBuilder
from domiknows_lite.ontology.model import MAX_NESTING
from domiknows_lite.ontology.text import RESERVED_WORDS
from domiknows_lite.util.errors import InputError, Source, did_you_mean
from domiknows_lite.util.files import bundled_root

_STATEMENTS = (
    "import",
    "concept",
    "disjoint",
    "partition",
    "choice",
    "acyclic",
    "rule",
    "value",
    "let",
    "data",
    "learn",
    "infer",
    "train",
)
_TERMINAL_WORDS = {
    "NAME": "a name",
    "QUOTED": "a name",
    "NUMBER": "a number",
    "STRING": 'text in "quotes"',
    "COMPARE": "a comparison",
    "_FOR": "`for`",
    "NL": "the end of the line",
    "$END": "the end",
}
_WORD = re.compile(r"\w+(?:-\w+)*|[-<>=!&|]+|\S")
_OTHER_SPELLINGS = {
    "=>": "->",
    "<=>": "<->",
    "&": "and",
    "&&": "and",
    "|": "or",
    "||": "or",
    "!": "not",
    "~": "not",
    "=": "==",
    "implies": "->",
}


class _LineJoiner(PostLex):
    """Lets a statement go on after a comma or inside brackets."""

    always_accept = ("NL",)

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        depth, last = 0, ""
        for token in stream:
            if token.type == "NL" and (depth or last == ","):
                continue
            depth += (token in ("(", "[", "{")) - (token in (")", "]", "}"))
            last = token
            yield token


@cache
def _parser() -> Lark:
    grammar = (bundled_root() / "grammar" / "kb.lark").read_text(encoding="utf-8")
    return Lark(grammar, parser="lalr", start=["start", "setting"], postlex=_LineJoiner())


def parse(text: str, file: str) -> list[syntax.Statement]:
    """The statements in `text`. `file` names it in error messages."""
    builder = StatementBuilder(text + "\n", file)
    return [builder.statement(tree) for tree in _tree(builder, "start").children if isinstance(tree, Tree)]


def parse_value(text: str, file: str) -> syntax.Value:
    """One value: a number, text, name, list, table or call. `file` names it in error messages."""
    builder = StatementBuilder(text, file)
    return builder.value(_tree(builder, "setting").children[0])


def _tree(builder: StatementBuilder, start: str) -> Tree:
    parser = _parser().parse_interactive(builder.text, start)
    opened: list[Token] = []
    try:
        token = None
        for token in parser.iter_parse():
            if token in ("(", "[", "{"):
                opened.append(token)
            elif token in (")", "]", "}") and opened:
                opened.pop()
            if len(parser.parser_state.state_stack) > 20 * MAX_NESTING:
                raise builder.too_deep(token)
        return parser.feed_eof(token)
    except UnexpectedInput as error:
        raise _explain(error, builder, parser.accepts(), opened) from None


def _explain(error: UnexpectedInput, builder: StatementBuilder, accepted: set[str], opened: list[Token]) -> InputError:
    at_end = isinstance(error, UnexpectedToken) and error.token.type == "$END"
    line = max(error.line, 1)
    source = Source(builder.file, line, max(error.column, 1), builder.lines[line - 1])
    rest, before = source.text[source.column - 1 :], source.text[: source.column - 1]
    word = match[0] if (match := _WORD.match(rest)) else ""
    starts_line = not before.strip()
    if opened and (at_end or (starts_line and opened[-1].line != line and word in _STATEMENTS)):
        return InputError(f"this `{opened[-1]}` is never closed", builder.source(opened[-1]))
    if "CONCEPT" in accepted:
        hint = did_you_mean(word, _STATEMENTS, f"A statement starts with one of: {', '.join(_STATEMENTS)}.")
        if word in ("is-a", "has-a", "and", "or", "->", "with"):
            hint = "A statement goes on to the next line only after a comma or inside brackets."
        return InputError(f"a statement cannot start with `{word}`", source, hint)
    spellings = sorted({_spelling(terminal) for terminal in accepted})
    expected = " or ".join(filter(None, [", ".join(spellings[:-1]), spellings[-1]]))
    if at_end or not word or word == "#":
        return InputError(f"the statement stops short: expected {expected}", source)
    if isinstance(error, UnexpectedCharacters | UnexpectedToken) and word in '"`' and rest.count(word) % 2:
        return InputError(f"this {word} is never closed", source)
    return InputError(f"expected {expected}, not `{word}`", source, _hint(word, before, rest, spellings))


def _hint(word: str, before: str, rest: str, spellings: list[str]) -> str:
    keywords = [spelling.strip("`") for spelling in spellings if re.fullmatch(r"`[a-z-]+`", spelling)]
    if word in RESERVED_WORDS and "a name" in spellings:
        return f"As a name, {word} goes in backticks: `{word}`."
    if word in "'“”‘’":
        return 'Text goes in straight double quotes: "like this".'
    if word in _OTHER_SPELLINGS and before.lstrip().startswith("rule"):
        return f"Write `{_OTHER_SPELLINGS[word]}`."
    if near := did_you_mean(word, keywords) or did_you_mean("-".join(rest.split()[:2]), keywords):
        return near
    if (word[0] in "-./:" and before[-1:].isalnum()) or (word[0].isdigit() and "a name" in spellings):
        return "A name that is not a Python identifier goes in backticks, as in `Work-For`."
    return "Is a comma missing?" if "`,`" in spellings and word[0].isalnum() else ""


def _spelling(terminal: str) -> str:
    if terminal in _TERMINAL_WORDS:
        return _TERMINAL_WORDS[terminal]
    return "`{}`".format(_parser().get_terminal(terminal).pattern.value.removesuffix(r"\b"))
