"""Time from a large ontology's text to the first answer, and the memory that a decision takes.

    python benchmarks/compiling.py [--concepts 40000] [--repeats 2] [--only time|memory]

The ontology is a random is-a DAG, in which a concept has one to three parents. Each time is set against that of a tenth
of the concepts, where 10× is linear, and against building a networkx DiGraph of the same edges.
"""

from __future__ import annotations

import argparse
import json
import random
import tempfile
import tracemalloc
from collections.abc import Callable
from functools import partial
from itertools import permutations
from pathlib import Path

import networkx as nx
import numpy as np
from timing import fastest, note, timed_process

import domiknows_lite as dk
from domiknows_lite.grounding.constraints import Constraints
from domiknows_lite.runs.programs import open_plan

Dag = list[list[int]]
"""Each concept's parents."""

RELATIONS = 10
PAIRS = "concept person, place\n" + "".join(f"concept r{n} has-a a: person, b: place\n" for n in range(RELATIONS))


def random_dag(size: int) -> Dag:
    draw = random.Random(0)
    return [sorted({draw.randrange(n) for _ in range(draw.randint(1, 3))}) if n else [] for n in range(size)]


def edges(dag: Dag) -> list[tuple[str, str]]:
    return [(f"c{n}", f"c{parent}") for n, parents in enumerate(dag) for parent in parents]


def as_statements(dag: Dag) -> str:
    listed = (", ".join(f"c{parent}" for parent in parents) for parents in dag)
    return "".join(f"concept c{n}{' is-a ' * bool(above)}{above}\n" for n, above in enumerate(listed))


def as_rules(dag: Dag) -> str:
    concepts = "".join(f"concept c{n}\n" for n in range(len(dag)))
    return concepts + "".join(f"rule {child}(x) -> {parent}(x)\n" for child, parent in edges(dag))


def as_owl(dag: Dag) -> str:
    lines = [
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:owl="http://www.w3.org/2002/07/owl#"',
        '  xmlns:rdfs="http://www.w3.org/2000/01/rdf-schema#">',
        '<owl:Ontology rdf:about="http://example.org/dag"/>',
    ]
    for n, parents in enumerate(dag):
        lines.append(f'<owl:Class rdf:about="http://example.org/dag#c{n}">')
        lines += [f'  <rdfs:subClassOf rdf:resource="http://example.org/dag#c{parent}"/>' for parent in parents]
        lines.append("</owl:Class>")
    return "\n".join([*lines, "</rdf:RDF>\n"])


def scored_items(concepts: int, items: int) -> dict[str, object]:
    """Five scores on each item."""
    draw = random.Random(1)
    scores = ({f"c{draw.randrange(concepts)}": draw.random() for _ in range(5)} for _ in range(items))
    return {"items": [{"id": n, "scores": one} for n, one in enumerate(scores)]}


def scored_pairs(items: int) -> dict[str, object]:
    """Every pair has a score for every relation, and one score in a thousand is above a half."""
    draw = random.Random(2)

    def scores() -> dict[str, float]:
        return {f"r{n}": round(draw.uniform(0.001, 0.5005), 6) for n in range(RELATIONS)}

    return {
        "items": [{"id": n, "scores": {"person": draw.random(), "place": draw.random()}} for n in range(items)],
        "tuples": [{"of": list(pair), "scores": scores()} for pair in permutations(range(items), 2)],
    }


def written(path: Path, text: str) -> str:
    path.write_text(text, encoding="utf-8")
    return str(path)


def infer(ontology: str, record: dict[str, object], folder: Path, repeats: int) -> tuple[float, float]:
    """The seconds and the peak megabytes of the whole command."""
    scores = written(folder / "scores.jsonl", json.dumps(record) + "\n")
    return timed_process("-m", "domiknows_lite", "infer", ontology, scores, repeats=repeats)


def sparse_logits(concepts: int, items: int) -> np.ndarray:
    """Of one example, in singles as a network gives them. Five concepts of each item are likely."""
    generator = np.random.default_rng(0)
    logits = generator.normal(-4, 0.5, (1, items, concepts)).astype(np.float32)
    logits[0, np.arange(items)[:, None], generator.integers(concepts, size=(items, 5))] = 3
    return logits


def first_decode(text: str, logits: np.ndarray) -> None:
    dk.Decoder(dk.parse_ontology(text)).decode(logits)


def load_rules(path: str) -> None:
    Constraints(open_plan(path).schema)


def times(size: int, folder: Path, repeats: int) -> dict[str, tuple[float, float | None]]:
    """By task, its seconds and, if it is a command, its peak megabytes."""
    dag, record = random_dag(size), scored_items(size, 1)
    text, rules = as_statements(dag), written(folder / "rules.kb", as_rules(dag))
    return {
        "infer, is-a statements": infer(written(folder / "dag.kb", text), record, folder, repeats),
        "infer, RDF/XML": infer(written(folder / "dag.owl", as_owl(dag)), record, folder, repeats),
        "parse_ontology, Decoder and the first decode": (
            fastest(partial(first_decode, text, sparse_logits(size, 1)), repeats)[0],
            None,
        ),
        "loading, a rule for each edge": (fastest(partial(load_rules, rules), repeats)[0], None),
    }


def report_times(size: int, folder: Path, repeats: int) -> None:
    first_decode(as_statements(random_dag(10)), sparse_logits(10, 1))  # the imports
    small, large = times(size // 10, folder, repeats), times(size, folder, repeats)
    baseline, _ = fastest(partial(nx.DiGraph, edges(random_dag(size))))
    for task, (seconds, megabytes) in large.items():
        few_seconds, few_megabytes = small[task]
        detail = (
            f"{seconds / few_seconds:.1f}× {size // 10:,} concepts ({few_seconds:.2f} s), "
            f"{seconds / baseline:.0f}× networkx ({baseline:.2f} s)"
        )
        if megabytes:
            detail += f"; at the peak {megabytes:.0f} MB, against {few_megabytes:.0f} MB"
        note(f"{task}, {size:,} concepts", f"{seconds:.2f} s", detail)


def traced_peak(job: Callable[[], object]) -> int:
    """The most bytes that the job held at once, beyond those held before it."""
    tracemalloc.start()
    job()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def report_memory(size: int, folder: Path) -> None:
    def report(task: str, decisions: int, peak: float, measure: str) -> None:
        detail = f"{peak / 2**20:.0f} MB for {decisions:,} decisions, {measure}"
        note(task, f"{peak / decisions:.1f} bytes a decision", detail)

    text, resident = as_statements(random_dag(size)), "resident, beyond the peak of a tiny example"
    dag, pairs = written(folder / "dag.kb", text), written(folder / "pairs.kb", PAIRS)
    few, many = (infer(dag, scored_items(size, items), folder, 1)[1] for items in (1, 250))
    report("infer, 250 items with five scores each", 249 * size, (many - few) * 2**20, resident)
    few, many = (infer(pairs, scored_pairs(items), folder, 1)[1] for items in (2, 317))
    report("infer, a score for every decision", 317 * 316 * RELATIONS, (many - few) * 2**20, resident)

    ontology, logits = dk.parse_ontology(text), sparse_logits(size, 250)
    results = dk.infer(ontology, [scored_items(size, 250)])
    report("dk.infer, 250 items with five scores each", 250 * size, traced_peak(partial(list, results)), "traced")
    decoder = dk.Decoder(ontology)
    decoder.decode(logits[:, :1])  # what is compiled once is no cost of a decision
    report("decode, 250 items", logits.size, traced_peak(partial(decoder.decode, logits)), "traced")


def main() -> None:
    parser = argparse.ArgumentParser(description="Time the compiling of a large ontology, and weigh a decision.")
    parser.add_argument("--concepts", type=int, default=40_000)
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--only", choices=("time", "memory"))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.only != "memory":
            report_times(arguments.concepts, Path(folder), arguments.repeats)
        if arguments.only != "time":
            report_memory(arguments.concepts, Path(folder))


if __name__ == "__main__":
    main()
