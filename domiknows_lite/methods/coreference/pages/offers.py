"""Candidate generation: the pages that are offered to each mention, from aliases, similar titles and its own words."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import filterfalse
from pathlib import Path
from unicodedata import combining, normalize

from domiknows_lite.learning.base import Setup
from domiknows_lite.methods.coreference.pages import aliases
from domiknows_lite.methods.coreference.pages.alias_file import read_aliases
from domiknows_lite.methods.coreference.pages.aliases import Counts, Entry
from domiknows_lite.methods.coreference.pages.title_file import read_titles
from domiknows_lite.methods.coreference.pages.titles import TitleIndex
from domiknows_lite.util.errors import InputError

_LONGEST_NAME = 12
_AROUND_A_NAME = re.compile(r"^[Tt]he | ['’]s?$")
_TOKENISERS_SPACE = re.compile(r" (?=[,:!?)]|['’]s\b|-)|(?<=[-(]) ")
_HELD_OUT_TITLES = 3
"""So many more are looked up, since some may be left out as the training document's own."""


class PageOffers:
    def __init__(
        self, setup: Setup, file: str | None, most: int, titles: str | None, similar: int | None, guess: bool
    ) -> None:
        rows = read_aliases(_located(setup, file, "An alias table")) if file else None
        self.table = aliases.AliasTable(setup.from_data(aliases.count_documents), rows)
        self._listed = frozenset(read_titles(_located(setup, titles, "A list of titles")) if titles else ())
        self._most, self._guess = most, guess
        self._similar = most * bool(titles) if similar is None else similar
        self.by_title = bool(self._similar or guess)

    @cached_property
    def _index(self) -> TitleIndex:
        return TitleIndex(self._listed | self.table.titles)

    @cached_property
    def _by_letters(self) -> dict[str, str]:
        return {_letters(title): title for title in sorted(self._listed)}

    def of(self, texts: Sequence[str], held_out: dict[str, Counts]) -> list[list[Entry]]:
        """`held_out` holds the counts of a training document, which is offered only what the others say."""
        offers = {text: {e.title: e for e in self.table.entries(text, held_out)[: self._most]} for text in texts}
        names = [text for text in offers if aliases.may_be_a_name(text) and text.count(" ") < _LONGEST_NAME]
        if self._similar:
            nearest = self._index.nearest(list(map(aliases.key_of, names)), self._similar + _HELD_OUT_TITLES)
            for text, titles in zip(names, nearest, strict=True):
                known = [pair for pair in titles if pair[0] in self._listed or self.table.knows(pair[0], held_out)]
                for title, similarity in known[: self._similar]:
                    offers[text][title] = offers[text].get(title, Entry(title))._replace(similarity=similarity)
        for text in names if self._guess else ():
            if own := own_title(text):
                own = own if own in self._listed else self._by_letters.get(_letters(own), own)
                offers[text][own] = offers[text].get(own, Entry(own))._replace(is_own=True)
        return [list(offers[text].values()) for text in texts]


def own_title(text: str) -> str | None:
    """The title that a page named by these words would have. None unless they start like a name."""
    name = _TOKENISERS_SPACE.sub("", _AROUND_A_NAME.sub("", text))
    return aliases.spelled(name) if name[:1].isupper() or name[:1].isdigit() else None


def _letters(title: str) -> str:
    """Without accents or case."""
    return "".join(filterfalse(combining, normalize("NFKD", title))).casefold()


def _located(setup: Setup, name: str, what: str) -> Path:
    if not (path := setup.locate(name)):
        raise InputError(f"there is no file `{name}`", hint=f"{what} is looked up beside the program.")
    return path
