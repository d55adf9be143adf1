import gzip
from collections import Counter

import pytest

from domiknows_lite.data.detection import detect_reader
from domiknows_lite.data.readers.sprl import read_sprl
from domiknows_lite.util.errors import InputError

TEXT = "a heron in front of the pier, and two ducks on the left."
HERON = """<TRAJECTOR id="T1" start="0" end="8" text="a heron "/>
<SPATIALINDICATOR id="S1" start="8" end="19" text="in front of"/>
<LANDMARK id="L1" start="20" end="29" text="the pier,"/>
<RELATION trajector_id="T1" spatial_indicator_id="S1" landmark_id="L1"/>
"""
DUCKS = """<RELATION trajector_id="T2" spatial_indicator_id="S2" landmark_id="L2"/>
<TRAJECTOR id="T2" start="34" end="43" text="two ducks"/>
<SPATIALINDICATOR id="S2" start="44" end="55" text="on the left"/>
<LANDMARK id="L2" start="-1" end="-1"/>
"""


def sentence(annotations="", text=TEXT):
    return f'<SENTENCE id="s1">\n<TEXT>{text}</TEXT>\n{annotations}</SENTENCE>'


def document(*sentences, head=""):
    return f"{head}<SpRL><SCENE>{''.join(sentences)}</SCENE></SpRL>"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "roles.xml"


@pytest.fixture
def read(path):
    def records(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return [example.record for example in read_sprl(path)]

    return records


def labelled(record):
    return {item["text"] or item["id"]: item["labels"] for item in record["items"] if item["labels"]}


def triplets(record):
    return [entry["of"] for entry in record.get("tuples", ())]


def test_one_word_carries_each_role(read):
    (record,) = read(document(sentence(HERON + DUCKS)))
    assert labelled(record) == {
        "heron": ["trajector"],
        "in": ["indicator"],
        "pier": ["landmark"],
        "ducks": ["trajector"],
        "on": ["indicator"],
        "implicit": ["landmark"],
    }
    assert triplets(record) == [[1, 2, 6], [10, 11, "implicit"]]
    assert "missed" not in record


@pytest.mark.parametrize(("phrase", "word"), [("leaning against", "against"), ("crossing slowly", "crossing")])
def test_an_indicator_is_its_preposition_or_its_first_word(read, phrase, word):
    (record,) = read(document(sentence(f'<SPATIALINDICATOR id="S" start="0" end="{len(phrase)}"/>', phrase)))
    assert labelled(record) == {word: ["indicator"]}


def test_the_items_owe_nothing_to_the_gold_answer(read):
    (bare,), (full,) = read(document(sentence())), read(document(sentence(HERON + DUCKS)))
    assert [{key: item[key] for key in item if key != "labels"} for item in full["items"]] == bare["items"]
    assert bare["items"][-1] == {
        "id": "implicit",
        "text": "",
        "known": {"trajector": False, "indicator": False, "landmark": True},
    }


def test_a_sentence_without_roles_is_labelled_if_another_has_some(read):
    empty, _ = read(document(sentence(), sentence(HERON)))
    assert all(item["labels"] == [] for item in empty["items"])


def test_what_is_listed_twice_counts_once(read):
    (record,) = read(document(sentence(HERON + HERON.replace('1"', 'b"'))))
    assert (triplets(record), record.get("missed")) == ([[1, 2, 6]], None)


@pytest.mark.parametrize(
    ("extra", "parts", "missed"),
    [
        ('<TRAJECTOR id="T" start="2" end="7"/>', ("T", "S1", "L1"), ["trajector", "triplet"]),
        ('<TRAJECTOR id="T" start="-1" end="-1"/>', ("T", "S1", "L1"), ["trajector", "triplet"]),
        ('<LANDMARK id="L" start="0" end="7"/>', ("T1", "S1", "L"), ["triplet"]),
    ],
    ids=["two phrases on one word", "implicit trajector", "two parts on one word"],
)
def test_gold_that_no_decision_stands_for_is_missed(read, extra, parts, missed):
    relation = '<RELATION trajector_id="{}" spatial_indicator_id="{}" landmark_id="{}"/>'.format(*parts)
    (record,) = read(document(sentence(HERON + extra + relation)))
    assert (triplets(record), record["missed"]) == ([[1, 2, 6]], missed)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: gzip.compress(text.encode()),
        lambda text: text.replace("TRAJECTOR", "trajector").replace("start=", "Start="),
        lambda text: text.replace(TEXT, f"<![CDATA[{TEXT}]]>"),
    ],
    ids=["windows", "utf-16", "gzip", "letter case", "cdata"],
)
def test_other_ways_to_save_the_file(read, path, save):
    text = document(sentence(HERON), head='<?xml version="1.0" encoding="UTF-8"?>\n<!-- birds -->\n')
    assert read(text) == read(save(text))
    assert detect_reader(path) == "sprl"


def test_offsets_count_characters_not_markup(read):
    (record,) = read(document(sentence('<LANDMARK id="L" start="7" end="10" text="bar"/>', "caf&#233; &amp; bar")))
    assert labelled(record) == {"bar": ["landmark"]}


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ('end="19"', 'end="16"', 4, 'marks "in front", but'),
        ('end="19"', 'end="190"', 4, "marks no word"),
        ('start="8"', 'start="-1"', 4, "marks no word"),
        ('start="8"', 'start="eight"', 4, "whole number"),
        (' start="8"', "", 4, "has no `start`"),
        ('landmark_id="L1"', 'landmark_id="T1"', 6, 'names the landmark "T1"'),
        ("<RELATION", '<LANDMARK id="L1" start="0" end="1"/><RELATION', 6, "two landmarks"),
        (TEXT, " ", 1, "no <TEXT>"),
        ("</TEXT>", "</TEXT><TEXT>more</TEXT>", 2, "second <TEXT>"),
        ("</TEXT>", "<b>more</b></TEXT>", 2, "only text"),
        ("</TEXT>", "</TEXT><SENTENCE/>", 2, "inside another"),
        ("</SCENE>", "<RELATION/></SCENE>", 7, "outside any"),
        ("</SENTENCE>", "", 7, "not well-formed"),
    ],
)
def test_bad_input_names_its_line(read, old, new, line, message):
    with pytest.raises(InputError, match=message) as caught:
        read(document(sentence(HERON)).replace(old, new))
    assert caught.value.source.line == line


def test_other_xml_is_refused(read):
    with pytest.raises(InputError, match="no <SENTENCE>"):
        read("<labels/>")


@pytest.mark.parametrize(
    "doctype",
    [
        '<!DOCTYPE SpRL [<!ENTITY bird "heron">]>',
        '<!DOCTYPE SpRL [<!ENTITY bird SYSTEM "{file}">]>',
        '<!DOCTYPE SpRL [<!ENTITY % more SYSTEM "{file}"> %more;]>',
        '<!DOCTYPE SpRL SYSTEM "{file}">',
        "<!DOCTYPE SpRL [%more;]>",
        "",
    ],
)
def test_entities_are_never_expanded_or_fetched(read, tmp_path, doctype):
    (other := tmp_path / "other.dtd").write_text('<!ENTITY bird "heron">')
    with pytest.raises(InputError, match="entit"):
        read(document(sentence(text="a &bird;"), head=doctype.format(file=other.as_uri())))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "sentences", "found", "missed"),
    [
        ("sprl2017_train.xml", 600, {"trajector": 716, "indicator": 666, "landmark": 612, "triplet": 761}, {}),
        (
            "sprl2017_gold.xml",
            613,
            {"trajector": 872, "indicator": 795, "landmark": 568, "triplet": 937},
            {"triplet": 2},
        ),
    ],
)
def test_the_published_files(data_folder, file, sentences, found, missed):
    path = data_folder / "msprl" / file
    examples = list(read_sprl(path))
    entries = [entry for example in examples for entry in example.entries() if entry.get("id") != "implicit"]
    assert (detect_reader(path), len(examples)) == ("sprl", sentences)
    assert Counter(label for entry in entries for label in entry["labels"]) == found
    assert Counter(label for example in examples for label in example.record.get("missed", ())) == missed
