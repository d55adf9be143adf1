"""Six syntaxes give one ontology, and what is none of them is refused with its place and cause."""

import gzip
import re

import pytest
from owl.samples import FIXTURES, HOME, ROOT, compiled, functional, rdf_xml, saved, turtle

from domiknows_lite.ontology.model import Disjoint, HasA, IsA, Rule
from domiknows_lite.ontology.text import axiom_text
from domiknows_lite.owl import syntaxes
from domiknows_lite.owl.reading import looks_like_owl, read_owl
from domiknows_lite.util.errors import InputError

STAFF = sorted(FIXTURES.glob("staff.*"))
OWL_XML = '<Ontology xmlns="http://www.w3.org/2002/07/owl#" ontologyIRI="http://test.invalid/o">\n{}\n</Ontology>'
MANCHESTER = f"Prefix: : <{HOME}#>\nOntology: <{HOME}>\nObjectProperty: p\nClass: A\n  SubClassOf: {{}}\n"


@pytest.mark.parametrize("sample", STAFF, ids=lambda path: path.suffix)
@pytest.mark.parametrize(
    "encode",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: gzip.compress(text.encode()),
    ],
    ids=["plain", "windows", "utf-16", "gzip"],
)
def test_each_syntax_is_known_by_content_and_read_whole(sample, encode, tmp_path):
    path = tmp_path / "ontology.txt"
    path.write_bytes(encode(sample.read_text(encoding="utf-8")))
    assert looks_like_owl(path)
    ontology = read_owl(path).ontology
    assert list(ontology.by_name) == ["thing", "Agent", "Firm", "Person", "Place", "employs", "worksFor"]
    assert (ontology.by_name["Firm"].iri, ontology.resolve("société")) == ("http://test.invalid/staff#Firm", "Firm")
    assert [(axiom.source.text, axiom_text(axiom, ontology)) for axiom in ontology.axioms] == [
        ("DisjointClasses: Firm, Person, Place", "disjoint Firm, Person, Place"),
        ("Firm SubClassOf Agent", "Firm is-a Agent"),
        ("Person SubClassOf Agent", "Person is-a Agent"),
        ("Person SubClassOf worksFor max 2 Firm", "rule Person(x) -> count(y: worksFor(x, y) and Firm(y)) <= 2"),
        ("employs InverseOf worksFor", "rule forall x, y: employs(x, y) -> worksFor(y, x)"),
        ("employs InverseOf worksFor", "rule forall x, y: worksFor(x, y) -> employs(y, x)"),
        ("worksFor Domain Person", "worksFor has-a subject: Person"),
        ("worksFor Range Firm or Person", "worksFor has-a object: Firm | Person"),
    ]
    assert [skip.axiom for skip in ontology.skipped] == ["Firm SubClassOf employs some Person"]


def test_xml_may_declare_its_encoding(tmp_path):
    text = (FIXTURES / "staff.rdf").read_text(encoding="utf-8").replace('"1.0"', '"1.0" encoding="ISO-8859-1"')
    (tmp_path / "old.owl").write_bytes(text.encode("latin-1"))
    assert read_owl(tmp_path / "old.owl").ontology.by_name["Firm"].label == "société"


def test_the_bundled_ontology_says_what_conll04_needs():
    document = read_owl(ROOT / "ontologies" / "conll04.owl")
    types = ("location", "organization", "other", "person")
    relations = {
        "work_for": ("person", "organization"),
        "live_in": ("person", "location"),
        "located_in": ("location", "location"),
        "based_in": ("organization", "location"),
        "kill": ("person", "person"),
    }
    expected = {Disjoint(types, None), *(IsA(name, "phrase", None) for name in types)}
    expected |= {HasA(name, place, (parts[place],), None) for name, parts in relations.items() for place in (0, 1)}
    assert set(document.ontology.axioms) == expected
    assert document.warnings == document.ontology.skipped == ()


@pytest.mark.parametrize(
    "text",
    ["concept cat, dog\n", '# Prefix(\nimport "a.owl"\n', '{"@id": "s1", "items": []}\n', "word,label\na,b\n", ""],
)
def test_other_files_do_not_look_like_owl(text, tmp_path):
    assert not looks_like_owl(saved(tmp_path, text, "file.txt"))


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("", 0, "empty"),
        ("404: Not Found", 0, "not an ontology"),
        ("<!DOCTYPE html>\n<html><body><br></body></html>", 0, "web page"),
        ("<catalog/>", 0, "not an ontology"),
        (rdf_xml(""), 0, "no statement"),
        (rdf_xml("<owl:Class>\n</owl:Klass>"), 4, "mismatched tag"),
        (rdf_xml('<owl:Class about="#A"/>'), 3, "`about` has no namespace"),
        (rdf_xml("<owl:Class><owl:unionOf><owl:Class/>\n<owl:Class/></owl:unionOf></owl:Class>"), 4, "one value"),
        (rdf_xml('<owl:Class><rdfs:subClassOf rdf:about="#B"/></owl:Class>'), 3, "rdf:about"),
        (turtle(":A a owl:Class .\n:B rdfs:subClassOf no:C ."), 3, "Turtle.*no:"),
        (turtle(":A rdfs:subClassOf"), 2, "Turtle"),
        (turtle(":A owl:unionOf _:l . _:l rdf:first :B ; rdf:rest _:l ."), 0, "circular"),
        (turtle(":A rdfs:subClassOf [ owl:onProperty :p ; owl:maxCardinality -1 ] ."), 0, "whole number"),
        ('{"@id": "a:b",\n "@type": }', 2, "not valid JSON"),
        (functional("SubClassOf(:é :B)\nSubClassOf(:A )"), 4, "expected ClassExpression"),
        (functional("SubClassOf(no:A :B)"), 3, "undefined prefix"),
        (MANCHESTER.format("p some ) A"), 5, "Manchester"),
        (OWL_XML.format("<SubClassOf>\n<Klass/></SubClassOf>"), 3, "Klass"),
        (OWL_XML.format("<SubKlassOf/>"), 2, "SubKlassOf"),
    ],
)
def test_bad_input_names_file_place_and_cause(text, line, cause, tmp_path):
    path = saved(tmp_path, text)
    with pytest.raises(InputError, match=cause) as caught:
        read_owl(path)
    assert (caught.value.source.file, caught.value.source.line) == (str(path), line)


@pytest.mark.parametrize("sample", STAFF, ids=lambda path: path.suffix)
def test_a_file_cut_short_is_never_a_crash(sample, tmp_path):
    text, refused = sample.read_text(encoding="utf-8"), 0
    for end in range(0, len(text), 37):
        try:
            read_owl(saved(tmp_path, text[:end]))
        except InputError:
            refused += 1
    assert refused


@pytest.mark.parametrize(
    "text",
    [
        functional(f"SubClassOf(:A {'ObjectComplementOf(' * 20_000}:B{')' * 20_000})"),
        MANCHESTER.format("p some " * 20_000 + "A"),
        MANCHESTER.format("(" * 20_000 + "A" + ")" * 20_000),
        MANCHESTER.format("Annotations: " * 20_000 + "A"),
        OWL_XML.format("<SubClassOf>" + "<ObjectComplementOf>" * 20_000),
        rdf_xml("<owl:Class><owl:complementOf>" * 20_000),
        turtle(f":A rdfs:subClassOf {'[ owl:complementOf ' * 20_000}:B{']' * 20_000} ."),
        turtle(":A rdfs:subClassOf _:b . _:b owl:complementOf _:b ."),
        '{"@id": "a:b", "a:p": ' * 20_000 + "1" + "}" * 20_000,
    ],
    ids=lambda text: text[:12],
)
def test_deep_nesting_is_refused(text, tmp_path):
    with pytest.raises(InputError, match="nested 50 deep"):
        read_owl(saved(tmp_path, text))


@pytest.mark.parametrize("wrapper", ["p only ({})", "(A and ({}))", "p only {}"])
def test_nesting_within_the_limit_is_read(wrapper, tmp_path):
    expression = "B"
    for _ in range(24):
        expression = wrapper.format(expression)
    assert read_owl(saved(tmp_path, MANCHESTER.format(expression))).ontology.axioms


def test_shared_blank_nodes_cannot_blow_up(tmp_path):
    doubling = " ".join(f"_:b{n} owl:unionOf (_:b{n + 1} _:b{n + 1}) ." for n in range(40))
    with pytest.raises(InputError, match="shared blank nodes"):
        read_owl(saved(tmp_path, turtle(f":A rdfs:subClassOf _:b0 . {doubling}")))


def test_a_file_over_the_size_limit_is_refused(monkeypatch):
    monkeypatch.setattr(syntaxes, "MAX_FILE_CHARACTERS", 100)
    with pytest.raises(InputError, match="over the limit of 100"):
        read_owl(FIXTURES / "staff.ttl")


def test_triples_that_make_no_axiom_are_listed(tmp_path):
    text = turtle(
        ':A a owl:Class ; rdfs:subclassOf :B ; rdfs:subClassOf [ owl:onProperty :p ], "C" ; rdfs:comment "ok" .'
    )
    ontology = read_owl(saved(tmp_path, text)).ontology
    assert not ontology.axioms
    assert [skip.axiom for skip in ontology.skipped if "well-formed" in skip.reason] == [
        'A SubClassOf "C"',
        'A SubClassOf "an unfinished restriction on" p',
        "A subclassOf B",
    ]


def test_an_axiom_told_only_inside_its_annotation_is_read(tmp_path):
    elements = """<owl:Axiom><rdfs:label>both</rdfs:label>
      <owl:annotatedSource><owl:Class>
        <owl:intersectionOf rdf:parseType="Collection">
          <owl:Class rdf:ID="A"/><owl:Class rdf:ID="B"/></owl:intersectionOf>
        <rdfs:subClassOf rdf:resource="#C"/></owl:Class></owl:annotatedSource>
      <owl:annotatedProperty rdf:resource="http://www.w3.org/2000/01/rdf-schema#subClassOf"/>
      <owl:annotatedTarget rdf:resource="#C"/></owl:Axiom>"""
    ontology = read_owl(saved(tmp_path, rdf_xml(elements))).ontology
    assert [axiom_text(axiom, ontology) for axiom in ontology.axioms] == ["rule both: A(x) and B(x) -> C(x)"]


def test_names_are_unique_and_leave_thing_alone(tmp_path):
    ontology = compiled(
        tmp_path,
        "SubClassOf(:thing owl:Thing) SubClassOf(:Cat :thing) SubClassOf(:Cat <http://b.invalid/zoo.owl#Cat>) "
        f"ObjectPropertyDomain(:kill :kill) Declaration(Class(<{HOME}#my%20cat>)) Declaration(Class(<{HOME}/Dog/>))",
    )
    names = {"thing", "o:thing", "o:Cat", "zoo:Cat", "class:kill", "property:kill", "my cat", "Dog"}
    assert set(ontology.by_name) == names
    assert IsA("o:Cat", "o:thing", None) in ontology.axioms


def test_numeric_names_show_by_their_english_label(tmp_path):
    labels = 'AnnotationAssertion(rdfs:label :X_0001 "Zelle"@de) AnnotationAssertion(rdfs:label :X_0001 "a\ncell"@en)'
    ontology = compiled(tmp_path, f"{labels} SubClassOf(:X_0001 ObjectAllValuesFrom(:p :B))")
    (rule,) = ontology.axioms
    assert isinstance(rule, Rule)
    assert (ontology.resolve("a cell"), rule.source.text) == ("X_0001", "'a cell' SubClassOf p only B")


def test_the_warning_sums_up_what_was_skipped(tmp_path):
    path = saved(tmp_path, functional("ClassAssertion(:A :a) ClassAssertion(:A :b) DataPropertyDomain(:age :A)"))
    (warning,) = read_owl(path).warnings
    assert re.search(r"3 axioms skipped.* 2 .*individuals.* 1 .*data values", warning)
