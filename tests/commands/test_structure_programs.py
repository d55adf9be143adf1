"""The bundled programs' rules say what their comments claim, by networkx and by enumeration."""

import itertools
import math
import random
from pathlib import Path

import networkx as nx
import pytest
from support import ROOT, infer, read_jsonl
from toy_task import metrics_in

from domiknows_lite.data.readers.grid import read_grid
from domiknows_lite.language.loading import load_ontology

PROGRAMS = ROOT / "programs"


def true_arcs(result, relation):
    return frozenset(tuple(entry["of"]) for entry in result["tuples"] if relation in entry["labels"])


def accepted(program, relation, items, arcs, subsets):
    """The subsets of the arcs that the program's rules allow."""
    records = [
        {"items": items, "tuples": [{"of": list(arc), "known": {relation: arc in subset}} for arc in arcs]}
        for subset in subsets
    ]
    results = infer(load_ontology(PROGRAMS / program), records)
    return {true_arcs(result, relation) for result in results if result["status"] == "optimal"}


def grid_of(tmp_path, row, size, **options):
    (tmp_path / "grid").write_text(row)
    (example,) = read_grid(tmp_path / "grid", size=size, **options)
    ends = [item["id"] for item in example.items if item["supply"]]
    arcs = list(map(tuple, example.members[2].tolist()))
    paths = {frozenset(itertools.pairwise(path)) for path in nx.all_simple_paths(nx.DiGraph(arcs), *ends)}
    return example.items, arcs, paths


@pytest.mark.slow
@pytest.mark.parametrize(("row", "forbid_removed"), [(",0-3", True), ("0,0-1", True), ("0,0-1", False)])
def test_of_all_sets_of_steps_in_a_small_grid_just_the_simple_paths_are_allowed(tmp_path, row, forbid_removed):
    items, arcs, paths = grid_of(tmp_path, row, 2, forbid_removed=forbid_removed)
    subsets = [set(itertools.compress(arcs, bits)) for bits in itertools.product((0, 1), repeat=len(arcs))]
    assert accepted("grid_paths.kb", "step", items, arcs, subsets) == paths


@pytest.mark.slow
@pytest.mark.parametrize("row", [",0-8", ",0-1", "2,1-6"])
def test_a_path_with_a_stray_cycle_is_not_allowed(tmp_path, row):
    items, arcs, paths = grid_of(tmp_path, row, 3)
    cycles = [set(nx.utils.pairwise(cycle, cyclic=True)) for cycle in nx.simple_cycles(nx.DiGraph(arcs))]
    subsets = {*paths, *(path | cycle for path in paths for cycle in cycles if not path & cycle)}
    assert accepted("grid_paths.kb", "step", items, arcs, subsets) == paths != subsets


@pytest.mark.slow
def test_the_inferred_path_is_the_best_of_all_simple_paths(tmp_path):
    rng, records, best = random.Random(0), [], []
    for _ in range(10):
        items, arcs, paths = grid_of(tmp_path, ",{}-{}".format(*rng.sample(range(16), 2)), 4)
        logits = {arc: rng.gauss(0, 2) for arc in arcs}
        tuples = [{"of": list(arc), "scores": {"step": 1 / (1 + math.exp(-logits[arc]))}} for arc in arcs]
        records.append({"items": items, "tuples": tuples})
        best.append(max(paths, key=lambda path, logits=logits: sum(map(logits.get, path))))
    assert [true_arcs(result, "step") for result in infer(load_ontology(PROGRAMS / "grid_paths.kb"), records)] == best


@pytest.mark.slow
@pytest.mark.parametrize("words", [1, 2, 3])
def test_of_all_sets_of_arcs_just_the_trees_are_allowed(words):
    arcs = list(itertools.permutations(range(words), 2))
    subsets = [frozenset(itertools.compress(arcs, bits)) for bits in itertools.product((0, 1), repeat=len(arcs))]
    trees = {
        s for s in subsets if nx.is_arborescence(nx.DiGraph({w: [d for h, d in s if h == w] for w in range(words)}))
    }
    assert len(trees) == words ** (words - 1)
    assert accepted("dependency.kb", "arc", [{"id": word} for word in range(words)], arcs, subsets) == trees


@pytest.mark.slow
@pytest.mark.parametrize(("name", "concept", "least"), [("dependency", "arc", 0.85), ("grid_paths", "step", 0.7)])
def test_a_structure_is_learned_from_its_sample(cli, name, concept, least):
    assert cli("run", f"programs/{name}.kb", "--out", "out").status == 0
    metrics = metrics_in(Path("out"))
    assert (metrics["sample"], metrics["violations"]["inferred"]) == (True, 0)
    assert metrics["inferred"][concept]["f1"] > least
    new = "The old fox found her map." if name == "dependency" else PROGRAMS / "samples/grid.data"
    result = read_jsonl(cli("predict", "out", new).out)[0]
    assert nx.is_arborescence(nx.DiGraph(tuple(true_arcs(result, concept))))


def test_the_knapsack_is_the_best_that_fits(cli):
    results = read_jsonl(cli("infer", PROGRAMS / "knapsack.kb", PROGRAMS / "samples/knapsack.jsonl").out)
    assert len(results) == 3
    for result in results:
        items, options = result["items"], []
        for bits in itertools.product((False, True), repeat=len(items)):
            packed = list(itertools.compress(items, bits))
            names, load = {item["id"] for item in packed}, sum(item["grams"] for item in packed)
            if load <= result["capacity"] and all(item.get("needs", item["id"]) in names for item in packed):
                chances = (abs(1 - bit - item["scores"]["packed"]) for bit, item in zip(bits, items, strict=True))
                options.append((math.prod(chances), names, {"load": load}))
        assert ({item["id"] for item in items if item["labels"]}, result["values"]) == max(options)[1:]


@pytest.mark.slow
def test_sudoku_gives_valid_grids_at_least_as_likely_as_the_true_ones(cli):
    results = read_jsonl(cli("infer", PROGRAMS / "sudoku.kb", PROGRAMS / "samples/sudoku.jsonl").out)
    assert len(results) == 3
    for cells in (result["items"] for result in results):
        for unit in ("row", "column", "box"):
            assert len({(cell[unit], *cell["labels"]) for cell in cells}) == 81
        read = [(cell["scores"]["digit"], cell) for cell in cells if "scores" in cell]
        found = math.prod(scores[int(cell["labels"][0].removeprefix("digit=")) - 1] for scores, cell in read)
        assert found >= math.prod(scores[cell["answer"] - 1] for scores, cell in read) * (1 - 1e-9) > 0
