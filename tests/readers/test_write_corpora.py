"""Answers that the small corpus does not have: overlaps, tags, odd ids and none at all."""

import json

import pytest
from corpus_files import facts

from domiknows_lite.data.readers.brat import read_brat
from domiknows_lite.data.readers.docred import read_docred
from domiknows_lite.data.readers.offset_json import read_offset_json
from domiknows_lite.data.remarks import Remarks
from domiknows_lite.data.spans import span_item, token_items
from domiknows_lite.data.writers.answers import Answers
from domiknows_lite.data.writers.formats import FORMATS
from domiknows_lite.util.errors import InputError, Source

TOKENS = ["Bank", "of", "Brenn"]
NESTED = {
    "text": "Bank of\r\nBrenn",
    "tokens": TOKENS,
    "items": [span_item(TOKENS, 0, 3) | {"labels": ["ORG"]}, span_item(TOKENS, 2, 3) | {"labels": ["LOC"]}],
}


def write(results, name, path, **style):
    with Remarks() as remarks:
        answers, source = Answers(lambda _: (), {}, remarks), Source("input")
        FORMATS[name].write(
            (FORMATS[name].checked(answers.document(r, source, style), source, remarks) for r in results), path
        )
    return path


@pytest.mark.parametrize("name", ["brat", "spacy", "spacy_doc", "prodigy", "doccano", "label_studio"])
def test_nested_entities_and_line_ends_come_back(tmp_path, name):
    (example,) = (read_brat if name == "brat" else read_offset_json)(write([NESTED], name, tmp_path / "out"))
    assert (example.record["text"], example.items) == (NESTED["text"], NESTED["items"])


def test_tags_cannot_overlap_and_say_so(tmp_path, caplog):
    assert write([NESTED], "conll", tmp_path / "out").read_text() == "Bank\tB-ORG\nof\tI-ORG\nBrenn\tI-ORG\n\n"
    assert "cannot hold an entity that overlaps another" in caplog.text


def test_tags_of_tokens_become_entities(tmp_path):
    tags = ["B-A", "B-A", "I-A", "O", "I-B"]
    items = [item | {"labels": [tag]} for item, tag in zip(token_items("abcde"), tags, strict=True)]
    result = {"items": items, "tuples": [{"of": [2, 3], "labels": ["r"]}]}
    (example,) = read_offset_json(write([result], "prodigy", tmp_path / "out"))
    assert facts(example) == {"a": ["A"], "b c": ["A"], "d": ["thing"], "e": ["B"], ("b c", "d"): ["r"]}


@pytest.mark.parametrize(
    ("scheme", "tags"), [(None, "B-A I-A B-C"), ("suffix", "A-B A-I C-B"), ("io", "A A C"), ("literal", "A A B-C")]
)
def test_the_programs_scheme_and_a_column_of_numbers_are_kept(tmp_path, scheme, tags):
    labelled = zip(token_items("xyz"), ["A", "A", "B-C"], strict=True)
    items = [item | {"labels": [label], "column1": str(item["id"] + 1)} for item, label in labelled]
    lines = write([{"items": items}], "conll", tmp_path / "out", scheme=scheme).read_text().splitlines()
    assert lines[:3] == ["\t".join(row) for row in zip("123", "xyz", tags.split(), strict=True)]


def test_an_example_with_no_answer_is_unlabelled_and_ids_stay_in_the_folder(tmp_path):
    results = [{"id": name, "items": token_items(TOKENS)} for name in ("../../up", "/up", "in/side", "")]
    write(results, "brat", tmp_path / "out")
    names = {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*.*")}
    assert names == {"out/up.txt", "out/up-2.txt", "out/in/side.txt", "out/4.txt"}


def test_docred_gets_its_entities_and_sentences_back(tmp_path, file_of):
    mentions = [
        {"name": word, "sent_id": n, "pos": [0, 1], "type": "PER"} for n, word in enumerate(["Ada", "Bo", "She"])
    ]
    document = {"title": "t", "sents": [["Ada", "."], ["Bo"], ["She"]], "vertexSet": [mentions[1:2], mentions[::2]]}
    document["labels"] = [{"h": 1, "t": 0, "r": "P26", "evidence": []}]
    (example,) = read_docred(file_of(json.dumps([document])))
    assert facts(example).keys() == {"Ada", "Bo", "She", ("Ada", "Bo"), ("She", "Bo")}
    assert json.loads(write([example.record], "docred", tmp_path / "out").read_text()) == [document]


def test_items_without_words_are_refused(tmp_path):
    with pytest.raises(InputError, match="not words of a text"):
        write([{"items": [{"id": 0, "features": [1], "labels": []}]}], "conll", tmp_path / "out")
    assert not list(tmp_path.iterdir())
