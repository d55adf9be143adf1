"""A hierarchy without the knowledge: the program's network, with one softmax over the paths that training rows have.

DOMIKNOWS_DATA=... python benchmarks/hierarchy_baselines.py imclef|diatoms [SEED]
"""

import os
import re
import sys
import tempfile
from pathlib import Path

import domiknows_lite as dk
from domiknows_lite.data.readers.arff import read_arff


def flat(examples, paths):
    """A path that no training row has gets a class of its own, which is never learned."""
    for (item,) in (example.items for example in examples):
        number = paths.get(frozenset(item["labels"]), len(paths))
        yield {"items": [{"id": 0, "features": item["features"], "labels": [f"path={number}"]}]}


if __name__ == "__main__":
    program, seed = Path(__file__).parent.parent / f"programs/{sys.argv[1]}.kb", int(sys.argv[2]) if sys.argv[2:] else 0
    files = re.findall(r'arff\("(hmc/\w+_train\.arff|hmc/\w+_test\.arff)"', program.read_text(), re.IGNORECASE)
    test, train = (list(read_arff(Path(os.environ["DOMIKNOWS_DATA"]) / f"{file}.gz")) for file in files)
    paths = {path: n for n, path in enumerate(dict.fromkeys(frozenset(one.items[0]["labels"]) for one in train))}
    network = re.findall(r"^(?:let (?:epochs|noise|decay|edges|image)|learn|train) .*", program.read_text(), re.M)
    text = "\n".join([f"choice path: 0..{len(paths)}", "let loss = nll", *network])
    with tempfile.TemporaryDirectory() as folder:
        data = {"train": list(flat(train, paths)), "test": list(flat(test, paths))}
        model = dk.run(text=text, data=data, out=Path(folder) / "run", seed=seed)
    print(f"one softmax over {len(paths)} paths: exact match {100 * model.metrics['summary']['exact_match']:.2f}%")
