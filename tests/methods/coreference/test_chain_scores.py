"""MUC, B³ and CEAF against the reference scorer, a published example and enumeration."""

import csv
import random
import tarfile
from itertools import permutations

import networkx as nx
import pytest

from domiknows_lite.data.readers.conll2012 import read_conll2012
from domiknows_lite.methods.coreference.chains.scores import CoreferenceScores, chains_from


def scored(*documents, singletons=True):
    scores = CoreferenceScores(singletons)
    for key, response in documents:
        scores.add(key, response)
    return scores


def test_every_case_of_the_reference_scorer(data_folder, tmp_path):
    folder = data_folder / "coref_scorer_cases"
    with tarfile.open(folder / "DataFiles.tar.gz") as archive:
        files = {own.name.rpartition("/")[2]: archive.extractfile(own).read() for own in archive if own.isfile()}

    def chains(name):
        (tmp_path / name).write_bytes(files[name])
        (example,) = read_conll2012(tmp_path / name)
        graph = nx.Graph(entry["of"] for entry in example.record["tuples"])
        graph.add_nodes_from(item["id"] for item in example.items)
        return list(nx.connected_components(graph))

    names = {"muc": "muc", "bcub": "b_cubed", "ceafm": "ceaf_m", "ceafe": "ceaf_e"}
    table = csv.DictReader((folder / "expected.tsv").read_text().splitlines(), delimiter="\t")
    rows = [row for row in table if row["metric"] in names]
    assert len(rows) == 64
    for row in rows:
        found = scored((chains(row["key"]), chains(row["response"]))).of(names[row["metric"]])
        assert sum(abs(value - float(row[name])) for name, value in found.items()) < 1e-4, row


def test_an_example_with_missing_and_spurious_mentions():
    scores = scored((["abc", "defg"], ["ab", "cd", "fghi"]))
    wanted = {
        "muc": (2 / 5, 2 / 5),
        "b_cubed": (1 / 2, 35 / 84),
        "ceaf_m": (4 / 8, 4 / 7),
        "ceaf_e": (1.3 / 3, 1.3 / 2),
    }
    for metric, own in wanted.items():
        assert (scores.of(metric)["precision"], scores.of(metric)["recall"]) == pytest.approx(own)
    assert scores.conll_f1() == pytest.approx((0.4 + 5 / 11 + 0.52) / 3)


def test_ceaf_finds_the_best_alignment():
    chance = random.Random(0)
    for _ in range(60):
        key, response = (chains_from([chance.randrange(5) for _ in range(9)]) for _ in range(2))
        padded = [*response, *[[]] * (len(key) - len(response))]
        best = max(
            sum(2 * len({*one} & {*other}) / (len(one) + len(other)) for one, other in zip(key, order, strict=True))
            for order in permutations(padded, len(key))
        )
        assert scored((key, response)).of("ceaf_e")["recall"] == pytest.approx(best / len(key))


def test_documents_are_pooled_and_not_averaged():
    assert scored((["abcd"], ["abcd"]), (["ab"], ["a", "b"])).of("muc")["recall"] == 3 / 4


def test_singletons_count_unless_they_are_left_out():
    document = ["ab", "c", "d"], ["a", "b", "c", "d"]
    assert scored(document).of("b_cubed") == pytest.approx({"precision": 1, "recall": 3 / 4, "f1": 6 / 7})
    assert scored(document, singletons=False).conll_f1() == 0
