"""A task that only a score of whole outputs can learn, and the methods that have one."""

import random
from pathlib import Path

from support import write_jsonl

METHODS = [
    "hc_nets(beam(e, c, width = 2, depth = 3, stop = depth))",
    "hc_nets(greedy(e, c, depth = 3, flips = 2, branching = 4, start = random, restarts = 1), regression, 0.5)",
    "search_hinge(greedy(nlstruct(neighbours), depth = 3))",
    "spen(gradient(e))",
    "spen_e2e(gradient(e))",
    "dvn(gradient(e), adversarial = 1)",
    "infnet(amortised(e))",
]

CHAIN_PROGRAM = """partition thing: left, right
let e = sequence(hidden = 16, reach = 1)
let epochs = 10
let lr = 0.02
let method = none
data train = jsonl("train.jsonl")
data test = jsonl("test.jsonl")
learn * with mlp(hidden = 8)
train with nll, epochs = 6, batch = 32, optimizer = adam(lr = 0.05)
train with method, epochs = epochs, batch = 32, optimizer = adam(lr), metric = item_accuracy
"""


def write_chains():
    """All the items of an example have one label, of which each gives a noisy hint."""
    rng = random.Random(0)
    for name, count in (("train", 128), ("test", 100)):
        sides = [rng.choice([-1, 1]) for _ in range(count)]
        records = [
            {
                "items": [
                    {"id": n, "features": [rng.gauss(side, 1.5)], "labels": ["left" if side < 0 else "right"]}
                    for n in range(5)
                ]
            }
            for side in sides
        ]
        write_jsonl(Path(f"{name}.jsonl"), records)
    Path("task.kb").write_text(CHAIN_PROGRAM)
