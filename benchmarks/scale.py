"""A whole run on CoNLL04 and on ten times as much: the time and the peak memory of each.

    DOMIKNOWS_DATA=... python benchmarks/scale.py

Both train for one epoch. The larger corpus is ten copies, so their vectors come from the cache that a run of
programs/conll04.kb leaves. One new sentence in each corpus makes the encoder load, so that its memory counts.
"""

import os
import sys
import tempfile
import uuid
from pathlib import Path

from timing import show, timed_process

if __name__ == "__main__":
    corpus = Path(os.environ["DOMIKNOWS_DATA"], "conll04/conll04.corp").read_text()
    program, found = Path(__file__).parent.parent / "programs/conll04.kb", []
    for copies in (1, 10):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "conll04").mkdir()
            Path(folder, "conll04/conll04.corp").write_text(corpus * copies + f"0 O 0 O NN {uuid.uuid4()} O O O\n")
            options = ["--data", folder, "--out", f"{folder}/run", "--set", "epochs=1"]
            found.append(timed_process("-m", "domiknows_lite", "run", program, *options, repeats=1))
    (once, memory), (tenfold, more) = found
    print(file=sys.stderr)
    show(
        "Ten times the corpus",
        f"{tenfold / once:.1f} times",
        "11 times",
        tenfold <= 11 * once,
        f"{once:.0f} s, then {tenfold:.0f} s",
    )
    show(
        "Its peak memory",
        f"{more / 1024:.2f} GB",
        "3 GB",
        more < 3 * 1024,
        f"{memory / 1024:.2f} GB on the corpus itself",
    )
