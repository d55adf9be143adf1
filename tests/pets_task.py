"""Cats, dogs of two breeds and stones as noisy vectors. An animal chases a smaller one, in play if it is its kin."""

import random
from itertools import permutations

from support import write_jsonl

ONTOLOGY = """concept animal
choice sort: stone, cat, dog
choice breed of dog: collie, poodle
concept cat is-a animal
concept dog is-a animal
concept chases has-a hunter: animal, prey: animal
choice mood of chases: play, earnest
"""
PROGRAM = """let loss = nll
let learner = mlp(features, hidden = 24, dropout = 0)
let thresholds = half
data train = jsonl("train.jsonl")
data dev = jsonl("dev.jsonl")
data test = jsonl("test.jsonl")
learn sort, breed, chases, mood with learner
train with loss, epochs = 6, optimizer = adam(lr = 0.03), thresholds = thresholds
"""
LEAVES = ["stone", "cat", "collie", "poodle"]


def pet_records(count, seed):
    rng, records = random.Random(seed), []
    for number in range(count):
        drawn = [(rng.choice(LEAVES), rng.choice([-1, 1])) for _ in range(rng.randint(0, 5))]
        items = [
            {"id": n, "labels": [leaf], "features": [x + rng.gauss(0, 0.15) for x in (*map(leaf.__eq__, LEAVES), size)]}
            for n, (leaf, size) in enumerate(drawn)
        ]
        tuples = [
            {"of": [a, b], "labels": ["play" if (one == "cat") == (other == "cat") else "earnest"]}
            for (a, (one, large)), (b, (other, small)) in permutations(enumerate(drawn), 2)
            if large > small and "stone" not in (one, other)
        ]
        records.append({"id": f"e{number}", "items": items, "tuples": tuples})
    return records


def write_pets(folder, program=PROGRAM, ontology=ONTOLOGY, changed=lambda record: record):
    folder.mkdir(exist_ok=True)
    for seed, (name, count) in enumerate({"train": 200, "dev": 30, "test": 40}.items()):
        write_jsonl(folder / f"{name}.jsonl", map(changed, pet_records(count, seed)))
    (folder / "pets.kb").write_text(ontology + program)
    return folder / "pets.kb"
