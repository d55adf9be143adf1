"""Null and rounded scores, and `infer --keep-going`."""

import json

import pytest
from support import infer, read_jsonl

from domiknows_lite.cli.main import main
from domiknows_lite.util.errors import InputError

PETS = "concept cat, dog\ndisjoint cat, dog\nchoice size: small, large"


def pet(name="a", **scores):
    return {"id": name, "items": [{"id": 0, "scores": scores}]}


@pytest.mark.parametrize(
    ("untidy", "clean"),
    [
        ({"cat": 0.8, "dog": None}, {"cat": 0.8}),
        ({"cat": 0.8, "size": None}, {"cat": 0.8}),
        ({"size": [None, 0.3]}, {"large": 0.3}),
        ({"cat": 1.0009765625, "dog": -1e-8}, {"cat": 1, "dog": 0}),
    ],
)
def test_a_null_is_no_score_and_rounding_is_clipped(untidy, clean):
    one, other = infer(PETS, [pet(**untidy), pet(**clean)])
    assert (one["items"][0]["labels"], one["objective"]) == (other["items"][0]["labels"], other["objective"])


@pytest.mark.parametrize("score", [1.01, -0.01, float("nan"), True, "0.5"])
def test_anything_further_off_is_refused(score):
    with pytest.raises(InputError, match="not a number from 0 to 1"):
        infer(PETS, [pet(cat=score)])


@pytest.mark.parametrize("jobs", ["1", pytest.param("2", marks=pytest.mark.slow)])
def test_keep_going_answers_each_bad_line_in_its_place(jobs, tmp_path, capfd):
    records = [pet("one", cat=0.9), pet("two", cat=1.7), pet("three", dog=0.9), {"id": "four"}, pet("five", cow=0.5)]
    lines = [*map(json.dumps, records), "", "{broken", "[1]", json.dumps(pet("six", cat=0.6))]
    (tmp_path / "pets.kb").write_text(PETS)
    (tmp_path / "scores.jsonl").write_text("\n".join(lines))
    command = ["infer", str(tmp_path / "pets.kb"), str(tmp_path / "scores.jsonl"), "--jobs", jobs]
    assert main([*command, "--keep-going"]) == 2
    results = read_jsonl((printed := capfd.readouterr()).out)
    assert [(result.get("id"), result.get("line")) for result in results] == [
        *(("one", None), ("two", 2), ("three", None), ("four", 4), ("five", 5)),
        *((None, 7), (None, 8), ("six", None)),
    ]
    assert [result["status"] for result in results] == ["error" if "line" in one else "optimal" for one in results]
    assert "scores.jsonl:2" in results[1]["error"] and "1.7" in results[1]["error"]
    assert "5 of 8 examples could not be" in printed.err
    assert main(command) == 2
    assert read_jsonl(capfd.readouterr().out) == results[:1]
