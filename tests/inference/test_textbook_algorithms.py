"""Each classical structure gets its own algorithm however it is written, and the optimum that a solver finds."""

import random
from itertools import permutations, product

import numpy as np
import pytest
import spellings
from brute_force import BruteForce, true_atoms
from support import examples_of, ilp_of, infer, ontology_of

from domiknows_lite.grounding import matching
from domiknows_lite.inference import passes
from domiknows_lite.inference.results import decode, scores_of, write_results
from domiknows_lite.inference.structures import cache, minimum_cut, recognition


def scores(rng, names):
    return {name: rng.random() for name in names}


def sentence(rng, tags=spellings.bio_tags(3)):  # noqa: B008
    return {"items": [{"id": n, "index": n, "scores": scores(rng, tags)} for n in range(rng.randint(4, 9))]}


def linked(rng):
    record = sentence(rng)
    record["tuples"] = [{"of": [n, n + 1], "known": {"next": True}} for n in range(len(record["items"]) - 1)]
    rng.shuffle(record["items"])
    return record


def pairs(relations, concepts=(), size=6):
    def record(rng):
        items = [{"id": n, "index": n, "scores": scores(rng, concepts)} for n in range(size)]
        tuples = [{"of": list(of), "scores": scores(rng, relations)} for of in permutations(range(size), 2)]
        return {"items": items, "tuples": tuples, "most": 1}

    return record


def bipartite(jobs, **kinds):
    def record(rng):
        items = [{"id": n} | ({"kind": kinds["left" if n < 7 else "right"]} if kinds else {}) for n in range(7 + jobs)]
        edges = product(range(7), range(7, 7 + jobs))
        return {
            "items": items,
            "tuples": [{"of": list(of), "scores": {"does": 0.5 + rng.random() / 2}} for of in edges],
        }

    return record


def text(names=spellings.TYPES):
    def record(rng):
        extents = [(start, start + length) for start in range(7) for length in (1, 2, 3) if start + length <= 7]
        items = [
            {"id": n, "start": a, "end": b, "last": b - 1, "size": b - a, "scores": scores(rng, names)}
            for n, (a, b) in enumerate(extents)
        ]
        return {"items": items, "most": 0}

    return record


def pixels(rng):
    items = [{"id": n, "row": n // 4, "column": n % 4, "scores": scores(rng, ["dark"])} for n in range(16)]
    return {"items": items}


def parents_of(size):
    rng = random.Random(0)
    return [sorted(rng.sample(range(child), min(child, 3))) for child in range(size)]


def one_item(rng):
    return {"items": [{"id": 0, "scores": {f"c{n}": rng.random() ** (3 if 6 <= n < 30 else 0.3) for n in range(60)}}]}


CHOICE = f"choice tag: {', '.join(spellings.bio_tags(3))}\n"
EACH = "rule for b, i in [[B0, I0], [B1, I1], [B2, I2]]:"
JOBS = "concept worker, job\ndisjoint worker, job\nconcept does has-a who: worker, what: job\n"
MATCH = "concept match has-a a: thing, b: thing\n"
ARCS = "concept arc has-a head: thing, dependent: thing\nacyclic arc\n"
NEIGHBOURS = "(x.row == y.row and x.column + 1 == y.column or x.column == y.column and x.row + 1 == y.row)"
TREE, CUT, MATCHING = "spanning arborescence", "minimum cut", "bipartite matching"


def cases(algorithm, record, spoiler, texts):
    return [pytest.param(algorithm, record, spoiler, one, id=f"{algorithm}, {name}") for name, one in texts.items()]


CASES = [
    *cases("Viterbi", sentence, spellings.SPOILS_BIO, spellings.bio(3)),
    *cases("Viterbi", sentence, spellings.SPOILS_BIO, {
        "a partition": spellings.bio(3)["exists"].replace("choice tag:", "partition thing:"),
        "soft": CHOICE + f"{EACH} y.index - x.index == 1 and i(y) -> b(x) or i(x) weight 0.7",
        "two layers": spellings.bio(3)["exists"] + "\nconcept a\nrule x.index + 1 == y.index -> (a(x) <-> not a(y))",
    }),
    *cases("Viterbi", linked, spellings.SPOILS_BIO, {
        "a relation": f"{CHOICE}concept next has-a a: thing, b: thing\n"
        f"{EACH} i(y) -> exists x: next(x, y) and (b(x) or i(x))",
    }),
    *cases("Viterbi", sentence, "rule count(x: B0(x)) == 2", {
        "a tree of items": CHOICE + "rule y.index == 2 * x.index + 1 or y.index == 2 * x.index + 2 -> tag(x) != tag(y)",
    }),
    *cases(MATCHING, pairs(["match"]), spellings.SPOILS_MATCHING, spellings.MATCHING),
    *cases(MATCHING, pairs(["match"]), spellings.SPOILS_MATCHING, {
        "quantifiers": MATCH + "rule match(x, y) -> not exists z: z != y and match(x, z)\n"
        "rule match(x, y) -> forall z: match(z, y) -> z == x",
        "an inverse": MATCH + "concept back has-a a: thing, b: thing\nrule match(x, y) <-> back(y, x)\n"
        "rule count(y: match(x, y)) <= 1\nrule count(y: back(x, y)) <= 1",
    }),
    *cases(MATCHING, pairs(["match", "good", "bad"]), spellings.SPOILS_MATCHING, {
        "labelled": spellings.MATCHING["pairs"] + "\nchoice how of match: good, bad",
    }),
    *cases(MATCHING, bipartite(4, left="worker", right="job"), "rule count(x, y: does(x, y)) != 7", {
        "capacities": JOBS + "rule worker(x) -> count(y: does(x, y)) == 1\nrule count(x: does(x, y)) <= 2",
    }),
    *cases(MATCHING, bipartite(9), "rule count(x, y: does(x, y)) == 4", {
        "unscored parts": JOBS + "rule count(y: does(x, y)) <= 1\nrule count(x: does(x, y)) <= 1",
    }),
    *cases(MATCHING, pairs([], [f"seat={n}" for n in range(7)]), "rule sum(x: seat(x)) == 17", {
        "all different": "choice seat: 0..6\nconcept unused has-a a: thing, b: thing\nrule seat(x) != seat(y)",
    }),
    *cases(CUT, one_item, spellings.SPOILS_DAG, spellings.dag(parents_of(60))),
    *cases(CUT, pixels, "rule count(x: dark(x)) == 5", {
        "soft neighbours": f"concept dark\nrule {NEIGHBOURS} -> (dark(x) <-> dark(y)) weight 0.4",
    }),
    *cases(TREE, pairs(["arc"], ["root"]), "rule count(d: arc(h, d)) <= 1", spellings.TREES),
    *cases(TREE, pairs(["arc"]), "rule count(x, y: arc(x, y) and x.index < y.index) == 1", {
        "an implied root": ARCS + "rule d.index > 0 -> count(h: arc(h, d)) == 1",
        "a forest": ARCS + "rule count(h: arc(h, d)) <= 1",
        "towards the root": ARCS + "rule count(h: arc(d, h)) <= 1\nrule count(w: not exists h: arc(w, h)) == 1",
        "a root word": ARCS + "rule d.index == 0 -> not arc(h, d)\nrule d.index > 0 -> count(h: arc(h, d)) == 1\n"
        "rule r.index == 0 -> count(d: arc(r, d)) == 1",
    }),
    *cases("interval scheduling", text(), "rule count(x: entity(x)) == 2", spellings.SPANS),
    *cases("interval scheduling", text(["name"]), "rule count(x: name(x)) == 3", {
        "inclusive ends": "concept name\nrule name(x) and name(y) -> x.last < y.start or y.last < x.start",
        "lengths": "concept name\n"
        "rule name(x) and name(y) -> x.start + x.size <= y.start or y.start + y.size <= x.start",
        "no other": "concept name\n"
        "rule name(x) -> not exists y: y != x and name(y) and x.start < y.end and y.start < x.end",
        "a tiling": "concept name\n"
        "rule w.start == w.last -> count(x: name(x) and x.start <= w.start and w.last <= x.last) == 1",
    }),
    *cases("interval scheduling", text(["none", "a", "b"]), "rule count(x: a(x)) == 3", {
        "none": "choice label: a, none, b\nrule x.start < y.end and y.start < x.end -> none(x) or none(y)",
        "each type": "choice label: none, a, b\n"
        "rule (a(x) or b(x)) and (a(y) or b(y)) -> x.last < y.start or y.last < x.start",
    }),
]  # fmt: skip


def answered(ilp, records):
    scores = scores_of(ilp, examples_of(records))
    assignment = decode(ilp, scores.evidence, scores.gains)
    return write_results(ilp, scores, assignment), assignment


def assert_optimal(text, records, results):
    """HiGHS gets the whole ILP, and the formulas themselves judge the labels."""
    ontology = ontology_of(text)
    for record, result, truth in zip(records, results, infer(ontology, records, "highs", presolve=False), strict=True):
        assert result["status"] == truth["status"]
        if truth["status"] == "optimal":
            assert BruteForce(ontology, record).objective(true_atoms(result)) == pytest.approx(
                truth["objective"], abs=1e-7
            )


@pytest.mark.slow
@pytest.mark.parametrize(("algorithm", "record", "spoiler", "text"), CASES)
def test_every_spelling_gets_its_algorithm_and_the_optimum(algorithm, record, spoiler, text):
    rng, ilp, used = random.Random(0), ilp_of(text), set()
    for _ in range(2):  # the second batch meets shapes that are known
        results, assignment = answered(ilp, records := [record(rng) for _ in range(4)])
        assert_optimal(text, records, results)
        used.update(*assignment.algorithms.values())
    assert algorithm in used and used <= {algorithm, "enumeration", "elimination"}


@pytest.mark.slow
@pytest.mark.parametrize(("algorithm", "record", "spoiler", "text"), CASES)
def test_a_rule_that_spoils_the_structure_still_gets_the_optimum(algorithm, record, spoiler, text, monkeypatch):
    records = [record(random.Random(seed)) for seed in range(3)]
    results = infer(f"{text}\n{spoiler}", records)
    assert_optimal(f"{text}\n{spoiler}", records, results)
    assert [r.get("objective") for r in results] != [r.get("objective") for r in infer(text, records)]
    # As for a large example, the structure's own algorithm is tried before the solver.
    monkeypatch.setattr(passes, "SHORTCUTS", ())
    monkeypatch.setattr(passes, "LEAST_TERMS_FOR_A_START", 0)
    again = infer(f"{text}\n{spoiler}", records)
    assert [r["status"] for r in again] == [r["status"] for r in results]
    assert [r.get("objective", 0) for r in again] == pytest.approx([r.get("objective", 0) for r in results], abs=1e-7)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("method", "text", "record"),
    [
        ("Lagrangian relaxation", spellings.SPANS["apart"] + "\nrule count(x: person(x)) <= 1", text()),
        ("branch and bound", spellings.dag(parents_of(60))["is-a"] + "\n" + spellings.SPOILS_DAG, one_item),
    ],
    ids=["a budget", "a disjointness"],
)
def test_one_side_constraint_can_be_proven_without_a_solver(method, text, record, monkeypatch):
    monkeypatch.setattr(passes, "SHORTCUTS", ())
    monkeypatch.setattr(passes, "LEAST_TERMS_FOR_A_START", 0)
    results, assignment = answered(ilp_of(text), records := [record(random.Random(seed)) for seed in range(4)])
    assert any(list(used) == [method] for used in assignment.algorithms.values())
    assert_optimal(text, records, results)


@pytest.mark.slow
def test_a_shape_that_keeps_coming_gets_a_diagram_and_the_same_labels_even_on_ties():
    text, rng = "choice digit: 0..4\nrule sum(x: digit(x)) == 9\nrule count(x: digit(x) == 2) < 2", random.Random(0)
    draws = [rng.random, lambda: rng.choice([0.2, 0.4])] * 4
    records = [
        {"items": [{"id": n, "scores": {"digit": [draw() for _ in range(5)]}} for n in range(5)]} for draw in draws
    ]
    (first, assignment), (later, again) = (answered(ilp_of(text), records * times) for times in (1, 12))
    assert ["decision diagram" in str(one.algorithms) for one in (assignment, again)] == [False, True]
    assert later == first * 12
    assert_optimal(text, records, first)


@pytest.mark.slow
@pytest.mark.parametrize(("algorithm", "record", "spoiler", "text"), CASES)
def test_evidence_and_missing_candidates_keep_the_optimum(algorithm, record, spoiler, text, monkeypatch):
    monkeypatch.setattr(matching, "LEAST_BAND_PAIRS", 0)
    monkeypatch.setattr(recognition, "LEAST_DECISIONS", 0)
    monkeypatch.setattr(minimum_cut, "LEAST_BATCH", 0)
    rng, records = random.Random(1), []
    for _ in range(8):
        records.append(one := record(rng))
        one["tuples"] = [entry for entry in one.get("tuples", ()) if rng.random() < 0.85]
        scored = [entry for entry in one["items"] + one["tuples"] if entry.get("scores")]
        for entry in rng.sample(scored, min(len(scored), rng.randint(0, 3))):
            entry["known"] = {rng.choice(list(entry["scores"])): rng.random() < 0.6}
    assert_optimal(text, records, answered(ilp_of(text), records)[0])


def test_a_minimum_cut_sees_differences_far_below_its_integer_unit(monkeypatch):
    monkeypatch.setattr(minimum_cut, "LEAST_BATCH", 0)
    text = "concept p, q, big, unscored\nconcept c is-a p, q, unscored\nconcept d is-a q, big"
    leans = (1e-10, -1e-10, -1e-10, 1e-10)
    chances = [{"c": 0.8 + lean, "p": 1 / 3, "q": 1 / 3, "d": 0.999999, "big": 1e-9} for lean in leans]
    (result,) = infer(text, [{"items": [{"id": n, "scores": one} for n, one in enumerate(chances)]}])
    assert [item["labels"] for item in result["items"]] == [["c", "p", "q", "unscored"] * (lean > 0) for lean in leans]


def test_tied_scores_get_the_same_labels_whatever_came_before():
    text = "choice tag: O, B, I\nrule I(y) -> exists x: x.index + 1 == y.index and not O(x)"
    rng, used = random.Random(0), ilp_of(text)
    for _ in range(40):
        items = [{"id": n, "index": n, "scores": {"tag": rng.choices([0.2, 0.4], k=3)}} for n in range(3)]
        assert answered(used, [{"items": items}])[0] == answered(ilp_of(text), [{"items": items}])[0]
    assert used.structures.have_served


def test_a_shape_is_recognised_once_and_only_an_equal_shape_shares_it(monkeypatch):
    grounded, structures_of = [], cache.structures_of
    monkeypatch.setattr(cache, "structures_of", lambda *a: grounded.append(len(a[1].examples)) or structures_of(*a))
    ilp = ilp_of("concept name\nrule name(x) and name(y) -> x.end <= y.start or y.end <= x.start")

    def names(*extents, **more):
        items = [{"id": n, "start": a, "end": b, "scores": {"name": 0.9 - n / 10}} for n, (a, b) in enumerate(extents)]
        items[0] |= more
        return [item["id"] for item in answered(ilp, [{"items": items}])[0][0]["items"] if item["labels"]]

    assert names((0, 2), (1, 3), (2, 4)) == names((0, 2), (1, 3), (2, 4)) == [0, 2]
    assert grounded == [1]
    assert names((0, 3), (1, 3), (2, 4)) == [0]
    assert names((0, 2), (1, 3), (2, 4), known={"name": False}) == [1]


@pytest.mark.parametrize("seed", range(8))
def test_rules_about_overlap_equal_enumeration_on_untidy_extents(seed, monkeypatch):
    """Ends may be missing, fractional, equal or reversed, and many of these conditions are not quite overlap."""
    monkeypatch.setattr(matching, "LEAST_BAND_PAIRS", 0)
    rng = random.Random(seed)
    for _ in range(12):
        signs, shifts = (rng.choices(options, k=2) for options in (["<", "<="], ["", "", " + 1", " - 1"]))
        condition = rng.choice(
            [
                "x.start {0} y.end{2} and y.start {0} x.end{2}",
                "x.start {0} y.start and y.start {1} x.end{2}",
                "not (x.end{2} {0} y.start or y.end{3} {1} x.start)",
                "x.line == y.line and not (x.end {0} y.start) and not (y.end {0} x.start)",
                "x.line == y.line or x.start == y.start",
                "x.start {0} y.start + y.end{2} and y.start {0} x.start + x.end{2}",
                "not (x.start + x.end{2} {0} y.start or y.start + y.end {1} x.start)",
                "x.start {0} y.start + y.end and y.start {0} x.end",
                "x.start == y.end or x.line == y.line and x.end{2} == y.end",
            ]
        ).format(*signs, *shifts)
        ontology, untidy = ontology_of(f"concept a\nrule ({condition}) -> not (a(x) and a(y))"), rng.random() < 0.5
        items = []
        for number in range(6):
            start = rng.randint(0, 5) + rng.choice([0, 0.5] if untidy else [0])
            item = {"start": start, "end": start + rng.randint(-1 if untidy else 1, 3), "line": rng.randint(0, 1)}
            item.pop(rng.choice(list(item)) if untidy and rng.random() < 0.15 else None, None)
            items.append(item | {"id": number, "scores": {"a": rng.uniform(0.4, 1)}})
        (result,), truth = infer(ontology, [{"items": items}]), BruteForce(ontology, {"items": items})
        assert truth.objective(true_atoms(result)) == pytest.approx(truth.best()), (condition, items)


def test_spans_of_a_long_text_are_grounded_without_trying_every_pair():
    starts = np.arange(6000)
    items = [{"id": int(n), "start": int(n), "end": int(n) + 2, "scores": {"a": 0.9 if n % 2 else 0.6}} for n in starts]
    overlap = "x.start < y.end and y.start < x.end -> not (a(x) and a(y))"
    for rule in (overlap, overlap + " weight 5"):
        (result,) = infer(f"concept a\nrule {rule}", [{"items": items}])
        assert [bool(item["labels"]) for item in result["items"]] == (starts % 2 == 1).tolist()


def test_explain_names_the_algorithm_and_the_rule_that_kept_a_faster_one_away():
    record, text = pairs(["match"], size=14)(random.Random(0)), spellings.MATCHING["counts"]
    (plain,), (spoiled,) = (infer(t, [record], "highs", True) for t in (text, f"{text}\n{spellings.SPOILS_MATCHING}"))
    assert plain["inference"] == {
        "algorithms": {MATCHING: 182},
        "obstacles": [],
        "text": "Solved by bipartite matching (182 decisions).",
    }
    assert list(spoiled["inference"]["algorithms"]) == ["highs"]
    assert {"file": "test.kb", "line": 4, "text": spellings.SPOILS_MATCHING} in spoiled["inference"]["obstacles"]
    assert "example.most` (test.kb:4), bipartite matching would serve." in spoiled["inference"]["text"]
    assert "inference" not in infer(text, [record])[0]
