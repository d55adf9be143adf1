import gzip

import pytest

from domiknows_lite.data.detection import detect_reader
from domiknows_lite.data.readers.arff import read_arff
from domiknows_lite.data.readers.conll import read_conll
from domiknows_lite.data.readers.conll04 import read_conll04
from domiknows_lite.data.readers.conllu import read_conllu
from domiknows_lite.data.readers.csv import read_csv
from domiknows_lite.data.readers.jsonl import json_line, read_jsonl
from domiknows_lite.data.readers.spert import read_spert
from domiknows_lite.data.readers.text import read_text_examples

SAMPLES = {
    "jsonl": (read_jsonl, '{"tokens": ["Zoë"], "items": [{"id": 0, "text": "Zoë"}]}\n'),
    "conll04": (read_conll04, "0\tPeop\t0\tO\tNNP\tZoë\tO\tO\tO\n"),
    "conll": (read_conll, "Zoë\tB-PER\nleft\tO\n"),
    "conllu": (read_conllu, "# text = Zoë\n1\tZoë\t_\tPROPN\t_\t_\t0\troot\t_\t_\n"),
    "spert": (read_spert, '[\n {"tokens": ["Zoë"], "entities": [{"type": "Peop", "start": 0, "end": 1}]}]\n'),
    "csv": (read_csv, "text;label\nZoë left;news\n"),
    "arff": (read_arff, "% c\n@relation r\n@attribute text string\n@data\nZoë\n"),
    "text": (read_text_examples, "Zoë left, they say.\nWell, so did I.\n"),
}
ENCODINGS = {
    "bom and crlf": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "blank lines": lambda text: f"\n \n{text}\n\n".encode(),
}


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_content_decides_however_the_file_is_saved(file_of, name, encoding):
    reader, text = SAMPLES[name]
    path = file_of(ENCODINGS[encoding](text), "saved.txt")
    assert detect_reader(path) == name
    (first, *_) = lines = [json_line(example.record) for example in reader(path)]
    assert lines == [json_line(example.record) for example in reader(file_of(text))]
    assert "Zoë" in first.decode()


@pytest.mark.parametrize(
    ("content", "name", "reader"),
    [
        ("Ada\nleft\n\nGo\nnow\n", "a.txt", "text"),
        ("Ada\nleft\n\nGo\nnow\n", "a", "conll"),
        ("concept O\nart O\n", "a", "conll"),
        ("Ada\tB-PER\nleft\tO\n\n", "a.tsv", "conll"),
        ("Title\nx,y,z\n1,2,3\n4,5,6\n", "a.dat", "csv"),
        ("Ada left\n\nShe won\n", "a", "text"),
        ("review\ngood\n", "a.csv.gz", "csv"),
        ("review\ngood\n", "a.txt", "text"),
        ('{"items": []}\n', "a.json", "jsonl"),
        ("", "a.jsonl", "jsonl"),
        ("", "a", None),
        ("# c\nconcept cat, dog\ndisjoint cat, dog\n", "a", None),
        ("disjoint a, b\n", "a.kb", None),
        ('<?xml version="1.0"?>\n<rdf:RDF/>', "a.xml", None),
        ("@prefix : <urn:a> .\n", "a", None),
        ('[{"@id": "urn:a"}]', "a.json", None),
    ],
)
def test_hard_cases(file_of, content, name, reader):
    assert detect_reader(file_of(content, name)) == reader


@pytest.mark.parametrize(
    ("content", "alone", "for_conll", "for_csv"),
    [
        ("Maria Lopez\nJohn Smith\n\nAcme Steel\n", "text", "text", "text"),
        ("Hello, said Maria\nWell, John flew home\nYes, to Lisbon\n", "text", "text", "text"),
        ("Good morning, class\nWell, John flew home\n", "text", "text", "text"),
        ("Send e-mail\nTake B-12\n", "text", "text", "text"),
        ("1 man and his dog went to mow a meadow\n", "text", "text", "text"),
        ("Ada\nleft\n\nGo\nnow\n", "text", "conll", "text"),
        ("Ada NNP\nleft VBD\n\nGo VB\n", "text", "conll", "text"),
        ("Ada noun\nleft verb\n\nGo verb\n", "text", "conll", "text"),
        ("Ada\tnoun\nleft\tverb\n\nGo\tverb\n", "conll", "conll", "conll"),
        ("review,topic\ngood,film\nbad,book\n", "text", "text", "csv"),
        ("x, y\n1, 2\n3, 4\n", "csv", "csv", "csv"),
    ],
)
def test_txt_is_text_unless_the_evidence_is_strong(file_of, content, alone, for_conll, for_csv):
    path = file_of(content, "a.txt")
    found = [detect_reader(path, expected, ["noun", "verb"]) for expected in ([], ["conll"], ["csv"])]
    assert found == [alone, for_conll, for_csv]
