"""Why each page is offered to a mention, and what the rest of the document says of it, as numbers."""

from __future__ import annotations

from collections import Counter, defaultdict
from math import log1p

from domiknows_lite.methods.coreference.pages.aliases import Entry, key_of, title_key

REASONS = 17


def reasons_for(texts: list[str], offers: list[list[Entry]]) -> list[tuple[float, ...]]:
    """A row for each offer to each of a document's mentions."""
    keys, uses, nearest = list(map(key_of, texts)), Counter[str](), defaultdict[str, float](float)
    for entry in (entry for entries in offers for entry in entries):
        uses[entry.title] += 1
        nearest[entry.title] = max(nearest[entry.title], entry.similarity)
    names, words = set(keys), {word for key in keys for word in key.split()}
    # "Byron" is seldom the title where the text also has "Lord Byron".
    longer = [key.split() for key, text in zip(keys, texts, strict=True) if text.istitle() and " " in key]
    parts = {" ".join(part) for name in longer for part in (name[1:], name[:-1], name[-1:], name[:1])}
    rows: list[tuple[float, ...]] = []
    for key, entries in zip(keys, offers, strict=True):
        best = max((entry.similarity for entry in entries), default=0)
        for entry in entries:
            name, spelling = title_key(entry.title), entry.title.split("_")
            of_alias = log1p(entry.weight), entry.share, -1 if entry.link_rate is None else entry.link_rate
            of_title = 2 * entry.similarity, 4 * (best - entry.similarity) * bool(entry.similarity), 2 * best
            of_words = entry.is_own, key == name, set(key.split()) <= set(name.split()), key in parts
            of_text = log1p(uses[entry.title]), 2 * nearest[entry.title], name in names, words.issuperset(name.split())
            of_shape = log1p(len(spelling)), sum(word[:1].isupper() for word in spelling) / len(spelling)
            rows.append((*of_alias, *of_title, *of_words, *of_text, *of_shape, any(e.weight for e in entries)))
    return rows
