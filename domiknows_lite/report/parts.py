"""The pieces that several sections of the report share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from domiknows_lite.report.markup import Content, Markup, tag

Metrics = dict[str, Any]
_LONGEST_STATEMENT = 240


def note(*content: Content) -> Markup:
    return tag("p", content, class_="note")


def collapsed(summary: str, *content: Content) -> Markup:
    return tag("details", tag("summary", summary), content)


def row(name: Content, *cells: Content) -> Markup:
    return tag("tr", tag("th", name, scope="row"), (tag("td", cell) for cell in cells))


def headings(*names: str) -> Markup:
    return tag("tr", (tag("th", name, scope="col") for name in names))


def table(head: Content, rows: Sequence[Markup], kind: str | None = None) -> Markup:
    """A wide table scrolls by itself, so that the page never does."""
    return tag("div", tag("table", tag("thead", head), tag("tbody", rows), class_=kind), class_="scroll")


def long_table(head: Content, rows: Sequence[Markup], most: int, kind: str | None = None) -> Content:
    """The rows after the first `most` are collapsed, unless they are only a few."""
    if len(rows) <= most + 5:
        return table(head, rows, kind)
    return table(head, rows[:most], kind), collapsed(f"The other {len(rows) - most:,}", table(head, rows[most:], kind))


def gain(local: float, inferred: float) -> float:
    """The difference of the scores as they are shown, so that a row adds up."""
    return round(round(inferred, 3) - round(local, 3), 3)


def change(local: float, inferred: float) -> Markup:
    """The gain as a signed, coloured number."""
    difference = gain(local, inferred)
    sign, kind = ("+", "better") if difference > 0 else ("−", "worse") if difference < 0 else ("", "same")
    return tag("span", f"{sign}{abs(difference):.3f}", class_=kind)


def statement(record: dict[str, Any]) -> Content:
    """A statement's text, and its file and line."""
    place = record["file"] + (f":{record['line']}" if record["line"] else "")
    text = record["text"] if len(record["text"]) <= _LONGEST_STATEMENT else f"{record['text'][:_LONGEST_STATEMENT]} …"
    return tag("code", text), " ", tag("span", place, class_="place")
