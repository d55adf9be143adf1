"""Parses text, and turns the parser's failures into messages that say what to write."""

from __future__ import annotations

import re
from dataclasses import replace

from domiknows_lite.language import syntax
from domiknows_lite.language.automaton import Stuck, Token, Unexpected, automaton, pattern_of
from domiknows_lite.language.recovery import STATEMENTS, broken_statement, end_of_statement, starts_statement
from domiknows_lite.language.statements import StatementBuilder
from domiknows_lite.ontology.text import RESERVED_WORDS
from domiknows_lite.util.errors import MOST_COLLECTED, Errors, InputError, Source, did_you_mean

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
_WORD = re.compile(r"\w+(?:-\w+)*|[-<>=!&|]+|\.+|\S")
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
    "where": "if",
}
_OTHER_RANGE = re.compile(r"[0-9]\s*(-|–|…|\.\.\.|\.\.[=<]|:|to\b)\s*-?[0-9]|range\s*\(|:\s*[\[({]\s*-?[0-9]")
_BARE_MEMBER = re.compile(r"\w+=-?[0-9]+(?=\s*[(:,\]])")
_FORMS = {
    "choice": "A choice reads `choice tag: a, b`, `choice digit: 0..9` or `choice breed of dog: collie, poodle`.",
    "value": "A value reads `value total = sum(x: x.price if chosen(x))`.",
    "describe": 'It takes one concept and its meaning: describe work_for "{employee} works for {employer}"',
    "acyclic": "It takes the name of a relation alone: acyclic arc",
}
_LOOP_FORM = "A loop reads `rule for c in [cat, dog]: ...` or `rule for c in tag.*: ...`."


def parse(text: str, file: str) -> list[syntax.Statement]:
    """The statements in `text`, or an error that holds all its syntax errors. `file` names it in messages."""
    statements, errors = parse_leniently(text, file), Errors()
    for statement in statements:
        if isinstance(statement, syntax.Broken):
            errors.add(statement.error)
    errors.raise_all()
    return statements


def parse_leniently(text: str, file: str) -> list[syntax.Statement]:
    """As `parse`, but a statement with a syntax error becomes a `Broken`, and parsing goes on at the next one."""
    builder = StatementBuilder(text + "\n", file)
    statements: list[syntax.Statement] = []
    start = failures = 0
    while start < len(builder.text) and failures < MOST_COLLECTED:
        try:
            for tree in automaton("start").trees(builder.text, start):
                try:
                    statements.append(builder.statement(tree))
                except InputError as error:
                    statements.append(broken_statement(builder.text[tree.first.start : tree.last.start + 1], error))
            break
        except Stuck as failure:
            start, failures = end_of_statement(builder.text, failure.start), failures + 1
            statements.append(broken_statement(builder.text[failure.start : start], _error(failure, builder)))
    return statements


def parse_value(text: str, file: str) -> syntax.Value:
    """One value: a number, text, name, list, table or call. `file` names it in error messages."""
    builder = StatementBuilder(text, file)
    try:
        (tree,) = automaton("setting").trees(text)
    except Stuck as failure:
        raise _error(failure, builder) from None
    return builder.value(tree.children[0])


def _error(failure: Stuck, builder: StatementBuilder) -> InputError:
    return _explain(failure, builder) if isinstance(failure, Unexpected) else builder.too_deep(failure.tokens[-1])


def _left_open(tokens: list[Token], builder: StatementBuilder, line: int, at_end: bool) -> InputError | None:
    """The bracket or comma by which a statement ran on into the next one, or into the end of the file."""
    later = range(tokens[0].line + 1, line + 1) if tokens else ()
    next_statement = next((n for n in later if starts_statement(builder.lines[n - 1])), None)
    if not (at_end or next_statement):
        return None
    before = [token for token in tokens if not next_statement or token.line < next_statement]
    opened: list[Token] = []
    for token in before:
        if token in ("(", "[", "{"):
            opened.append(token)
        elif token in (")", "]", "}") and opened:
            opened.pop()
    if opened:
        return InputError(f"this `{opened[-1]}` is never closed", builder.source(opened[-1]))
    if before and before[-1] == ",":
        return InputError("the statement stops short: nothing follows this comma", builder.source(before[-1]))
    return None


def _explain(error: Unexpected, builder: StatementBuilder) -> InputError:
    line, column, at_end, accepted, tokens = error.line, error.column, error.at_end, error.accepted, error.tokens
    if left_open := _left_open(tokens, builder, line, at_end):
        return left_open
    text = builder.lines[line - 1]
    rest, before = text[column - 1 :], text[: column - 1]
    word = match[0] if (match := _WORD.match(rest)) else ""
    source = Source(builder.file, line, column, text, line, column + len(word))
    if "CONCEPT" in accepted:
        hint = did_you_mean(word, STATEMENTS, f"A statement starts with one of: {', '.join(STATEMENTS)}.")
        if word in ("is-a", "has-a", "and", "or", "->", "with"):
            hint = "A statement goes on to the next line only after a comma or inside brackets."
        return InputError(f"a statement cannot start with `{word}`", source, _LOOP_FORM if word == "for" else hint)
    spellings = _spellings(accepted)
    expected = " or ".join(filter(None, [", ".join(spellings[:-1]), spellings[-1]]))
    if at_end or not word or word == "#":
        return InputError(f"the statement stops short: expected {expected}", source, _form(tokens))
    if word in '"`' and rest.count(word) % 2:
        return InputError(f"this {word} is never closed", replace(source, end_column=len(text) + 1))
    hint = _borrowed_form(word, text, column, tokens) or _hint(word, before, rest, spellings, tokens) or _form(tokens)
    return InputError(f"expected {expected}, not `{word}`", source, hint)


def _borrowed_form(word: str, line: str, column: int, tokens: list[Token]) -> str:
    """The hint for a way of writing that another language, or another statement, would allow."""
    keyword, before = tokens[0] if tokens else "", line[: column - 1]
    if word == "=" and (member := _BARE_MEMBER.search(line)) and member.start() < column <= member.end():
        return f"A number's member goes in backticks: `{member[0]}`"
    if keyword == "choice" and _OTHER_RANGE.search(line):
        return "A range has two dots and no brackets, and holds both its ends: 0..9"
    if keyword == "choice" and word == '"':
        return "A member is a name, and not text. One that is not a Python identifier goes in backticks."
    if keyword == "acyclic" and word == "weight":
        return "`acyclic` is always hard. Only a `rule` takes a weight."
    if keyword not in ("rule", "value"):
        return ""
    if re.search(r"\b(abs|min|max)\s*\([^)]*$", before):
        return "The only functions are `sum` and `count`. For abs(a) <= 1, write a <= 1 and a >= -1."
    if re.search(r"\bcount\s*\([^:()]*$", before):
        return "A count reads `count(x: cat(x))`."
    if re.search(r"\w`?\s*\(\s*$", before) and word[0].isdigit():
        return "An argument is a variable. To pick an item, test an attribute: x.index == 3 -> ..."
    return ""


def _spellings(accepted: set[str]) -> list[str]:
    spellings = {_spelling(terminal) for terminal in accepted}
    if (arithmetic := {"`+`", "`-`", "`*`"}) <= spellings:
        spellings = spellings - arithmetic | {"arithmetic"}
    return sorted(spellings)


def _form(tokens: list[Token]) -> str:
    """How the statement that these tokens start is written."""
    types = [token.type for token in tokens]
    if "_FOR" in types and ":" not in tokens[types.index("_FOR") :]:
        return _LOOP_FORM
    if "sum" in tokens and tokens[0] in ("rule", "value"):
        return "A sum reads `sum(x: x.price if chosen(x))`."
    return _FORMS.get(tokens[0], "") if tokens else ""


def _hint(word: str, before: str, rest: str, spellings: list[str], tokens: list[Token]) -> str:
    keywords = [spelling.strip("`") for spelling in spellings if re.fullmatch(r"`[a-z-]+`", spelling)]
    in_formula = bool(tokens) and (tokens[0] == "rule" or (tokens[0] == "value" and "=" in tokens[:3]))
    if word in RESERVED_WORDS and "a name" in spellings:
        return f"As a name, {word} goes in backticks: `{word}`."
    if word in "'“”‘’":
        return 'Text goes in straight double quotes: "like this".'
    if in_formula and word in ("/", "%", "^"):
        return "A term has only `+`, `-` and `*`. In place of a division, multiply the other side."
    if in_formula and word in ("<", "<=", ">", ">=", "==") and any(token.type == "COMPARE" for token in tokens):
        return "Comparisons do not chain. Join two with `and`."
    if in_formula and word == "if":
        return "Only a `sum` takes `if`. Elsewhere, write `and` or `->`."
    if word in _OTHER_SPELLINGS and in_formula and _form(tokens) != _LOOP_FORM:
        return f"Write `{_OTHER_SPELLINGS[word]}`."
    if near := did_you_mean(word, keywords) or did_you_mean("-".join(rest.split()[:2]), keywords):
        return near
    if _form(tokens) == _LOOP_FORM or tokens[-3:-1] == ["sum", "("]:
        return ""
    if (word[0] in "-./:" and before[-1:].isalnum() and rest[1:2].isalnum()) or (
        word[0].isdigit() and "a name" in spellings
    ):
        return "A name that is not a Python identifier goes in backticks, as in `Work-For`."
    return "Is a comma missing?" if "`,`" in spellings and word[0].isalnum() else ""


def _spelling(terminal: str) -> str:
    if terminal in _TERMINAL_WORDS:
        return _TERMINAL_WORDS[terminal]
    return "`{}`".format(pattern_of(terminal).removesuffix(r"\b"))
