"""Scored examples, with each label that inference changed and the statement behind it."""

from __future__ import annotations

import re
from typing import Any

from domiknows_lite.errors import counted
from domiknows_lite.runs.report.markup import Content, Markup, tag
from domiknows_lite.runs.report.parts import Metrics, folded, headings, note, row, statement, table

_Record = dict[str, Any]
_OUTCOMES = {
    "fixed": "Where inference fixed labels",
    "broke": "Where inference broke a label",
    "unchanged": "Where inference changed nothing",
}
_SHOWN_AT_FIRST = 3


def worked_examples(metrics: Metrics, examples: list[_Record]) -> Content:
    if not examples:
        return note("No example was recorded.")
    fold = " of the first fold" if len(metrics["folds"]) > 1 else ""
    content: list[Content] = [note(f"The first few of each kind, from the {metrics['evaluated_on']} data{fold}.")]
    for outcome, heading in _OUTCOMES.items():
        cards = [_card(example) for example in examples if example["outcome"] == outcome]
        shown = 0 if outcome == "unchanged" else _SHOWN_AT_FIRST
        rest = counted(len(cards) - shown, "more example" if shown else "example")
        content += [
            tag("h3", heading),
            cards[:shown] if cards else note("There is none."),
            folded(rest, cards[shown:]) if cards[shown:] else None,
        ]
    return content


def _card(example: _Record) -> Markup:
    changed = [decision for decision in example["decisions"] if decision["local"] != decision["inferred"]]
    kept = [decision for decision in example["decisions"] if decision["local"] == decision["inferred"]]
    wrong = sum(decision["inferred"] != decision["gold"] for decision in kept)
    place = ", ".join(filter(None, [example["id"] and f"id {example['id']}", example["source"]]))
    return tag(
        "article",
        tag("blockquote", _highlighted(example["text"], changed), dir="auto") if example["text"] else None,
        tag("p", place, class_="place"),
        tag("ul", map(_change, changed), class_="changes") if changed else None,
        folded(
            counted(len(kept), "unchanged label") + (f", {wrong:,} wrong" if wrong else ""),
            table(headings("Label", "Score", "Answer", "Gold", "Result"), [_kept_row(own) for own in kept]),
        )
        if kept
        else None,
    )


def _highlighted(text: str, changed: list[_Record]) -> Content:
    """Items carry no offsets here, so a phrase is marked only if it occurs exactly once."""
    spans = []
    for phrase in {phrase for decision in changed for phrase in decision["of"] if phrase and phrase != text}:
        if len(found := list(re.finditer(rf"(?<!\w){re.escape(phrase)}(?!\w)", text))) == 1:
            spans.append(found[0].span())
    pieces, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += [text[done:start], tag("mark", text[start:end])]
            done = end
    return [*pieces, text[done:]]


def _change(decision: _Record) -> Markup:
    word, kind = ("fixed", "better") if decision["inferred"] == decision["gold"] else ("broke", "worse")
    score = "" if decision["score"] is None else f"local score {decision['score']:.2f}, "
    causes = [tag("div", "because of ", statement(record), class_="cause") for record in decision["because"]]
    return tag(
        "li",
        tag("span", word, class_=f"badge {kind}"),
        tag(
            "div",
            "Added " if decision["inferred"] else "Removed ",
            _label(decision),
            " ",
            tag("span", f"{score}gold says {_yes_no(decision['gold'])}", class_="place"),
            causes or tag("div", "as a consequence of other changes in this example", class_="cause"),
        ),
    )


def _kept_row(decision: _Record) -> Markup:
    right = decision["inferred"] == decision["gold"]
    return row(
        _label(decision),
        "–" if decision["score"] is None else f"{decision['score']:.2f}",
        _yes_no(decision["inferred"]),
        _yes_no(decision["gold"]),
        tag("span", "right" if right else "wrong", class_="same" if right else "worse"),
    )


def _label(decision: _Record) -> Content:
    return tag("b", decision["concept"]), f"({', '.join(decision['of'])})"


def _yes_no(truth: bool) -> str:
    return "yes" if truth else "no"
