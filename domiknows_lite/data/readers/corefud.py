"""CorefUD: CoNLL-U with mentions in the `Entity=` field of the last column."""

from __future__ import annotations

import logging
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from domiknows_lite.data.example import Example, Record
from domiknows_lite.data.options import check_switch
from domiknows_lite.data.parsing.mentions import DocumentBuilder, Mention, expecting_mentions
from domiknows_lite.data.readers.conllu import COLUMNS
from domiknows_lite.util.errors import InputError, Source, counted
from domiknows_lite.util.files import display_name, read_lines

log = logging.getLogger(__name__)

_USUAL_FIELDS = ("eid", "etype", "head", "other")
_KEPT_COLUMNS = {"lemma": 2, "upos": 3, "xpos": 4, "feats": 5, "deprel": 7}
_BRACKET = re.compile(r"\((?P<opens>[^()]+)(?P<at_once>\))?|(?P<closes>[^()]+)\)")
_PIECE = re.compile(r"(.+)\[(\d{1,9})/\d+\]")
_RANGE, _EMPTY_NODE = re.compile(r"\d+-\d+"), re.compile(r"\d+\.\d+")
_EMPTY = "_"


def read_corefud(path: Path | str, *, types: bool = False, links: bool = False) -> Iterator[Example]:
    """A document is an example and a mention an item. Of the comments and of MISC, which hold other layers of
    annotation and so give answers away, only the speaker and each mention's chain, type and link are read.
    """
    name = display_name(path)
    check_switch("types", types, Source(name))
    check_switch("links", links, Source(name))
    yield from expecting_mentions(_documents(path, _Reader(Source(name, 1), types, links)), "`Entity=(1)`")


def _documents(path: Path | str, reader: _Reader) -> Iterator[Example]:
    name = display_name(path)
    for number, line in read_lines(path):
        if not (line := line.strip()):
            reader.end_sentence()
        elif not line.startswith("#"):
            reader.read_word(Source(name, number, text=line))
        else:
            key, _, value = (piece.strip() for piece in line[1:].partition("="))
            if key.lower() in ("newdoc", "newdoc id"):
                yield from reader.finish()
                reader.document = DocumentBuilder(value or None, Source(name, number))
            elif key.lower() == "global.entity":
                reader.fields = tuple(value.lower().split("-"))
            elif key.lower() == "speaker":
                reader.speaker = value
    yield from reader.finish()


class _Reader:
    def __init__(self, start: Source, types: bool, links: bool) -> None:
        self._types, self._links = types, links
        self.document = DocumentBuilder(None, start)
        self.fields: tuple[str, ...] = _USUAL_FIELDS
        self.speaker = ""
        self._farthest_head = 0, start

    def read_word(self, here: Source) -> None:
        cells, document = _cells(here), self.document
        if _RANGE.fullmatch(cells[0]):
            return
        start = len(document.tokens)
        if not _EMPTY_NODE.fullmatch(cells[0]):
            if cells[0] != str(expected := start - document.sentence_start + 1):
                hint = "Put a blank line between sentences." if cells[0] == "1" else ""
                raise InputError(f"expected word {expected}, not `{cells[0]}`", here, hint)
            document.add_word(cells[1], self._columns(cells, here))
        for note in cells[9].split("|"):
            key, _, value = note.partition("=")
            if key.strip().lower() == "entity":
                self._read_brackets(value.strip(), start, here)

    def end_sentence(self) -> None:
        length = len(self.document.tokens) - self.document.sentence_start
        if not length:
            return
        head, here = self._farthest_head
        if head > length:
            raise InputError(f"the head `{head}` is not one of the sentence's {counted(length, 'word')}", here)
        self.document.end_sentence()
        self.speaker, self._farthest_head = "", (0, here)

    def finish(self) -> Iterator[Example]:
        self.end_sentence()
        if self.document.tokens:
            self.document.check_closed()
            self.document.mentions = _joined(self.document.mentions)
            yield self.document.example()

    def _columns(self, cells: list[str], here: Source) -> dict[str, str | int]:
        columns: dict[str, str | int] = {
            name: sys.intern(cells[place]) for name, place in _KEPT_COLUMNS.items() if cells[place] != _EMPTY
        }
        if cells[6] != _EMPTY:
            if not re.fullmatch(r"[0-9]{1,9}", cells[6]) or cells[6] == cells[0]:
                raise InputError(f"the head `{cells[6]}` is not the number of another word, or 0", here)
            head = int(cells[6])
            columns["head"] = self.document.sentence_start + head - 1 if head else -1
            if head > self._farthest_head[0]:
                self._farthest_head = head, here
        if self.speaker:
            columns["speaker"] = self.speaker
        return columns

    def _read_brackets(self, brackets: str, start: int, here: Source) -> None:
        place = 0
        while place < len(brackets):
            if not (found := _BRACKET.match(brackets, place)):
                hint = "`(1-person` opens a mention, `1)` closes it, and `(1-person)` does both."
                raise InputError(f"cannot read `{brackets[place:][:40]}` as the brackets of mentions", here, hint)
            place = found.end()
            chain, *values = (found["opens"] or found["closes"]).split("-", max(len(self.fields) - 1, 1))
            if found["opens"]:
                told = dict(zip(self.fields[1:], values, strict=False))
                self.document.open(chain, start, here).fields = self._answers(told)
            if found["at_once"] or found["closes"]:
                self.document.close(chain, here)

    def _answers(self, told: dict[str, str]) -> Record:
        answers: Record = {}
        if self._types:
            # Without a type the mention's labels would claim that it has none.
            kind = told.get("etype") or told.get("entity")
            answers["labels"] = [unquote(kind)] if kind else None
        if self._links and "identity" in self.fields:
            answers["gold_link"] = unquote(told.get("identity", "")) or None
        return answers


def _cells(here: Source) -> list[str]:
    cells = [cell.strip() for cell in here.text.split("\t")]
    if len(cells) != COLUMNS and len(here.text.split()) == COLUMNS and all(cells):
        return here.text.split()  # an editor has turned tabs into spaces
    if len(cells) != COLUMNS:
        raise InputError(f"a word has {COLUMNS} columns parted by tabs, and this line has {len(cells)}", here)
    return [cell or _EMPTY for cell in cells]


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
