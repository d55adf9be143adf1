"""Roth and Yih's entity and relation corpus, in its nine-column form."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from domiknows_lite.data.example import Example, Record
from domiknows_lite.util.errors import InputError, Source
from domiknows_lite.util.files import display_name, read_lines

_CONCEPTS = {
    "peop": "person",
    "org": "organization",
    "loc": "location",
    "other": "other",
    "work_for": "work_for",
    "live_in": "live_in",
    "located_in": "located_in",
    "orgbased_in": "based_in",
    "kill": "kill",
}
_ESCAPES = {"COMMA": ",", "-LRB-": "(", "-RRB-": ")", "-LCB-": "{", "-RCB-": "}"}
_ESCAPE = re.compile("|".join(f"(?<![A-Za-z]){escape}(?![A-Za-z])" for escape in _ESCAPES))
_TOKEN_COLUMNS, _RELATION_COLUMNS = 9, 3


def read_conll04(path: Path | str) -> Iterator[Example]:
    """Each token is an item, and a name of several words is one token."""
    record: Record | None = None
    start = Source(display_name(path))
    for number, line in read_lines(path):
        cells = line.split()
        if not cells:
            continue
        here = Source(start.file, number, text=line)
        if len(cells) not in (_TOKEN_COLUMNS, _RELATION_COLUMNS):
            raise InputError(
                f"a token row has {_TOKEN_COLUMNS} columns and a relation row {_RELATION_COLUMNS}, not {len(cells)}",
                here,
            )
        if len(cells) == _TOKEN_COLUMNS and cells[2] == "0":
            if record:
                yield Example(record, start)
            record, start = {"id": cells[0], "items": [], "tuples": []}, Source(start.file, number)
        if record is None:
            raise InputError("the first row must be token 0 of a sentence", here)
        (_add_token if len(cells) == _TOKEN_COLUMNS else _add_relation)(record, cells, here)
    if record:
        yield Example(record, start)


def _add_token(record: Record, cells: list[str], here: Source) -> None:
    sentence, label, index, _, pos, word = cells[:6]
    expected = len(record["items"])
    if sentence != record["id"] or index != str(expected) or record["tuples"]:
        raise InputError(f"expected token {expected} of sentence {record['id']}, or token 0 of the next", here)
    text = _ESCAPE.sub(lambda match: _ESCAPES[match[0]], word.replace("/", " ").strip() or word)
    labels = [] if label.upper() == "O" else [_concept(label)]
    record["items"].append({"id": expected, "text": sys.intern(text), "pos": sys.intern(pos), "labels": labels})


def _add_relation(record: Record, cells: list[str], here: Source) -> None:
    tokens = {str(item["id"]) for item in record["items"]}
    if stray := [cell for cell in cells[:2] if cell not in tokens]:
        raise InputError(f"the relation names token {stray[0]}, and the tokens are 0 to {len(tokens) - 1}", here)
    of = [int(cells[0]), int(cells[1])]
    same = next((entry for entry in record["tuples"] if entry["of"] == of), None)
    if same:
        same["labels"].append(_concept(cells[2]))
    else:
        record["tuples"].append({"of": of, "labels": [_concept(cells[2])]})


def _concept(label: str) -> str:
    return _CONCEPTS.get(label.casefold(), label)
