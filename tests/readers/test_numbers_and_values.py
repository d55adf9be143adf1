"""Labels that are numbers, and an example's gold values."""

import pytest
from support import examples_of, ontology_of

from domiknows_lite.data.readers.csv import read_csv
from domiknows_lite.data.records import read_records
from domiknows_lite.data.renaming import Renamer
from domiknows_lite.util.errors import InputError


def renamed(ontology, labels, **rename):
    (example,) = Renamer(rename, ontology_of(ontology), None)(examples_of([{"items": [{"id": 0, "labels": labels}]}]))
    return example.items[0]["labels"]


@pytest.mark.parametrize(("label", "number"), [("3", 3), (3, 3), (3.0, 3), ("3.0", 3), ("03", 3), ("-1", -1), (0, 0)])
def test_a_number_names_the_member_of_the_one_choice_that_has_it(label, number):
    assert renamed("choice digit: -1..9\nchoice size: 10, 20", [label]) == [f"digit={number}"]


def test_what_is_no_member_is_left_for_the_ontology_to_refuse():
    assert renamed("choice digit: 0..9", ["10", "3.5", True]) == ["10", "3.5", True]


def test_a_concept_or_a_rename_comes_first():
    assert renamed("concept `3`, big\nchoice digit: 0..9", [3, 4, 5], **{"4": "big", "5": None}) == ["3", "big"]


def test_a_number_of_two_choices_needs_a_rename():
    ontology = "choice tens: 0..9\nchoice units: 0..9"
    with pytest.raises(InputError, match=r"test.jsonl:1: the label `3` fits `tens=3` and `units=3`"):
        renamed(ontology, ["3"])
    assert renamed(ontology, ["3"], **{"3": "units=3"}) == ["units=3"]


def test_a_choices_name_is_not_taken_for_a_concept_in_another_case():
    examples = examples_of([{"items": [{"id": 0, "scores": {"tag": [1, 0]}}], "values": {"Tag": 2}}])
    (example,) = Renamer({}, ontology_of("concept Tag\nchoice tag: a, b"), None)(examples)
    assert example.record == {"items": [{"id": 0, "scores": {"tag": [1, 0]}}], "values": {"Tag": 2}}


def test_a_column_of_values_belongs_to_the_example_and_is_no_feature(file_of):
    path = file_of("sum,x,Total\na,1,57\na,2,57\nb,3,\nb,4,9007199254740991\nc,5,\n")
    examples = list(read_csv(path, group="sum", values="total"))
    assert [e.record.get("values") for e in examples] == [{"total": 57}, {"total": 2**53 - 1}, None]
    assert [item["features"].tolist() for item in examples[0].items] == [[1], [2]]
    assert next(read_csv(file_of("x;total\n1;2,5\n"), values="total")).record["values"] == {"total": 2.5}
    assert "values" not in next(read_csv(file_of("x,y\n1,2\n"), values="total")).record


@pytest.mark.parametrize(("cell", "says"), [("58", "58 here, and 57"), ("many", "not a number")])
def test_a_bad_value_is_refused_at_its_line(file_of, cell, says):
    with pytest.raises(InputError, match=f":3: .*{says}"):
        list(read_csv(file_of(f"sum,x,total\na,1,57\na,2,{cell}\n"), group="sum", values="total"))


def test_a_row_in_memory_gives_its_values_to_the_example():
    (example,) = read_records([{"text": "a", "values": {"total": 3}}])
    assert example.record == {"items": [{"id": 0, "text": "a"}], "values": {"total": 3}}
