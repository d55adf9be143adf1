import pytest

from domiknows_lite.data import spans
from domiknows_lite.data.readers.conll import read_conll
from domiknows_lite.util.errors import InputError

WORDS = ["Ada", "Byron", "Lee", "met", "IBM"]


def tagged(tags):
    return "".join(f"{word} {tag}\n" for word, tag in zip(WORDS, tags.split(), strict=True))


def gold(example):
    return {item["id"]: item["labels"] for item in example.items if item["labels"]}


def test_tokens_carry_their_type_and_the_other_columns(file_of):
    path = file_of("-DOCSTART- -X- O\n\nAda NNP B-PER\nleft VBD O\n\n\n-DOCSTART- -X- O\nIBM NNP B-ORG")
    first, second = read_conll(path)
    assert first.record == {
        "document": 1,
        "items": [
            {"id": 0, "text": "Ada", "index": 0, "column2": "NNP", "labels": ["PER"]},
            {"id": 1, "text": "left", "index": 1, "column2": "VBD", "labels": []},
        ],
    }
    assert (first.source.line, second.source.line, second.record["document"]) == (3, 8, 2)


@pytest.mark.parametrize(
    "tags",
    [
        "B-PER I-PER B-PER O B-ORG",
        "I-PER I-PER B-PER O I-ORG",
        "I-PER E-PER I-PER O I-ORG",
        "B-PER E-PER S-PER O S-ORG",
        "B-PER L-PER U-PER O U-ORG",
        "b-PER i-per b-PER o B_ORG",
    ],
)
def test_every_scheme_gives_the_same_entities(file_of, tags):
    path = file_of(tagged(tags))
    (example,) = read_conll(path, spans=2)
    assert gold(example) == {"0:2": ["PER"], "2:3": ["PER"], "4:5": ["ORG"]}
    (example,) = read_conll(path, tags=True)
    assert [item["labels"] for item in example.items] == [["B-PER"], ["I-PER"], ["B-PER"], ["O"], ["B-ORG"]]


def test_a_run_of_one_bare_type_is_one_entity(file_of):
    (example,) = read_conll(file_of(tagged("person-actor person-actor person-other O org-a/b")), spans=3)
    assert gold(example) == {"0:2": ["person-actor"], "2:3": ["person-other"], "4:5": ["org-a/b"]}


def test_tags_without_a_type(file_of):
    (example,) = read_conll(file_of(tagged("B I B O O")), spans=2)
    assert gold(example) == {"0:2": ["entity"], "2:3": ["entity"]}


def test_gold_does_not_shape_the_spans_and_a_long_entity_is_missed(file_of):
    (example,) = read_conll(file_of(tagged("B-PER I-PER I-PER O B-ORG")), spans=2)
    (bare,) = read_conll(file_of("\n".join(WORDS)), spans=2)
    assert [{key: item[key] for key in item if key != "labels"} for item in example.items] == bare.items
    assert len(bare.items) == 9
    assert bare.items[1] == {"id": "0:2", "start": 0, "end": 2, "text": "Ada Byron"}
    assert (gold(example), example.record["missed"], example.record["tokens"]) == ({"4:5": ["ORG"]}, ["PER"], WORDS)


@pytest.mark.parametrize(
    ("content", "options"),
    [("Ada\n", {}), ("Ada NNP\n", {"tag": 3}), ("Ada _\n", {}), ("1 Ada\n", {"word": 2}), ("Ada O\n", {"tag": None})],
)
def test_a_file_without_tags_is_unlabelled(file_of, content, options):
    (example,) = read_conll(file_of(content), **options)
    assert example.items[0]["text"] == "Ada"
    assert "labels" not in example.items[0]


def test_comments_and_headings_are_skipped_but_hashes_and_spaces_are_tokens(file_of):
    path = file_of("token\tner_tag\n# id 17\n# sent_id = 4\n#\tO\n#nlp\tO\nNew York\tB-LOC\t\n \t\n# O\n")
    assert [[item["text"] for item in e.items] for e in read_conll(path)] == [["#", "#nlp", "New York"], ["#"]]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("a O\nb\n", {}, "data:2: this line has 1 column, and line 1 has 2"),
        ("a O\nb B-\n", {}, "data:2: the tag `B-` names no type"),
        ("a O\nb _\n", {}, "data:2: a tag is `_`"),
        ("a O\n", {"word": 3}, "`word` is column 3, and the file has 2 columns"),
        ("a O\n", {"word": 0}, "counted from 1"),
        ("a O\n", {"tag": 1}, "both column 1"),
        ("a O\n", {"spans": True}, "`spans` must be"),
        ("a O\n", {"spans": 2, "tags": True}, "cannot go with `spans`"),
    ],
)
def test_faults(file_of, content, options, message):
    with pytest.raises(InputError, match=message):
        list(read_conll(file_of(content), **options))


def test_too_many_items_are_refused(file_of, monkeypatch):
    monkeypatch.setattr(spans, "MAX_ITEMS", 9)
    path = file_of("a O\n" * 5)
    assert len(next(read_conll(path, spans=2)).items) == 9
    with pytest.raises(InputError, match="lower `spans`"):
        list(read_conll(path, spans=3))
    with pytest.raises(InputError, match="blank line"):
        list(read_conll(file_of("a O\n" * 2000)))
