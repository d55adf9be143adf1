"""Documents whose items are mentions, from the brackets that the coreference formats mark them with."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from domiknows_lite.data.example import MAX_ITEMS, Example, Record
from domiknows_lite.data.spans import Span, span_item
from domiknows_lite.util.errors import InputError, Source, counted

log = logging.getLogger(__name__)

KIND, RELATION = "mention", "corefers"
MAX_WORDS = MAX_ITEMS
MAX_MENTION_WORDS = 10 * MAX_WORDS
"""Summed over a document's mentions, since each item holds a copy of its text."""


def warn_if_no_mentions(documents: Iterable[Example], bracket: str) -> Iterator[Example]:
    """Yield the documents, and warn at the end if none had a mention. `bracket` shows how the format marks one."""
    first, has_mentions = None, False
    for document in documents:
        first, has_mentions = first or document.source, has_mentions or bool(document.items)
        yield document
    if first and not has_mentions:
        log.warning(f"{first}: the file marks no mentions, as {bracket} in the last column would. None are looked for.")


@dataclass
class Mention:
    """A span of tokens in the coreference chain `chain`. `end` is exclusive, and -1 until its bracket closes."""

    chain: str
    start: int
    source: Source
    end: int = -1
    fields: Record = field(default_factory=dict)
    """What its item holds besides its span."""


class DocumentBuilder:
    """Collects a document's words and mention brackets, in file order, and makes an `Example` of them."""

    def __init__(self, name: str | None, source: Source) -> None:
        self.name, self.source = name, source
        self.tokens: list[str] = []
        self.mentions: list[Mention] = []
        self.sentence_start = 0
        self._sentences: list[int] = []
        self._columns: dict[str, dict[int, str | int]] = defaultdict(dict)
        self._open: dict[str, list[Mention]] = defaultdict(list)

    def add_word(self, word: str, columns: dict[str, str | int]) -> None:
        place = len(self.tokens)
        if place >= MAX_WORDS:
            raise InputError(f"the document has more than the limit of {MAX_WORDS:,} words", self.source, "Split it.")
        if place == self.sentence_start:
            self._sentences.append(place)
        for name, value in columns.items():
            self._columns[name][place] = value
        self.tokens.append(word)

    def end_sentence(self) -> None:
        self.sentence_start = len(self.tokens)

    def open(self, chain: str, start: int, here: Source) -> Mention:
        mention = Mention(chain, start, here)
        self.mentions.append(mention)
        self._open[chain].append(mention)
        return mention

    def close(self, chain: str, here: Source) -> None:
        if not self._open[chain]:
            raise InputError(f"`{chain})` closes a mention that was never opened", here)
        self._open[chain].pop().end = len(self.tokens)

    def check_closed(self) -> None:
        if unclosed := next((mention for mention in self.mentions if mention.end < 0), None):
            raise InputError(f"`({unclosed.chain}` opens a mention that is never closed", unclosed.source)

    def example(self) -> Example:
        """An item for each mention, and a `corefers` tuple from each to the previous mention of its chain.

        Ids and order come from the spans alone, so that neither gives the chains away.
        """
        self.check_closed()
        if sum(mention.end - mention.start for mention in self.mentions) > MAX_MENTION_WORDS:
            message = f"the document's mentions hold more than the limit of {MAX_MENTION_WORDS:,} words"
            raise InputError(message, self.source, "Split it.")
        record: Record = {} if self.name is None else {"id": self.name}
        record |= {"tokens": self.tokens, "sentences": self._sentences}
        if self._columns:
            record["columns"] = {name: self._filled(name) for name in sorted(self._columns)}
        items, tuples, latest = [], [], dict[str, str]()
        for span, mention in sorted(self._by_span().items(), key=lambda pair: (pair[0][0], -pair[0][1])):
            item: Record = span_item(self.tokens, *span) | {"kind": KIND, "labels": []} | mention.fields
            if mention.chain in latest:
                tuples.append({"of": [item["id"], latest[mention.chain]], "labels": [RELATION]})
            latest[mention.chain] = item["id"]
            items.append(item)
        return Example(record | {"items": items, "tuples": tuples}, self.source)

    def _filled(self, name: str) -> list[str | int]:
        absent = -1 if name == "head" else "" if name == "speaker" else "_"
        return [self._columns[name].get(place, absent) for place in range(len(self.tokens))]

    def _by_span(self) -> dict[Span, Mention]:
        """Of two mentions on one span the first to open is kept, as the reference scorer keeps it."""
        kept: dict[Span, Mention] = {}
        empty, repeated = [], []
        for mention in self.mentions:
            if mention.start >= mention.end:
                empty.append(mention)
            elif kept.setdefault((mention.start, mention.end), mention) is not mention:
                repeated.append(mention)
        for left, why in ((empty, "without words"), (repeated, "on the span of an earlier one")):
            if left:
                log.warning(f"{left[0].source}: left out {counted(len(left), 'mention')} {why}")
        return kept
