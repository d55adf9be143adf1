"""JSON with character offsets, and DocRED's."""

import json

import pytest
from corpus_files import facts

from domiknows_lite.data.detection import detect_reader
from domiknows_lite.data.readers.docred import read_docred
from domiknows_lite.data.readers.offset_json import read_offset_json
from domiknows_lite.util.errors import InputError

TEXT = "Ada left Brenn-based Mills"
ADA = {"start": 0, "end": 3, "label": "PER"}
REGION = {"id": "a", "type": "labels", "value": {"start": 0, "end": 3, "text": "Ada", "labels": ["PER"]}}


@pytest.fixture
def read(file_of):
    return lambda *records, **options: list(read_offset_json(file_of("\n".join(map(json.dumps, records))), **options))


def task(*annotations, **others):
    return {"data": {"body": TEXT}, "annotations": list(annotations)} | others


@pytest.mark.parametrize(
    "record",
    [
        [TEXT, {"entities": [[0, 4, "PER"]]}],
        {"classes": ["PER"], "annotations": [[TEXT, {"entities": [[0, 3, "PER"]]}], None]},
        {"Text": TEXT, "Labels": [[0.0, 3.0, " PER"]]},
        {"text": TEXT, "ents": [], "spans": {"sc": [ADA | {"kb_id": ""}]}},
        {"text": TEXT, "people": [ADA]},
        task({"result": [], "was_cancelled": True}, {"result": [REGION]}),
        task({"result": []}, {"result": [REGION], "ground_truth": True}),
        task(predictions=[{"result": [REGION]}]),
    ],
)
def test_forms(read, file_of, record):
    (example,) = read(record)
    assert example.items == [{"id": "0:1", "start": 0, "end": 1, "text": "Ada", "labels": ["PER"]}]
    assert detect_reader(file_of(json.dumps(record, indent=1))) == "offset_json"


def test_an_offset_inside_a_word_splits_it(read, caplog):
    (example,) = read({"text": TEXT, "label": [[9, 14, "LOC"]]}, spans=1)
    assert (example.record["tokens"], facts(example)) == (
        ["Ada", "left", "Brenn", "-based", "Mills"],
        {"Brenn": ["LOC"]},
    )
    assert "data:1:1: an entity starts or ends inside a word" in caplog.text


@pytest.mark.parametrize(
    ("text", "start"), [("😀😀 met Zoë Holt", 9), ("Hi\r\nZoë Holt left", 3), ("Zoe\u0308 Holt left", 0)]
)
def test_offsets_that_were_counted_another_way_are_moved_and_told(read, caplog, text, start):
    (example,) = read({"text": text, "label": [[start, start + 8, "PER"]]})
    assert example.items[0]["text"] in ("Zoë Holt", "Zoe\u0308 Holt")
    assert "counted another way" in caplog.text


def test_given_tokens_are_kept(read):
    tokens = [{"start": start, "end": end} for start, end in [(0, 3), (4, 8), (9, 14), (14, 15), (15, 20), (21, 26)]]
    (example,) = read({"text": TEXT, "tokens": tokens, "ents": []})
    assert example.record["tokens"] == ["Ada", "left", "Brenn", "-", "based", "Mills"]


def test_no_annotation_is_not_the_same_as_no_entity(read):
    examples = read({"text": TEXT}, task(), {"text": TEXT, "label": []}, task({"result": []}), spans=1)
    assert [example.has_labels() for example in examples] == [False, False, True, True]


def test_label_studios_other_results(read, caplog):
    other = {"id": "b", "type": "labels", "value": {"start": 21, "end": 26, "labels": ["ORG", "LOC"]}}
    choice = {"type": "choices", "from_name": "tone", "value": {"choices": ["calm"]}}
    arrow = {"type": "relation", "from_id": "a", "to_id": "b", "direction": "bi"}
    (example,) = read(task({"result": [REGION, other, choice | {"id": "a"}, choice, arrow]}))
    related = {("Ada", "Mills"): ["related"], ("Mills", "Ada"): ["related"]}
    assert (facts(example), example.items[0]["tone"]) == ({"Ada": ["PER"], "Mills": ["ORG", "LOC"]} | related, "calm")
    assert "`choices` is about no entity" in caplog.text


def test_a_rejected_text_is_left_out_and_told(read, caplog):
    assert read(*[{"text": TEXT, "spans": [ADA], "answer": "reject"}] * 2) == []
    assert "is left out (2 in all)" in caplog.text


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"text": 3}, "`text` must be text"),
        ({"text": "Ada\ud800"}, "surrogate"),
        ({"label": [[0, 99, "PER"]]}, "not a part of the text's 26 characters"),
        ({"label": [[3, 0, "PER"]]}, "not a part of the text"),
        ({"label": [["0", 3, "PER"]]}, "`start` must be a whole number"),
        ({"label": [[0, 3, "PER"], [4, 8]]}, "`left` has no label"),
        ({"label": [ADA | {"text": "Bo"}]}, 'the entity says "Bo"'),
        ({"relations": [{"from_id": 1, "to_id": 2}]}, "the id of no entity"),
        ({"items": []}, "cannot have `items`"),
        ({"text": "a" * 100_000, "label": [[0, 100_000, "A"]] * 501}, "limit of 50,000,000 characters"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_records(read, change, message):
    with pytest.raises(InputError, match=f"data:1:1: .*{message}"):
        read({"text": TEXT, "label": []} | change)


def test_deep_nesting_and_huge_files_are_refused(file_of):
    with pytest.raises(InputError, match="cannot read this JSON"):
        list(read_offset_json(path := file_of("[" * 1_000_000)))
    with path.open("wb") as file:
        file.truncate(2**29 + 1)
    with pytest.raises(InputError, match="over the limit"):
        list(read_offset_json(path))


MENTION = {"sent_id": 0, "pos": [0.0, 1.0], "type": "PER"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"vertexSet": [[MENTION | {"pos": [0, 2]}]]}, "not a span of its sentence's 1 token"),
        ({"vertexSet": [[MENTION | {"sent_id": -1}]]}, "outside the 1,001 sentences"),
        ({"labels": [{"h": 0, "t": 1, "r": "P1"}]}, "points to no entity"),
        ({"vertexSet": [[MENTION | {"sent_id": n} for n in range(1001)]]}, "limit of 1,000,000 related pairs"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_docred(file_of, change, message):
    document = {"sents": [["Ada"]] * 1001, "vertexSet": [[MENTION]], "labels": [{"h": 0, "t": 0, "r": "P1"}]}
    with pytest.raises(InputError, match=f"data:1:2: .*{message}"):
        list(read_docred(file_of(json.dumps([document | change]))))
