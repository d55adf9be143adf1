"""Hierarchical ARFF files as ontologies: drafted by `export`, and imported by a program."""

import gzip
import json
from pathlib import Path

import pytest
from toy_task import metrics_in

from domiknows_lite.data.drafting import draft_ontology
from domiknows_lite.data.readers.arff import read_arff
from domiknows_lite.ontology.model import IsA
from domiknows_lite.ontology.text import ontology_text

TREE = "a/x,a,a/y,b,b/z,c"
GRAPH = "root/a,root/b,a/c,b/c,c/d,a/c"
PROGRAM = """import "rows.arff" with sample = "sample.arff"
let epochs = 1
data train = arff("rows.arff", sample = "sample.arff")
learn * with mlp
train with nll, epochs = epochs
"""


def arff(classes, *rows):
    data = "".join(f"{number},{row}\n" for number, row in enumerate(rows))
    return f"@attribute x real\n@attribute class hierarchical {classes}\n@data\n{data}"


def facts(cli, text='import "rows.arff"'):
    Path("a.kb").write_text(text)
    return json.loads(cli("check", "a.kb", "--json").out)


@pytest.mark.parametrize(
    ("rows", "covered", "disjoint"),
    [
        (["a/x", "b@b/z"], ["a", "b", "thing"], 2),
        (["a/x", "b", "?"], ["a", "thing"], 2),
        (["a/x", "''"], ["a", "b"], 2),
        (["a/x@c", *["a/y", "b/z"] * 30], [], 0),
    ],
)
def test_one_path_a_row_goes_on_wherever_no_row_stops(cli, rows, covered, disjoint):
    Path("rows.arff").write_text(arff(TREE, *rows))
    found = facts(cli)
    assert (sorted(parent for parent, _ in found["covers"]), len(found["disjoint"])) == (covered, disjoint)
    assert sorted(link for link in found["is_a"] if link[1] != "thing") == [["a/x", "a"], ["a/y", "a"], ["b/z", "b"]]
    assert cli("check", "a.kb", "--labels", "rows.arff").status == 0


def test_the_draft_of_a_tree_has_partitions(file_of):
    lines = ontology_text(draft_ontology(read_arff(file_of(arff(TREE, "a/x", "b"))))).splitlines()
    assert {"partition thing: a, b, c", "partition a: `a/x`, `a/y`", "concept `b/z` is-a b"} <= set(lines)


def test_a_graph_of_edges_is_imported_gzipped_and_can_be_added_to(cli):
    Path("rows.arff.gz").write_bytes(gzip.compress(arff(GRAPH, "d", "a@b", "a").encode()))
    found = facts(cli, 'import "rows.arff"\nconcept e is-a d')
    assert sorted(found["is_a"]) == [["c", "a"], ["c", "b"], ["d", "c"], ["e", "d"]]
    assert found["covers"] == found["disjoint"] == []


def test_a_row_of_only_the_root_has_no_class(file_of):
    rows = read_arff(file_of(arff(GRAPH, "root", "root@b")))
    assert [example.items[0]["labels"] for example in rows] == [[], ["b"]]


def test_a_broken_label_quotes_the_imported_axiom(cli):
    Path("rows.arff").write_text(arff(TREE, "a/x"))
    Path("other.arff").write_text(arff(TREE, "a"))
    Path("a.kb").write_text('import "rows.arff"')
    done = cli("check", "a.kb", "--labels", "other.arff")
    assert (done.status, "every a is one of `a/x`, `a/y`" in done.out) == (1, True)


@pytest.mark.parametrize(
    ("statement", "content", "says"),
    [
        ('import "other.arff"', "", "a.kb:1:8: there is no file other.arff"),
        ('import "hmc/Diatoms_train.arff"', "", "download diatoms"),
        ('import "rows.arff" with labels = 3', "", "has no option `labels`"),
        ('import "rows.arff" with sample = 3', "", "`sample` is the name of a file"),
        ('import "rows.arff"', arff(TREE, "d"), "rows.arff:4"),
        ('import "rows.arff"', arff(TREE), "no labels"),
    ],
)
def test_faults(cli, statement, content, says):
    Path("rows.arff").write_text(content)
    Path("a.kb").write_text(statement)
    done = cli("check", "a.kb")
    assert done.status == 2
    assert says in done.err


@pytest.mark.slow
def test_the_import_follows_the_data_and_the_model_needs_neither(cli):
    Path("a.kb").write_text(PROGRAM)
    Path("sample.arff").write_text(arff("s,s/t", "s/t", "s"))
    Path("data").mkdir()
    Path("data/rows.arff").write_text(arff(TREE, "a/x", "c"))
    assert cli("run", "a.kb", "--out", "sampled").status == cli("run", "a.kb", "--data", "data").status == 0
    assert (len(metrics_in(Path("sampled"))["local"]), len(metrics_in(Path("runs/a"))["local"])) == (2, 6)
    assert cli("sweep", "a.kb", "--vary", "epochs=1", "--seeds", "0", "--data", "data").status == 0
    Path("data/rows.arff").rename("new.arff")
    assert cli("predict", "runs/a", "new.arff").status == 0


@pytest.mark.slow
@pytest.mark.parametrize("name", ["imclef", "diatoms"])
def test_the_programs_learn_one_path_on_their_samples(cli, name):
    assert cli("run", f"programs/{name}.kb", "--out", "out").status == 0
    metrics = metrics_in(Path("out"))
    assert (metrics["sample"], metrics["violations"]["inferred"]) == (True, 0)
    assert metrics["summary"]["exact_match"] > 0.6


@pytest.mark.slow
def test_the_gene_ontology_of_eisen(data_folder):
    examples = list(read_arff(data_folder / "hmc/eisen_GO.train.arff.gz"))
    declared, draft = examples[0].declared, draft_ontology(examples)
    assert (len(examples), len(examples[0].feature_names), len(draft.concepts)) == (1055, 79, 3573)
    assert sum(len(parents) > 1 for parents in declared.values()) == 1277
    assert sum(isinstance(axiom, IsA) for axiom in draft.axioms) == 5037 - 3
    for labels in (set(example.items[0]["labels"]) for example in examples):
        assert {"GO0003674", "GO0005575", "GO0008150", *(up for name in labels for up in declared[name])} <= labels
