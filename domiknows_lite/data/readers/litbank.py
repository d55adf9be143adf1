"""LitBank's coreference layer: a `.txt` file of sentences, and an `.ann` file of typed mentions and chains."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

from domiknows_lite.data.example import Example
from domiknows_lite.data.parsing.conll_archives import Lines, archived_documents
from domiknows_lite.data.parsing.mentions import DocumentBuilder, Mention
from domiknows_lite.util.errors import InputError, Source

_NOT_COREFERENCE = ("COP", "APPOS")
_MENTION_FORM = "MENTION, an id, the first word's sentence and number, the last word's, the text, and the type"


def read_litbank(path: Path | str, *, split: str | None = None, fold: int = 0) -> Iterator[Example]:
    """As `read_conll2012` reads the archive, with each mention labelled by its type."""
    for (name, marks), (_, text) in archived_documents(Path(path), (".ann", ".txt"), split, fold):
        builder = DocumentBuilder(Path(name).stem, Source(name, 1))
        sentences = [line.split() for _, line in text]
        for words in sentences:
            for word in words:
                builder.add_word(word, {})
            builder.end_sentence()
        builder.mentions = _mentions(name, marks, list(accumulate(map(len, sentences), initial=0)))
        yield builder.example()


def _mentions(name: str, lines: Lines, sentence_starts: list[int]) -> list[Mention]:
    mentions, chains = dict[str, Mention](), list[tuple[str, str, Source]]()
    for number, line in lines:
        here, (kind, *cells) = Source(name, number, text=line), line.strip().split("\t")
        if (kind := kind.upper()) == "MENTION":
            if len(cells) < 7 or not all(cell.isdecimal() and len(cell) < 10 for cell in cells[1:5]):
                raise InputError("cannot read this mention", here, f"Its cells, between tabs, are {_MENTION_FORM}.")
            start, last = (_word(int(cells[at]), int(cells[at + 1]), sentence_starts, here) for at in (1, 3))
            if cells[0] in mentions:
                raise InputError(f"two mentions have the id `{cells[0]}`", here)
            mentions[cells[0]] = Mention(f"\t{cells[0]}", start, here, last + 1, {"labels": [cells[6]]})
        elif kind == "COREF" and len(cells) == 2:
            chains.append((cells[0], cells[1], here))
        elif kind and kind not in _NOT_COREFERENCE:
            raise InputError("this is not a line of LitBank", here, "A line is a MENTION, COREF, COP or APPOS.")
    for mention, chain, here in chains:
        if mention not in mentions:
            raise InputError(f"there is no mention `{mention}`", here)
        mentions[mention].chain = chain
    return list(mentions.values())


def _word(sentence: int, number: int, starts: list[int], here: Source) -> int:
    if sentence >= len(starts) - 1 or starts[sentence] + number >= starts[sentence + 1]:
        raise InputError(f"the text has no word {number} in sentence {sentence}", here, "Both count from 0.")
    return starts[sentence] + number
