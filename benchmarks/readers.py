"""Each corpus reader's time and memory at its usual size and at ten times that, and how soon it refuses too much.

python benchmarks/readers.py [FORMAT ...]
"""

import json
import logging
import random
import re
import subprocess
import sys
import tempfile
from collections import deque
from pathlib import Path
from pkgutil import resolve_name

import pyarrow
import pyarrow.parquet
from timing import cpu_fastest, note, show

from domiknows_lite.data.documents import Document
from domiknows_lite.data.spans import Entity, SpanRelation
from domiknows_lite.data.writers.formats import FORMATS
from domiknows_lite.methods.registry import REGISTRY
from domiknows_lite.util.errors import InputError

TEXTS, TOKENS = 300, 150
"""45,000 tokens, a little more than the whole of CoNLL04."""
NAMES = ("brat", "spacy", "prodigy", "doccano", "label_studio", "docred", "huggingface", "parquet", "datasets")


def documents(count, length):
    """An entity in every ten tokens, and a relation for every two entities."""
    chance = random.Random(0)
    for number in range(count):
        spans = [(start, start + 2) for start in range(0, length, 10)]
        yield Document(
            [f"word{chance.randrange(5000)}" for _ in range(length)],
            [Entity(span, chance.choice(("PER", "ORG", "LOC"))) for span in spans],
            [SpanRelation(head, tail, "near") for head, tail in zip(spans[::2], spans[1::2], strict=False)],
            fields={"id": str(number)},
            style={"relations": True},
        )


def read(path, reader):
    deque(resolve_name(REGISTRY.reader(reader).target)(path), maxlen=0)


def peak_megabytes():
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def measure(reader, tiny, path):
    """What reading adds to a process that has already read a tiny file, and so has imported all that it needs."""
    logging.disable()
    read(tiny, reader)
    before = peak_megabytes()
    print(cpu_fastest(lambda: read(path, reader), 1)[0], peak_megabytes() - before)


def cost(name, path, count, length):
    """Processor seconds and megabytes, which count as at least one, in a new process."""
    FORMATS[name].write(documents(count, length), path)
    FORMATS[name].write(documents(1, 20), tiny := Path(f"{path}-tiny"))
    printed = subprocess.check_output([sys.executable, __file__, "--measure", FORMATS[name].reader, tiny, path])
    seconds, megabytes = map(float, printed.split())
    return seconds, max(1.0, megabytes)


def growth(name, folder):
    usual = cost(name, folder / f"{name}-usual", TEXTS, TOKENS)
    more = cost(name, folder / f"{name}-more", 10 * TEXTS, TOKENS)
    long, longer = (cost(name, folder / f"{name}-{n}", 1, n * TEXTS * TOKENS // 5) for n in (1, 10))
    for what, small, large in (("texts", usual, more), ("tokens in one text", long, longer)):
        time, memory = large[0] / small[0], large[1] / small[1]
        detail = f"{small[0]:.2f} s and {small[1]:.1f} MB, then {large[0]:.2f} s and {large[1]:.1f} MB"
        figure = f"{time:.1f} times the time, {memory:.1f} times the memory"
        show(f"{name}, 10 times the {what}", figure, "at most 15", max(time, memory) <= 15, detail)


def too_large(folder):
    """Files that are past a limit, each with its reader."""

    with (folder / "huge.json").open("wb") as file:
        file.truncate(2**29 + 1)
    for reader in ("offset_json", "docred", "huggingface"):
        yield "a file of over 512 MiB", reader, "huge.json"
    mentions = [{"sent_id": 0, "pos": [n, n + 1], "type": "A"} for n in range(20_000)]
    files = {
        "deep.json": "[" * 1_000_000,
        "long.json": json.dumps({"text": "a " * 5_000_001, "label": []}),
        "nested.json": json.dumps({"text": "a " * 100_000, "label": [[0, 200_000 - n, "A"] for n in range(20_000)]}),
        "pairs.json": json.dumps({"sents": [["a"] * 20_000], "vertexSet": [mentions], "labels": [{"h": 0, "t": 0}]}),
        "equal.txt": "a",
        "equal.ann": "T1\tA 0 1\ta\n*\tEquiv" + " T1" * 100_000,
    }
    for name, content in files.items():
        (folder / name).write_text(content)
    yield "a million nested lists", "offset_json", "deep.json"
    yield "a text of over 10 million characters", "offset_json", "long.json"
    yield "20,000 nested entities", "offset_json", "nested.json"
    yield "400 million related pairs", "docred", "pairs.json"
    yield "10 billion equivalent pairs", "brat", "equal.ann"
    pyarrow.parquet.write_table(pyarrow.table({"x": pyarrow.nulls(200_000_001)}), folder / "nulls.parquet")
    yield "over 200 million values", "parquet", "nulls.parquet"


def refusal(path, reader):
    try:
        read(path, reader)
    except InputError as error:
        return error.message
    raise AssertionError(f"{path} was read")


def main():
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or NAMES:
            growth(name, Path(scratch))
        for what, reader, name in too_large(Path(scratch)):
            seconds, message = cpu_fastest(lambda name=name, reader=reader: refusal(Path(scratch, name), reader), 1)
            note(f"{reader} refuses {what}", f"{seconds:.2f} s", message)


if __name__ == "__main__":
    measure(*sys.argv[2:]) if sys.argv[1:2] == ["--measure"] else main()
