"""CorefUD: CoNLL-U with mentions in the `Entity=` field of the last column."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from domiknows_lite.data.example import Example, Record
from domiknows_lite.data.options import check_switch
from domiknows_lite.data.parsing.conllu_lines import (
    COLUMNS_KEY,
    EMPTY,
    STANDARD_COLUMNS,
    WordLine,
    declared_columns,
    parse_comment,
    parse_word_line,
)
from domiknows_lite.data.parsing.mentions import DocumentBuilder, Mention, warn_if_no_mentions
from domiknows_lite.util.errors import InputError, Source, counted
from domiknows_lite.util.files import display_name, read_lines

log = logging.getLogger(__name__)

_USUAL_FIELDS = ("eid", "etype", "head", "other")
_KEPT_COLUMNS = ("lemma", "upos", "xpos", "feats", "deprel")
_BRACKET = re.compile(r"\((?P<opens>[^()]+)(?P<at_once>\))?|(?P<closes>[^()]+)\)")
_PIECE = re.compile(r"(.+)\[(\d{1,9})/\d+\]")


def read_corefud(path: Path | str, *, types: bool = False, links: bool = False) -> Iterator[Example]:
    """A document is an example and a mention an item. Of the comments and of MISC, which hold other layers of
    annotation and so give answers away, only the speaker and each mention's chain, type and link are read.
    """
    name = display_name(path)
    check_switch("types", types, Source(name))
    check_switch("links", links, Source(name))
    yield from warn_if_no_mentions(_documents(path, _Reader(Source(name, 1), types, links)), "`Entity=(1)`")


def _documents(path: Path | str, reader: _Reader) -> Iterator[Example]:
    name = display_name(path)
    for number, line in read_lines(path):
        if not (line := line.strip()):
            reader.end_sentence()
        elif not line.startswith("#"):
            reader.read_word(Source(name, number, text=line))
        else:
            key, value = parse_comment(line)
            if key in ("newdoc", "newdoc id"):
                yield from reader.finish()
                reader.builder = DocumentBuilder(value or None, Source(name, number))
            elif key == "global.entity":
                reader.fields = tuple(value.lower().split("-"))
            elif key == COLUMNS_KEY:
                reader.columns = declared_columns(value, Source(name, number, text=line))
            elif key == "speaker":
                reader.speaker = value
    yield from reader.finish()


class _Reader:
    def __init__(self, start: Source, types: bool, links: bool) -> None:
        self._types, self._links = types, links
        self.builder = DocumentBuilder(None, start)
        self.fields: tuple[str, ...] = _USUAL_FIELDS
        self.columns: tuple[str, ...] = STANDARD_COLUMNS
        self.speaker = ""
        self._farthest_head = 0, start

    def read_word(self, here: Source) -> None:
        start = len(self.builder.tokens)
        if not (word := parse_word_line(here, start - self.builder.sentence_start + 1, self.columns)):
            return
        if not word.is_empty_node:
            self.builder.add_word(word.form, self._columns(word, here))
        for entry in word.misc.split("|"):
            key, _, value = entry.partition("=")
            if key.strip().lower() == "entity":
                self._read_brackets(value.strip(), start, here)

    def end_sentence(self) -> None:
        length = len(self.builder.tokens) - self.builder.sentence_start
        if not length:
            return
        head, here = self._farthest_head
        if head > length:
            raise InputError(f"the head `{head}` is not one of the sentence's {counted(length, 'word')}", here)
        self.builder.end_sentence()
        self.speaker, self._farthest_head = "", (0, here)

    def finish(self) -> Iterator[Example]:
        self.end_sentence()
        if self.builder.tokens:
            self.builder.check_closed()
            self.builder.mentions = _joined(self.builder.mentions)
            yield self.builder.example()

    def _columns(self, word: WordLine, here: Source) -> dict[str, str | int]:
        columns: dict[str, str | int] = {name: cell for name in _KEPT_COLUMNS if (cell := getattr(word, name)) != EMPTY}
        if word.head != EMPTY:
            if not re.fullmatch(r"[0-9]{1,9}", word.head) or word.head == word.id:
                raise InputError(f"the head `{word.head}` is not the number of another word, or 0", here)
            head = int(word.head)
            columns["head"] = self.builder.sentence_start + head - 1 if head else -1
            if head > self._farthest_head[0]:
                self._farthest_head = head, here
        if self.speaker:
            columns["speaker"] = self.speaker
        return columns

    def _read_brackets(self, brackets: str, start: int, here: Source) -> None:
        place = 0
        while place < len(brackets):
            if not (match := _BRACKET.match(brackets, place)):
                hint = "`(1-person` opens a mention, `1)` closes it, and `(1-person)` does both."
                raise InputError(f"cannot read `{brackets[place:][:40]}` as the brackets of mentions", here, hint)
            place = match.end()
            chain, *values = (match["opens"] or match["closes"]).split("-", max(len(self.fields) - 1, 1))
            if match["opens"]:
                stated = dict(zip(self.fields[1:], values, strict=False))
                self.builder.open(chain, start, here).fields = self._gold_fields(stated)
            if match["at_once"] or match["closes"]:
                self.builder.close(chain, here)

    def _gold_fields(self, stated: dict[str, str]) -> Record:
        gold: Record = {}
        if self._types:
            # Without a type the mention's labels would claim that it has none.
            kind = stated.get("etype") or stated.get("entity")
            gold["labels"] = [unquote(kind)] if kind else None
        if self._links and "identity" in self.fields:
            gold["gold_link"] = unquote(stated.get("identity", "")) or None
        return gold


def _joined(mentions: list[Mention]) -> list[Mention]:
    """A mention in pieces, `e1[1/2]` and `e1[2/2]`, becomes one span from its first word to its last."""
    whole, begun, later = [], dict[str, Mention](), []
    for mention in mentions:
        if piece := _PIECE.fullmatch(mention.chain):
            mention.chain = piece[1]
            if int(piece[2]) > 1 and mention.chain in begun:
                begun[mention.chain].end = mention.end
                later.append(mention)
                continue
            begun[mention.chain] = mention
        whole.append(mention)
    if later:
        log.warning(f"{later[0].source}: read the words before {counted(len(later), 'later piece')} into the mention")
    return whole
