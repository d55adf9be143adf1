"""From character offsets to spans of tokens, and back."""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise, product

from domiknows_lite.data.documents import UNTYPED, Document, attribute_names, check_relations
from domiknows_lite.data.example import Record, brief
from domiknows_lite.data.remarks import Remarks
from domiknows_lite.data.spans import Entity, Span, SpanRelation, check_size
from domiknows_lite.data.tokenizer import CHUNK, check_length, token_offsets, tokenize
from domiknows_lite.util.errors import InputError, Source, counted

MAX_COVERED_CHARACTERS = 50_000_000
WIDE = re.compile("[\U00010000-\U0010ffff]")
"""The characters that UTF-16 counts as two."""
UTF16, OTHER_UNIT = "utf16", "other"
"""A document's style `unit`, where its file's offsets do not count each character as one."""

Offsets = tuple[int, int]
"""The first character, and the one after the last."""


@dataclass(eq=False)
class Mark:
    """An entity as a file gives it. `quoted` is the file's copy of its text, by which the offsets are checked."""

    fragments: list[Offsets]
    labels: list[str]
    source: Source
    quoted: str | None = None
    attributes: Record = field(default_factory=dict)


Link = tuple[Mark, Mark, str]
"""A relation's head, tail and label."""


def marked_document(
    text: str,
    marks: Sequence[Mark] | None,
    links: Sequence[Link],
    source: Source,
    remarks: Remarks,
    given_tokens: Iterable[Offsets] = (),
) -> Document:
    """The text in tokens, which are ours unless some are given. Every entity starts and ends with a token."""
    check_length(text, source)
    check_size(len(marks or ()), source, "Split the text.")
    check_relations(len(links), source)
    words = list(given_tokens) or token_offsets(text, tokenize(text)) or []
    edges = {at for word in (*words, *(chunk.span() for chunk in CHUNK.finditer(text))) for at in word}
    places, unit = _places(text, marks or (), edges, source, remarks)
    cuts = sorted(edges.union(at for place in places for at in place))
    offsets = [(start, end) for start, end in pairwise(cuts) if CHUNK.match(text, start, start + 1)]
    document = Document([text[start:end] for start, end in offsets], text=text, style={"unit": unit} if unit else {})
    if marks is None:
        return document
    starts, ends = [start for start, _ in offsets], [end for _, end in offsets]
    spans: dict[Mark, Span] = {}
    for mark, (start, end) in zip(marks, places, strict=True):
        first, last = bisect_left(starts, start), bisect_right(ends, end)
        if first >= last:
            document.missed += mark.labels
            remarks.add("an entity holds no word, and counts as a miss", mark.source)
            continue
        spans[mark] = first, last
        document.describe((first, last), attribute_names(mark.attributes))
        if len(mark.fragments) > 1 and len(_quote(text, mark).split()) != len(text[start:end].split()):
            remarks.add("a discontinuous entity is read as one span, with the words between its parts", mark.source)
        if not {starts[first], ends[last - 1]} <= edges:
            remarks.add("an entity starts or ends inside a word, which is split there", mark.source)
    entities = (Entity(span, label) for mark, span in spans.items() for label in mark.labels or [UNTYPED])
    document.entities = sorted(entities, key=lambda entity: entity.span)
    for head, tail, label in links:
        if head in spans and tail in spans:
            document.relations.append(SpanRelation(spans[head], spans[tail], label))
        else:
            document.missed.append(label)
    document.relations.sort(key=lambda relation: relation[:2])
    return document


def _places(
    text: str, marks: Sequence[Mark], edges: set[int], source: Source, remarks: Remarks
) -> tuple[list[Offsets], str | None]:
    """Where each mark lies, from the start of its first fragment to the end of its last, and the offsets' unit."""
    unit = None
    covered = sum(
        min(abs(end - start), len(text)) * len(mark.fragments) for mark in marks for start, end in [_hull(mark)]
    )
    if covered > MAX_COVERED_CHARACTERS:
        raise InputError(f"the entities cover more than the limit of {MAX_COVERED_CHARACTERS:,} characters", source)

    def is_sure(mark: Mark) -> bool:
        """Without a quoted text, the evidence for offsets is that they cut no word."""
        ends = () if mark.quoted is not None else _hull(mark)
        return _fits(text, mark) and all(at in edges or text[at : at + 1].isspace() for at in ends)

    if doubtful := next((mark for mark in marks if not is_sure(mark)), None):
        for widths, moved in _recountings(text, marks):
            if all(is_sure(replace(mark, fragments=parts)) for mark, parts in zip(marks, moved, strict=True)):
                for mark, parts in zip(marks, moved, strict=True):
                    mark.fragments = parts
                unit = UTF16 if all(map(WIDE.match, widths)) else OTHER_UNIT
                what = "offsets fit the words only if emoji, accents or line ends are counted another way, so they are"
                remarks.add(what, source, doubtful.quoted is None)
                break
        if wrong := next((mark for mark in marks if not _fits(text, mark)), None):
            raise _misfit(text, wrong)
    return list(map(_hull, marks)), unit


def _hull(mark: Mark) -> Offsets:
    return min(start for start, _ in mark.fragments), max(end for _, end in mark.fragments)


def _quote(text: str, mark: Mark) -> str:
    return " ".join(text[start:end] for start, end in mark.fragments)


def _fits(text: str, mark: Mark) -> bool:
    if not all(0 <= start <= end <= len(text) for start, end in mark.fragments):
        return False
    if mark.quoted is None:
        return True
    return _letters(_quote(text, mark)) == _letters(mark.quoted)


def _letters(text: str) -> str:
    """Label Studio quotes a line break as a backslash and an n."""
    return unicodedata.normalize("NFC", "".join(text.replace("\\n", "").split()))


def _recountings(text: str, marks: Sequence[Mark]) -> Iterator[tuple[dict[str, int], list[list[Offsets]]]]:
    """Each other way of counting the text's characters, as their widths, with each mark's fragments under it.

    Tools in a browser count an emoji as two, macOS parts accents from their letters, and Windows and git add
    byte-order marks and change line ends.
    """
    characters = set(text)
    wide = {c: 2 for c in characters if WIDE.match(c)}
    accents = {c: 0 for c in characters if unicodedata.combining(c)}
    last = max(end for mark in marks for _, end in mark.fragments)
    tried: list[dict[str, int]] = [{}]
    for choice in product(({}, wide), ({}, accents), ({}, {"\r": 0}, {"\r": 0, "\n": 2}), ({}, {"\ufeff": 0})):
        widths = {c: width for part in choice for c, width in part.items() if c in characters}
        if widths not in tried:
            tried.append(widths)
            before = list(accumulate((widths.get(c, 1) for c in text), initial=0))
            if last <= before[-1]:
                moved = [
                    [(bisect_right(before, a) - 1, bisect_right(before, b) - 1) for a, b in m.fragments] for m in marks
                ]
                yield widths, moved


def _misfit(text: str, mark: Mark) -> InputError:
    where = "; ".join(f"{start} to {end}" for start, end in mark.fragments[:5])
    hint = "Offsets count characters from 0, and the end is one past the last. Was the text edited afterwards?"
    if _fits(text, replace(mark, quoted=None)):
        message = f"the text from {where} is {brief(_quote(text, mark))}, and the entity says {brief(mark.quoted)}"
    else:
        message = f"the entity from {where} is not a part of the text's {counted(len(text), 'character')}"
    return InputError(message, mark.source, hint)


def tokens_and_spans(record: Record) -> tuple[list[str], list[Span | None]] | None:
    """A record's tokens, and those of each item that has any. None if it is not about a text."""
    items, tokens = record["items"], record.get("tokens")
    spans: list[Span | None] = [(item.get("start"), item.get("end")) for item in items]
    if tokens is None:
        tokens, spans = [item.get("text") for item in items], [(at, at + 1) for at in range(len(items))]
    if not isinstance(tokens, list) or not set(map(type, tokens)) <= {str}:
        return None
    return tokens, [
        s if s and type(s[0]) is type(s[1]) is int and 0 <= s[0] < s[1] <= len(tokens) else None for s in spans
    ]


def add_offsets(record: Record) -> Record:
    """Give each item its `start_char` and `end_char` in the record's `text`, if the tokens spell that."""
    if not isinstance(text := record.get("text"), str) or not (found := tokens_and_spans(record)):
        return record
    if offsets := token_offsets(text, found[0]):
        for item, span in zip(record["items"], found[1], strict=True):
            if span:
                item.setdefault("start_char", offsets[span[0]][0])
                item.setdefault("end_char", offsets[span[1] - 1][1])
    return record
