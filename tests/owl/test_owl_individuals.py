"""Results as individuals, judged by HermiT."""

import json
import random
import subprocess
import sys
from itertools import permutations

import pytest
import rdflib
from owl.samples import ROOT, hermit_finds_consistent, saved

from domiknows_lite.language.loading import load_ontology
from domiknows_lite.owl.individuals import individuals_text
from domiknows_lite.util.errors import InputError

CONLL04 = ROOT / "ontologies" / "conll04.owl"
TYPES = ("person", "organization", "location", "other")
RELATIONS = ("work_for", "live_in", "located_in", "based_in", "kill")
OFFICE = """
concept person, firm
disjoint person, firm
concept `Work-For 2%` has-a employee: person, employer: firm
concept knows has-a one: person, other: person
concept deal has-a buyer: firm, seller: firm, broker: person
concept sale is-a deal
rule count(y: `Work-For 2%`(x, y)) <= 1
rule `Work-For 2%`(x, f) and knows(x, y) -> not `Work-For 2%`(y, f)
"""


def result(items, *tuples):
    return {
        "items": [{"id": name, "labels": labels.split()} for name, labels in items.items()],
        "tuples": [{"of": list(of), "labels": [label]} for label, of in tuples],
    }


def consistent(folder, ontology, results):
    return hermit_finds_consistent(saved(folder, individuals_text(ontology, results), "results.owl"))


def scored_sentence(rng):
    def scores(names):
        return {name: rng.random() ** 2 for name in names}

    items = [{"id": number, "kind": "phrase", "scores": scores(TYPES)} for number in range(4)]
    return {
        "items": items,
        "tuples": [{"of": [*pair], "scores": scores(RELATIONS)} for pair in permutations(range(4), 2)],
    }


@pytest.mark.slow
def test_hermit_accepts_inferred_labels_and_not_the_thresholded_scores(tmp_path):
    rng, ontology = random.Random(0), load_ontology(CONLL04)
    sentences = [scored_sentence(rng) for _ in range(12)]
    scores = saved(tmp_path, "".join(json.dumps(sentence) + "\n" for sentence in sentences), "scores.jsonl")
    command = [sys.executable, "-m", "domiknows_lite", "infer", CONLL04, scores]
    inferred = [json.loads(line) for line in subprocess.check_output(command, cwd=ROOT).splitlines()]
    assert {label for record in inferred for entry in record["tuples"] for label in entry["labels"]} == set(RELATIONS)
    assert consistent(tmp_path, ontology, inferred)
    for entry in (entry for sentence in sentences for entry in sentence["items"] + sentence["tuples"]):
        entry["labels"] = [name for name, p in entry["scores"].items() if p > 0.5]
    assert not consistent(tmp_path, ontology, sentences)


@pytest.mark.slow
@pytest.mark.parametrize(
    "broken",
    [
        result({"a": "person location"}),
        result({"a": "location", "b": "organization"}, ("work_for", "ab")),
        result({"a": "person", "b": "person"}, ("live_in", "ab")),
    ],
    ids=["disjoint", "domain", "range"],
)
def test_hermit_rejects_one_broken_constraint(broken, tmp_path):
    assert not consistent(tmp_path, load_ontology(CONLL04), [broken])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("tuples", "expected"),
    [
        ([("Work-For 2%", "af"), ("Work-For 2%", "bg"), ("knows", "ab"), ("sale", "fga")], True),
        ([("Work-For 2%", "af"), ("Work-For 2%", "ag")], False),
        ([("Work-For 2%", "af"), ("Work-For 2%", "bf"), ("knows", "ab")], False),
        ([("sale", "fag")], False),
    ],
    ids=["fine", "items are distinct", "swrl", "n-ary"],
)
def test_hermit_reads_rules_and_n_ary_relations_as_we_do(tuples, expected, tmp_path):
    ontology = load_ontology(saved(tmp_path, OFFICE, "office.kb"))
    items = {"a": "person", "b": "person", "f": "firm", "g": "firm"}
    assert consistent(tmp_path, ontology, [result(items, *tuples)]) == expected


def test_items_keep_their_text_and_stay_apart():
    record = {"id": "s", "items": [{"id": 1, "kind": "phrase", "text": '<&"\x00', "labels": []}, {"id": "1"}]}
    graph = rdflib.Graph().parse(data=individuals_text(load_ontology(CONLL04), [record, record]), format="xml")
    individuals = set(graph.subjects(rdflib.RDF.type, rdflib.OWL.NamedIndividual))
    phrases = set(graph.subjects(rdflib.RDF.type, rdflib.URIRef("http://example.org/domiknows_lite/conll04#phrase")))
    assert (len(individuals), len(phrases)) == (4, 2)
    assert {str(graph.value(phrase, rdflib.RDFS.label)) for phrase in phrases} == {'<&"\ufffd (s/1)'}


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ([], "object with `items`"),
        ({"items": [{"id": "a", "scores": {}}]}, "no item has `labels`"),
        ({"items": [{"id": "a", "labels": "person"}]}, "names of concepts"),
        (result({"a": "persn"}), "Did you mean `person`"),
        (result({"a": "kill"}), "cannot be said of an item"),
        (result({"a": "person"}, ("kill", "az")), "ids of the example's items"),
    ],
)
def test_a_bad_result_is_named(record, cause):
    with pytest.raises(InputError, match=f"(?s)result 2: .*{cause}"):
        individuals_text(load_ontology(CONLL04), [result({}), record])
