"""MNIST addition without the knowledge: `mnist_addition.kb`'s network sees all the images as one, and names the sum.

DOMIKNOWS_DATA=... python benchmarks/addition_baselines.py DIGITS [SEED]
"""

import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

import domiknows_lite as dk
from domiknows_lite.data.readers.idx import read_idx

PROGRAM = """choice total: 0..{largest}
learn total with mlp(cnn, hidden = 128, dropout = 0.1)
train with nll, epochs = 10, batch = {batch}, optimizer = adam(lr = 0.005, weight_decay = 0.05)"""


def sums(name, digits):
    items = [e.items[0] for e in read_idx(Path(os.environ["DOMIKNOWS_DATA"]) / f"mnist/{name}-images-idx3-ubyte.gz")]
    for group in (
        np.random.default_rng(0)
        .permutation(len(items))[: len(items) - len(items) % (2 * digits)]
        .reshape(-1, 2 * digits)
    ):
        total = sum(int(items[n]["labels"][0]) * 10 ** (place % digits) for place, n in enumerate(group))
        item = {
            "id": 0,
            "features": np.concatenate([items[n]["features"] for n in group]),
            "labels": [f"total={total}"],
        }
        yield {"item_shape": [56 * digits, 28], "items": [item]}


if __name__ == "__main__":
    digits, seed = int(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 0
    train, test = (list(sums(name, digits)) for name in ("train", "t10k"))
    seen, wanted = (Counter(record["items"][0]["labels"][0] for record in records) for records in (train, test))
    print(f"the commonest training sum: {100 * wanted[seen.most_common(1)[0][0]] / len(test):.1f}%")
    with tempfile.TemporaryDirectory() as folder:
        text = PROGRAM.format(largest=2 * (10**digits - 1), batch=60 // digits)
        model = dk.run(text=text, data={"train": train, "test": test}, out=Path(folder) / "run", seed=seed)
    print(f"the network, naming the sum: {100 * model.metrics['summary']['accuracy']:.1f}%")
