"""Column files as corpora have them: tag schemes, blank tokens, numbered tokens, CoNLL-U Plus and tags in MISC."""

import io
import sys
from pathlib import Path

import pytest
from support import ontology_of

from domiknows_lite.data.readers.conll import read_conll
from domiknows_lite.data.readers.conllu import read_conllu
from domiknows_lite.data.readers.corefud import read_corefud
from domiknows_lite.data.renaming import Renamer
from domiknows_lite.util.errors import InputError


def tagged(tags):
    return "".join("\n" if tag == "/" else f"w {tag}\n" for tag in tags.split())


def labels(examples):
    """A word for each token, with `-` for no label and `?` for unlabelled, and `/` between sentences."""
    return " / ".join(" ".join("+".join(item.get("labels", "?")) or "-" for item in e.items) for e in examples)


def texts(examples):
    return [[item["text"] for item in example.items] for example in examples]


def chunks(examples):
    return [(item["text"], *item["labels"]) for example in examples for item in example.items if item["labels"]]


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ("S E / B I / RD", "S E / B I / RD"),
        ("S E", "S E"),
        ("S M L", "S M L"),
        ("N V S-ADV ADJ", "N V S-ADV ADJ"),
        ("size-S size-M size-L", "size-S size-M size-L"),
        ("class-B class-A", "class-B class-A"),
        ("B M E S", "entity entity entity entity"),
        ("B-PER O MISC", "PER - MISC"),
        ("B-S I-S B-E", "S S E"),
        ("PER-B PER-I O LOC_S MISC", "PER PER - LOC MISC"),
    ],
)
def test_the_whole_file_shows_what_a_tag_means(file_of, tags, expected):
    assert labels(read_conll(file_of(tagged(tags)))) == expected


@pytest.mark.parametrize("tags", ["X-B X-I X-B O U-A-B", "X-B X-E X-S O U-A-S", "X_b X_l X_u o U-A_u"])
def test_suffix_tags_mark_chunks(file_of, tags):
    assert labels(read_conll(file_of(tagged(tags)), tags=True)) == "B-X I-X B-X O B-U-A"


def test_a_program_may_name_the_suffix_tags_themselves(file_of):
    renamer = Renamer({"LOC-B": "place"}, ontology_of("concept `PER-B`, `PER-I`, place, org"), None)
    assert labels(renamer(read_conll(file_of(tagged("PER-B PER-I O LOC-B ORG-B"))))) == "PER-B PER-I - place org"


def test_a_part_of_speech_named_o_needs_the_option(file_of, caplog):
    path = file_of(tagged("O V S v"))
    assert labels(read_conll(path)) == "- V S v"
    assert 'scheme = "literal"' in caplog.text
    assert labels(read_conll(path, scheme="literal")) == "O V S v"
    with pytest.raises(InputError, match="`scheme` must be"):
        list(read_conll(path, scheme="bio"))


def test_a_pipe_is_read_as_a_file_is(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(tagged("S B / RD").encode()))))
    assert labels(read_conll("-")) == "S B / RD"


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("Ada\tB-PER\n \tI-PER\nLee\tI-PER\n", ["Ada", " ", "Lee"]),
        ("Ada\tB-PER\n\tI-PER\nLee\tI-PER\n", ["Ada", " ", "Lee"]),
        ("Ada B-PER\n  I-PER\nLee I-PER\n", ["Ada", " ", "Lee"]),
        (" \tB-PER\nAda\tI-PER\nLee\tI-PER\n", [" ", "Ada", "Lee"]),
        ("1\tAda\tB-PER\n2\t \tI-PER\n3\tLee\tI-PER\n", ["Ada", " ", "Lee"]),
    ],
)
def test_a_blank_token_is_kept(file_of, content, words):
    examples = list(read_conll(file_of(content)))
    assert (texts(examples), labels(examples)) == ([words], "PER PER PER")


@pytest.mark.parametrize("line", ["Lee\t", " Lee", "Lee\t \t"])
def test_a_missing_tag_is_no_blank_token(file_of, line):
    with pytest.raises(InputError, match="data:2: this line has 1 column"):
        list(read_conll(file_of(f"Ada\tO\n{line}\n")))


@pytest.mark.parametrize(
    "content",
    [
        'word,tag\nAda,B-PER\n",",O\n,\n"""",O\n',
        'Ada;B-PER\n,;O\n\n"""";O\n',
        '"Ada"\t"B-PER"\n","\t"O"\n\t\n""""\t"O"\n',
        'Ada\tB-PER\n,\tO\n\n"\tO\n',
    ],
)
def test_columns_that_a_spreadsheet_saved(file_of, content):
    examples = list(read_conll(file_of(content)))
    assert (texts(examples), labels(examples)) == ([["Ada", ","], ['"']], "PER - / -")


NUMBERED = "#\tsite/a\t[2021]\n1\tBank\tB-ORG\tO\n2\tKiel\tI-ORG\tB-LOC\n3\t#\tO\tO\n\n# any remark\n1\tJa\tO\tO\n"


@pytest.mark.parametrize("options", [{"word": 2}, {}])
def test_numbered_tokens_with_comments(file_of, options, caplog):
    examples = list(read_conll(file_of(NUMBERED), tag=3, **options))
    assert (texts(examples), labels(examples)) == ([["Bank", "Kiel", "#"], ["Ja"]], "ORG ORG - / -")
    assert [example.source.line for example in examples] == [2, 7]
    assert "Choose" not in caplog.text


def test_two_layers_of_entities_get_a_warning_but_phrase_chunks_do_not(file_of, caplog):
    assert labels(read_conll(file_of("Ada B-NP B-PER\nleft B-VP O\n"))) == "PER -"
    assert not caplog.text
    assert labels(read_conll(file_of(NUMBERED.replace("Ja\tO", "Ulm\tB-LOC")))) == "- LOC - / -"
    assert "Choose with `tag = 3` or `tag = 4`" in caplog.text


def test_tokens_that_are_numbers_are_no_index(file_of):
    assert texts(read_conll(file_of("# SYM O\n1 CD O\nhit NN O\n\n1 CD O\n"))) == [["#", "1", "hit"], ["1"]]


def with_misc(*sentences):
    return "".join(
        "".join(f"{n}\tw{n}\t_\tX\t_\t_\t0\troot\t_\t{misc}\n" for n, misc in enumerate(sentence.split(), 1)) + "\n"
        for sentence in sentences
    )


@pytest.mark.parametrize(
    ("sentences", "option", "expected"),
    [
        (["NER=B-PER SpaceAfter=No|NER=I-PER NER=O", "_"], "misc", "PER PER - / ?"),
        (["name=B-PER name=I-PER SpaceAfter=No", "_"], "MISC", "PER PER - / -"),
        (["NE=U-LOC|Lang=de Lang=en"], "misc:lang", "de en"),
        (["Lang=de"], "misc", "?"),
    ],
)
def test_tags_in_misc(file_of, sentences, option, expected):
    assert labels(read_conllu(file_of(with_misc(*sentences)), labels=option)) == expected


def test_tags_in_misc_make_the_items_that_conll_makes(file_of):
    path = file_of(with_misc("NER=B-PER NER=I-PER NER=B-PER NER=O"))
    for options in ({"spans": 2}, {"mentions": True}):
        assert chunks(read_conllu(path, **options)) == [("w1 w2", "PER"), ("w3", "PER")]
    assert labels(read_conllu(path, labels="misc", tags=True)) == "B-PER I-PER B-PER O"
    assert labels(read_conllu(path, labels="misc", arcs=True)) == "PER+root PER+root PER+root root"


PLUS = "# global.columns = ID NE FORM UPOS\n1-2\t_\tIm\t_\n1\t*\tIn\tADP\n2\t*\tdem\tDET\n3\tB-LOC\tUlm\tPROPN\n\n"


def test_conllu_plus_names_its_columns(file_of, caplog):
    path = file_of(PLUS + "1\t_\tJa\tINTJ\n")
    assert texts(read_conllu(path)) == [["In", "dem", "Ulm"], ["Ja"]]
    assert labels(read_conllu(path)) == "ADP DET PROPN / INTJ"
    assert labels(read_conllu(path, labels="NE")) == "- - LOC / ?"
    assert labels(read_conllu(path, labels="NER")) == "? ? ? / ?"
    assert "no tags under `ner`, so it is unlabelled. It has `ne`." in caplog.text
    assert labels(read_conllu(file_of("# global.columns = FORM NE\nUlm\tB-LOC\nist\tO\n"))) == "LOC -"


def test_corefud_takes_the_named_columns(file_of):
    (example,) = read_corefud(file_of("# global.columns = ID FORM MISC\n1\tAda\tEntity=(1)\n2\tleft\t_\n"))
    assert texts([example]) == [["Ada"]]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (PLUS + "1\tJa\n", {}, "data:7: a word has 4 columns"),
        ("# global.columns = ID UPOS\n", {}, "data:1: .*FORM among them"),
        (with_misc("NE=O|NER=O"), {"labels": "misc"}, 'each of "misc:ner" and "misc:ne"'),
        (with_misc("NE=O NE=B-"), {"labels": "misc"}, "data:2: the tag `B-` names no type"),
        (PLUS, {"labels": "xpos", "spans": 2}, "tags that mark chunks"),
        (PLUS, {"labels": "ne", "spans": 2, "arcs": True}, "`arcs` join words"),
    ],
)
def test_faults(file_of, content, options, message):
    with pytest.raises(InputError, match=message):
        list(read_conllu(file_of(content), **options))


def test_export_detects_conllu_plus(cli):
    Path("names.conllup").write_text("# global.columns = ID FORM NE MISC\n1\tUlm\tB-LOC\t_\n2\tist\tO\t_\n")
    assert cli("export", "names.conllup", "--to", "kb").out.split() == ["concept", "LOC"]
