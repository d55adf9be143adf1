import json

import pytest

from domiknows_lite.data.readers.spert import read_spert
from domiknows_lite.util.errors import InputError

SENTENCE = {
    "tokens": ["Ada", "of", "New", "York", "joined", "IBM"],
    "entities": [
        {"type": "Peop", "start": 0, "end": 1},
        {"type": "Loc", "start": 2, "end": 4},
        {"type": "Org", "start": 5, "end": 6, "link": "Q1"},
    ],
    "relations": [
        {"type": "Live_In", "head": 0, "tail": 1},
        {"type": "Work_For", "head": 0, "tail": 2},
        {"type": "Own", "head": 0, "tail": 2},
    ],
    "orig_id": 7,
}


def test_given_entities_are_the_items(file_of):
    (example,) = read_spert(file_of(json.dumps([SENTENCE])))
    assert example.record == {
        "id": 7,
        "tokens": SENTENCE["tokens"],
        "items": [
            {"id": "0:1", "start": 0, "end": 1, "text": "Ada", "labels": ["Peop"]},
            {"id": "2:4", "start": 2, "end": 4, "text": "New York", "labels": ["Loc"]},
            {"id": "5:6", "start": 5, "end": 6, "text": "IBM", "labels": ["Org"], "link": "Q1"},
        ],
        "tuples": [
            {"of": ["0:1", "2:4"], "labels": ["Live_In"]},
            {"of": ["0:1", "5:6"], "labels": ["Work_For", "Own"]},
        ],
    }


def test_a_long_entity_and_its_relations_are_missed(file_of):
    (example,) = read_spert(file_of(json.dumps([SENTENCE])), spans=1)
    assert [item["labels"] for item in example.items] == [["Peop"], [], [], [], [], ["Org"]]
    assert example.record["missed"] == ["Loc", "Live_In"]
    assert example.record["tuples"] == [{"of": ["0:1", "5:6"], "labels": ["Work_For", "Own"]}]
    assert "link" not in example.items[5]


def test_entities_on_one_span_merge(file_of):
    entities = [{"type": label, "start": 0, "end": 1} for label in ("Org", "Loc", "Org")]
    path = file_of(json.dumps([{"tokens": ["Rome"], "entities": entities}]))
    for spans in (None, 3):
        assert [item["labels"] for item in next(read_spert(path, spans=spans)).items] == [["Org", "Loc"]]


def test_unlabelled_is_not_the_same_as_no_entities(file_of):
    path = file_of('{"tokens": ["a"]}\n{"tokens": ["a"], "Entities": []}')
    assert [e.items[0].get("labels") for e in read_spert(path, spans=2)] == [None, []]
    (example,) = read_spert(file_of('[{"tokens": ["a"], "entities": [{"start": 0, "end": 1.0}]}]'))
    assert example.items == [{"id": "0:1", "start": 0, "end": 1, "text": "a"}]


def test_each_sentence_knows_its_place(file_of):
    path = file_of('[\n {"tokens":\n []},\n\n {"tokens": []}, {"tokens": []}\n]')
    assert [(e.source.line, e.source.column) for e in read_spert(path, spans=1)] == [(2, 2), (5, 2), (5, 18)]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"tokens": "Ada"}, "`tokens` must be a list"),
        ({"tokens": [1]}, "must be a string"),
        ({"tokens": ["\ud800"]}, "surrogate"),
        ({"entities": None}, "no `entities`"),
        ({"entities": [{"type": "A", "start": 1, "end": 1}]}, "not a span"),
        ({"entities": [{"type": "A", "start": 1, "end": 7}]}, "not a span"),
        ({"entities": [{"type": "A", "start": "1", "end": 2}]}, "`start` must be a whole number"),
        ({"relations": [{"type": "A", "head": -1, "tail": 0}]}, "outside the 3 entities"),
        ({"relations": [{"head": 1, "tail": 0}]}, "needs a `type`"),
    ],
)
def test_bad_sentences(file_of, change, message):
    with pytest.raises(InputError, match=f"data:1:2: .*{message}"):
        list(read_spert(file_of(json.dumps([SENTENCE | change]))))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[{"tokens": []}', "ends too soon"),
        ('[{"tokens": ["a', "not valid JSON"),
        ('[{"tokens": []}\n {"tokens": []}]', "data:2:2: not valid JSON"),
        ('[{"tokens": [], "tokens": []}]', "`tokens` twice"),
        ('{"train": []}', "no `tokens`"),
        ("[" * 100_000, "cannot read this JSON"),
    ],
    ids=range(6),
)
def test_bad_json(file_of, content, message):
    with pytest.raises(InputError, match=message):
        list(read_spert(file_of(content), spans=1))
