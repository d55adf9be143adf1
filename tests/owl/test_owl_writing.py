"""An ontology that is written as OWL and read back means the same."""

import random
from collections import Counter

import pytest
from owl.samples import FIXTURES, java, saved
from owl.worlds import random_world, satisfies

from domiknows_lite.language.loading import load_ontology
from domiknows_lite.ontology.model import Concept, Ontology, Rule
from domiknows_lite.ontology.text import ontology_text
from domiknows_lite.owl.reading import read_owl
from domiknows_lite.owl.writing import owl_text
from domiknows_lite.util.errors import InputError

DECLARED = "concept a, b, c\nconcept p, q, r has-a subject: thing, object: thing\n"
RICH = """
concept person, firm is-a phrase
concept phrase, `Work-For`, `3D`, `a b/c#d%20`, `<é&">`, `not`
disjoint person, firm
partition `3D`: cube, ball, cone
concept works has-a employee: person, employer: firm | person
partition works: full_time, part_time
concept first, second has-a subject: person, object: thing
concept deal has-a buyer: firm, seller: firm, broker: person
concept merger is-a deal has-a buyer: firm, seller: `3D`, broker: person
partition deal: sale, lease
concept marked has-a token: phrase
rule one_job: person(x) -> count(y: works(x, y)) <= 1
rule staffed: firm(x) -> exists y: works(y, x)
rule mutual: first(x, y) -> first(y, x)
rule both: person(x) and cube(x) -> `not`(x)
rule colleagues: works(x, y) and works(z, y) -> second(x, z)
rule deal(a, b, c) -> not deal(b, a, c)
rule works(x, y) -> x.start < y.start + 10
rule first(x, y) -> second(x, y) weight 1.5
"""


def from_kb(folder, text):
    return load_ontology(saved(folder, text, "told.kb"))


def through_owl(folder, ontology):
    return load_ontology(saved(folder, owl_text(ontology), "written.owl"))


def assert_same_verdicts(one, other, rng, trials=60):
    for _ in range(trials):
        world = random_world(one, rng.randint(1, 3), rng)
        assert satisfies(world, one) == satisfies(world, other), (ontology_text(one), ontology_text(other), world)


def summary(ontology):
    """All that must survive, in a form that no order changes."""

    def fact(axiom):
        if isinstance(axiom, Rule):
            return (axiom.name, axiom.weight) if axiom.name else axiom
        values = [getattr(axiom, field) for field in axiom.__match_args__ if field != "source"]
        return (type(axiom), *(frozenset(value) if isinstance(value, tuple) else value for value in values))

    axioms = [axiom for axiom in ontology.axioms if getattr(axiom, "concepts", None) != ("thing",)]
    return {(c.name, c.parts) for c in ontology.concepts}, set(map(fact, axioms)), ontology.skipped


def test_names_parts_structure_and_rules_survive(tmp_path):
    told = from_kb(tmp_path, RICH)
    back = through_owl(tmp_path, told)
    assert summary(back) == summary(told)
    assert summary(through_owl(tmp_path, back)) == summary(told)
    assert summary(from_kb(tmp_path, ontology_text(back))) == summary(told)


@pytest.mark.slow
def test_a_save_by_the_owl_api_loses_nothing(tmp_path):
    told = from_kb(tmp_path, RICH)
    path = saved(tmp_path, owl_text(told))
    done = java(FIXTURES / "Resave.java", path, needs="javac")
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    for number in range(4):
        assert summary(load_ontology(f"{path}.{number}")) == summary(told), number


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rule", "markup"),
    [
        ("p(u, v) -> p(v, u)", "SymmetricProperty"),
        ("p(u, v) and p(v, w) -> p(u, w)", "TransitiveProperty"),
        ("count(v: p(v, u)) <= 1", "InverseFunctionalProperty"),
        ("not p(u, u)", "IrreflexiveProperty"),
        ("forall v: p(u, v) and q(v, w) -> r(u, w)", "propertyChainAxiom"),
        ("forall x, y: p(x, y) -> q(y, x)\nrule forall x, y: q(x, y) -> p(y, x)", "<owl:inverseOf rdf:resource"),
        ("a(x) -> exists y: p(x, y) and b(y)", "someValuesFrom"),
        ("(forall y: p(x, y) -> b(y)) -> a(x)", "allValuesFrom"),
        ("a(x) <-> count(y: p(y, x) and b(y)) == 2", "qualifiedCardinality"),
        ("p(x, y) and a(y) -> q(x, y) and not b(x)", "swrl:Imp"),
        ("p(x, y) and p(y, z) -> p(x, z)\nrule not p(x, x)", "swrl:Imp"),
        ("p(x, y) -> q(x, y) or r(x, y)", "dk:statement"),
        ("forall x, y: a(x) and b(y) -> p(x, y)", "dk:statement"),
        ("a(x) -> p(x, x)", "dk:statement"),
    ],
)
def test_a_rule_takes_the_best_form_that_says_it(rule, markup, tmp_path):
    told = from_kb(tmp_path, f"{DECLARED}rule {rule}\n")
    text = owl_text(told)
    assert markup in text
    assert ("dk:statement" in text) == (markup == "dk:statement")
    assert_same_verdicts(told, through_owl(tmp_path, told), random.Random(0), 300)


def random_formula(rng, variables, depth):
    one, other = rng.choice(variables), rng.choice(variables)
    if not depth or rng.random() < 0.15:
        atoms = [f"{rng.choice('abc')}({one})", f"{rng.choice('pq')}({one}, {other})"]
        return rng.choice([*atoms * 5, f"{one} {rng.choice(['!=', '=='])} {other}", f"thing({one})"])
    left, right = (random_formula(rng, variables, depth - 1) for _ in range(2))
    new = rng.choice("uvy")
    link = rng.choice([f"p({one}, {new})", f"q({new}, {one})"])
    body = random_formula(rng, [new] if rng.random() < 0.7 else [new, *variables], depth - 1)
    return rng.choice(
        [
            *(f"({left} {word} {right})" for word in ("and", "or", "->", "->", "<->")),
            f"(not {left})",
            f"(exists {new}: {link} and {body})",
            f"(forall {new}: {link} -> {body})",
            f"(count({new}: {link} and {body}) {rng.choice(['<', '<=', '==', '>', '>='])} {rng.randint(0, 2)})",
        ]
    )


@pytest.mark.slow
def test_random_rules_keep_their_meaning(tmp_path):
    rng, forms = random.Random(2), Counter()
    for _ in range(400):
        formula = random_formula(rng, ["x", "y", "z"][: rng.randint(1, 3)], rng.randint(1, 3))
        try:
            told = from_kb(tmp_path, f"{DECLARED}rule {formula}\n")
        except InputError:  # The language refuses some uses of a variable, such as binding it twice.
            continue
        back, text = through_owl(tmp_path, told), owl_text(told)
        forms[next((form for form in ("dk:statement", "swrl:Imp") if form in text), "owl")] += 1
        assert not back.skipped, formula
        assert_same_verdicts(told, back, rng, 25)
    assert len(forms) == 3 and min(forms.values()) > 20, forms


def test_iris_labels_and_what_was_skipped_are_kept(tmp_path):
    told = read_owl(FIXTURES / "staff.ttl").ontology
    assert through_owl(tmp_path, told).concepts == told.concepts
    assert "Firm SubClassOf employs some Person" in owl_text(told)


def test_a_name_that_xml_cannot_hold_is_an_error():
    with pytest.raises(InputError, match="cannot carry"):
        owl_text(Ontology((Concept("a\x07"),), ()))
