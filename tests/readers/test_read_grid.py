import csv

import networkx as nx
import pytest

from domiknows_lite.data.detection import detect_reader
from domiknows_lite.data.readers.grid import read_grid
from domiknows_lite.util.errors import InputError

ROW = "21-12-6-19-23-11-13-3,9-2,16-15-1,16-4-18"


def steps(example):
    return {tuple(entry["of"]) for entry in example.record["tuples"] if entry.get("labels") == ["step"]}


def test_the_first_path_is_the_label_and_runs_from_the_lower_end(file_of):
    (example,) = read_grid(file_of(ROW))
    assert steps(example) == {(2, 1), (1, 5), (5, 9)}
    assert {item["id"]: item["supply"] for item in example.items if item["supply"]} == {2: 1, 9: -1}
    features = example.items[7]["features"]
    assert [edge for edge in range(24) if not features[edge]] == [3, 6, 11, 12, 13, 19, 21, 23]
    assert (features[24:].nonzero()[0] % 16).tolist() == [2, 9, 7]


@pytest.mark.parametrize(("forbid_removed", "count"), [(True, 32), (False, 48)])
def test_removed_edges_are_tuples_only_on_request(file_of, forbid_removed, count):
    (example,) = read_grid(file_of(ROW), forbid_removed=forbid_removed)
    arcs = example.members[2].tolist()
    assert (len(arcs), [0, 4] in arcs, [4, 0] in arcs) == (count, not forbid_removed, not forbid_removed)


def test_a_row_without_a_path_is_unlabelled_and_nothing_need_be_removed(file_of):
    (example,) = read_grid(file_of(",0-3\n"), size=2)
    assert (example.has_labels(), len(example.members[2])) == (False, 8)


@pytest.mark.parametrize(
    "text", ["sep=;\n" + ROW.replace(",", ";") + ";;", '"' + ROW.replace(",", '", "') + '"', f"# a\n,,\n{ROW}"]
)
def test_a_spreadsheets_copy_reads_the_same(file_of, text):
    assert [steps(example) for example in read_grid(file_of(text))] == [{(2, 1), (1, 5), (5, 9)}]


@pytest.mark.parametrize(
    ("row", "says"),
    [
        ("24,0-1,0", "no edge 24"),
        ("1,0-16,0", "no node 16"),
        ("1,0-0", "two different end nodes"),
        ("1", "two different end nodes"),
        ("1,3-Sep,0", "expected node numbers"),
        ("0,0-1,0", "edge 0, which is removed"),
        ("1,0-1,0,5", "at node 0, and its next edge, 5, is not"),
        ("1,0-2,0", "stops at node 1"),
        ("1,0-1,0-0-0", "node 0 twice"),
    ],
)
def test_a_bad_row_is_refused_at_its_line(file_of, row, says):
    with pytest.raises(InputError, match=says) as caught:
        list(read_grid(file_of(f"{ROW}\n{row}\n")))
    assert caught.value.source.line == 2


@pytest.mark.parametrize("option", [{"split": "dev"}, {"size": 17}, {"forbid_removed": 1}])
def test_a_bad_option_is_refused(file_of, option):
    with pytest.raises(InputError, match=f"`{next(iter(option))}` must be"):
        list(read_grid(file_of(ROW), **option))


def test_it_is_detected_only_for_a_program_that_reads_it(file_of):
    assert detect_reader(file_of(ROW), ["grid"]) == "grid"
    assert detect_reader(file_of(ROW)) != "grid"


@pytest.mark.slow
def test_the_real_file_has_the_published_split_and_shortest_paths(data_folder):
    with (data_folder / "grid/splits.tsv").open() as file:
        published = {int(row["row"]): row["split"] for row in csv.DictReader(file, delimiter="\t")}
    read = {split: list(read_grid(data_folder / "grid/test.data", split=split)) for split in set(published.values())}
    assert {example.record["id"]: split for split, examples in read.items() for example in examples} == published
    for example in read["valid"]:
        ends = [item["id"] for item in example.items if item["supply"]]
        paths = nx.all_shortest_paths(nx.DiGraph(example.members[2].tolist()), *ends)
        assert steps(example) in [set(nx.utils.pairwise(path)) for path in paths]
