"""Structures too large to enumerate are counted exactly, and equal their textbook algorithms or known numbers."""

import itertools
import math
import random

import networkx as nx
import numpy as np
import pytest
from brute_force import true_atoms
from enumerated import marginals_of
from scipy.special import logsumexp
from support import ROOT, ontology_of

import domiknows_lite as dk
from domiknows_lite.inference.circuits import compiler

ARC = "concept arc has-a head: thing, dependent: thing\nacyclic arc\n"
ONE_HEAD = ARC + "rule count(h: arc(h, d)) <= 1\n"
TREES = {
    "forest": (ONE_HEAD, lambda roots, graph: True),
    "pairwise": (ARC + "rule arc(a, d) -> not arc(b, d)", lambda roots, graph: True),
    "one root": (
        ONE_HEAD + "rule count(h, d: arc(h, d)) == count(w: thing(w)) - 1",
        lambda roots, graph: len(roots) == 1,
    ),
    "given root": (ARC + "rule count(h: arc(h, d)) == d.word", lambda roots, graph: roots == [0]),
    "one under the root": (
        ARC + "rule count(h: arc(h, d)) == d.word\nrule r.word == 0 -> count(d: arc(r, d)) == 1",
        lambda roots, graph: roots == [0] and graph.out_degree(0) == 1,
    ),
}


def counted(text, record, **options):
    (result,) = dk.infer(ontology_of(text), [record], marginals=True, **options)
    assert result["exact"]
    return result


def complete_graph(size, chance):
    tuples = [{"of": [*of], "scores": {"arc": chance()}} for of in itertools.permutations(range(size), 2)]
    return {"items": [{"id": n, "word": int(n > 0)} for n in range(size)], "tuples": tuples}


def number_of(text, record):
    """With every score a half, each labelling weighs the same."""
    halves = sum(len(entry.get("scores", ())) for entry in (*record["items"], *record.get("tuples", ())))
    return counted(text, record)["log_partition"] + halves * math.log(2)


@pytest.mark.slow
@pytest.mark.parametrize("known", [None, True, False])
@pytest.mark.parametrize("kind", TREES)
def test_trees_equal_a_list_of_heads(kind, known):
    (text, is_wanted), rng = TREES[kind], random.Random(kind)
    record = complete_graph(5, lambda: rng.choice([rng.random(), 1e-9, 1 - 1e-9]))
    chances = {tuple(entry["of"]): entry["scores"]["arc"] for entry in record["tuples"]}
    record["tuples"][5]["known"] = {} if known is None else {"arc": known}
    weights = {}
    for heads in itertools.product(range(5), repeat=5):
        arcs = frozenset((head, item) for item, head in enumerate(heads) if head != item)
        graph, roots = nx.DiGraph(list(arcs)), [item for item, head in enumerate(heads) if head == item]
        if known in (None, (1, 2) in arcs) and nx.is_directed_acyclic_graph(graph) and is_wanted(roots, graph):
            weights[arcs] = sum(math.log(p if arc in arcs else 1 - p) for arc, p in chances.items())
    result, total = counted(text, record, top=3), logsumexp([*weights.values()])
    assert result["log_partition"] == pytest.approx(total, abs=1e-5)
    wanted = {("arc", *arc): sum(math.exp(w - total) for arcs, w in weights.items() if arc in arcs) for arc in chances}
    assert marginals_of(result) == pytest.approx(wanted, abs=1e-6)
    found = [weights[frozenset(atom[1:] for atom in true_atoms(other))] for other in result["alternatives"]]
    assert found == pytest.approx(sorted(weights.values(), reverse=True)[:3], abs=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "number"), [("forest", 31**29), ("pairwise", 31**29), ("one root", 30**29), ("given root", 30**28)]
)
def test_cayleys_formula(kind, number):
    assert number_of(TREES[kind][0], complete_graph(30, lambda: 0.5)) == pytest.approx(math.log(number))


def test_labelled_arcs_multiply_the_trees():
    record = complete_graph(12, lambda: 0.5)
    text = TREES["one root"][0] + "\npartition arc: a, b, c"
    for entry in record["tuples"]:
        entry["scores"] |= dict.fromkeys("abc", 0.5)
    assert number_of(text, record) == pytest.approx(11 * math.log(12 * 3))


@pytest.mark.slow
def test_known_numbers_of_labellings():
    assert number_of(ARC, complete_graph(5, lambda: 0.5)) == pytest.approx(math.log(29281))  # labelled DAGs
    same = (
        "concept arc has-a a: thing, b: thing\nrule arc(x, y) -> arc(y, x)\nrule arc(x, y) and arc(y, z) -> arc(x, z)"
    )
    assert number_of(same, complete_graph(6, lambda: 0.5)) == pytest.approx(math.log(203))  # the Bell number
    matching = "concept arc has-a a: thing, b: thing\nrule count(y: arc(x, y)) == 1 and count(y: arc(y, x)) == 1"
    assert number_of(matching, complete_graph(10, lambda: 0.5)) == pytest.approx(math.log(1334961))  # derangements
    cells = [
        {"id": n, "row": n // 4, "column": n % 4, "box": n // 8 * 2 + n % 4 // 2, "scores": {"digit": [1] * 4}}
        for n in range(16)
    ]
    sudoku = "choice digit: 1..4\nrule x.row == y.row or x.column == y.column or x.box == y.box -> digit(x) != digit(y)"
    assert counted(sudoku, {"items": cells})["log_partition"] == pytest.approx(math.log(288 / 4**16))


@pytest.mark.slow
def test_a_long_chain_equals_the_forward_algorithm():
    chances = np.random.default_rng(0).dirichlet(np.ones(3), 1500)
    text = "choice tag: O, B, I\nrule I(y) -> exists x: x.index == y.index - 1 and not O(x)"
    items = [{"id": n, "index": n, "scores": {"tag": row}} for n, row in enumerate(chances.tolist())]
    random.Random(0).shuffle(items)
    forward, total = np.array([1.0, 0, 0]), 0
    for row in chances:
        forward = row * [1, 1, forward[1:].sum()]
        forward, total = forward / forward.sum(), total + math.log(forward.sum())
    assert counted(text, {"items": items})["log_partition"] == pytest.approx(total)


@pytest.mark.parametrize(
    ("claim", "ways"),
    [("total == example.t", lambda t: t + 1), ("total <= example.t", lambda t: (t + 1) * (t + 2) // 2)],
)
def test_a_long_sum_stays_narrow_in_any_order(claim, ways):
    items = [{"id": n, "place": 10 ** (n % 15), "scores": {"digit": [1] * 10}} for n in range(30)]
    random.Random(0).shuffle(items)
    text, target = f"choice digit: 0..9\nvalue total = sum(x: x.place * digit(x))\nrule {claim}", 314159265358979
    assert counted(text, {"items": items, "t": target})["log_partition"] == pytest.approx(
        math.log(ways(target) / 10**30)
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "statement", ["concept {1} is-a {0}", "concept {1} is-a {0}\ndisjoint {1}", "partition {0}: {1}"]
)
def test_a_wide_taxonomy_with_unscored_inner_concepts(statement):
    lines = ["concept top", statement.format("top", ", ".join(f"m{m}" for m in range(30)))]
    lines += [statement.format(f"m{m}", ", ".join(f"c{m}_{n}" for n in range(30))) for m in range(30)]
    scores = {f"c{m}_{n}": 0.01 for m in range(30) for n in range(30)}
    marginals = counted("\n".join(lines), {"items": [{"id": 0, "scores": scores}]})["items"][0]["marginals"]
    free = "disjoint" not in statement and "partition" not in statement
    wanted = (1 - 0.99**30, 1 - 0.99**900) if free else (30 / (99 + 900), 900 / (99 + 900))
    assert (marginals["m7"], marginals["top"]) == pytest.approx(wanted)


@pytest.mark.parametrize(
    ("statement", "alone"), [("partition top: {0}", 0), ("concept {0} is-a top\ndisjoint {0}", 1)], ids=["all", "some"]
)
def test_the_steps_for_exclusive_concepts_are_linear_in_their_number(statement, alone, monkeypatch):
    monkeypatch.setattr(compiler, "MOST_STEPS", 0)
    monkeypatch.setattr(compiler, "STEPS_PER_ATOM", 30)
    scores = {f"c{n}": 0.5 for n in range(200)}
    text, record = "concept top\n" + statement.format(", ".join(scores)), {"id": 0, "scores": scores | {"top": 0.5}}
    assert number_of(text, {"items": [record]}) == pytest.approx(math.log(1 + alone + 200))


@pytest.mark.parametrize("request_at", [0, 12])
def test_an_intent_with_rules_on_every_word(request_at):
    text, n = (ROOT / "programs/intents.kb").read_text().partition("let loss")[0], 12
    slots = dict.fromkeys(["origin", "destination", "city", "date", "time", "artist", "song"], 0.5)
    items = [{"id": place, "kind": "word", "scores": slots} for place in range(n)]
    items.insert(request_at, {"id": "request", "kind": "request", "scores": {"intent": [1] * 4}})
    flights, weather = n * (n + 1) * 2 ** (n - 2), (n + 2) * 2 ** (n - 1)
    labellings = flights + weather + (3**n - 1) + n * 2 ** (n - 1)
    assert counted(text, {"items": items})["log_partition"] == pytest.approx(math.log(labellings / 4 / 2 ** (7 * n)))
