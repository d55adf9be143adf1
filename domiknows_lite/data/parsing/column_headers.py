"""Headers that say what a file's columns hold: a table's with a column of sentences, and that of CoNLL-U Plus."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import takewhile

from domiknows_lite.data.parsing.conllu_lines import COLUMNS_KEY, STANDARD_COLUMNS, parse_comment

Lines = Iterable[tuple[int, str]]

_SENTENCE = re.compile(r"sent(?:ence)?[ _]?(?:#|id|idx|no|num|number)?")
_WORD = re.compile(r"(?:word|token)s?")
_NO_WORD = re.compile(r"\d+[-.]\d+")
_LONGEST_ROW = 10_000


def with_tabs(line: str, separator: str) -> str:
    return "\t".join(next(csv.reader([line], delimiter=separator), ())) if len(line) < _LONGEST_ROW else line


@dataclass(frozen=True)
class SentenceHeader:
    """As in `Sentence #,Word,POS,Tag`. Columns count from 1."""

    separator: str
    sentence: int
    word: int

    def below(self, lines: Lines) -> Iterator[tuple[int, str]]:
        """The tabbed lines below the header, each with its sentence, and with a blank one where that changes."""
        current = None
        for number, line in lines:
            cells = line.split("\t")
            if not line.strip():
                yield number, line
            elif current is None:
                current = "_"
            elif len(cells) < self.sentence:
                yield number, line
            else:
                if (name := cells[self.sentence - 1].strip()) not in ("", current):
                    current = name
                    yield number, ""
                cells[self.sentence - 1] = current
                yield number, "\t".join(cells)


def sentence_header(line: str) -> SentenceHeader | None:
    for separator in "\t,;":
        names = [name.strip().lower() for name in with_tabs(line, separator).split("\t")]
        sentence, word = (
            next((at for at, name in enumerate(names, 1) if shape.fullmatch(name)), 0) for shape in (_SENTENCE, _WORD)
        )
        if 0 < sentence < word:
            return SentenceHeader(separator, sentence, word)
    return None


@dataclass(frozen=True)
class PlusHeader:
    """`# global.columns = ID FORM NE MISC`."""

    names: list[str]

    @property
    def word(self) -> int:
        return self.names.index("form") + 1

    @property
    def tag(self) -> int:
        """The last column, or if that is MISC, the first that the file adds."""
        added = (at for at, name in enumerate(self.names, 1) if name not in STANDARD_COLUMNS)
        return next(added, -1) if self.names[-1] == "misc" else -1

    def below(self, lines: Lines) -> Iterator[tuple[int, str]]:
        """Without multiword ranges and empty nodes, and with `O` for an added column's `*`."""
        for number, line in lines:
            cells = line.split("\t")
            if len(cells) != len(self.names):
                yield number, line
            elif not (self.names[0] == "id" and _NO_WORD.fullmatch(cells[0])):
                named = zip(self.names, cells, strict=True)
                yield number, "\t".join("O" if c == "*" and name not in STANDARD_COLUMNS else c for name, c in named)


def plus_header(lines: Iterable[str]) -> PlusHeader | None:
    for key, value in map(parse_comment, takewhile(lambda line: line.startswith("#"), lines)):
        if key == COLUMNS_KEY and "form" in (names := value.lower().split()):
            return PlusHeader(names)
    return None
