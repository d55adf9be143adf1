"""Files as spreadsheets and annotation tools save them, read and written back."""

import json

import pytest
from support import ontology_of

from domiknows_lite.data.detection import detect_reader
from domiknows_lite.data.drafting import draft_ontology
from domiknows_lite.data.readers.conll import read_conll
from domiknows_lite.data.readers.csv import read_csv
from domiknows_lite.data.readers.offset_json import read_offset_json
from domiknows_lite.data.remarks import Remarks
from domiknows_lite.data.renaming import Renamer
from domiknows_lite.data.writers.answers import Answers, json_list
from domiknows_lite.data.writers.formats import FORMATS
from domiknows_lite.util.errors import InputError


def shown(examples):
    return " | ".join(" ".join("/".join([i["text"], *i.get("labels", "?")]) for i in e.items) for e in examples)


def written_back(examples):
    """As `--to same` writes the answers of a model that is always right."""
    examples = list(examples)
    with Remarks() as remarks:
        answers, format = Answers(lambda _: (), {}, remarks), FORMATS[examples[0].format]
        documents = (format.checked(answers.document(e.record, e.source, e.style), e.source, remarks) for e in examples)
        return b"".join(format.pieces(documents)).decode()


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("1\tAda\n2\tleft\n\n1\tRome\n", "Ada/? left/? | Rome/?"),
        ("1-1\tAda\n1-2\tleft\n\n2-1\tRome\n", "Ada/? left/? | Rome/?"),
        ("1-1\tAda\tB-PER\n1-2\tleft\tO\n\n2-1\tRome\tB-LOC\n", "Ada/PER left | Rome/LOC"),
        ("1\tO\n2\tB-NUM\n", "1 2/NUM"),
    ],
)
def test_an_index_is_not_the_words(file_of, content, expected):
    assert shown(read_conll(file_of(content))) == expected


def test_an_index_in_doubt_is_told(file_of, caplog):
    assert shown(read_conll(file_of("1 odd\n2 even\n"), tag=2)) == "1/odd 2/even"
    assert "seems to number the tokens" in caplog.text
    with pytest.raises(InputError, match="numbers and offsets"):
        list(read_conll(file_of("1-1\t0-3\tAda\tB-PER\n1-2\t4-8\tleft\tO\n")))


@pytest.mark.parametrize(
    "content",
    [
        'Sentence #,Word,POS,Tag\nSentence: 1,Ada,NNP,B-PER\n,",",",",O\nSentence: 2,Rome,NNP,B-LOC\n',
        "Sentence #\tWord\tTag\nSentence: 1\tAda\tB-PER\n\t,\tO\nSentence: 2\tRome\tB-LOC\n",
        ";sentence_id;words;labels\n0;1;Ada;B-PER\n1;1;,;O\n2;2;Rome;B-LOC\n",
        'Word,Tag\nAda,B-PER\n",",O\n,\nRome,B-LOC\n',
        'Word,Tag\nAda,PER\n",",O\n,\nRome,LOC\n',
        "# global.columns = ID FORM NE MISC\n1-2\tAda,\t_\t_\n1\tAda\tB-PER\t_\n2\t,\t*\t_\n\n1\tRome\tB-LOC\t_\n",
    ],
)
def test_a_header_shows_the_words_and_the_sentences(file_of, content):
    path = file_of(content, "sheet.csv")
    assert detect_reader(path, {"conll"}) == "conll"
    assert shown(read_conll(path)) == "Ada/PER , | Rome/LOC"
    assert shown(read_conll(file_of(written_back(read_conll(path))))) == "Ada/PER , | Rome/LOC"


def test_a_program_that_reads_tables_gets_a_table(file_of):
    assert detect_reader(file_of("Word,Tag\nAda,B-PER\nleft,O\n", "sheet.csv"), {"csv"}) == "csv"


@pytest.mark.parametrize(
    "content",
    [
        "Ada\tB-PER\n \tO\nleft\tO\n\n",
        "Ada\tPER-B\nByron\tPER-I\nleft\tO\n\n",
        "Ada\tN\nByron\tN\nleft\tV\n\n",
        "Ada\tB\nByron\tI\nleft\tO\n\n",
        "# global.columns = ID FORM NE MISC\n1\tAda\tB-PER\t_\n2\tleft\tO\tSpaceAfter=No\n\n",
    ],
)
def test_columns_come_back_as_they_were(file_of, content):
    assert written_back(read_conll(file_of(content))) == content


@pytest.mark.parametrize(("concepts", "tags"), [("S, E, B", "S E B"), ("`A-B`, `A-I`", "A-B A-I A-B")])
def test_declared_tags_are_labels_and_come_back(file_of, concepts, tags):
    content = "".join(f"w\t{tag}\n" for tag in tags.split()) + "\n"
    examples = list(Renamer({}, ontology_of(f"concept {concepts}"), None)(read_conll(file_of(content))))
    assert shown(examples) == " ".join(f"w/{tag}" for tag in tags.split())
    assert written_back(examples) == content


def test_a_short_export_with_no_label_has_no_entities(file_of):
    tasks = [{"text": "none", "annotator": 1, "annotation_id": 4}, {"text": "new", "annotation_id": None}]
    assert shown(read_offset_json(file_of(json.dumps(tasks)), mentions=False)) == "none | new/?"


def test_an_error_leaves_no_list_unclosed():
    def values():
        yield 1
        raise InputError("bad")

    with pytest.raises(InputError):
        next(json_list(values()))


def test_utf16_offsets_come_back(file_of, caplog):
    value = {"start": 5, "end": 8, "text": "Zoë", "labels": ["PER"]}
    task = {"data": {"text": "😀😀 Zoë met"}, "annotations": [{"result": [{"type": "labels", "value": value}]}]}
    (back,) = json.loads(written_back(read_offset_json(file_of(json.dumps([task])))))
    assert back["predictions"][0]["result"][0]["value"] == value
    assert "count an emoji as two" in caplog.text


def test_another_way_of_counting_is_told(file_of, caplog):
    record = {"text": "Hello\r\nAda", "label": [[6, 9, "PER"]]}
    assert json.loads(written_back(read_offset_json(file_of(json.dumps(record)))))["label"] == [[7, 10, "PER"]]
    assert "unlike the input's" in caplog.text


def test_doccanos_older_export(file_of):
    path = file_of('{"id": 1, "data": "Mira met", "by": "me", "label": [[0, 4, "PER"]]}\n', "old.jsonl")
    assert detect_reader(path) == "offset_json"
    assert shown(read_offset_json(path)) == "Mira/PER"


@pytest.mark.parametrize(
    ("cells", "names", "warns"),
    [
        ("[deleted] ok {x}", "[deleted] ok {x}", False),
        ("{a} {b,c}", "a b c", False),
        ("+ -", "+ -", False),
        ("a -", "a", True),
    ],
)
def test_a_draft_keeps_cells_that_are_names(tmp_path, caplog, cells, names, warns):
    (path := tmp_path / "a.csv").write_text("text,label\n" + "".join(f'w,"{cell}"\n' for cell in cells.split()))
    assert set(draft_ontology(read_csv(path)).names) - {"thing"} == set(names.split())
    assert ("`-` is read as no label" in caplog.text) == warns
