import pytest

from domiknows_lite.data.readers.text import example_of_sentence, read_text_examples, tokenize
from domiknows_lite.util.errors import InputError, Source


@pytest.mark.parametrize(
    ("sentence", "tokens"),
    [
        ("Mr. O'Brien didn't join I.B.M., he said.", "Mr. O'Brien did n't join I.B.M. , he said ."),
        ('"Ada’s (new) well-paid job!"', '" Ada ’s ( new ) well-paid job ! "'),
        ("It cost $1,200.50, or 3%, at 10:30.", "It cost $ 1,200.50 , or 3 % , at 10:30 ."),
        ("Wait... the dogs' 'bowls'--gone?", "Wait ... the dogs ' ' bowls ' -- gone ?"),
        ("See (https://a.example/b?c=1,2), ada@a.example.", "See ( https://a.example/b?c=1,2 ) , ada@a.example ."),
        ("Zoe\u0308\u00a0met J. Lee of AT&T. हिन्दी", "Zoe\u0308 met J. Lee of AT&T . हिन्दी"),
    ],
)
def test_tokenize(sentence, tokens):
    assert tokenize(sentence) == tokens.split(" ")
    assert tokenize(tokens) == tokens.split(" ")


@pytest.mark.parametrize("unit", ["a.", "'", "(", "a@", ".a", "1,", "n't", "www."])
def test_a_long_run_loses_no_character(unit):
    assert "".join(tokenize(unit * 20_000)) == unit * 20_000


def test_a_line_is_an_unlabelled_example(file_of):
    path = file_of("Ada left.\n \n  Go \n")
    first, second = read_text_examples(path)
    assert first.items == [{"id": n, "text": text, "index": n} for n, text in enumerate(["Ada", "left", "."])]
    assert (second.record["text"], second.source.line) == ("Go", 3)
    assert next(read_text_examples(path, whole=True)).items == [{"id": 0, "text": "Ada left."}]
    spanned = next(read_text_examples(path, spans=2))
    assert [item["text"] for item in spanned.items] == ["Ada", "Ada left", "left", "left .", "."]
    assert spanned.record["tokens"] == ["Ada", "left", "."]


@pytest.mark.parametrize(
    ("sentence", "options", "message"), [(" ", {}, "empty"), ("a", {"spans": 2, "whole": True}, "cannot go with")]
)
def test_faults(sentence, options, message):
    with pytest.raises(InputError, match=message):
        example_of_sentence(sentence, Source("<sentence>"), **options)


def test_a_document_is_one_example_with_its_sentences(tmp_path):
    sentences = ["\n Chapter 1\n\n", "Mr. Lee left.\n", '"Why?" he asked. ', "“Go!” ", "It rained\nall day."]
    (tmp_path / "a.txt").write_text("".join(sentences))
    (example,) = read_text_examples(tmp_path / "a.txt", document=True)
    starts, words = example.record["sentences"], [item["text"] for item in example.items]
    assert [words[a:b] for a, b in zip(starts, [*starts[1:], None], strict=True)] == list(map(tokenize, sentences))
    assert example.record["text"] == "".join(sentences) + "\n"
