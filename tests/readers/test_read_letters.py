import gzip

import numpy as np
import pytest
from support import ROOT

from domiknows_lite.data.detection import detect_reader
from domiknows_lite.data.readers.letters import read_letters
from domiknows_lite.util.errors import InputError


def letter(name, after, word, position, fold, ink=0):
    return "\t".join(map(str, [9, name, after, word, position, fold, *(int(n == ink) for n in range(128)), ""])) + "\n"


CLEAN = letter("o", 2, 1, 1, 0, ink=9) + letter("x", -1, 1, 2, 0) + letter("a", -1, 2, 1, 3)


def plain(examples):
    return [e.record | {"items": [i | {"features": i["features"].tolist()} for i in e.items]} for e in examples]


def test_a_word_is_an_example_and_its_items_hold_nothing_but_pixels_and_a_place(file_of):
    first, second = read_letters(file_of(CLEAN))
    assert (first.record["item_shape"], first.source.line, second.source.line) == ([16, 8], 1, 3)
    assert [{key: item[key] for key in item if key != "features"} for item in first.items] == [
        {"id": 0, "index": 0, "labels": ["o"]},
        {"id": 1, "index": 1, "labels": ["x"]},
    ]
    assert np.argwhere(first.items[0]["features"].reshape(16, 8)).tolist() == [[1, 1]]


@pytest.mark.parametrize(("folds", "words"), [(0, [1]), ([3], [2]), ([0, 3], [1, 2])])
def test_folds_keep_their_words(file_of, folds, words):
    assert [example.record["id"] for example in read_letters(file_of(CLEAN), folds)] == words


@pytest.mark.parametrize(
    "variant",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n\r\n"),
        CLEAN.replace("\t\n", "\n"),
        CLEAN.replace("\t", "  "),
        CLEAN.replace("\t", ";"),
        "".join('"' + line.replace("\t", '", "') + '"\n' for line in CLEAN.splitlines()),
        CLEAN.replace("\t1\t", "\t1.0\t"),
        "ID\tLetter\tnext_id\n" + CLEAN,
        gzip.compress(CLEAN.encode()),
    ],
    ids=["windows", "trimmed", "spaces", "semicolons", "quoted", "floats", "header", "gzip"],
)
def test_variants_read_as_the_clean_file(file_of, variant):
    assert plain(read_letters(file_of(variant))) == plain(read_letters(file_of(CLEAN, "clean")))
    assert detect_reader(file_of(variant)) == "letters"


@pytest.mark.parametrize("name", ["?", "_", ""])
def test_a_letter_may_be_unlabelled(file_of, name):
    (example,) = read_letters(file_of(letter(name, -1, 1, 1, 0)))
    assert not example.has_labels()


@pytest.mark.parametrize(
    ("content", "folds", "says"),
    [
        (CLEAN[:-30], None, "data:3: a letter has 134 columns"),
        (letter("o", 2, 1, 1, 0), None, "data:1: the file stops inside word 1"),
        (letter("o", 2, 1, 1, 0) + letter("a", -1, 2, 1, 0), None, "data:2: word 1 of fold 0 has not ended"),
        (letter("o", 2, 1, 1, 0) + letter("a", -1, 1, 3, 0), None, "data:2: expected letter 2 of word 1, not 3"),
        (letter("o", "end", 1, 1, 0), None, "data:1: the next_id must be a whole number"),
        (CLEAN.replace("0\t\n", "255\t\n"), None, "data:1: pixel 128 must be a number from 0 to 1"),
        (CLEAN, [0, 10], "names fold 10, which the file lacks\nIts folds are 0 and 3"),
        (CLEAN, "0", "`folds` must be the number of a fold"),
    ],
    ids=["short", "cut", "unended", "gap", "number", "pixel", "absent-fold", "fold-as-text"],
)
def test_bad_input_is_placed(file_of, content, folds, says):
    with pytest.raises(InputError, match=says):
        list(read_letters(file_of(content), folds))


def test_the_sample_has_ten_folds():
    assert {e.record["fold"] for e in read_letters(ROOT / "programs/samples/letters.data.gz")} == set(range(10))


@pytest.mark.slow
def test_the_real_folds(data_folder):
    words = list(read_letters(data_folder / "ocr/letter.data.gz", [0, 9]))
    assert len(words) == 626 + 675
    assert "".join(item["labels"][0] for item in words[0].items) == "ommanding"
