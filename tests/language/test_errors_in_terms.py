"""What is said of mistakes in choices, terms, values, loops and `acyclic`, and in the records that use them."""

from pathlib import Path

import pytest
from support import infer

from domiknows_lite.runs.programs import check_file
from domiknows_lite.util.errors import InputError

HEAD = """concept cat, dog
concept arc has-a head: thing, dependent: thing
choice digit: 0..2
choice tag: O, B, I
value total = sum(x: x.place * digit(x))
"""


@pytest.mark.parametrize(
    ("line", "span", "says"),
    [
        ("choice c: 9..0", "9..0", "from its smaller number"),
        ("choice c: 0..1000000000", "0..1000000000", "50,000 concepts"),
        ("choice c: 0.5..3", "0.5", "numbers are whole"),
        ("choice c: 0..3, 2", "2", "`c=2` is named twice"),
        ("choice c: 1, a", "a", "not both"),
        ("choice c: 0-9", "-", "two dots"),
        ('choice c: "a", "b"', '"', "a name, and not text"),
        ("choice c a, b", "a", "A choice reads"),
        ("choice c of tag: a, b", "tag", "`tag` is a choice"),
        ("choice c of digit=1: a, b", "=", "backticks: `digit=1`"),
        ("choice c: O, a", "O", "a member of `tag` already"),
        ("choice cat: a, b", "cat", "choice NAME of cat"),
        ("rule digit=1(x)", "=", "backticks: `digit=1`"),
        ("rule digit(x)=1", "=", "Write `==`."),
        ("rule `digit=12`(x)", "`digit=12`", "Its members are `digit=0`, `digit=1` and `digit=2`."),
        ("rule digit(x)", "digit(x)", "Compare it, or use a member"),
        ("rule digit(0) == 1", "0", "An argument is a variable"),
        ("rule digit(x) / 2 == 1", "/", "multiply the other side"),
        ("rule 0 < digit(x) < 2", "<", "do not chain"),
        ("rule abs(digit(x) - digit(y)) <= 1", "(", "The only functions are"),
        ("rule max(x: digit(x)) <= 1", "max", "cannot range over variables"),
        ("rule digit(x) * digit(y) == 4", "digit(y)", "at most one side"),
        ("rule tag(x) == B", "B", "write B(x)"),
        ("rule tag(x) < digit(y)", "tag(x)", "a choice among names"),
        ("rule sum(x: cat(x)) <= 1", "cat(x)", "a number is needed"),
        ("rule sum(x.price) <= 1", ".", "A sum reads"),
        ("rule sum(x: x.price where cat(x)) <= 1", "where", "Write `if`."),
        ("rule count(cat) <= 1", ")", "A count reads"),
        ("rule count(x: cat(x) if dog(x)) <= 1", "if", "Only a `sum`"),
        ("rule count(x: cat(x)) <= budget", "budget", "example.budget"),
        ("rule totl == 3", "totl", "Did you mean `total`?"),
        ("rule total(x) == 3", "total", "Write total alone."),
        ("value v = digit(x)", "x", "Sum over it"),
        ("value v = v + 1", "v", "in terms of itself"),
        ("value total = 3", "total", "already defined, at a.kb:5"),
        ("learn total with mlp", "total", "`total` is a value"),
        ("rule for c in tag: c(x)", ":", "tag.*"),
        ("rule for c in cat.*: c(x)", "cat", "no concept below"),
        ("rule for c in []: c(x)", "[]", "empty"),
        ("rule for c in [cat, dgo]: c(x)", "dgo", "Did you mean `dog`?"),
        ("rule for c in [cat, arc]: c(x)", "c", "`arc` takes 2 variables"),
        ("rule for a, b in [[cat, dog], [cat]]: a(x) -> b(x)", "[cat]", "2 names"),
        ("acyclic cat", "cat", "a relation of two parts"),
        ("acyclic arc weight 2", "weight", "always hard"),
        ("rule acyclic(arc)", "acyclic", "on a line of its own: acyclic arc"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_is_underlined_once_with_its_remedy(line, span, says):
    with pytest.raises(InputError) as caught:
        check_file(Path("a.kb"), text=HEAD + line).errors.raise_all()
    source = caught.value.source
    assert (source.line, line[source.column - 1 : source.end_column - 1]) == (6, span)
    assert says in str(caught.value) and not caught.value.others


@pytest.mark.parametrize(
    ("item", "example", "says"),
    [
        ({"scores": {"digit": [0.5, 0.5]}}, {}, "a list of 3 scores"),
        ({"scores": {"digit": [-1, 2, 0]}}, {}, "apply a softmax"),
        ({"scores": {"cat": -1}}, {}, "apply a sigmoid"),
        ({"scores": {"1": 0.5}}, {}, "is written `digit=1`"),
        ({"scores": {"digit=7": 0.5}}, {}, "Its members are `digit=0`"),
        ({"known": {"digit": 1}}, {}, "Name one of its members"),
        ({"known": {"total": 1}}, {}, "It goes on the example"),
        ({"place": "10"}, {}, "which is text"),
        ({"place": 2**53}, {}, "may pass 2^53"),
        ({}, {"known": {"totl": 1}}, "Did you mean `total`?"),
        ({}, {"known": {"total": "1"}}, "not a number"),
        ({}, {"known": {"total": True}}, "not a number"),
    ],
    ids=str,
)
def test_a_bad_record_is_refused_at_its_line(item, example, says):
    good = {"id": 0, "place": 1}
    with pytest.raises(InputError) as caught:
        infer(HEAD, [{"items": [good]}, {"items": [good | item]} | example])
    assert str(caught.value).startswith("test.jsonl:2") and says in str(caught.value)


def test_the_first_example_without_a_field_is_named_whatever_its_batch(caplog):
    items = [{"id": 0, "place": 1}]
    infer(HEAD + "rule total <= example.limit", [{"items": items, "limit": 1}, {"items": items, "limt": 1}])
    assert "test.jsonl:2: the example has no `limit`" in caplog.text and "Did you mean `limt`?" in caplog.text
