"""Chains of mentions in colour, gold beside predicted."""

from __future__ import annotations

from collections import Counter
from typing import Any

from domiknows_lite.report.markup import Content, Markup, tag
from domiknows_lite.report.parts import note

_Record = dict[str, Any]
_COLOURS = 10
"""As many as the style sheet has. They repeat, so each chain also shows its number."""


def chain_text(chains: _Record) -> Content:
    tokens, numbers = chains["tokens"], _numbered(chains["mentions"])
    sides = (
        tag("div", tag("h4", name), tag("p", _marked(tokens, chains["mentions"], view, numbers[view]), dir="auto"))
        for view, name in (("gold", "Gold"), ("inferred", "Predicted"))
    )
    cut = note(f"The first {len(tokens):,} of {chains['length']:,} words.") if len(tokens) < chains["length"] else None
    return tag("div", sides, class_="chains"), cut


def _numbered(mentions: list[_Record]) -> dict[str, dict[int, int]]:
    """Gold chains count up as they appear. A predicted one takes the number of the gold chain that it overlaps most."""
    pairs = [(mention["gold"]["chain"], mention["inferred"]["chain"]) for mention in mentions]
    gold = {chain: number for number, chain in enumerate(dict.fromkeys(key for key, _ in pairs if key), start=1)}
    predicted: dict[int, int] = {}
    for (key, response), _ in Counter(pair for pair in pairs if all(pair)).most_common():
        if response not in predicted and gold[key] not in predicted.values():
            predicted[response] = gold[key]
    unmatched = dict.fromkeys(response for _, response in pairs if response and response not in predicted)
    predicted |= {chain: number for number, chain in enumerate(unmatched, start=len(gold) + 1)}
    return {"gold": gold, "inferred": predicted}


def _marked(tokens: list[str], mentions: list[_Record], view: str, numbers: dict[int, int]) -> Content:
    """Mentions come by their start, outermost first. One that crosses the end of another goes on in a second piece."""
    waiting = [mention for mention in mentions[::-1] if not mention[view].get("absent")]
    opened: list[_Record] = []
    contents: list[list[Content]] = [[]]
    for place, token in enumerate(tokens):
        while waiting and waiting[-1]["start"] <= place:
            opened.append(waiting.pop())
            contents.append([])
        contents[-1].append(token)
        while any(mention["end"] == place + 1 for mention in opened):
            mention, content = opened.pop(), contents.pop()
            contents[-1].append(_mention(content, mention[view], numbers))
            if mention["end"] > place + 1:
                waiting.append(mention)
        contents[-1].append(" ")
    return contents[0]


def _mention(content: Content, answer: _Record, numbers: dict[int, int]) -> Markup:
    title = ", ".join(answer["labels"]) or None
    if not (number := numbers.get(answer["chain"])):
        return tag("span", content, class_="mention", title=title)
    return tag("span", content, tag("sub", str(number)), class_=f"mention c{number % _COLOURS}", title=title)
