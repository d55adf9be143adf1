"""OBO files, against the OWL that the format's specification maps them to."""

import pytest
from owl.samples import functional, saved

from domiknows_lite.ontology.text import axiom_text
from domiknows_lite.owl.reading import read_owl
from domiknows_lite.util.errors import InputError

FLEET = r"""format-version: 1.2
ontology: fleet
owl-axioms: Ontology(\nSubClassOf(<http://purl.obolibrary.org/obo/F_3> <http://purl.obolibrary.org/obo/F_6>)\n)

[Term]
id: F:1
name: boat
def: "It floats ! and is \"small\"." [F:someone]
xref: not a valid xref, as many are
exact_synonym: "vessel" []

[Term]
id: F:2
name: sloop
is_a: F:1 {source="x"} ! boat
relationship: has_part F:4 ! sail
disjoint_from: F:3

[Term]
id: F:3
is_a: F:7 {gci_relation="has_part", gci_filler="F:4"}

[Term]
id: F:5
intersection_of: F:1
intersection_of: has_part F:4

[Term]
id: F:6
union_of: F:3
union_of: F:7
relationship: R:2 F:4 {minCardinality="2", maxCardinality="3"}
relationship: R:3 F:4 {all_only="true"}

[Typedef]
id: has_part
xref: R:1
domain: F:1
is_transitive: true
is_symmetric: false
is_inverse_functional: true
transitive_over: R:2
holds_over_chain: R:2 R:3
disjoint_from: R:3
inverse_of: R:4
"""
AS_OWL = """SubClassOf(:F_3 :F_6) SubClassOf(:F_2 :F_1) SubClassOf(:F_2 ObjectSomeValuesFrom(:R_1 :F_4))
DisjointClasses(:F_2 :F_3) SubClassOf(ObjectIntersectionOf(:F_3 ObjectSomeValuesFrom(:R_1 :F_4)) :F_7)
EquivalentClasses(:F_5 ObjectIntersectionOf(:F_1 ObjectSomeValuesFrom(:R_1 :F_4)))
EquivalentClasses(:F_6 ObjectUnionOf(:F_3 :F_7)) ObjectPropertyDomain(:R_1 :F_1) TransitiveObjectProperty(:R_1)
InverseFunctionalObjectProperty(:R_1) SubObjectPropertyOf(ObjectPropertyChain(:R_1 :R_2) :R_1)
SubObjectPropertyOf(ObjectPropertyChain(:R_2 :R_3) :R_1) DisjointObjectProperties(:R_1 :R_3)
InverseObjectProperties(:R_1 :R_4) SubClassOf(:F_6 ObjectAllValuesFrom(:R_3 :F_4))
SubClassOf(:F_6 ObjectIntersectionOf(ObjectMinCardinality(2 :R_2 :F_4) ObjectMaxCardinality(3 :R_2 :F_4)))"""
TERM = "format-version: 1.2\n\n[Term]\nid: X:1\n"


def read(folder, text):
    return read_owl(saved(folder, text, "sample.obo"), existentials=True).ontology


@pytest.mark.parametrize(
    "text",
    [
        FLEET,
        "\ufeff! A comment\n" + FLEET.replace("\n", " \r\n\r\n"),
        FLEET.replace("\n\n", "\n").replace("name: sloop\n", "name: sloop\n! to do\n").replace("\nis_a", "\n  IS_A"),
        "date: 01:01:2020 10:00\n" + FLEET.replace("ontology: fleet\n", ""),
    ],
    ids=["clean", "windows", "typed", "other header"],
)
def test_obo_means_what_its_owl_does(text, tmp_path):
    ontology, truth = read(tmp_path, text), read_owl(saved(tmp_path, functional(AS_OWL)), True).ontology
    assert (set(ontology.axioms), ontology.skipped) == (set(truth.axioms), ())
    assert [c.name for c in ontology.concepts] == [c.name for c in truth.concepts]
    boat = ontology.by_name[ontology.resolve("boat")]
    assert (boat.iri, boat.description) == ("http://purl.obolibrary.org/obo/F_1", 'It floats ! and is "small".')


def test_what_is_not_read_is_listed_and_a_lone_part_defines_nothing(tmp_path):
    clauses = "intersection_of: X:2\nisa: X:5\n"
    ontology = read(tmp_path, f"treat-xrefs-as-is_a: Y\n{TERM}{clauses}[Typedef]\nid: p\nis_anti_symmetric: true\n")
    texts = {axiom_text(axiom, ontology) for axiom in ontology.axioms}
    assert texts == {"X_1 is-a X_2"}
    reasons = {skip.axiom: skip.reason for skip in ontology.skipped}
    assert len(reasons) == 3
    assert "`is_a`" in reasons["X:1 isa: X:5"]


@pytest.mark.parametrize("after", ["", " ! a comment", ' {source="x"} ! a comment'])
def test_a_name_may_have_braces(after, tmp_path):
    (concept,) = read(tmp_path, f"{TERM}name: 2-{{[amino]methyl}} acid!{after}\n").concepts
    assert concept.label == "2-{[amino]methyl} acid!"


def test_imports_by_file_and_by_iri(tmp_path):
    saved(tmp_path, "ontology: near\n[Term]\nid: X:2\nis_a: X:3\n", "a.obo")
    saved(tmp_path, "ontology: far\n[Term]\nid: X:3\nis_a: X:4\n", "b.obo")
    ontology = read(tmp_path, f"import: a.obo\nimport: http://purl.obolibrary.org/obo/far.obo\n{TERM}is_a: X:2\n")
    assert {(a.child, a.parent) for a in ontology.axioms} == {("X_1", "X_2"), ("X_2", "X_3"), ("X_3", "X_4")}


@pytest.mark.parametrize(
    ("clause", "cause"),
    [
        ("is_a X:2", "tag: value"),
        ("is_a:", "has 0"),
        ("is_a: X:2, X:3", "has 2"),
        ("relationship: X:2", "takes 2"),
        ('def: "unclosed', "quotes"),
        ("is_a: X:2 {a", "qualifiers"),
        ('relationship: p X:2 {cardinality="many"}', "whole number"),
        ("id: X:2", "one `id`"),
        ("[Thing]", "stanza"),
        ("[Term]", "one `id`"),
    ],
)
def test_a_bad_clause_is_an_error_at_its_line(clause, cause, tmp_path):
    with pytest.raises(InputError, match=cause) as caught:
        read(tmp_path, f"{TERM}{clause}\n")
    assert caught.value.source.line == 5


def test_too_many_terms_are_refused_before_any_is_parsed(tmp_path):
    with pytest.raises(InputError, match=r"50,001 classes.*50,000"):
        read(tmp_path, "ontology: x\nno clause\n" + "".join(f"[Term]\nid: X:{n}\n" for n in range(50_001)))
