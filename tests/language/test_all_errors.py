"""Every error of a file is reported at once, and none only because of another."""

import json
import pickle
import random
from pathlib import Path

import pytest
from support import ROOT, ontology_of

import domiknows_lite as dk
from domiknows_lite.language.recovery import rough_tokens
from domiknows_lite.lsp.project import Project
from domiknows_lite.ontology.text import ontology_text
from domiknows_lite.runs.programs import check_file
from domiknows_lite.util.errors import InputError, did_you_mean

HEAD = "concept cat, dog\nconcept r has-a a: thing, b: thing\nchoice digit: 0..9\nchoice tag: O, `B-P`\n"


def errors_of(text):
    return check_file(Path("a.kb"), text=text).errors.in_order()


def underlined(error):
    source = error.source
    return source.text[source.column - 1 : source.end_column - 1]


def test_check_prints_errors_of_every_kind_in_order_and_underlined(cli):
    Path("a.kb").write_text(
        "learn cat with mlp(hiden = 3, dropout = 7)\nconcept cat, dog\nrule cta(x) -> dog(x, y)\nconcept big small\n"
        "rule not x.n + 1\n"
    )
    done = cli("check", "a.kb")
    assert done.status == 2
    assert [[line.strip() for line in block.splitlines()][::2] for block in done.err.split("\n\n")] == [
        ["a.kb:1:20: `mlp` has no argument `hiden`", "^^^^^"],
        ["a.kb:1:41: `dropout` takes a number from 0 up to, but not, 1", "^"],
        ["a.kb:3:6: `cta` is not a declared concept", "^^^"],
        ["a.kb:3:16: `dog` takes 1 variable, not 2", "^^^"],
        ["a.kb:4:13: expected `,`, `has-a`, `is-a` or the end of the line, not `small`", "^^^^^"],
        ["a.kb:5:10: this is a term, and a formula that is true or false is needed here", "^^^^^^^"],
    ]
    assert "    rule not x.n + 1\n             ^^^^^^^\n" in done.err


def test_the_api_raises_one_error_that_holds_the_rest():
    with pytest.raises(InputError) as caught:
        dk.parse_ontology("rule a(x)\nconcept ?\ndisjoint b, c")
    for error in (caught.value, pickle.loads(pickle.dumps(caught.value))):
        assert (error.source.line, error.message) == (1, "`a` is not a declared concept")
        assert [underlined(other) for other in error.others] == ["?", "b", "c"]


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("concept a b\nrule a(x) -> b(x)\nlearn a with mlp", "b"),
        ("concpt a, b\ndisjoint a, b", "concpt"),
        ("concept Work-For\nrule `Work-For`(x, y)", "-"),
        ("concept s has-a p cat\nconcept t is-a s\ndisjoint r, t\nacyclic t\nrule t(x, y)", "cat"),
        (
            "concept s is-a rr\nconcept t is-a s\nrule for c in [t]: c(x, y)\nlearn t with mlp(candidates = listed)",
            "rr",
        ),
        ("concept s has-a p: cat, p: dog\nrule s(x, y)", "p"),
        ("concept a b is-a cat\nrule for c in cat.*: c(x)\nlearn cat.* with mlp", "b"),
        ("choice n: 0-9\nrule n(x) == 3 or `n=3`(x)\nlearn n with mlp", "-"),
        ("choice n of rr: a, b\nrule n(x, y) == n(y, x) or a(x, y)", "rr"),
        ("value v = sum(x: \nrule v <= 3\nvalue w = v + 1", "("),
        ("value v = cat(x)\nrule v <= 3", "cat(x)"),
        ('import "gone.kb"\nconcept q is-a p\nrule p(x, y) -> q(x, y)\nlearn p.* with mlp', '"gone.kb"'),
        ("import gone\nrule p(x)", "gone"),
        ("let e = embedding(\nlearn cat with mlp(e)", "("),
        ("let e = embeding\nlearn cat with mlp(e)\nlearn dog with mlp([e, e])", "embeding"),
        ('data train = jsonl("a" "b")\nlearn cat with mlp\ntrain with nll', '"'),
        ('data train = jsnl("a")\nlearn cat with mlp\ntrain with nll', "jsnl"),
        ('data train = jsonl(pth = "a")', "pth"),
        ("concept a,\nconcept b\nrule a(x) -> b(x)", ","),
        ("rule cat(x) and\n  dog(x) and\n  cat(y)", ""),
        ("rule cat(x)\n  and dog(x)\n  and cat(y)", "and"),
        ("train with nll ?,\n  data = few,\n  epochs = 3", "?"),
    ],
    ids=lambda value: value[:24],
)
def test_one_mistake_gives_one_error_and_hides_no_other(text, first):
    assert [underlined(error) for error in errors_of(f"{HEAD}{text}\nrule digit(x, y) == 1")] == [first, "digit"]


def test_errors_of_imports_and_of_the_whole_program_come_too(tmp_path):
    (tmp_path / "b.kb").write_text("concept a, b\ndisjoint a b")
    (tmp_path / "a.kb").write_text('import "b.kb"\nlearn a with mlp\ntrain with nll\nrule c(x)')
    errors = check_file(tmp_path / "a.kb").errors.in_order()
    assert [(Path(e.source.file).name, underlined(e)) for e in errors] == [
        ("b.kb", "b"),
        ("a.kb", "train with nll"),
        ("a.kb", "c"),
    ]


@pytest.mark.parametrize(("size", "last"), [(21, "and 1 more error"), (500, "and at least 80 more errors")])
@pytest.mark.parametrize("line", ["concept ?", "rule unknown(x)", "learn * with nothing"])
def test_twenty_errors_are_printed(cli, size, last, line):
    Path("a.kb").write_text("concept a\n" + f"{line}\n" * size)
    blocks = cli("check", "a.kb").err.strip().split("\n\n")
    assert (len(blocks), blocks[-1]) == (21, last)


def test_a_failing_let_is_bound_once():
    lets = "".join(f"let e{n} = [e{n + 1}, e{n + 1}]\n" for n in range(40))
    (error,) = errors_of(f"concept a\n{lets}let e40 = nothing\nlearn a with mlp(e0)")
    assert underlined(error) == "nothing"


@pytest.mark.parametrize("seed", range(30))
def test_a_damaged_program_never_gives_a_traceback(seed):
    rng = random.Random(seed)
    rules = "rule for c in tag.*: c(x) -> sum(y: digit(y) if r(x, y)) <= v\nvalue v = 2 * count(x: O(x))\nacyclic r\n"
    lines = [
        rough_tokens(line) for line in (HEAD + rules + (ROOT / "programs/conll04_spans.kb").read_text()).splitlines()
    ]
    for tokens in rng.sample([tokens for tokens in lines if tokens], 4):
        tokens[rng.randrange(len(tokens))] = rng.choice(
            ["", "(", "]", ",", '"', "`", "\n", "digit", "r", "😀", "é", "1"]
        )
    text = "\n".join(" ".join(tokens).replace(". .", "..") for tokens in lines)
    places = [(error.source.line, error.source.column) for error in errors_of(text)]
    assert places and places == sorted(set(places))


def test_the_nearest_of_many_names_is_found():
    names = [f"concept_{n}" for n in range(3000)] + ["organization", "cat"]
    assert did_you_mean("organisation", names) == "Did you mean `organization`?"
    assert did_you_mean("cats", names) == "Did you mean `cat`?"
    assert did_you_mean("concpt_1234", names) == "Did you mean `concept_1234`?"


@pytest.mark.parametrize(
    ("line", "span", "says"),
    [
        ("rule x.n + 1", "x.n + 1", "Compare it with something"),
        ("rule sum(x: price(x)) <= 3", "price", "For an attribute write x.price"),
        ("rule sum(x: cat(x)) <= 3", "cat(x)", "write count(x: ...)"),
        ("rule sum(x.p) <= 3", ".", "A sum reads"),
        ("rule sum(x: x.p where cat(x)) <= 3", "where", "Write `if`"),
        ("rule count(x: x.p if cat(x)) <= 3", "if", "Only a `sum` takes `if`"),
        ("rule 1 <= digit(x) < 3", "<", "do not chain"),
        ("rule digit(x) / 2 == 1", "/", "multiply the other side"),
        ("rule digit(x)", "digit(x)", "as in `digit=0`(x)"),
        ("rule digit == 3", "digit", "Write digit(x)"),
        ('rule tag(x) == "B-P"', '"B-P"', "write `B-P`(x)"),
        ("rule digit(x) * digit(y) == 3", "digit(y)", "at most one side"),
        ("choice d: 0-9", "-", "two dots"),
        ("choice d: 0...9", ".9", "two dots"),
        ("choice d: [0..9]", "[", "no brackets"),
        ("choice d: 9..0", "9..0", "smaller number"),
        ("choice d: 0..1e15", "0..1e15", "50,000 concepts"),
        ("choice d = a, b", "=", "A choice reads"),
        ("choice cat: a, b", "cat", "choice NAME of cat"),
        ("choice digit: a, b", "digit", "already defined"),
        ("choice d: O, b", "O", "a member of `tag` already"),
        ("concept c is-a tag", "tag", "is a choice, and a concept is needed"),
        ("value v = v + 1", "v", "in terms of itself"),
        ("value v = digit(x)", "x", "Sum over it"),
        ("acyclic r(x, y)", "(", "relation alone"),
        ("rule for c in tag: c(x)", ":", "A loop reads"),
        ("rule for c in cat, dog: c(x)", ",", "A loop reads"),
        ("rule " + "".join(f"for c{n} in digit.*: " for n in range(6)) + "c0(x)", None, "1,000,000 rules"),
        ("rule " + "sum(x: " * 60 + "1" + ")" * 60 + " == 1", None, "nested more than 50 deep"),
        ("rule " + "-" * 5000 + "x.n == 1", None, "nested more than 50 deep"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_careless_statement_is_told_what_to_write(line, span, says):
    (error,) = errors_of(HEAD + line)
    assert says in str(error)
    assert span in (None, underlined(error))


@pytest.mark.parametrize("word", ["choice", "value", "sum", "of", "in", "if", "for", "example", "acyclic"])
def test_a_contextual_keyword_is_still_a_name(word):
    template = """concept W, other
        concept below is-a W
        concept link has-a W: W | other, b: W
        disjoint W, other
        partition W: left, right
        rule W: W(x) -> other(x)
        rule W(W) and other(y) -> W.W < y.W + 1 or W == y weight 2
        rule W < y -> exists z: link(W, z) and link(z, y) or count(W: W(W)) <= 1
        rule link(x, W) -> x != W weight 1
        let W = embedding()
        learn W, W.* with mlp(W)"""
    plain, checked = (check_file(Path("a.kb"), text=template.replace("W", name)) for name in ("PLAIN", word))
    assert not checked.errors, checked.errors.in_order()[0]
    text = ontology_text(checked.file.ontology)
    assert text == ontology_text(plain.file.ontology).replace("PLAIN", word)
    assert checked.plan.outline() == plain.plan.outline().replace("PLAIN", word)
    assert ontology_text(ontology_of(text)) == text


def test_check_counts_and_lists_the_new_statements(cli):
    Path("a.kb").write_text(HEAD + "value total = sum(x: digit(x))\nacyclic r")
    assert cli("check", "a.kb").out.endswith("0 rules, 2 choices, 1 value, 1 acyclic\n")
    report = json.loads(cli("check", "a.kb", "--json").out)
    assert report["choices"][1] == {"name": "tag", "of": "thing", "members": ["O", "B-P"], "numbers": None}
    assert (report["values"], report["acyclic"]) == ({"total": "sum(x: digit(x))"}, ["r"])
    Path("a.kb").write_text("concept a")
    assert cli("check", "a.kb").out.endswith("0 rules\n")


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(10))
def test_a_cached_check_agrees_with_a_fresh_one_after_any_edits(tmp_path, seed):
    (tmp_path / "base.kb").write_text("concept a is-a p\nconcept b is-a a\ndisjoint a, q\nconcept r has-a x: a, y: q")
    lines = ["concept p", "concept q", "concept p has-a one: thing, two: thing", "concept q is-a p", "concept p q"]
    lines += [
        "choice p: c, d",
        "concept q is-a nothing",
        "rule b(x) -> q(x)",
        "concept r has-a y: p, x: p",
        "concept p, q",
    ]
    project, path, rng = Project(), tmp_path.resolve() / "a.kb", random.Random(seed)
    for _ in range(25):
        project.buffers[path] = text = "\n".join(['import "base.kb"', *rng.sample(lines, rng.randint(0, 3))])
        cached, fresh = project.check(path), check_file(path, text=text)
        assert list(map(str, cached.errors.in_order())) == list(map(str, fresh.errors.in_order()))
        assert cached.file.ontology == fresh.file.ontology
