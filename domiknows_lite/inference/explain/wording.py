"""Atoms and statements as they appear in conflicts and explanations."""

from __future__ import annotations

from collections.abc import Iterable

from domiknows_lite.data.example import Record, brief
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.util.errors import Source


def item_text(item: Record) -> str:
    """An item's id, with its words if it has any."""
    text = item.get("text")
    return f"{item['id']} {brief(text, 30)}" if isinstance(text, str) else str(item["id"])


def atom_text(frame: Frame, atom: int) -> str:
    name, items = frame.locate(atom)
    return f"{frame.schema.ontology.shown(name)}({', '.join(map(item_text, items))})"


def atom_record(frame: Frame, atom: int) -> Record:
    name, items = frame.locate(atom)
    return {"concept": name, "of": [item["id"] for item in items]}


def statement_record(source: Source) -> Record:
    """An OWL axiom has no line."""
    return {"file": source.file, "line": source.line or None, "text": " ".join(source.text.split())}


def statement_text(source: Source) -> str:
    return f"`{statement_record(source)['text']}` ({Source(source.file, source.line)})"


def statement_records(sources: Iterable[Source]) -> list[Record]:
    return [statement_record(source) for source in dict.fromkeys(sources)]
