"""People and firms as noisy vectors, where a person works for a firm of the same trade."""

import json
import random

from support import write_jsonl

ONTOLOGY = """concept person, firm
disjoint person, firm
concept work_for has-a employee: person, employer: firm
"""
PROGRAM = """let loss = iml(0.6)
let epochs = 6
data train = jsonl("train.jsonl")
data test = jsonl("test.jsonl")
learn * with mlp(features, hidden = 16)
train with loss, epochs = epochs, optimizer = adam(lr = 0.03)
"""


def toy_records(count, seed, noise=0.2):
    rng, records = random.Random(seed), []
    for number in range(count):
        drawn = [(rng.choice(["person", "firm", None]), rng.choice([-1, 1])) for _ in range(rng.randint(0, 5))]
        items = [
            {
                "id": place,
                "text": f"{kind or 'the'}{trade}",
                "features": [value + rng.gauss(0, noise) for value in (kind == "person", kind == "firm", trade)],
                "labels": [kind] if kind else [],
            }
            for place, (kind, trade) in enumerate(drawn)
        ]
        pairs = [(a, b) for a, one in enumerate(drawn) for b, other in enumerate(drawn) if one[1] == other[1]]
        tuples = [
            {"of": [a, b], "labels": ["work_for"]} for a, b in pairs if (drawn[a][0], drawn[b][0]) == ("person", "firm")
        ]
        records.append({"id": f"e{number}", "items": items, "tuples": tuples})
    return records


def write_task(folder, program=PROGRAM, ontology=ONTOLOGY, noise=0.2):
    folder.mkdir(exist_ok=True)
    for seed, (name, count) in enumerate({"train": 120, "dev": 40, "test": 40}.items()):
        write_jsonl(folder / f"{name}.jsonl", toy_records(count, seed, noise))
    (folder / "task.kb").write_text(ontology + program)
    return folder / "task.kb"


def metrics_in(folder):
    return json.loads((folder / "metrics.json").read_text())
