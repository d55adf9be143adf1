import json

import pytest

import domiknows_lite as dk
from domiknows_lite.data.readers.beliefbank import beliefbank_ontology, read_beliefbank
from domiknows_lite.data.readers.conll import read_conll
from domiknows_lite.ontology.model import Disjoint, IsA

FACTS = {"owl": {"IsA,bird": "yes", "IsA,plant": "No", "CapableOf,fly": "yes"}, "ant": {"IsA,animal": "yes"}}


def test_a_class_that_is_not_listed_for_an_entity_is_unknown(file_of):
    owl, ant = (one.items[0] for one in read_beliefbank(file_of(json.dumps(FACTS), "a_facts.json")))
    assert (owl["text"], owl["labels"], owl["unknown"]) == ("an owl", ["bird"], ["animal"])
    assert ant["unknown"] == ["bird", "plant"]


def test_links_are_followed_through_classes_that_are_not_asked(file_of):
    file_of(json.dumps(FACTS), "a_facts.json")
    links = [("bird", "vertebrate", "yes_yes"), ("vertebrate", "animal", "yes_yes"), ("vertebrate", "plant", "yes_no")]
    links = [{"source": f"IsA,{a}", "target": f"IsA,{b}", "weight": weight} for a, b, weight in links]
    links.append({"source": "IsA,animal", "target": "IsA,bird", "weight": "yes_yes", "direction": "back"})
    axioms = beliefbank_ontology(file_of(json.dumps({"links": links}), "graph.json")).axioms
    assert axioms == (IsA("bird", "animal", None), Disjoint(("bird", "plant"), None))


@pytest.mark.parametrize(
    ("content", "says"),
    [("{1}", "a.json:1:2"), ("[]", "one object"), ('{"owl": 1}', "facts of"), ('{"owl": {"IsA,a": 1}}', 'not "yes"')],
)
def test_a_faulty_file(file_of, content, says):
    with pytest.raises(dk.InputError, match=says):
        list(read_beliefbank(file_of(content, "a.json")))


def test_the_published_files(data_folder):
    folder = data_folder / "beliefbank"
    assert [len(list(read_beliefbank(folder / f"{name}_facts.json.gz"))) for name in ("calibration", "silver")] == [
        7,
        85,
    ]
    assert len(beliefbank_ontology(folder / "constraints_v2.json.gz").concepts) == 294


def test_the_mentions_of_conll_columns_as_items(file_of):
    (example,) = read_conll(file_of("Ann B-PER\nLee I-PER\nleft O\nRome B-LOC\n"), mentions=True)
    assert [(i["text"], i["start"], i["labels"]) for i in example.items] == [
        ("Ann Lee", 0, ["PER"]),
        ("Rome", 3, ["LOC"]),
    ]
