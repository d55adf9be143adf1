"""Partial labels: examples that keep their coarse types, and leave the finer ones unknown."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from domiknows_lite.data.example import BELOW, Example, Record
from domiknows_lite.ontology.graph import ConstraintGraph
from domiknows_lite.ontology.model import THING


def coarse(examples: Sequence[Example], depth: int, graph: ConstraintGraph) -> list[Example]:
    """Copies whose labels go `depth` levels down from the item's kind. All that is below those labels is `unknown`."""
    names = graph.ontology.names
    has_children = cache(lambda name: bool(graph.descendants(name)))

    @cache
    def levels(label: str, kind: str) -> dict[str, int]:
        """Of a label and its ancestors. The longest path counts, so that what is kept is closed under is-a."""
        found: dict[str, int] = {}
        for name in sorted(graph.ancestors(label), key=lambda name: len(graph.ancestors(name))):
            if not graph.implies(kind, name):
                above = (found.get(up, 0) for up in graph.ancestors(name) if not graph.implies(up, name))
                found[name] = 1 + max(above, default=0)
        return found

    def coarsened(entry: Record) -> Record:
        if not entry.get("labels"):
            return entry
        kind = names.get(str(entry.get("kind")), THING)
        kept = {n: level for one in entry["labels"] for n, level in levels(names[one], kind).items() if level <= depth}
        below = [name + BELOW for name, level in kept.items() if level == depth and has_children(name)]
        unknown = list(dict.fromkeys([*(entry.get("unknown") or ()), *below]))
        return entry | {"labels": list(kept)} | ({"unknown": unknown} if unknown else {})

    def record_of(example: Example) -> Record:
        record = dict(example.record)
        for key in record.keys() & {"items", "tuples"}:
            record[key] = list(map(coarsened, record[key] or ()))
        if missed := record.get("missed"):
            by_label = (levels(names[label], THING) for label in missed)
            record["missed"] = [
                name for found in by_label for name in found if found[name] == min(depth, max(found.values()))
            ]
        return record

    return [example.with_record(record_of(example)) for example in examples]
