"""Choices, terms, values, loops and `acyclic` through `export`."""

import random
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest
from owl.samples import FIXTURES, hermit_finds_consistent, java, saved
from support import ROOT, ontology_of, write_jsonl

from domiknows_lite.language.loading import load_ontology
from domiknows_lite.ontology.text import ontology_text
from domiknows_lite.owl.individuals import individuals_text
from domiknows_lite.owl.writing import owl_text
from domiknows_lite.util.errors import InputError

TOLD = """
concept dog, chosen
concept arc has-a head: thing, dependent: thing
concept deal has-a buyer: dog, seller: dog, broker: thing
choice digit: -1..2
choice size of chosen: 10, 5
choice breed of dog: poodle, collie, `B-<&>`
choice only of collie: lassie
choice role of arc: subject, object, other
choice terms of deal: sale, lease
acyclic arc
value total = sum(x: x.place * digit(x))
value spare = example.budget - sum(x: x.price if chosen(x)) - total
rule x.row == y.row -> digit(x) != digit(y)
rule within: spare >= 0
rule few: for c in breed.*: count(x: c(x)) <= 2
rule for a, b in [[subject, object]]: count(y: a(x, y)) == count(y: b(x, y)) weight 2
rule chosen(x) and `digit=2`(x) -> dog(x)
"""


def content(ontology):
    """Everything, repeats included, in a form that no order of statements changes."""
    axioms = Counter(axiom for axiom in ontology.axioms if getattr(axiom, "concepts", None) != ("thing",))
    return {(c.name, c.parts) for c in ontology.concepts}, axioms, set(ontology.choices), ontology.skipped


def test_kb_text_reads_back_as_the_same_ontology():
    told = ontology_of(TOLD)
    back = ontology_of(ontology_text(told))
    assert content(back) == content(told)
    assert (back.concepts, back.choices) == (told.concepts, told.choices)


def test_owl_reads_back_as_the_same_ontology_however_often(tmp_path):
    back = told = ontology_of(TOLD)
    for _ in range(2):
        back = load_ontology(saved(tmp_path, owl_text(back)))
        assert content(back) == content(told)


@pytest.mark.slow
def test_a_save_by_the_owl_api_keeps_it_all(tmp_path):
    path = saved(tmp_path, owl_text(ontology_of(TOLD)))
    assert java(FIXTURES / "Resave.java", path, needs="javac").returncode == 0
    for number in range(4):
        assert content(load_ontology(f"{path}.{number}")) == content(ontology_of(TOLD)), number


def random_term(rng, depth, decides=True):
    leaves = ["x.a", "x.a + 2", "x.a - 0.5", "example.b", "example.`a b`", "3", "-2", "1", "0.25", "1e15"]
    if not depth:
        return rng.choice([*leaves, *["digit(x)", "total"] * 3 * decides])
    one, other = (random_term(rng, depth - 1, decides) for _ in range(2))
    constant = random_term(rng, depth - 1, False)
    shapes = [f"{one} + {other}", f"{one} - ({other})", f"({constant}) * ({one})", f"-({one} + 1)", f"sum(x: {one})"]
    conditional = [f"sum(x: {one} if {random_formula(rng, depth - 1)})", f"count(x: {random_formula(rng, depth - 1)})"]
    return rng.choice(shapes + conditional * decides)


def random_formula(rng, depth):
    comparison = (
        f"{random_term(rng, depth)} {rng.choice(['<', '==', '!=', '>='])} {random_term(rng, rng.randint(0, depth))}"
    )
    return rng.choice([comparison, comparison, f"not {comparison}", f"(exists x: {comparison})", "a(x)"])


@pytest.mark.slow
def test_random_terms_read_back_as_they_were(tmp_path):
    rng = random.Random(0)
    for _ in range(150):
        rule = f"rule a(x) -> not ({random_formula(rng, rng.randint(0, 3))}) and x.a > 0"
        told = ontology_of(f"concept a\nchoice digit: 0..1\nvalue total = sum(x: digit(x))\n{rule}")
        assert content(ontology_of(ontology_text(told))) == content(told), rule
        assert content(load_ontology(saved(tmp_path, owl_text(told)))) == content(told), rule


def test_what_owl_cannot_hold_is_listed_in_a_warning_and_in_the_file(cli):
    Path("told.kb").write_text(TOLD)
    done = cli("export", "told.kb", "--to", "owl")
    comments = [comment.text for comment in ElementTree.fromstring(done.out).findall("{*}Ontology/{*}comment")]
    listed = [line.strip() for line in done.err.splitlines()[1:]]
    assert (done.status, "OWL cannot hold 16 statements" in done.err) == (0, True)
    assert [comment.partition("ignores it: ")[2] for comment in comments] == listed
    assert {"acyclic arc", "rule within: spare >= 0", "value total = sum(x: x.place * digit(x))"} <= set(listed)
    assert "choice digit: -1..2  # OWL has only its partition" in listed
    assert not any("dog(x)" in line for line in listed)


def test_a_long_list_is_cut_in_the_warning_alone_and_plain_owl_gets_none(cli):
    Path("long.kb").write_text("choice n: 1..40\nrule for c in n.*: count(x: c(x)) <= 1")
    done = cli("export", "long.kb", "--to", "owl")
    assert ("and 16 more" in done.err, done.out.count("a reasoner ignores it")) == (True, 41)
    assert cli("export", ROOT / "ontologies/conll04.owl", "--to", "owl").err == ""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("labels", "consistent"), [(["digit=-1"], True), (["digit=-1", "digit=1"], False), (["size=5", "digit=2"], True)]
)
def test_hermit_reads_a_choice_as_a_partition(tmp_path, labels, consistent):
    items = [{"id": 0, "labels": labels}, {"id": 1, "labels": ["digit=0"]}]
    result = {"items": items, "tuples": [{"of": [0, 1], "labels": ["subject"]}], "values": {"total": 3}}
    assert hermit_finds_consistent(saved(tmp_path, individuals_text(ontology_of(TOLD), [result]))) == consistent


def test_the_values_of_results_are_written(cli):
    Path("told.kb").write_text(TOLD)
    result = {"id": "a", "items": [{"id": 0, "labels": ["digit=1"]}], "values": {"total": 57, "spare": None}}
    done = cli("export", "told.kb", "--to", "owl", "--results", write_jsonl(Path("results.jsonl"), [result]))
    assert "In example a, the value total is 57." in done.out
    assert "In example a, the value spare is undefined." in done.out


@pytest.mark.parametrize(("values", "says"), [({"totl": 1}, "total"), ({"total": "1"}, "a number"), ([1], "an object")])
def test_bad_values_are_refused(values, says):
    with pytest.raises(InputError, match=says):
        individuals_text(ontology_of(TOLD), [{"items": [], "values": values}])


def test_the_drawing_shows_choices_values_and_acyclic(cli):
    Path("told.kb").write_text(TOLD)
    root = ElementTree.fromstring(cli("export", "told.kb", "--to", "svg").out)
    texts = {text.text for text in root.findall(".//{*}text")}
    assert {"acyclic", "choice role: subject, object and other", "choice digit: -1..2", "digit=-1"} <= texts
    assert "value total = sum(x: x.place * digit(x))" in texts
    assert "choice: dog, poodle, collie and B-<&>" in {title.text for title in root.findall(".//{*}title")}
    assert not any(text.startswith(("Not drawn", "at most one of")) for text in texts)
