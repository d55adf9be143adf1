import pytest
from corpus_files import facts

from domiknows_lite.data.readers.brat import read_brat
from domiknows_lite.util.errors import InputError

TEXT = "Ada hired Bo and Cy, it seems."
ENTITIES = (
    "T1\tPerson 0 3\tAda\nT2\tHire 4 9\thired\nT3\tPerson 10 12\tBo\nT4\tPerson 17 19\tCy\nT5\tDoubt 24 29\tseems\n"
)


@pytest.fixture
def read(file_of):
    def one(annotations, text=TEXT, **options):
        file_of(text, "a.txt")
        (example,) = read_brat(file_of(annotations, "a.ann"), **options)
        return example

    return one


def test_events_and_equivalences_are_relations(read, caplog):
    example = read("E2\tDoubt:T5 Of:E1\nE1\tHire:T2 Agent:T1 Theme:T3 Theme2:T4\n*\tPeer T3 T4\n" + ENTITIES)
    assert {pair: labels for pair, labels in facts(example).items() if isinstance(pair, tuple)} == {
        ("hired", "Ada"): ["Agent"],
        ("hired", "Bo"): ["Theme"],
        ("hired", "Cy"): ["Theme"],
        ("seems", "hired"): ["Of"],
        ("Bo", "Cy"): ["Peer"],
        ("Cy", "Bo"): ["Peer"],
    }
    assert not caplog.messages


def test_attributes_notes_and_references(read, caplog):
    lines = ENTITIES + "A1\tNegated T1\nM2\tAge T1 Old\nN1\tReference T1 Wiki:7\tAda B\n#1\tAnnotatorNotes T1\twho?\n"
    fields = {"negated": True, "age": "Old", "references": ["Wiki:7 Ada B"], "notes": ["who?"], "labels": ["Person"]}
    assert read(lines).items[0] == {"id": "0:1", "start": 0, "end": 1, "text": "Ada"} | fields
    assert not caplog.messages
    assert facts(read(lines, attributes=True, spans=1))["Ada"] == ["Person", "Negated", "Age=Old"]
    assert "other fields are left out" in caplog.text


@pytest.mark.parametrize(
    ("line", "warning", "found"),
    [
        ("T6\tPair 10 12;17 19\tBo Cy", "a.ann:6: a discontinuous entity", {"Bo and Cy": ["Pair"]}),
        ("T6\tStem 24 28\tseem", "a.ann:6: an entity starts or ends inside a word", {"seem": ["Stem"]}),
        ("R1\tKnows Arg2:T1 Arg1:T3\nA1\tNegated R1", "a.ann:7: an annotation of", {("Bo", "Ada"): ["Knows"]}),
        ("E1\tHire:T2\nE2\tFire:T2", "shares its trigger", {"hired": ["Hire", "Fire"]}),
        ("T6\tGap 3 4\t ", "counts as a miss", {}),
    ],
)
def test_what_cannot_be_kept_as_it_is_is_told(read, caplog, line, warning, found):
    example = read(ENTITIES + line)
    assert found.items() <= facts(example).items()
    assert warning in caplog.text
    assert example.record.get("missed") == (None if found else ["Gap"])


@pytest.mark.parametrize(
    ("text", "start"),
    [
        ("Hi\r\nAda", 4),
        ("Hi\r\nAda", 3),
        ("Hi\nAda", 4),
        ("\ufeffHi\r\nAda", 3),
        ("\ufeffAda", 1),
        ("😀 Ada", 2),
        ("😀 Ada", 3),
    ],
)
def test_the_quoted_text_settles_how_characters_were_counted(read, text, start):
    example = read(f"\ufeffT1 Person {start} {start + 3} Ada\r\n\r\n", text)
    assert (facts(example), example.record["text"]) == ({"Ada": ["Person"]}, text)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("T6\tPerson 1 4\tAda", 'is "da ", and the entity says "Ada"'),
        ("T6\tPerson 28 40\tAda", "not a part of the text's 30 characters"),
        ("T6\tPerson 0\tAda", "cannot read this annotation"),
        ("T1\tPerson 0 3\tAda", "line 1 has the id `T1` too"),
        ("R1\tKnows Arg1:T1 Arg2:T9", "no annotation has the id `T9`"),
        ("R1\tKnows Arg1:T1", "cannot read this annotation"),
        ("E1\tHire:E1", "cannot read this annotation"),
        ("hello", "does not start with an annotation's id"),
        ("*\tPeer" + " T1" * 1002, "limit of 1,000,000 related pairs"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_lines(read, line, message):
    with pytest.raises(InputError, match=f"a.ann:6: .*{message}"):
        read(ENTITIES + line)


def test_a_folder(tmp_path, file_of):
    (tmp_path / "sub").mkdir()
    for name in ("a.ann", "a.txt", "annotation.conf", "sub/b.txt", "._a.ann"):
        file_of(ENTITIES if name == "a.ann" else TEXT, name)
    assert [(one.record["id"], one.has_labels()) for one in read_brat(tmp_path, spans=1)] == [
        ("a", True),
        ("sub/b", False),
    ]
    file_of("", "c.ann")
    with pytest.raises(InputError, match=r"c\.txt, is not beside it"):
        list(read_brat(tmp_path, spans=1))
