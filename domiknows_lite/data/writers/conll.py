"""Documents in CoNLL columns."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import count

from domiknows_lite.data.documents import Document
from domiknows_lite.data.parsing.chunk_tags import NO_TAG
from domiknows_lite.data.readers.conll import DOCUMENT_START
from domiknows_lite.data.writers.answers import tags_of

_COLUMN = re.compile(r"column([1-9]\d{0,2})")


def conll_lines(documents: Iterable[Document]) -> Iterator[bytes]:
    """The words and the tags go to the columns that the program reads them from, and other columns stay in theirs."""
    last = None
    for document in documents:
        columns = {int(match[1]): cells for key, cells in document.columns.items() if (match := _COLUMN.fullmatch(key))}
        wanted = [
            at if type(at := document.style.get(key)) is int else usual for key, usual in (("word", 1), ("tag", -1))
        ]
        if wanted[0] == 1 and 1 in columns:  # the reader found that the first column numbers the tokens
            wanted[0] = 2
        for width in count(max(2, *columns, *map(abs, wanted))):
            word, tag = (at if at > 0 else width + 1 + at for at in wanted)
            if word != tag and not any(at < 0 and width + 1 + at in columns for at in wanted):
                break
        blank = [NO_TAG] * len(document.tokens)
        columns |= {word: document.tokens, tag: tags_of(document) or blank}
        rows = zip(*(columns.get(at, blank) for at in range(1, width + 1)), strict=True)
        lines = ["\t".join(" ".join(str(cell).split()) or NO_TAG for cell in row) for row in rows]
        if (number := document.fields.get("document")) not in (None, last):
            lines, last = [DOCUMENT_START, "", *lines], number
        yield "\n".join([*lines, "", ""]).encode(errors="replace")
