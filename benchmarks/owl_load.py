"""Time the compiling of an RDF/XML ontology against owlready2's own load of it.

    python benchmarks/owl_load.py ONTOLOGY.owl

The two take turns in one process, and processor time is counted, so the ratio holds on a busy machine too.
"""

from __future__ import annotations

import argparse
import gc
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import owlready2

from domiknows_lite.ontology.graph import ConstraintGraph
from domiknows_lite.owl.reading import read_owl
from domiknows_lite.owl.syntaxes import parse_file

TARGET_RATIO = 3.0


def load_with_owlready2(path: Path, imports: list[str]) -> None:
    world = owlready2.World()
    for iri in imports:
        world.get_ontology(iri).loaded = True  # Else owlready2 would fetch it.
    world.get_ontology(path.absolute().as_uri()).load()
    world.close()


def refuse_connections(event: str, _arguments: tuple[object, ...]) -> None:
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise RuntimeError("the benchmark must not use the network")


def seconds(job: Callable[[], object]) -> float:
    gc.collect()
    start = time.process_time()
    job()
    return time.process_time() - start


def main() -> int:
    parser = argparse.ArgumentParser(description="Time read_owl against owlready2's own load.")
    parser.add_argument("ontology", type=Path)
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    sys.addaudithook(refuse_connections)
    path, imports = arguments.ontology, parse_file(arguments.ontology).imports
    jobs: dict[str, Callable[[], object]] = {
        "owlready2 load": lambda: load_with_owlready2(path, imports),
        "read_owl": lambda: read_owl(path),
        "read_owl and the graph": lambda: ConstraintGraph(read_owl(path).ontology),
    }
    rounds = [[seconds(job) for job in jobs.values()] for _ in range(arguments.repeats)]
    for column, name in enumerate(jobs):
        ratio = statistics.median(times[column] / times[0] for times in rounds)
        print(f"{name:24} {statistics.median(times[column] for times in rounds):6.2f} s {ratio:6.2f}×")
    return int(ratio > TARGET_RATIO)


if __name__ == "__main__":
    sys.exit(main())
