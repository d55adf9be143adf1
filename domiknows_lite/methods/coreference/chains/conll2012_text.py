"""Writes a document's chains in the columns of CoNLL-2012, which the reference scorer reads."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from domiknows_lite.data.example import Record
from domiknows_lite.data.readers.conll2012 import PART
from domiknows_lite.data.spans import Span
from domiknows_lite.util.errors import InputError


def conll2012_text(
    name: str, tokens: Sequence[str], sentences: Sequence[int], columns: Record, chains: Sequence[Sequence[Span]]
) -> str:
    """Of the twelve columns, those that a record does not hold are `-` or `*`. A space in a cell becomes `_`."""
    match = PART.fullmatch(name)
    name, part = (_cell(match[1]), int(match[2])) if match else (_cell(name), 0)
    brackets, starts = _brackets(chains), set(sentences)
    tags, speakers = (columns.get(key) or [None] * len(tokens) for key in ("xpos", "speaker"))
    lines, first = [f"#begin document ({name}); part {part:03}"], 0
    for place, word in enumerate(tokens):
        if place and place in starts:
            lines.append("")
            first = place
        cells = name, part, place - first, word, tags[place], "*", "-", "-", "-", speakers[place], "*"
        lines.append("\t".join([*map(_cell, cells), "|".join(brackets[place]) or "-"]))
    return "\n".join([*lines, "", "#end document", ""])


def _cell(value: object) -> str:
    return "-" if value is None else re.sub(r"\s+", "_", str(value)) or "-"


def _brackets(chains: Sequence[Sequence[Span]]) -> dict[int, list[str]]:
    """On one word, mentions close before others open, so that a chain's brackets pair up as they were meant."""
    closing, opening = defaultdict[int, list[str]](list), defaultdict[int, list[str]](list)
    numbered = [(span, number) for number, chain in enumerate(chains) for span in chain]
    for (start, _), count in Counter(span for span, _ in numbered).most_common(1):
        if count > 1:
            raise InputError(f"CoNLL-2012 cannot show the mention at token {start}: another has the same span")
    ends: dict[int, list[int]] = defaultdict(list)
    for (start, end), number in sorted(numbered, key=lambda mention: (mention[0][0], -mention[0][1])):
        while ends[number] and ends[number][-1] <= start + 1:
            ends[number].pop()
        if ends[number] and ends[number][-1] < end:
            raise InputError(f"CoNLL-2012 cannot show the mention at token {start}: it crosses another of its chain")
        ends[number].append(end)
        opening[start].append(f"({number})" if end == start + 1 else f"({number}")
        if end > start + 1:
            closing[end - 1].insert(0, f"{number})")
    return defaultdict(list, {place: closing[place] + opening[place] for place in {*closing, *opening}})
