"""Choices, sums, values, loops and `acyclic` in explanations, conflicts, label checks and LP files."""

import json
import math
from pathlib import Path

import highspy
import pytest
from support import infer, read_jsonl, write_jsonl

ONTOLOGY = """choice digit: 0..2
concept cat, dog
concept r has-a a: thing, b: thing
value total = sum(x: x.place * digit(x))
rule for c in [cat, dog]: count(x: c(x)) <= 1
acyclic r
"""
RECORD = {
    "known": {"total": 12},
    "items": [
        {"id": "a", "place": 10, "scores": {"digit": [0.1, 0.3, 0.6], "dog": 0.9}},
        {"id": "b", "place": 1, "scores": {"digit": [0.1, 0.2, 0.7], "dog": 0.8}},
    ],
    "tuples": [{"of": ["a", "b"], "scores": {"r": 0.9}}, {"of": ["b", "a"], "scores": {"r": 0.7}}],
}


@pytest.fixture
def files(cli):
    Path("o.kb").write_text(ONTOLOGY)
    return "o.kb", write_jsonl(Path("s.jsonl"), [RECORD])


def test_each_changed_label_is_explained_by_its_statement(cli, files):
    (result,) = read_jsonl(cli("infer", *files, "--explain").out)
    lines = {(e["concept"], *e["of"]): {one["line"] for one in e["constraints"]} for e in result["explanations"]}
    assert lines.keys() == {("digit=1", "a"), ("digit=2", "a"), ("dog", "b"), ("r", "b", "a")}
    assert (lines["dog", "b"], lines["r", "b", "a"]) == ({5}, {6})
    assert 4 in lines["digit=1", "a"] & lines["digit=2", "a"]
    assert any("count(x: dog(x))" in one["text"] for e in result["explanations"] for one in e["constraints"])


def test_conflicts_name_the_statement_and_the_evidence():
    cycle = [entry | {"known": {"r": True}} for entry in RECORD["tuples"]]
    too_large, cyclic = infer(ONTOLOGY, [RECORD | {"known": {"total": 23}}, RECORD | {"tuples": cycle}])
    assert "total" in json.dumps(too_large["conflict"]) and "23" in json.dumps(too_large["conflict"])
    assert "acyclic" not in json.dumps(too_large["conflict"])
    assert len(cyclic["conflict"]) == 3 and "acyclic r" in json.dumps(cyclic["conflict"])


def test_labels_that_break_them_are_listed(cli, files):
    items = [{"id": n, "place": 1, "labels": ["digit=1", "cat"]} for n in "ab"]
    tuples = [{"of": list(pair), "labels": ["r"]} for pair in ("ab", "ba")]
    write_jsonl(Path("gold.jsonl"), [{"items": items, "tuples": tuples, "values": {"total": 3}}])
    done = cli("check", "o.kb", "--labels", "gold.jsonl")
    assert done.status == 1
    assert all(f"o.kb:{line}" in done.out for line in (4, 5, 6))
    assert "total = 3 in `values` (the labels give 2)" in done.out


def test_a_known_value_that_partial_labels_rule_out_is_named(cli, files):
    items = [{"id": "a", "place": 10, "labels": ["digit=2"]}, {"id": "b", "place": 1}]
    write_jsonl(Path("gold.jsonl"), [{"items": items, "known": {"total": total}} for total in (21, 12)])
    (broken,) = json.loads(cli("check", "o.kb", "--labels", "gold.jsonl", "--json").out)["broken_labels"]
    assert (broken["line"], broken["where"]) == (2, "total = 12 in `known` (the labels rule it out)")


def test_a_rule_that_no_item_can_obey_is_reported_once(cli):
    Path("o.kb").write_text(ONTOLOGY + "rule digit(x) == 12")
    done = cli("check", "o.kb")
    assert (done.status, done.out.count("can never hold"), done.out.count("o.kb:7")) == (1, 1, 1)


def test_a_member_chosen_against_its_score_is_explained_by_what_bars_the_likeliest():
    items = [{"id": n, "scores": {"tag": scores}} for n, scores in enumerate([[0.1, 0.8, 0.1], [0.3, 0.6, 0.1]])]
    (result,) = infer("choice tag: O, B, I\nrule count(x: B(x)) <= 1", [{"items": items}], explained=True)
    lines = {why["concept"]: {one["line"] for one in why["constraints"]} for why in result["explanations"]}
    assert lines == {"O": {1, 2}, "B": {1, 2}}


def test_a_concept_is_outweighed_by_the_member_that_it_would_need():
    record = {"items": [{"id": 0, "scores": {"dog": 0.6, "breed": [0.55, 0.45]}}]}
    (result,) = infer("concept dog\nchoice breed of dog: collie, poodle", [record], explained=True)
    (why,) = result["explanations"]
    assert why["outweighed_by"] == [{"concept": "collie", "of": [0], "value": False, "score": 0.55}]
    assert why["margin"] == pytest.approx(math.log(0.4 / (0.6 * 0.55)))


def test_the_lp_file_has_the_same_optimum(cli, files):
    (result,) = read_jsonl(cli("infer", *files, "--write-lp", "lp").out)
    solver = highspy.Highs()
    solver.silent()
    solver.readModel(str(next(Path("lp").iterdir())))
    solver.run()
    assert solver.getObjectiveValue() == pytest.approx(result["objective"])


def test_the_new_keywords_are_still_names():
    text = "concept choice, value, sum, acyclic, for, example, of, in, if\nrule sum(x) and for(x) -> value(x) and if(x)"
    (result,) = infer(text, [{"items": [{"id": 0, "scores": {"sum": 0.9, "for": 0.9, "value": 0.4}}]}])
    assert result["items"][0]["labels"] == ["for", "if", "sum", "value"]
