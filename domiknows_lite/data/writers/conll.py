"""Documents in CoNLL columns."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import count

from domiknows_lite.data.documents import Document
from domiknows_lite.data.parsing.chunk_tags import NO_TAG
from domiknows_lite.data.parsing.conllu_lines import COLUMNS_KEY
from domiknows_lite.data.readers.conll import DOCUMENT_START
from domiknows_lite.data.writers.answers import tags_of

_COLUMN = re.compile(r"column([1-9]\d{0,2})")


def conll_lines(documents: Iterable[Document]) -> Iterator[bytes]:
    """The words and the tags go to the columns that the program reads them from, and other columns stay in theirs."""
    last = None
    for place, document in enumerate(documents):
        columns = {int(match[1]): cells for key, cells in document.columns.items() if (match := _COLUMN.fullmatch(key))}
        wanted = [
            at if type(at := document.style.get(key)) is int else usual for key, usual in (("word", 1), ("tag", -1))
        ]
        if wanted[0] == 1 and 1 in columns:  # the reader found that the first column numbers the tokens
            wanted[0] = 2
        names = document.style.get("names") or ()
        for width in count(max(2, len(names), *columns, *map(abs, wanted))):
            word, tag = (at if at > 0 else width + 1 + at for at in wanted)
            if word != tag and not any(at < 0 and width + 1 + at in columns for at in wanted):
                break
        blank = [NO_TAG] * len(document.tokens)
        columns |= {word: document.tokens, tag: tags_of(document) or blank}
        rows = zip(*(columns.get(at, blank) for at in range(1, width + 1)), strict=True)
        empty = [" " if at == word else NO_TAG for at in range(1, width + 1)]
        lines = ["\t".join(" ".join(str(cell).split()) or empty[at] for at, cell in enumerate(row)) for row in rows]
        if (number := document.fields.get("document")) not in (None, last):
            lines, last = [DOCUMENT_START, "", *lines], number
        if names and not place:
            lines.insert(0, f"# {COLUMNS_KEY} = {' '.join(names).upper()}")
        yield "\n".join([*lines, "", ""]).encode(errors="replace")
