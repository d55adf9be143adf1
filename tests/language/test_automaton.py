"""The automaton against Lark's own parser, on the same grammar."""

import random
import re

import lark
import pytest

from domiknows_lite.language.automaton import Token, Tree, Unexpected, automaton
from domiknows_lite.util.files import bundled_root

ROOT = bundled_root()
LARK = lark.Lark((ROOT / "grammar" / "kb.lark").read_text(encoding="utf-8"), parser="lalr", propagate_positions=True)
FILES = sorted([*(ROOT / "programs").rglob("*.kb"), *(ROOT / "ontologies").rglob("*.kb")])
LINES = sorted({line for path in FILES for line in path.read_text(encoding="utf-8").splitlines() if line[:1].isalpha()})


def plain(node):
    if isinstance(node, Tree):
        return node.data, node.first.start, node.last.start + len(node.last), [plain(child) for child in node.children]
    if isinstance(node, lark.Tree):
        return node.data, node.meta.start_pos, node.meta.end_pos, [plain(child) for child in node.children]
    return node and (node.type, str(node), node.line, node.column)


def by_lark(text):
    """The trees, or where it fails and what it would have accepted."""
    parser = LARK.parse_interactive(text)
    try:
        parser.exhaust_lexer()
        return [plain(child) for child in parser.feed_eof().children if isinstance(child, lark.Tree)]
    except lark.UnexpectedInput as error:
        return error.column, parser.accepts()


def by_automaton(text):
    try:
        return [plain(tree) for tree in automaton("start").trees(text)]
    except Unexpected as error:
        return error.column, error.accepted


def test_the_trees_and_the_failures_are_those_of_lark():
    draw, compared = random.Random(0), 0
    for line in LINES:
        words = re.findall(r"\s+|\w+|.", line)
        spoilt = words.copy()
        spoilt[draw.randrange(len(words))] = draw.choice(["", "$", " not ", " for ", *words])
        for text in (line + "\n", "".join(spoilt) + "\n"):
            expected = by_lark(text)
            if isinstance(expected, list) or expected[0] < len(text):  # Lark joins no lines
                assert by_automaton(text) == expected, text
                compared += 1
    assert compared > 100


def test_a_statement_goes_on_after_a_comma_and_inside_brackets():
    first, second = automaton("start").trees("# pets\n\nconcept a, # cats\n\n  b\nrule (a(x)\n  -> b(x))\n")
    names = first.children[1].children
    assert all(isinstance(name, Token) for name in names)
    assert [(name, name.line, name.column) for name in names] == [("a", 3, 9), ("b", 5, 3)]
    assert (second.first.line, second.last.line) == (6, 7)


def test_the_statements_before_an_error_are_given():
    trees = automaton("start").trees("concept a\n\nconcept b c\n")
    assert next(trees).data == "concept"
    with pytest.raises(Unexpected) as caught:
        next(trees)
    assert (caught.value.start, caught.value.line, caught.value.tokens) == (11, 3, ["concept", "b"])
