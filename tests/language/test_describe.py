"""`describe`, and the definitions of an OWL file."""

from pathlib import Path

import pytest

import domiknows_lite as dk

DESCRIBED = r"""choice sort: person, firm
concept work_for has-a employee: person, employer: firm
describe sort "What is {text}?"
describe person "a \"person\" <b>&amp;</b> {{text}} of {age}"
describe work_for "{employee} works for {employer}"
"""
TURTLE = """@prefix : <http://example.org/> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
:A a owl:Class ; rdfs:comment "A comment." ; skos:definition "Ein Ding."@de, "A thing in {1, 2}."@en .
:B a owl:Class ; rdfs:comment "A comment." ; <http://purl.obolibrary.org/obo/IAO_0000115> "As OBO defines it." .
:C a owl:Class ; rdfs:comment "A  comment." .
:D a owl:Class ; rdfs:label "a label" ; rdfs:comment "Merge with C?" .
"""


@pytest.mark.parametrize("to", ["kb", "owl"])
def test_export_writes_descriptions_back(cli, to):
    Path("a.kb").write_text(DESCRIBED)
    assert cli("export", "a.kb", "--to", to, "-o", f"b.{to}").status == 0
    assert dk.load_ontology(f"b.{to}").descriptions == {
        "sort": "What is {text}?",
        "person": 'a "person" <b>&amp;</b> {{text}} of {age}',
        "work_for": "{employee} works for {employer}",
    }


def test_a_definition_comes_before_a_comment_and_describe_before_both(cli):
    Path("o.ttl").write_text(TURTLE)
    defined = {"A": "A thing in {{1, 2}}.", "B": "As OBO defines it.", "C": "A comment."}
    assert dk.load_ontology("o.ttl").descriptions == defined
    Path("a.kb").write_text('import "o.ttl"\ndescribe A "mine"')
    assert dk.load_ontology("a.kb").descriptions == defined | {"A": "mine"}


def test_describe_is_still_a_name():
    assert (
        "describe" in dk.parse_ontology("concept describe\nconcept a is-a describe\nrule describe(x) -> a(x)").by_name
    )


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ('describe persn "x"', "person"),
        ('describe person "a {b"', "belongs to no placeholder"),
        ('describe person " "', "from 1 to 10,000 characters"),
        ('describe thing "x"', "nothing is ever asked"),
        ("describe person", "one concept and its meaning"),
        ('describe person "x"\ndescribe person "y"', "already described, on line 2"),
    ],
)
def test_a_faulty_description(cli, line, says):
    Path("a.kb").write_text(f"concept person\n{line}\n")
    done = cli("check", "a.kb")
    assert (done.status, says in done.err, "a.kb:" in done.err) == (2, True, True), done.err
