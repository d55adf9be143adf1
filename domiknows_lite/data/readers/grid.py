"""Shortest paths in a grid with missing edges, as published with the semantic loss (Xu et al., 2018)."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from domiknows_lite.data.example import Example, Record, brief
from domiknows_lite.data.options import bad_option, check_switch
from domiknows_lite.data.parsing.delimited import SEPARATOR_LINE
from domiknows_lite.util.errors import InputError, Source
from domiknows_lite.util.files import display_name, read_lines

MAX_SIZE = 16
RELATION = "step"

_SPLITS = {"train": (0, 0.6), "valid": (0.6, 0.8), "test": (0.8, 1)}
_NUMBERS = re.compile(r"[0-9]{1,9}(?:\s*-\s*[0-9]{1,9})*")
_SEPARATOR = re.compile(r"[,;\t]")
_FORMAT = "A row is the removed edges, the two end nodes and any paths, as in: 21-12-6,3-2,2"

Arc = tuple[int, int]


@dataclass(frozen=True, slots=True)
class _Row:
    removed: frozenset[int]
    start: int
    goal: int
    steps: frozenset[Arc] | None
    source: Source


def read_grid(
    path: Path | str, *, split: str | None = None, size: int = 4, forbid_removed: bool = True
) -> Iterator[Example]:
    """A row is an example and a node an item. The tuples are the edges, each in both directions."""
    file = Source(display_name(path))
    if split is not None and split not in tuple(_SPLITS):
        raise bad_option("split", '"train", "valid", "test" or none', split, file)
    if type(size) is not int or not 2 <= size <= MAX_SIZE:
        raise bad_option("size", f"the nodes on a side, from 2 to {MAX_SIZE}", size, file)
    check_switch("forbid_removed", forbid_removed, file)
    edges = grid_edges(size)
    rows = _rows(path, edges, size)
    for number, row in _published_split(list(rows), split) if split else enumerate(rows):
        yield Example({"id": number} | _record(row, edges, size, forbid_removed), row.source)


def grid_edges(size: int) -> list[Arc]:
    """The two nodes of each edge. Nodes and horizontal edges are numbered by rows, and vertical edges by columns."""
    across = [(row * size + column, row * size + column + 1) for row in range(size) for column in range(size - 1)]
    down = [(row * size + column, (row + 1) * size + column) for column in range(size) for row in range(size - 1)]
    return across + down


def is_row(line: str) -> bool:
    cells = _cells(line)
    return len(cells) > 1 and cells[1].count("-") == 1 and all(not cell or _NUMBERS.fullmatch(cell) for cell in cells)


def _published_split(rows: list[_Row], split: str) -> list[tuple[int, _Row]]:
    first, last = (int(share * len(rows)) for share in _SPLITS[split])
    kept = np.random.RandomState(0).permutation(len(rows))[first:last]
    return [(number, rows[number]) for number in sorted(kept.tolist())]


def _cells(line: str) -> list[str]:
    """A spreadsheet may have quoted the cells, parted them otherwise, and padded short rows with empty ones."""
    cells = [cell.strip().strip('"').strip() for cell in _SEPARATOR.split(line)]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _rows(path: Path | str, edges: list[Arc], size: int) -> Iterator[_Row]:
    name = display_name(path)
    for number, line in read_lines(path):
        if not (cells := _cells(line)) or cells[0].startswith("#") or SEPARATOR_LINE.fullmatch(line):
            continue
        here = Source(name, number, text=line)
        removed = frozenset(_numbers(cells[0], "edge", len(edges), here) if cells[0] else ())
        ends = _numbers(cells[1], "node", size * size, here) if len(cells) > 1 else []
        if len(ends) != 2 or ends[0] == ends[1]:
            raise InputError("a row needs two different end nodes", here, _FORMAT)
        paths = [_walk(_numbers(cell, "edge", len(edges), here), ends, edges, removed, here) for cell in cells[2:]]
        # The published input does not say which end is first, so a path always starts at the lower one.
        steps = frozenset(step if ends[0] < ends[1] else (step[1], step[0]) for step in paths[0]) if paths else None
        yield _Row(removed, min(ends), max(ends), steps, Source(name, number))


def _numbers(cell: str, noun: str, count: int, here: Source) -> list[int]:
    if not _NUMBERS.fullmatch(cell):
        raise InputError(f"expected {noun} numbers joined by `-`, not {brief(cell)}", here, _FORMAT)
    numbers = list(map(int, cell.split("-")))
    if max(numbers) >= count:
        message = f"there is no {noun} {max(numbers)}: the {noun}s are numbered from 0 to {count - 1}"
        raise InputError(message, here, "For a larger grid, give the reader its `size`.")
    return numbers


def _walk(path: list[int], ends: list[int], edges: list[Arc], removed: frozenset[int], here: Source) -> list[Arc]:
    """The steps of a simple path from the first end node to the second."""
    nodes, hint = ends[:1], "If the grid has another `size`, give it to the reader."
    for edge in path:
        if edge in removed:
            raise InputError(f"a path uses edge {edge}, which is removed", here)
        if nodes[-1] not in edges[edge]:
            raise InputError(f"a path is at node {nodes[-1]}, and its next edge, {edge}, is not", here, hint)
        if (following := sum(edges[edge]) - nodes[-1]) in nodes:
            raise InputError(f"a path comes to node {following} twice", here)
        nodes.append(following)
    if nodes[-1] != ends[1]:
        raise InputError(f"a path stops at node {nodes[-1]}, and not at node {ends[1]}", here, hint)
    return list(pairwise(nodes))


def _record(row: _Row, edges: list[Arc], size: int, forbid_removed: bool) -> Record:
    nodes = range(size * size)
    problem = [*(edge not in row.removed for edge in range(len(edges))), *(n in (row.start, row.goal) for n in nodes)]
    features = np.hstack([np.tile(problem, (len(nodes), 1)), np.eye(len(nodes))], dtype=np.float32)
    items: list[Record] = [
        {"id": node, "row": node // size, "column": node % size, "supply": (node == row.start) - (node == row.goal)}
        | {"features": features[node]}
        | ({} if row.steps is None else {"labels": []})
        for node in nodes
    ]
    tuples = [
        {"of": list(arc)} | ({"labels": [RELATION]} if arc in (row.steps or ()) else {})
        for edge, pair in enumerate(edges)
        if not (forbid_removed and edge in row.removed)
        for arc in (pair, (pair[1], pair[0]))
    ]
    return {"items": items, "tuples": tuples}
