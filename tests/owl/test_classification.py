"""Is-a links that follow from definitions: by structure, and by HermiT."""

import os
import random
import shutil
from pathlib import Path

import pytest
from owl.samples import FIXTURES, compiled, functional, java, saved, turtle
from toy_task import write_task

import domiknows_lite as dk
from domiknows_lite.ontology.graph import ConstraintGraph
from domiknows_lite.ontology.model import Cover
from domiknows_lite.owl import classification
from domiknows_lite.owl.imports import import_closure
from domiknows_lite.owl.reading import read_owl
from domiknows_lite.util.errors import InputError

needs_java = pytest.mark.skipif(not shutil.which("java"), reason="the reasoner needs Java")
needs_patience = pytest.mark.skipif(not os.environ.get("HERMIT_LONG"), reason="HermiT takes long: set HERMIT_LONG=1")
ADULTS = turtle(""":age a owl:DatatypeProperty .
:Adult owl:equivalentClass [ owl:onProperty :age ; owl:someValuesFrom
    [ a rdfs:Datatype ; owl:onDatatype xsd:integer ; owl:withRestrictions ([ xsd:minInclusive 18 ]) ] ] .
:Forty rdfs:subClassOf [ owl:onProperty :age ; owl:hasValue 40 ] .
:Ten rdfs:subClassOf [ owl:onProperty :age ; owl:hasValue 10 ] .
:Odd rdfs:subClassOf :Forty, :Ten . :age a owl:FunctionalProperty .
:older a owl:TransitiveProperty, owl:IrreflexiveProperty .""")


def some(role, filler):
    return f"ObjectSomeValuesFrom({role} {filler})"


def closure(ontology, by="name"):
    graph = ConstraintGraph(ontology)
    classes = {c.name: getattr(c, by) for c in ontology.concepts if len(c.parts) != 2}
    pairs = {(classes[a], classes[b]) for a in classes for b in graph.ancestors(a) if b in classes and a != b}
    return pairs, {classes[name] for name in graph.unsatisfiable if name in classes}


def hermits(path):
    """The closure and the empty classes, by HermiT on the file itself, with none of our parsing."""
    files = [
        one for document in import_closure(path).documents for iri in document.iris for one in (iri, document.path)
    ]
    done = java(FIXTURES / "Closure.java", path, *files, needs="javac")
    assert done.returncode == 0, done.stderr
    pairs = {tuple(line.split("\t")) for line in done.stdout.splitlines()}
    return {pair for pair in pairs if pair[1] != "Nothing"}, {child for child, parent in pairs if parent == "Nothing"}


def assert_agrees_with_hermit(path, truth):
    pairs, empty = truth
    read = read_owl(path)
    cheap, cheaply_empty = closure(read.ontology, "iri")
    full, fully_empty = closure(read.with_reasoner(1800).ontology, "iri")
    cheap, full = ({pair for pair in found if pair[0] not in empty} for found in (cheap, full))
    assert cheap <= full == pairs
    assert cheaply_empty <= fully_empty == empty
    return cheap


@pytest.mark.parametrize(
    ("has", "asked", "others", "follows"),
    [
        (f"ObjectIntersectionOf(:C {some(':p', ':D')})", f"ObjectIntersectionOf({some(':p', ':E')} :C)", "", True),
        (some(":p", ":E"), some(":p", ":D"), "", False),
        (some(":p", ":D"), some(":q", ":D"), "SubObjectPropertyOf(:p :q)", True),
        (some(":q", ":D"), some(":p", ":D"), "SubObjectPropertyOf(:p :q)", False),
        (some(":p", some(":p", ":D")), some(":p", ":D"), "TransitiveObjectProperty(:p)", True),
        (some(":p", some(":p", ":D")), some(":p", ":D"), "", False),
        (some(":p", some(":q", ":D")), some(":r", ":E"), "SubObjectPropertyOf(ObjectPropertyChain(:p :q) :r)", True),
        (some(":p", ":C"), some(":p", ":E"), "InverseObjectProperties(:p :q) ObjectPropertyDomain(:q :D)", True),
        ("ObjectUnionOf(:C :D)", ":E", "SubClassOf(:C :E)", True),
        ("ObjectUnionOf(:C :D)", ":E", "", False),
        ("ObjectExactCardinality(3 :p :D)", "ObjectMinCardinality(2 :p :E)", "", True),
        (some(":p", ":D"), "ObjectMinCardinality(2 :p :D)", "", False),
        ("ObjectAllValuesFrom(:p :D)", "ObjectAllValuesFrom(:p :E)", "", True),
        ("ObjectAllValuesFrom(:p :D)", some(":p", ":D"), "", False),
        ("ObjectHasValue(:p :i)", "ObjectHasValue(:p :i)", "", True),
        ('DataHasValue(:d "1")', ":C", "SubDataPropertyOf(:d :e) DataPropertyDomain(:e :C)", True),
        ("DataMinCardinality(1 :d)", ":C", "DataPropertyDomain(:d :C)", True),
        ("DataMaxCardinality(1 :d)", ":C", "DataPropertyDomain(:d :C)", False),
        ('DataHasValue(:d "1"^^xsd:int)', 'DataHasValue(:d "1"^^xsd:string)', "", False),
    ],
)
def test_by_structure(has, asked, others, follows, tmp_path):
    ontology = compiled(tmp_path, f"SubClassOf(:A {has}) EquivalentClasses(:B {asked}) SubClassOf(:D :E) {others}")
    assert (("A", "B") in closure(ontology)[0]) == follows


def test_a_data_property_with_several_domains_gives_a_cover(tmp_path):
    axioms = "DataPropertyDomain(:d ObjectUnionOf(:B :C)) SubClassOf(:A DataSomeValuesFrom(:d xsd:int))"
    assert compiled(tmp_path, axioms).axioms == (Cover("A", ("B", "C"), None),)


@pytest.mark.slow
def test_a_warning_says_when_links_may_be_missing(tmp_path, monkeypatch):
    assert "only a reasoner can decide 1 class definition" in read_owl(saved(tmp_path, ADULTS)).warnings[-1]
    chain = "".join(f"SubClassOf(:c{n} :c{n + 1})" for n in range(500)) + f"SubClassOf({some(':p', ':c0')} :c1)"
    assert read_owl(saved(tmp_path, functional(chain))).warnings == ()
    monkeypatch.setattr(classification, "MAX_STEPS_PER_AXIOM", 1)
    assert "takes too long" in read_owl(saved(tmp_path, functional(chain))).warnings[-1]


def random_axioms(rng, tag):
    def role():
        return rng.choice([f":p{tag}", f":q{tag}", f":r{tag}", f"ObjectInverseOf(:p{tag})"])

    def named():
        return f":c{tag}_{rng.randrange(6)}"

    def expression(depth):
        if not depth or rng.random() < 0.3:
            return named()
        head = rng.choice(["SomeValuesFrom"] * 3 + ["IntersectionOf", "UnionOf", "AllValuesFrom"])
        return f"Object{head}({role() if 'Values' in head else f':d{tag}_{rng.randrange(2)}'} {expression(depth - 1)})"

    yield from (f"SubClassOf({named()} {expression(2)}) SubClassOf({expression(1)} {named()})" for _ in range(3))
    yield f"SubObjectPropertyOf(:p{tag} :q{tag}) TransitiveObjectProperty(:q{tag})"
    yield f"ObjectPropertyRange(:r{tag} {named()})"


@pytest.mark.slow
@needs_java
def test_random_ontologies_against_hermit(tmp_path):
    rng = random.Random(1)
    path = saved(tmp_path, functional("\n".join(axiom for tag in range(12) for axiom in random_axioms(rng, tag))))
    truth = hermits(path)
    assert len(assert_agrees_with_hermit(path, truth)) > 0.8 * len(truth[0]) > 20


@pytest.mark.slow
@needs_java
def test_a_run_needs_the_reasoner_only_once(cli, tmp_path, monkeypatch):
    saved(tmp_path, ADULTS, "adults.ttl")
    program = 'data train = jsonl("train.jsonl")\nlearn person, firm with mlp(features)\ntrain with nll, epochs = 1\n'
    task = write_task(Path("."), f'import "adults.ttl" with reasoner = true, time_limit = 200\n{program}')
    done = cli("run", task, "--out", "out")
    assert (done.status, "may be missing" in done.err) == (0, False)
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("JAVA_HOME", raising=False)
    pairs, empty = closure(dk.load_ontology("adults.ttl", reasoner=True))
    assert ({pair for pair in pairs if pair[0] != "Odd"}, empty) == ({("Forty", "Adult")}, {"Odd"})
    assert closure(dk.load_ontology("adults.ttl")) == ({("Odd", "Forty"), ("Odd", "Ten")}, set())
    monkeypatch.setenv("DOMIKNOWS_CACHE", str(tmp_path / "empty"))
    (result,) = dk.load("out").predict([{"items": [{"id": 0, "features": [0, 0, 1], "known": {"Forty": True}}]}])
    assert "Adult" in result["items"][0]["labels"]
    with pytest.raises(InputError, match=r"adults\.ttl: the reasoner needs Java"):
        dk.load_ontology(task)


@pytest.mark.slow
@needs_java
@pytest.mark.parametrize(
    ("axioms", "seconds", "cause"),
    [
        ("SubClassOf(:A :B)", 0.001, "did not finish in 0.001 s"),
        ("ClassAssertion(:A :i) SubClassOf(:A owl:Nothing)", 200, "inconsistent"),
        ("SubObjectPropertyOf(ObjectPropertyChain(:q :p :q) :p)", 200, "reasoner failed.*not regular"),
    ],
)
def test_the_reasoners_failures(axioms, seconds, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        dk.load_ontology(saved(tmp_path, functional(axioms)), reasoner=True, time_limit=seconds)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("reasoner = 1", "true or false"),
        ("reasoner = true, time_limit = 0", "above 0"),
        ("time_limit = 5", "reasoner = true"),
        ("reasoning = true", "Did you mean `reasoner`"),
    ],
)
def test_bad_options(options, cause, tmp_path):
    saved(tmp_path, ADULTS)
    with pytest.raises(InputError, match=cause):
        dk.load_ontology(saved(tmp_path, f'import "sample.owl" with {options}\n', "a.kb"))


PUBLISHED = [
    *(f"hlr/{name}.owl" for name in ("ACE", "EMR", "MLGraph", "PhraseGraph", "SPRL", "ont")),
    *(f"misc/{name}" for name in ("family.owl", "foaf.rdf", "people.ttl", "simpleLoop.owl")),
    *(f"traps/{name}.owl" for name in ("odd_names", "pun_class_individual", "pun_class_property", "same_local_name")),
    *("traps/subclass_cycle.owl", "traps/catalog_renamed_import/m.owl", "bfo/bfo-core.owl", "caro/caro-simple.owl"),
    *("wine/wine.ttl", "pizza/pizza.owl", "pizza/pizza-xml.owl", "formats/features/features.owl"),
]
LONG = ["wine/food.ttl", "biotop/btl2.owl", "biotop/biotop.owl"]
COPIES = {
    "pizza/pizza.owl": ["formats/pizza/*"],
    "formats/features/features.owl": ["formats/features/*", "traps/bom.ttl", "traps/crlf.omn", "traps/functional*"],
}


@pytest.mark.slow
@needs_java
@pytest.mark.parametrize("name", [*PUBLISHED, *(pytest.param(name, marks=needs_patience) for name in LONG)])
def test_published_ontologies_against_hermit(name, owl_folder):
    truth = hermits(owl_folder / name)
    for path in [owl_folder / name, *(copy for pattern in COPIES.get(name, ()) for copy in owl_folder.glob(pattern))]:
        assert_agrees_with_hermit(path, truth)
