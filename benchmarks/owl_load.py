"""Time the reading of ontologies.

    python benchmarks/owl_load.py ONTOLOGY.owl    # an RDF/XML file, against owlready2's own load of it
    python benchmarks/owl_load.py                 # each format at two sizes, and its refusal past the limits

The jobs take turns in one process, and processor time is counted, so the ratios hold on a busy machine too.
Memory is the growth of a fresh process's peak, as Linux reports it.
"""

from __future__ import annotations

import argparse
import gc
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import owlready2

from domiknows_lite.ontology.graph import ConstraintGraph
from domiknows_lite.ontology.model import MAX_CONCEPTS
from domiknows_lite.owl.reading import read_owl
from domiknows_lite.owl.syntaxes import parse_file
from domiknows_lite.util.errors import InputError

TARGET_RATIO = 3.0
PREFIXES = """@prefix : <http://example.org/o#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix sh: <http://www.w3.org/ns/shacl#> . @prefix schema: <https://schema.org/> .
"""


def obo(n: int) -> str:
    """As in the Gene Ontology: a part-of on every fifth term, and a definition on every tenth."""
    stanza = (
        f'[Term]\nid: X:{n}\nname: term {n}\ndef: "The term {n}." [X:ref]\nsynonym: "t{n}" EXACT []\nis_a: X:{n // 4}\n'
    )
    stanza += f"relationship: part_of X:{n // 7}\n" * (n % 5 == 1)
    stanza += f"intersection_of: X:{n // 4}\nintersection_of: part_of X:{n // 9}\n" * (n % 10 == 3)
    return "ontology: x\n[Typedef]\nid: part_of\nis_transitive: true\n" * (not n) + stanza


def skos(n: int) -> str:
    return PREFIXES * (not n) + f':c{n} a skos:Concept ; skos:prefLabel "topic {n}"@en ; skos:broader :c{n // 4} .\n'


def shacl(n: int) -> str:
    constraint = f"sh:path :p{n % 50} ; sh:class :c{n // 4} ; sh:maxCount 2"
    return PREFIXES * (not n) + f":s{n} a sh:NodeShape ; sh:targetClass :c{n} ; sh:property [ {constraint} ] .\n"


def schema_org(n: int) -> str:
    includes = f":p{n} schema:domainIncludes :c{n}, :c{n // 2} ; schema:rangeIncludes :c{n // 3} .\n" * (n % 5 == 1)
    return PREFIXES * (not n) + f":c{n} a rdfs:Class ; rdfs:subClassOf :c{n // 4} .\n" + includes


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


def peak_megabytes() -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def memory_to_read(path: Path, small: Path) -> float:
    read_owl(small)  # loads the parsers
    before = peak_megabytes()
    read_owl(path)
    return peak_megabytes() - before


def refusal(path: Path) -> None:
    try:
        read_owl(path)
    except InputError:
        return
    raise RuntimeError(f"{path} is past the limit, and was read")


def scaling(size: int, repeats: int) -> None:
    sizes = (10, size, 10 * size, 10 * MAX_CONCEPTS)
    print(f"{size:,} classes, then {10 * size:,}; and the refusal of {sizes[-1]:,}")
    for entry in (obo, skos, shacl, schema_org):
        with tempfile.TemporaryDirectory() as folder:
            small, usual, large, excessive = paths = [Path(folder) / f"{number}.txt" for number in sizes]
            for path, number in zip(paths, sizes, strict=True):
                path.write_text("".join(map(entry, range(number))))
            read_owl(small)
            rounds = [[seconds(partial(read_owl, path)) for path in (usual, large)] for _ in range(repeats)]
            one, ten = map(statistics.median, zip(*rounds, strict=True))
            with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
                less, more = pool.map(memory_to_read, (usual, large), (small, small))
            refused = seconds(partial(refusal, excessive))
        print(
            f"{entry.__name__:11} {one:5.2f} s {ten:5.2f} s {ten / one:5.1f}×  {less:4.0f} MB {more:4.0f} MB "
            f"{more / less:5.1f}×  refused in {refused:5.2f} s, {refused / ten:4.2f}× the large file's time",
            flush=True,
        )


def main() -> int:
    parser = argparse.ArgumentParser(description="Time the reading of ontologies.")
    parser.add_argument("ontology", type=Path, nargs="?")
    parser.add_argument("--size", type=int, default=3000, help="the usual number of classes")
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    sys.addaudithook(refuse_connections)
    if not arguments.ontology:
        scaling(arguments.size, arguments.repeats)
        return 0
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
