"""Which constraints fired, and whether they helped."""

from __future__ import annotations

from typing import Any

from domiknows_lite.report.markup import Content, Markup, tag
from domiknows_lite.report.parts import Metrics, collapsed, headings, long_table, note, row, statement
from domiknows_lite.util.errors import counted

_MOST_ROWS = 20
_MOST_LISTED = 1000
"""A large ontology has tens of thousands of statements, which would make the page slow to open."""
_EFFECTS = (
    " A label that inference then fixed or broke counts for every statement that it took part in breaking, so the"
    " columns need not add up to the totals above. It helped if it fixed more labels than it broke. A search also"
    " changes labels that broke no statement, and those count for none."
)


def constraint_effects(metrics: Metrics) -> Content:
    fired: list[dict[str, Any]] = []
    never_fired: list[dict[str, Any]] = []
    for record in metrics["constraints"]:
        (fired if record["fired"] or record["fixed"] or record["broke"] else never_fired).append(record)
    if not fired and not never_fired:
        return note("The program has no constraints.")
    fired.sort(key=lambda record: -record["fired"])
    is_scored = not metrics.get("unlabelled")
    head = headings("Statement", "Fired", *(("Fixed", "Broke", "Effect") if is_scored else ()))
    rows = [_fired_row(record, is_scored) for record in fired[:_MOST_LISTED]]
    return (
        (
            note("A statement fires each time the local labels break it." + _EFFECTS * is_scored),
            long_table(head, rows, _MOST_ROWS, "constraints"),
            _left_out(fired),
        )
        if fired
        else note("No constraint fired: the local labels kept them all."),
        collapsed(
            f"{counted(len(never_fired), 'statement')} never fired",
            tag("ul", (tag("li", statement(record)) for record in never_fired[:_MOST_LISTED])),
            _left_out(never_fired),
        )
        if never_fired
        else None,
    )


def _fired_row(record: dict[str, Any], is_scored: bool) -> Markup:
    if not is_scored:
        return row(statement(record), f"{record['fired']:,}")
    net = record["fixed"] - record["broke"]
    word, kind = ("helped", "better") if net > 0 else ("hurt", "worse") if net < 0 else ("even", "same")
    counts = (f"{record[key]:,}" for key in ("fired", "fixed", "broke"))
    return row(statement(record), *counts, tag("span", word, class_=f"badge {kind}"))


def _left_out(records: list[dict[str, Any]]) -> Content:
    return note(f"{len(records) - _MOST_LISTED:,} more are in metrics.json.") if len(records) > _MOST_LISTED else None
