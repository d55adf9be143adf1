"""The readers on whole public data sets, against the counts that are published with them."""

import numpy as np
import pytest

from domiknows_lite.data.detection import detect_reader
from domiknows_lite.data.drafting import draft_ontology
from domiknows_lite.data.readers.arff import read_arff
from domiknows_lite.data.readers.conll import read_conll
from domiknows_lite.data.readers.conllu import read_conllu
from domiknows_lite.data.readers.spert import read_spert
from domiknows_lite.ontology.model import IsA
from domiknows_lite.ontology.text import ontology_text


def label_count(example):
    return sum(len(entry["labels"]) for entry in example.entries()) + len(example.record.get("missed", ()))


@pytest.mark.slow
@pytest.mark.parametrize("spans", [None, 3])
def test_conll04_spans(data_folder, spans):
    path = data_folder / "conll04_spans/conll04_train.json.gz"
    examples = list(read_spert(path, spans=spans))
    assert (detect_reader(path), len(examples)) == ("spert", 922)
    assert sum(len(example.record["tokens"]) for example in examples) == 26525
    assert sum(map(label_count, examples)) == 3377 + 1283
    assert {
        "concept Work_For has-a head: Peop, tail: Org",
        "concept Located_In has-a head: Loc, tail: Loc",
        "disjoint Loc, Org, Other, Peop",
    } <= set(ontology_text(draft_ontology(examples)).splitlines())


@pytest.mark.slow
def test_fewnerd(data_folder):
    path = data_folder / "fewnerd/fewnerd36_test.txt.gz"
    examples = list(read_conll(path, spans=1))
    assert (detect_reader(path), len(examples)) == ("conll", 4412)
    assert (sum(len(example.items) for example in examples), sum(map(label_count, examples))) == (116936, 10348)
    is_a = [axiom for axiom in draft_ontology(examples).axioms if isinstance(axiom, IsA)]
    assert (len(is_a), len({axiom.parent for axiom in is_a})) == (36, 8)


@pytest.mark.slow
def test_gum(data_folder):
    path = data_folder / "gum/en_gum-ud-dev.conllu.gz"
    examples = list(read_conllu(path, arcs=True))
    assert (detect_reader(path), len(examples)) == ("conllu", 1575)
    assert len({example.record["document"] for example in examples}) == 30
    assert sum(len(example.items) for example in examples) == 28119
    assert sum(len(example.tuples.get(2, ())) for example in examples) == 28119 - 1575


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "rows", "features", "labels", "labels_a_row"),
    [
        ("yeast/yeast-train.arff.gz", 1500, 103, 14, 4.228),
        ("bibtex/bibtex-test.arff.gz", 2515, 1836, 159, 2.444),
        ("delicious/delicious-test.arff.gz", 3185, 500, 983, 18.910),
    ],
)
def test_mulan(data_folder, file, rows, features, labels, labels_a_row):
    examples = list(read_arff(data_folder / file))
    assert detect_reader(data_folder / file) == "arff"
    assert np.stack([example.items[0]["features"] for example in examples]).shape == (rows, features)
    assert round(sum(map(label_count, examples)) / rows, 3) == labels_a_row
    assert len(draft_ontology(examples).concepts) == labels


@pytest.mark.slow
def test_cellcycle(data_folder):
    splits = [list(read_arff(data_folder / f"hmc/cellcycle_FUN.{name}.arff.gz")) for name in ("train", "valid", "test")]
    assert list(map(len, splits)) == [1628, 848, 1281]
    features = np.stack([example.items[0]["features"] for split in splits for example in split])
    assert (features.shape[1], np.isnan(features).any(axis=1).sum()) == (77, 3511)
    ontology = draft_ontology(splits[0])
    assert (len(ontology.concepts), sum(isinstance(axiom, IsA) for axiom in ontology.axioms)) == (499, 499 - 18)
