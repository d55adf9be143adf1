"""SKOS, schema.org's domains and ranges, and SHACL."""

import random

import pytest
from owl.samples import functional, saved, turtle
from owl.worlds import random_world, satisfies

from domiknows_lite.ontology.text import axiom_text
from domiknows_lite.owl import rdf_text
from domiknows_lite.owl.reading import read_owl
from domiknows_lite.util.errors import InputError

SKOS = "http://www.w3.org/2004/02/skos/core#"
PREFIXES = f"""@prefix skos: <{SKOS}> . @prefix sh: <http://www.w3.org/ns/shacl#> .
@prefix schema: <https://schema.org/> . @prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
"""
DECLARED = ":A a owl:Class . :B a owl:Class . :C a owl:Class . :p a owl:ObjectProperty . :q a owl:ObjectProperty ."


def read(folder, statements, existentials=False):
    return read_owl(saved(folder, PREFIXES + turtle(statements), "sample.ttl"), existentials).ontology


def texts(ontology):
    return sorted(axiom_text(axiom, ontology) for axiom in ontology.axioms)


def test_skos_concepts_are_concepts_and_broader_is_is_a(tmp_path):
    ontology = read(
        tmp_path,
        """:all a skos:ConceptScheme ; skos:hasTopConcept :c100 .
        :c100 skos:prefLabel "Sport"@de, "sport"@en ; skos:definition "Games." ; skos:narrower :golf .
        :tennis a skos:Concept ; skos:broader :c100 ; skos:related :golf ; skos:exactMatch <http://far.invalid/t> ;
            xl:prefLabel [ a xl:Label ; xl:literalForm "lawn tennis" ] .
        :chess a skos:Concept ; skos:inScheme :all ; skos:broadMatch :c100 .""",
    )
    assert {(c.name, c.label, c.description) for c in ontology.concepts} == {
        ("c100", "sport", "Games."),
        ("tennis", "lawn tennis", None),
        ("golf", None, None),
        ("chess", None, None),
    }
    assert texts(ontology) == ["chess is-a sport", "golf is-a sport", "tennis is-a sport"]
    assert [skip.axiom for skip in ontology.skipped] == ["tennis exactMatch t", "tennis related golf"]


def test_skos_as_protege_saves_it(tmp_path):
    text = f"ClassAssertion(<{SKOS}Concept> :a) ObjectPropertyAssertion(<{SKOS}broader> :a :b)"
    ontology = read_owl(saved(tmp_path, functional(text))).ontology
    assert ([c.name for c in ontology.concepts], texts(ontology), ontology.skipped) == (["a", "b"], ["a is-a b"], ())


def test_skos_inside_an_owl_ontology_changes_none_of_its_classes(tmp_path):
    ontology = read(tmp_path, ":A a owl:Class ; skos:broader :B . :B a owl:Class . :red a skos:Concept .")
    assert ([c.name for c in ontology.concepts], ontology.axioms) == (["A", "B", "Concept"], ())
    assert len(ontology.skipped) == 2
    ontology = read(tmp_path, ":A a owl:Class . <http://codes.invalid/list#A> skos:broader :top .")
    assert (texts(ontology), ontology.by_name["A"].iri) == (["`list:A` is-a top"], "http://test.invalid/o#A")


@pytest.mark.parametrize("link", ["skos:broader :top", "a owl:Class"])
def test_too_many_classes_stop_the_parser(link, tmp_path, monkeypatch):
    monkeypatch.setattr(rdf_text, "MAX_CONCEPTS", 3)
    with pytest.raises(InputError, match="at least 4 classes"):
        read(tmp_path, "".join(f":c{n} {link} .\n" for n in range(9)) + "not Turtle")


def test_includes_are_unions(tmp_path):
    ontology = read(
        tmp_path,
        """:sells a rdf:Property ; schema:domainIncludes :Person, :Firm ; schema:rangeIncludes :Product .
        :rents rdfs:subPropertyOf :sells ; <http://schema.org/rangeIncludes> :Flat .
        :Code rdfs:subClassOf schema:Text .
        :address schema:domainIncludes :Firm ; schema:rangeIncludes :Flat, :Code .""",
    )
    assert [text for text in texts(ontology) if "has-a" in text] == [
        "address has-a subject: Firm",
        "rents has-a object: Flat",
        "sells has-a object: Flat | Product",
        "sells has-a subject: Firm | Person",
    ]
    assert [(s.axiom, s.reason) for s in ontology.skipped] == [
        ("address Range Code or Flat", "it is about data values")
    ]


def values(pairs, node):
    return {b for a, b in pairs if a == node}


SHAPES = {
    "sh:class :B": lambda x, B, **_: x in B,
    "sh:not [ sh:class :B ]": lambda x, B, **_: x not in B,
    "sh:or ([ sh:class :B ] [ sh:class :C ])": lambda x, B, C, **_: x in B | C,
    "sh:and ([ sh:class :B ] [ sh:class :C ])": lambda x, B, C, **_: x in B & C,
    "sh:xone ([ sh:class :B ] [ sh:path :p ; sh:minCount 1 ])": lambda x, B, p, **_: (x in B) != bool(values(p, x)),
    "sh:property [ sh:path :p ; sh:class :B ; sh:maxCount 1 ; sh:nodeKind sh:IRI ]": (
        lambda x, B, p, **_: values(p, x) <= B and len(values(p, x)) <= 1
    ),
    "sh:property [ sh:path [ sh:inversePath :p ] ; sh:minCount 2 ]": lambda x, p, **_: sum(b == x for _, b in p) >= 2,
    "sh:property [ sh:path (:p :q) ; sh:class :B ]": lambda x, B, p, q, **_: all(
        values(q, y) <= B for y in values(p, x)
    ),
    "sh:property [ sh:path [ sh:alternativePath (:p :q) ] ; sh:class :B ]": lambda x, B, p, q, **_: (
        values(p | q, x) <= B
    ),
    "sh:property [ sh:path :p ; sh:node [ sh:property [ sh:path :q ; sh:maxCount 0 ] ] ]": (
        lambda x, p, q, **_: not any(values(q, y) for y in values(p, x))
    ),
    "sh:property [ sh:path :p ; sh:qualifiedValueShape [ sh:class :B ] ; sh:qualifiedMinCount 1 ]": (
        lambda x, B, p, **_: bool(values(p, x) & B)
    ),
    "sh:property [ sh:path :p ; sh:equals :q ]": lambda x, p, q, **_: values(p, x) == values(q, x),
    "sh:property [ sh:path :p ; sh:disjoint :q ]": lambda x, p, q, **_: not values(p, x) & values(q, x),
}
TARGETS = {
    ":S a sh:NodeShape ; sh:targetClass :A ;": lambda A, **_: A,
    ":A a sh:NodeShape ;": lambda A, **_: A,
    "[] sh:targetSubjectsOf :q ;": lambda q, **_: {a for a, _ in q},
    "[] sh:targetObjectsOf :q ;": lambda q, **_: {b for _, b in q},
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_shape_holds_where_shacl_says_that_the_data_conform(shape, tmp_path):
    rng, outcomes = random.Random(0), set()
    for target, focus in TARGETS.items():
        ontology = read(tmp_path, f"{DECLARED} {target} {shape} .", existentials=True)
        assert (len(ontology.concepts), ontology.skipped) == (5, ())
        for _ in range(30):
            world = random_world(ontology, 3, rng)
            sets = {name: {one[0] if len(one) == 1 else one for one in held} for name, held in world.items()}
            conforms = all(SHAPES[shape](x, **sets) for x in focus(**sets))
            assert satisfies(world, ontology) == conforms
            outcomes.add(conforms)
    assert outcomes == {True, False}


@pytest.mark.parametrize(
    ("constraint", "listed", "reason"),
    [
        ("sh:closed true", 'A SubClassOf sh:closed "true"', "SHACL"),
        ("sh:sparql [ sh:select 'x' ]", "A SubClassOf sh:sparql []", "SHACL"),
        ("sh:not [ sh:pattern 'x' ]", 'A SubClassOf not (sh:pattern "x")', "SHACL"),
        ("sh:or ([ sh:class :B ] [ sh:pattern 'x' ])", 'A SubClassOf (sh:pattern "x") or B', "SHACL"),
        ("sh:class :B ; sh:severity sh:Warning", "A SubClassOf sh:severity Warning B", "SHACL"),
        ("sh:class :B ; sh:deactivated true", "Shape: S", "deactivated"),
        ("sh:property [ sh:path :p ; sh:minCount 1 ]", "A SubClassOf p min 1", "existentials"),
        ("sh:property [ sh:path :p ; sh:node :S ]", 'A SubClassOf p only (sh:node S "recursive")', "SHACL"),
        ("sh:property [ sh:path :age ; sh:datatype xsd:int ]", "A SubClassOf age only (sh:datatype int)", "data"),
        ("sh:name 'x' . :T a sh:NodeShape ; sh:class :B", "Shape: T", "target"),
    ],
)
def test_other_constraints_are_listed_and_demand_nothing(constraint, listed, reason, tmp_path):
    ontology = read(tmp_path, f"{DECLARED} :S sh:targetClass :A ; {constraint} .")
    assert (len(ontology.concepts), ontology.axioms) == (5, ())
    assert [(skip.axiom, reason in skip.reason) for skip in ontology.skipped] == [(listed, True)]


@pytest.mark.parametrize(
    ("shapes", "cause"),
    [
        (":S0 sh:property [ sh:path :p ; sh:maxCount 'one' ] .", "S0>, `sh:maxCount` is a whole number"),
        (":S0 sh:or :B .", "list"),
        ("".join(f":S{n} sh:node :S{n + 1} ." for n in range(40)), "nested 25 deep"),
        ("".join(f":S{n} sh:node :S{n + 1} ; sh:not :S{n + 1} ." for n in range(22)), "20 times its size"),
    ],
    ids=["count", "list", "deep", "doubling"],
)
def test_bad_shapes(shapes, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, f":S0 sh:targetClass :A . {shapes}")
