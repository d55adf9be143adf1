"""The time from a keystroke to its diagnostics, as a client sees it, beside a cold `check` of the same file.

python benchmarks/language_server.py
"""

import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

from timing import show, timed_process

from domiknows_lite.language.loading import load_ontology
from domiknows_lite.owl.writing import owl_text

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests"))
from lsp_client import Editor  # noqa: E402

CONCEPTS = 5_000
GOAL_MS = 100


def taxonomy():
    """A generated tree with one statement a concept. Each has ten disjoint children."""
    rng = random.Random(0)
    syllables = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
    names = list(dict.fromkeys("".join(rng.choices(syllables, k=4)) for _ in range(2 * CONCEPTS)))[:CONCEPTS]
    lines = [f"concept {names[0]}", *(f"concept {names[n]} is-a {names[(n - 1) // 10]}" for n in range(1, CONCEPTS))]
    lines += [f"disjoint {', '.join(names[n : n + 10])}" for n in range(1, CONCEPTS - 1, 10)]
    return names, "\n".join(lines)


def measure(editor, what, path, typed):
    """Types the lines one character at a time. Most of the texts on the way have an error."""
    text, times = path.read_text(), []
    started = time.perf_counter()
    editor.type(path, text)
    opening = time.perf_counter() - started
    for length in range(1, len(typed) + 1):
        started = time.perf_counter()
        found = editor.type(path, text + typed[:length])
        times.append(1000 * (time.perf_counter() - started))
    assert not found, found
    editor.close(path)
    cold, _ = timed_process("-m", "domiknows_lite", "check", str(path))
    median, slow = statistics.median(times), statistics.quantiles(times, n=20)[-1]
    detail = (
        f"{len(times)} keystrokes, the slowest {max(times):.0f} ms; opening {1000 * opening:.0f} ms; "
        f"a cold `check` takes {1000 * cold:,.0f} ms, {1000 * cold / median:.0f} times the median"
    )
    show(what, f"median {median:.0f} ms, 95th percentile {slow:.0f} ms", f"under {GOAL_MS} ms", slow < GOAL_MS, detail)


def main():
    editor = Editor()
    typed = "rule kill(x, y) -> not kill(y, x)\nconcept boss is-a person\nlearn boss with mlp(context)"
    measure(editor, "conll04.kb", ROOT / "programs/conll04.kb", typed)
    names, text = taxonomy()
    typed = f"rule {names[4321]}(x) and {names[77]}(y) -> x < y\nconcept novel is-a {names[123]}"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        (folder / "large.kb").write_text(text)
        (folder / "large.owl").write_text(owl_text(load_ontology(folder / "large.kb")))
        for large in ("large.kb", "large.owl"):
            program = f'import "{large}"\ndata train = jsonl("a.jsonl")\nlearn * with mlp(features)\ntrain with nll\n'
            (folder / "program.kb").write_text(program)
            measure(editor, f"a program that imports {CONCEPTS:,} concepts from {large}", folder / "program.kb", typed)
    editor.stop()


if __name__ == "__main__":
    main()
