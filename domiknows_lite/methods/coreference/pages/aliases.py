"""Which pages a mention's words may name."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple
from unicodedata import normalize

from domiknows_lite.data.example import Example, brief, describe
from domiknows_lite.methods.coreference.chains.members import span_places
from domiknows_lite.methods.coreference.features import lexicon

GOLD_FIELD = "gold_link"
_WORD, _ASIDE = re.compile(r"[^\W_]+"), re.compile(r"_\(.*\)$")
_POSSESSIVE = re.compile(r"\s?['’]s?$")

Counts = dict[str, dict[str, int]]


class Entry(NamedTuple):
    """A page that a mention's words may name. `weight` is how often they did."""

    title: str
    weight: int = 0
    share: float = 0
    """Of the alias's uses as a link."""
    link_rate: float | None = None
    """The share of the documents with this alias that link it here. None for a table that does not tell."""
    similarity: float = 0
    """Of the title to the mention, if it is one of the nearest."""
    is_own: bool = False
    """Whether the title is the mention's own words."""


def key_of(text: str) -> str:
    """The text in normal form, without case, punctuation, a leading "the" or a trailing possessive."""
    words = _WORD.findall(_POSSESSIVE.sub("", normalize("NFKC", text)).casefold())
    return " ".join(words[1:] if len(words) > 1 and words[0] == "the" else words)


def may_be_a_name(text: str) -> bool:
    """Pronouns may not, unless they are in capitals, like `US`."""
    key = key_of(text)
    return bool(key) and (key not in lexicon.PRONOUNS or (text.isupper() and len(text) > 1))


def spelled(title: str) -> str:
    """The title as Wikipedia's addresses spell it, so that titles from two sources match."""
    return title.replace(" ", "_")


def title_key(title: str) -> str:
    return key_of(_ASIDE.sub("", title))


def gold_title(example: Example, item: dict[str, Any]) -> str | None:
    title = item.get(GOLD_FIELD)
    if title is not None and not isinstance(title, str):
        raise example.error(f"`{GOLD_FIELD}` of {describe(item)} must be a page's title, or null, not {brief(title)}")
    return spelled(title) if title else None


def mention_texts(example: Example) -> list[str]:
    items = (example.items[place] for place in span_places(example))
    return [" ".join(example.record["tokens"][item["start"] : item["end"]]) for item in items]


def count_documents(examples: Sequence[Example]) -> dict[str, Counts]:
    """In how many documents each alias names each page, is a mention at all, and each page has each type."""
    counts: dict[str, Any] = {name: defaultdict(Counter) for name in ("titles", "uses", "types")}
    for example in examples:
        facts, items = set(), [example.items[place] for place in span_places(example)]
        if not any(GOLD_FIELD in item for item in items):
            continue
        for item, text in zip(items, mention_texts(example), strict=True):
            if item.get("labels") is None:
                continue
            facts.add(("uses", key_of(text), ""))
            if title := gold_title(example, item):
                facts |= {("titles", key, title) for key in _aliases(text, title)}
                facts |= {("uses", title_key(title), ""), *(("types", title, str(label)) for label in item["labels"])}
        for name, key, value in sorted(facts):
            counts[name][key][value] += 1
    return counts


def _aliases(text: str, title: str) -> list[str]:
    """Words such as "he" or "the city" name a page only in their own document."""
    key, title_alias = key_of(text), title_key(title)
    is_name = text[1:] != text[1:].lower() or text.istitle() or not set(key.split()).isdisjoint(title_alias.split())
    return [
        alias
        for alias in (title_alias, key * is_name)
        if alias and (alias not in lexicon.PRONOUNS or (text.isupper() and text != "I"))
    ]


class AliasTable:
    """Looks up the pages that a text may name, in the `counts` of the training data or the `rows` of a user's file."""

    def __init__(self, counts: dict[str, Counts], rows: Iterable[tuple[str, str, int]] | None) -> None:
        self._counts, self._given = counts, None
        if rows is not None:
            self._given = defaultdict[str, Counter[str]](Counter)
            for alias, title, count in rows:
                self._given[key_of(alias)][spelled(title)] += count
        self.titles = {title for titles in (self._given or counts["titles"]).values() for title in titles}

    def knows(self, title: str, without: dict[str, Counts]) -> bool:
        """Whether one of its `titles` is there without those counts."""
        return self._given is not None or title in self._less("titles", title_key(title), without)

    def entries(self, text: str, without: dict[str, Counts]) -> list[Entry]:
        """The pages for a text, likeliest first. `without` holds counts to leave out: those of the document in
        training.
        """
        if not may_be_a_name(text):
            return []
        key = key_of(text)
        titles = self._less("titles", key, without) if self._given is None else self._given.get(key, Counter())
        uses = self._less("uses", key, without).total() if self._given is None else 0
        ranked = sorted(titles.items(), key=lambda entry: (-entry[1], entry[0]))
        return [Entry(title, count, count / titles.total(), count / uses if uses else None) for title, count in ranked]

    def usual_type(self, title: str, without: dict[str, Counts]) -> str:
        types = self._less("types", title, without)
        return max(sorted(types), key=types.__getitem__, default="")

    def _less(self, name: str, key: str, without: dict[str, Counts]) -> Counter[str]:
        return Counter(self._counts[name].get(key)) - Counter(without[name].get(key))
