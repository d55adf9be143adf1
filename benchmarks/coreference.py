"""How the time to answer a document grows with its mentions.

    python -m domiknows_lite run programs/coreference.kb --out runs/coreference
    DOMIKNOWS_DATA=... python benchmarks/coreference.py runs/coreference

Each document is the start of GUM's dev documents joined end to end. The time is all of `predict` but reading.
"""

import os
import sys
from pathlib import Path

from timing import fastest, show

from domiknows_lite.data.example import Example
from domiknows_lite.data.readers.corefud import read_corefud
from domiknows_lite.runs.prediction import predict
from domiknows_lite.runs.saved_model import load_model
from domiknows_lite.util.errors import Source

SIZES = (250, 500, 1000, 2000)


def joined(documents, mentions):
    tokens, sentences, spans = [], [], []
    for record in (document.record for document in documents):
        if len(spans) < mentions:
            sentences += [len(tokens) + start for start in record["sentences"]]
            spans += [(len(tokens) + item["start"], len(tokens) + item["end"]) for item in record["items"]]
            tokens += record["tokens"]
    items = [{"id": n, "kind": "mention", "start": start, "end": end} for n, (start, end) in enumerate(spans)]
    return Example({"tokens": tokens, "sentences": sentences, "items": items[:mentions]}, Source("joined"))


if __name__ == "__main__":
    model = load_model(Path(sys.argv[1]))
    ilp = model.plan.make_ilp()
    documents = list(read_corefud(Path(os.environ["DOMIKNOWS_DATA"], "gum/en_gum-ud-dev.conllu.gz")))
    times = [fastest(lambda n=n: list(predict(model.network, ilp, [joined(documents, n)])), 2)[0] for n in SIZES]
    detail = ", ".join(f"{seconds:.2f} s for {size:,}" for size, seconds in zip(SIZES, times, strict=True))
    for first in (0, -2):
        growth, ratio = SIZES[-1] // SIZES[first], times[-1] / times[first]
        show(f"{growth} times the mentions", f"{ratio:.1f} times", f"{growth**2} times", ratio <= growth**2, detail)
