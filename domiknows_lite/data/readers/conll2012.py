"""The columns of the CoNLL-2012 shared task, whose last holds the brackets of mentions."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from domiknows_lite.data.example import Example
from domiknows_lite.data.parsing.conll_archives import archived_documents, check_split
from domiknows_lite.data.parsing.mentions import DocumentBuilder, warn_if_no_mentions
from domiknows_lite.util.archives import is_archive
from domiknows_lite.util.errors import InputError, Source
from domiknows_lite.util.files import display_name, read_lines

PART = re.compile(r"(.*)#([0-9]{1,9})")
"""The id of any part of a document but its first."""

_BEGIN = re.compile(r"#\s*begin\s+document\s*(.*)", re.IGNORECASE)
_END = re.compile(r"#\s*end\s+document", re.IGNORECASE)
_NAME = re.compile(r"\((.*)\);?(?:\s*part\s+([0-9]{1,9}))?", re.IGNORECASE)
_BRACKET = re.compile(r"(\()?([0-9]+)(\))?\|?")
_NOTHING = ("", "-", "_")
_WORD, _TAG, _SPEAKER, _FULL_WIDTH = 3, 4, 9, 11


def read_conll2012(path: Path | str, *, split: str | None = None, fold: int = 0) -> Iterator[Example]:
    """A part of a document is an example and a mention an item. In a tar archive, `split` and `fold` choose the files
    that its list `FOLD/SPLIT.ids` names.
    """
    name = display_name(path)
    check_split(split, fold, Source(name))
    if not is_archive(path):
        yield from warn_if_no_mentions(_documents(name, read_lines(path)), "`(1)`")
        return
    for ((member, lines),) in archived_documents(Path(path), ("conll",), split, fold):
        yield from _documents(member, lines)


def _documents(name: str, lines: Iterable[tuple[int, str]]) -> Iterator[Example]:
    builder = DocumentBuilder(None, Source(name, 1))
    for number, line in lines:
        text = line.strip()
        begin = _BEGIN.match(text)
        if begin or _END.match(text):
            if builder.tokens:
                yield builder.example()
            builder = DocumentBuilder(_id(begin[1]) if begin else None, Source(name, number))
        elif not text:
            builder.end_sentence()
        elif not text.startswith("#") or _is_hash_word(line):
            _read_word(builder, Source(name, number, text=line))
    if builder.tokens:
        yield builder.example()


def _id(heading: str) -> str | None:
    if not (match := _NAME.fullmatch(heading)):
        return heading or None
    return f"{match[1]}#{int(match[2])}" if int(match[2] or 0) else match[1]


def _is_hash_word(line: str) -> bool:
    """Where the word comes first, one such as `#1` is no comment."""
    return line.strip().count("\t") == 1 and len(line.split()) == 2


def _read_word(builder: DocumentBuilder, here: Source) -> None:
    text = here.text.strip()
    cells = [cell.strip() for cell in text.split("\t")] if "\t" in text else text.split()
    numbered = len(cells) > _WORD and cells[1].isdigit() and cells[2].isdigit()
    if not numbered and len(cells) > 2:
        hint = "The columns are the document, its part, the word's number, the word, any others, and the brackets."
        raise InputError("this is not a line of CoNLL-2012", here, hint)
    word = _WORD if numbered else 0
    wanted = {"xpos": _TAG, "speaker": _SPEAKER} if len(cells) >= _FULL_WIDTH else {}
    builder.add_word(cells[word], {name: cells[at] for name, at in wanted.items() if cells[at] not in _NOTHING})
    # An empty last column has been stripped, which may leave the word, or another column, last.
    if len(cells) > word + 1 and cells[-1] not in _NOTHING and "*" not in cells[-1]:
        _read_brackets(builder, cells[-1], here)


def _read_brackets(builder: DocumentBuilder, brackets: str, here: Source) -> None:
    place = 0
    while place < len(brackets):
        match = _BRACKET.match(brackets, place)
        if not match or not (match[1] or match[3]):
            hint = "`(1` opens a mention, `1)` closes it, `(1)` does both, and `-` is none."
            raise InputError(f"cannot read `{brackets[:40]}` as the brackets of mentions", here, hint)
        place, chain = match.end(), match[2].lstrip("0") or "0"
        if match[1]:
            builder.open(chain, len(builder.tokens) - 1, here)
        if match[3]:
            builder.close(chain, here)
