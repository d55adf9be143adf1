import random

import pytest
from random_problems import random_ontology
from support import ontology_of

from domiknows_lite.language.loading import load_file, load_ontology
from domiknows_lite.ontology import formulas as f
from domiknows_lite.ontology.graph import ConstraintGraph
from domiknows_lite.ontology.model import Cover, Disjoint, HasA, IsA
from domiknows_lite.ontology.text import ontology_text
from domiknows_lite.runs.programs import checked_plan
from domiknows_lite.util.errors import InputError

A, B, C = (f.Atom(name, ("x",)) for name in "abc")


@pytest.mark.parametrize(
    ("text", "formula"),
    [
        ("not a(x) and b(x) or c(x)", f.Or((f.And((f.Not(A), B)), C))),
        ("a(x) -> b(x) -> c(x)", f.Implies(A, f.Implies(B, C))),
        ("a(x) -> b(x) <-> c(x)", f.Iff(f.Implies(A, B), C)),
        ("a(x) and exists x: b(x) -> c(x)", f.And((A, f.Exists(("x",), f.Implies(B, C))))),
        ("count(x: a(x)) <= 1 or b(x)", f.Or((f.Count(("x",), A, "<=", 1), B))),
        ("x.at<-1", f.Comparison(f.Attribute("x", "at"), "<", f.Constant(-1))),
        ("x.at - 2 == y.at", f.Comparison(f.Attribute("x", "at", -2), "==", f.Attribute("y", "at"))),
        ("x.open == true", f.Comparison(f.Attribute("x", "open"), "==", f.Constant(True))),
    ],
)
def test_formulas_group_as_documented(text, formula):
    assert ontology_of(f"concept a, b, c\nrule {text}").axioms[0].formula == formula


def test_facts_add_up_in_any_order_and_parts_are_inherited():
    lines = ["concept manages is-a work_for", "concept manages has-a employer: bank", "partition firm: bank, shop"]
    lines += ["concept work_for has-a employee: person | firm,\n  employer: firm", "concept person, firm"]
    expected = {
        IsA("manages", "work_for", None),
        HasA("manages", 1, ("bank",), None),
        HasA("work_for", 0, ("person", "firm"), None),
        HasA("work_for", 1, ("firm",), None),
        IsA("bank", "firm", None),
        IsA("shop", "firm", None),
        Disjoint(("bank", "shop"), None),
        Cover("firm", ("bank", "shop"), None),
    }
    for order in (lines, lines[::-1]):
        ontology = ontology_of("\n".join(order))
        assert set(ontology.axioms) == expected
        assert ontology.by_name["manages"].parts == ("employee", "employer")


def test_keywords_and_odd_names_are_names():
    ontology = ontology_of(
        "concept train, data, rule, with, nothing, `count`, `a-b`, `x``y`, बिल्ली\nrule rule: rule(weight) weight 2"
    )
    assert list(ontology.by_name)[1:] == ["train", "data", "rule", "with", "nothing", "count", "a-b", "x`y", "बिल्ली"]
    assert (ontology.axioms[0].name, ontology.axioms[0].weight) == ("rule", 2)
    assert ontology_of(ontology_text(ontology)) == ontology


@pytest.mark.parametrize("seed", range(40))
def test_kb_text_round_trips(seed):
    ontology = ontology_of(random_ontology(random.Random(seed), rules=seed % 2))
    again = ontology_of(ontology_text(ontology))
    assert again.concepts == ontology.concepts
    assert all(
        isinstance(axiom, HasA) and axiom.concepts == ("thing",) for axiom in {*again.axioms} ^ {*ontology.axioms}
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    text = "concept café,  # one\n\n\tb\ndisjoint café, b"
    (tmp_path / "a.kb").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert load_ontology(tmp_path / "a.kb") == ontology_of(text)


def test_imports_are_relative_may_cycle_and_share_nothing_between_loads(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "a.kb").write_text('import "lib/b.kb"\nconcept cat is-a animal')
    (tmp_path / "lib/b.kb").write_text('import "../a.kb"\nconcept animal\nlet unused = 1')
    ontology = load_ontology(tmp_path / "a.kb")
    assert ontology.axioms == (IsA("cat", "animal", None),)
    assert [skip.axiom for skip in ontology.skipped] == ["let unused = 1"]
    (tmp_path / "a.kb").write_text("concept cat")
    assert load_ontology(tmp_path / "a.kb").axioms == ()


def test_the_graph_finds_what_can_never_hold():
    text = """concept a, b
        disjoint a, b
        concept both is-a a, b
        concept below is-a both
        concept r has-a x: below, y: a
        concept s has-a x: both | a, y: a
        concept t has-a x: a, y: a
        concept t has-a x: b"""
    assert ConstraintGraph(ontology_of(text)).unsatisfiable == ["both", "below", "r", "t"]


@pytest.mark.parametrize(
    ("line", "column", "says"),
    [
        ("concpt c", 1, "Did you mean `concept`?"),
        ("concept c d", 11, "Is a comma missing?"),
        ("concept Work-For", 13, "backticks"),
        ("concept c isa cat", 11, "Did you mean `is-a`?"),
        ("concept count", 9, "goes in backticks"),
        ("concept c is-a Cta", 16, "not a declared concept"),
        ("disjoint cat, dgo", 15, "Did you mean `dog`?"),
        ("disjoint cat, cat", 15, "named twice"),
        ("disjoint cat, chases", 15, "`chases` has 2 parts"),
        ("concept r has-a x: chases", 20, "a part is one item"),
        ("concept chases has-a hunted: cat", 22, "has no part `hunted`"),
        ("rule cat(x) => dog(x)", 13, "Write `->`."),
        ("rule chases(x)", 6, "takes 2 variables, not 1"),
        ("rule x.pos == NN", 15, 'for text "NN"'),
        ("rule cat(x) weight -1", 20, "a weight is between"),
        ("rule " + "not " * 60 + "cat(x)", None, "nested more than 50 deep"),
        ("rule " + "(" * 100_000, None, "nested more than 50 deep"),
        ("let x = f(1\nconcept c", 10, "never closed"),
        ('let x = "abc', 9, "never closed"),
        ('import "gone.kb"', 8, "there is no file"),
        ('import "http://example.org/a.owl"', 8, "never a URL"),
        ("learn cat with mpl(features)", 16, "Did you mean `mlp`?"),
        ("learn cat with mlp(hiden = 3)", 20, "Did you mean `hidden`?"),
        ("learn cat with mlp(hidden = 0)", 29, "a whole number from 1"),
        ("learn cat with nll", 16, "`nll` is an objective"),
        ("learn cat with mlp(candidates = listed)", 33, "about one item"),
        ("train with iml(2)", 16, "from 0 to 1"),
        ("train with nll", 1, "no data named `train`"),
        ('train with nll, patience = 2, data = jsonl("a")', 1, "needs data named `dev`"),
        ('train with nll, metric = iou, data = jsonl("a")\nlearn chases with mlp', 1, "a learned concept about one"),
        ("infer with ilp(solver = gurobbi)", 25, "Did you mean `gurobi`?"),
        ('data train, test = jsonl("a")', 1, "gives 1 set of data, for 2 names"),
        ("data train = take(train, 2)", 19, "in terms of itself"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_errors_name_the_place_and_the_remedy(tmp_path, line, column, says):
    path = tmp_path / "bad.kb"
    path.write_text(f"concept cat, dog\nconcept chases has-a hunter: dog, prey: cat\n{line}\n")
    with pytest.raises(InputError) as caught:
        checked_plan(load_file(path))
    assert str(caught.value).startswith(f"{path}:3:{column or ''}")
    assert says in str(caught.value)
    assert caught.value.source.text == line.splitlines()[0]


def test_a_let_is_one_instance_and_yields_to_set(tmp_path):
    path = tmp_path / "a.kb"
    path.write_text(
        'partition thing: a, b\nconcept c is-a a\nlet e = embedding()\nlet loss = iml(0.6)\nlet file = "x"\n'
        "data train = jsonl(file)\nlearn thing.* with mlp(e)\nlearn b with mlp(e)\ntrain with loss"
    )
    plan = checked_plan(load_file(path), {"loss": "nll", "file": "my dir/y.jsonl"})
    assert [learning.concepts for learning in plan.learnings] == [("a", "c"), ("b",)]
    assert plan.learnings[0].learner["encoder"] is plan.learnings[1].learner["encoder"]
    assert (plan.stages[0]["objective"].name, plan.data["train"]["path"]) == ("nll", "my dir/y.jsonl")
    with pytest.raises(InputError, match="Did you mean `loss`"):
        checked_plan(load_file(path), {"los": "nll"})
