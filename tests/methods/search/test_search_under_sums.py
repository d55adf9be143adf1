"""The methods for whole outputs keep sums, known values and `acyclic`, even where the scores break them."""

import math
import random
from itertools import permutations
from pathlib import Path

import pytest
from brute_force import BruteForce, true_atoms
from search_tasks import METHODS
from support import ontology_of, read_jsonl, write_jsonl

pytestmark = pytest.mark.slow

ONTOLOGY = """choice digit: 0..2
concept chosen
concept arc has-a head: thing, dependent: thing
acyclic arc
rule sum(x: x.price if chosen(x)) <= example.budget
value total = sum(x: x.place * digit(x))
"""
PROGRAM = """let e = label_set(features)
let c = label_set()
data train = jsonl("train.jsonl")
learn digit, chosen with mlp(hidden = 4)
learn arc with mlp(hidden = 4)
train with nll, epochs = 4, optimizer = adam(lr = 0.1)
"""


def record(rng, features):
    """Training teaches that an item with a high feature is chosen, and is the head of one with a low feature."""
    items = [
        {"id": n, "place": n + 1, "price": rng.randint(100, 900) / 100, "features": [feature]}
        for n, feature in enumerate(features)
    ]
    return {"items": items, "budget": 30}


def labelled(rng):
    example = record(rng, [1, -1])
    for item, labels in zip(example["items"], (["chosen", "digit=2"], ["digit=0"]), strict=True):
        item["labels"] = labels
    return example | {"tuples": [{"of": [0, 1], "labels": ["arc"]}]}


@pytest.mark.parametrize("method", METHODS)
def test_every_answer_obeys_them(cli, method):
    rng = random.Random(0)
    write_jsonl(Path("train.jsonl"), [labelled(rng) for _ in range(24)])
    Path("task.kb").write_text(f"{ONTOLOGY}{PROGRAM}train with {method}, epochs = 1")
    done = cli("run", "task.kb", "--out", "out")
    assert done.status == 0, done.err
    records = [record(rng, [1, 1, 1, -1]) | {"budget": 9, "known": {"total": total}} for total in (3, 7, 11)]
    for example in records:  # with these two known, the likely arc from item 0 to item 3 would close a cycle
        known = {(3, 1): {"known": {"arc": True}}, (1, 0): {"known": {"arc": True}}}
        example["tuples"] = [{"of": list(pair)} | known.get(pair, {}) for pair in permutations(range(4), 2)]
    results = read_jsonl(cli("predict", "out", write_jsonl(Path("new.jsonl"), records)).out)
    for example, result in zip(records, results, strict=True):
        assert sum(item["price"] for item in result["items"] if item["scores"]["chosen"] > 0.5) > 9
        assert next(entry for entry in result["tuples"] if entry["of"] == [0, 3])["scores"]["arc"] > 0.5
        assert BruteForce(ontology_of(ONTOLOGY), example).objective(true_atoms(result)) > -math.inf
        assert (result["status"], result["values"]) == ("feasible", example["known"])
