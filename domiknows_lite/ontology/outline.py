"""What a drawing of the constraint graph shows: concepts as the rows of an outline, and links among the rows."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

from domiknows_lite.ontology.graph import ConstraintGraph
from domiknows_lite.ontology.model import THING, Cover, Disjoint, HasA, IsA

MAX_ROWS = 300
MAX_DEPTH = 30
MAX_LANES = 24


@dataclass(frozen=True, slots=True)
class OutlineRow:
    """A concept, indented under `parent`. `hidden_children` counts its children that did not fit."""

    name: str
    depth: int
    parent: str | None
    hidden_children: int


@dataclass(frozen=True, slots=True)
class OutlineLink:
    """A `disjoint` group or, with the parent first, a `cover`, a `choice` or a further `is-a`, in one vertical lane."""

    kind: str
    names: tuple[str, ...]
    lane: int


def outline(graph: ConstraintGraph) -> list[OutlineRow]:
    """Each concept about one item once, under its nearest parent. Past the limit, the deepest are left out."""
    ontology, taxonomy = graph.ontology, graph.taxonomy
    names = [name for name in graph.names if not ontology.arity(name) and (name != THING or _uses_thing(graph))]
    children: dict[str | None, list[str]] = defaultdict(list)
    for name in names:
        above = [parent for parent in taxonomy[name] if not graph.implies(parent, name)]
        nearest = (p for p in above if not any(graph.implies(o, p) and not graph.implies(p, o) for o in above))
        children[next(nearest, None)].append(name)
    chosen: set[str] = set()
    level = children[None]
    for _ in range(MAX_DEPTH):
        # Where a level does not fit, branches go before leaves; and no level takes all the room that is left.
        room = MAX_ROWS - len(chosen)
        deeper = len(names) > MAX_ROWS and any(children[name] for name in level)
        level = sorted(level, key=lambda name: not children[name])[: (room + 2) // 3 if deeper else room]
        chosen.update(level)
        level = [child for name in level for child in children[name]]
    rows = []
    pending: list[tuple[str, int, str | None]] = [(name, 0, None) for name in reversed(children[None])]
    while pending:
        name, depth, parent = pending.pop()
        if name in chosen:
            rows.append(OutlineRow(name, depth, parent, sum(child not in chosen for child in children[name])))
            pending += [(child, depth + 1, name) for child in reversed(children[name])]
    return rows


def links(graph: ConstraintGraph, rows: list[OutlineRow]) -> tuple[list[OutlineLink], int]:
    """The links between rows that indentation does not show, and the number left out for lack of a free lane."""
    place = {row.name: number for number, row in enumerate(rows)}
    parent_shown = {row.name: row.parent for row in rows}
    groups: list[tuple[str, ...]] = []
    pending: list[tuple[str, tuple[str, ...]]] = []
    axioms = dict.fromkeys(graph.ontology.axioms)
    for choice in graph.ontology.choices:
        if {choice.parent, *choice.members} <= place.keys():
            pending.append(("choice", (choice.parent, *choice.members)))
            axioms.pop(Disjoint(choice.members, choice.source), None)
            axioms.pop(Cover(choice.parent, choice.members, choice.source), None)
    for axiom in axioms:
        match axiom:
            case Disjoint(concepts):
                groups.append(tuple(name for name in concepts if name in place))
            case Cover(parent, members) if {parent, *members} <= place.keys():
                pending.append(("cover", (parent, *members)))
            case IsA(child, parent) if (
                child in place and parent in place and parent not in (child, parent_shown[child])
            ):
                pending.append(("is-a", (parent, child)))
    pending += [("disjoint", group) for group in _merged(groups, place)]
    spans = [(min(map(place.__getitem__, names)), max(map(place.__getitem__, names))) for _, names in pending]
    lane_rows = [0] * MAX_LANES
    placed = []
    for (top, bottom), (kind, names) in sorted(
        zip(spans, pending, strict=True), key=lambda pair: pair[0][1] - pair[0][0]
    ):
        span = (2 << bottom) - (1 << top)
        lane = next((lane for lane, used in enumerate(lane_rows) if not used & span), None)
        if lane is not None:
            lane_rows[lane] |= span
            placed.append(OutlineLink(kind, names, lane))
    return placed, len(pending) - len(placed)


def _merged(groups: list[tuple[str, ...]], place: dict[str, int]) -> list[tuple[str, ...]]:
    """The same disjoint pairs in few groups: OWL files often state a group of twenty as 190 pairs."""
    disjoint_from: dict[str, set[str]] = defaultdict(set)
    for group in groups:
        for name in group:
            disjoint_from[name].update(other for other in group if other != name)
    undrawn = {name: set(others) for name, others in disjoint_from.items()}
    merged = []
    for name in sorted(disjoint_from, key=place.__getitem__):
        while undrawn[name]:
            members, possible = [name], set(disjoint_from[name])
            for other in sorted(possible, key=lambda other: (other not in undrawn[name], place[other])):
                if other in possible:
                    members.append(other)
                    possible &= disjoint_from[other]
            for member in members:
                undrawn[member].difference_update(members)
            merged.append(tuple(members))
    return merged


def _uses_thing(graph: ConstraintGraph) -> bool:
    """`thing` gets a row only where an axiom needs it: any part of any relation may be one."""
    edges = (*graph.graph.in_edges(THING, data="axiom"), *graph.graph.out_edges(THING, data="axiom"))
    return any(not isinstance(axiom, HasA) for _, _, axiom in edges)
