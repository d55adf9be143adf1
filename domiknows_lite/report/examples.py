"""Scored examples, with each label that inference changed and the statement behind it."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from domiknows_lite.report.chains import chain_text
from domiknows_lite.report.markup import Content, Markup, tag
from domiknows_lite.report.parts import Metrics, collapsed, headings, note, row, statement, table
from domiknows_lite.report.pictures import glyph_pictures, mask_pictures
from domiknows_lite.util.errors import counted

_Record = dict[str, Any]
_OUTCOMES = {
    "fixed": "Where inference fixed labels",
    "broke": "Where inference broke a label",
    "unchanged": "Where inference changed nothing",
}
_ON_BALANCE = {
    "fixed": "Where inference fixed more labels than it broke",
    "broke": "Where inference broke as many labels as it fixed, or more",
}
_DRAWINGS: dict[str, Callable[[Any], Content]] = {
    "masks": mask_pictures,
    "glyphs": glyph_pictures,
    "chains": chain_text,
}
_HOW_TO_READ_CHAINS = (
    "The mentions of one chain share a colour and a number, and one that is alone has neither. "
    "A predicted chain takes the number of the gold chain that it overlaps most."
)
_UNFORCED = "it broke no constraint itself, but inference chose the answer as a whole"
_SHOWN_AT_FIRST = 3


def worked_examples(metrics: Metrics, examples: list[_Record]) -> Content:
    if not examples:
        return note("No example was recorded.")
    fold = " of the first fold" if len(metrics["folds"]) > 1 else ""
    content: list[Content] = [note(f"The first few of each kind, from the {metrics['evaluated_on']} data{fold}.")]
    content.append(note(_HOW_TO_READ_CHAINS) if any("chains" in example for example in examples) else None)
    drawn = all(example.keys() & _DRAWINGS for example in examples)
    nothing_changed = all(example["outcome"] == "unchanged" for example in examples)
    for outcome, heading in (_OUTCOMES | (_ON_BALANCE if drawn else {})).items():
        cards = [_card(example) for example in examples if example["outcome"] == outcome]
        shown = 0 if outcome == "unchanged" and not (drawn and nothing_changed) else _SHOWN_AT_FIRST
        rest = counted(len(cards) - shown, "more example" if shown else "example")
        content += [
            tag("h3", heading),
            cards[:shown] if cards else note("There is none."),
            collapsed(rest, cards[shown:]) if cards[shown:] else None,
        ]
    return content


def _card(example: _Record) -> Markup:
    changed = [decision for decision in example["decisions"] if decision["local"] != decision["inferred"]]
    kept = [decision for decision in example["decisions"] if decision["local"] == decision["inferred"]]
    wrong = sum(decision["inferred"] != decision["gold"] for decision in kept)
    named = example["id"] and f"({example['id']})" not in example["source"] and example["id"] != example["source"]
    place = f"id {example['id']}, {example['source']}" if named else example["source"]
    # A fold that was saved without these two came from the ILP, and counted only the changes that it listed.
    changes, optimal = example.get("changes", {}), example.get("optimal", True)
    unlisted = sum(changes.values()) - len(changed)
    listed = (
        tag("ul", (_change(decision, optimal) for decision in changed), class_="changes"),
        note(f"And {counted(unlisted, 'more change')}.") if unlisted > 0 else None,
    )
    if drawings := [draw(example[key]) for key, draw in _DRAWINGS.items() if key in example]:
        summary = f"{counted(changes['fixed'], 'label')} fixed and {changes['broke']:,} broken"
        return tag(
            "article", drawings, tag("p", place, class_="place"), collapsed(summary, listed) if changed else None
        )
    return tag(
        "article",
        tag("blockquote", _highlighted(example["text"], changed), dir="auto") if example["text"] else None,
        tag("p", place, class_="place"),
        listed if changed else None,
        collapsed(
            counted(len(kept), "unchanged label") + (f", {wrong:,} wrong" if wrong else ""),
            table(headings("Label", "Score", "Answer", "Gold", "Result"), [_kept_row(decision) for decision in kept]),
        )
        if kept
        else None,
    )


def _highlighted(text: str, changed: list[_Record]) -> Content:
    """Items carry no offsets here, so a phrase is marked only if it occurs exactly once."""
    spans = []
    for phrase in {phrase for decision in changed for phrase in decision["of"] if phrase and phrase != text}:
        if len(matches := list(re.finditer(rf"(?<!\w){re.escape(phrase)}(?!\w)", text))) == 1:
            spans.append(matches[0].span())
    pieces, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += [text[done:start], tag("mark", text[start:end])]
            done = end
    return [*pieces, text[done:]]


def _change(decision: _Record, optimal: bool) -> Markup:
    """One changed label and its causes. The constraints are named as the cause only if the answer is `optimal`."""
    word, kind = ("fixed", "better") if decision["inferred"] == decision["gold"] else ("broke", "worse")
    score = "" if decision["score"] is None else f"local score {decision['score']:.2f}, "
    lead = "because of " if optimal else "the local answer broke "
    otherwise = "as a consequence of other changes in this example" if optimal else _UNFORCED
    causes = [tag("div", lead, statement(record), class_="cause") for record in decision["because"]]
    return tag(
        "li",
        tag("span", word, class_=f"badge {kind}"),
        tag(
            "div",
            "Added " if decision["inferred"] else "Removed ",
            _label(decision),
            " ",
            tag("span", f"{score}gold says {_yes_no(decision['gold'])}", class_="place"),
            causes or tag("div", otherwise, class_="cause"),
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
