"""Links each mention to one page, or to none."""

from __future__ import annotations

import copy
from dataclasses import dataclass

import numpy as np
from torch import nn

from domiknows_lite.data.example import Example
from domiknows_lite.learning.base import CandidateContext, Setup, Task
from domiknows_lite.methods.coreference.entities.learners import templates
from domiknows_lite.methods.coreference.entities.learners.antecedents import CONTEXT_BITS, mention_columns
from domiknows_lite.methods.coreference.entities.learners.base import (
    LABEL_WEIGHT,
    FeaturizedDocument,
    TaskLearner,
    Weights,
    copies,
)
from domiknows_lite.methods.coreference.entities.learners.mention_types import PAGE_BITS
from domiknows_lite.methods.coreference.features.document import codes
from domiknows_lite.methods.coreference.features.mentions import Columns, bucket
from domiknows_lite.methods.coreference.features.pairs import hashed
from domiknows_lite.methods.coreference.margins import margins_by_row
from domiknows_lite.methods.coreference.pages import aliases
from domiknows_lite.methods.coreference.pages.offers import PageOffers
from domiknows_lite.methods.coreference.pages.records import has_gold_links, page_concept, pages_of, with_pages

BITS = 16
MAX_PAGES, MAX_LINK_CANDIDATES = 2_000, 2_000_000
"""Of one document. The second counts mentions times pages."""
_OF_MENTIONS = ("sort", "form", "role", "depth", "head_shape", "head_tag", "before")


@dataclass(frozen=True)
class LinkFeatures:
    """Link 0 is none, and link p is the item at `places[p - 1]`."""

    places: np.ndarray
    has_gold: bool
    """Whether the document is annotated with gold links."""
    offered: np.ndarray
    """By mention and link: whether the mention's own words are an alias of the page."""
    indicators: np.ndarray
    page_indicators: np.ndarray


class Links(TaskLearner):
    """Any mention may link to a page that the table offers to some mention of its document, as a pronoun must."""

    def __init__(
        self,
        setup: Setup,
        task: Task,
        file: str | None,
        most: int,
        titles: str | None,
        similar: int | None,
        guess: bool,
    ) -> None:
        super().__init__()
        (self.relation,), self._offers = task.concepts, PageOffers(setup, file, most, titles, similar, guess)
        self.page = page_concept(setup.schema, self.relation)
        self._templates = templates.LINK + templates.LINK_BY_TITLE * self._offers.by_title
        self.weights, self.along = Weights(2**BITS, rate_factor=LABEL_WEIGHT), copies(2**CONTEXT_BITS, 3)
        self.between_tasks = nn.ModuleList(self.along)

    def extend(self, example: Example, training: bool) -> Example:
        document, held_out = (
            copy.copy(FeaturizedDocument.of(example)),
            aliases.count_documents([example] if training else []),
        )
        texts = aliases.mention_texts(example)
        entries, has_gold = self._offers.of(texts, held_out), has_gold_links(document)
        offered = (entry.title for offers in entries for entry in offers)
        Example.__init__(document, with_pages(document, offered, self.page, self.relation, has_gold), example.source)
        pages = pages_of(document)
        if len(pages) > (limit := min(MAX_PAGES, MAX_LINK_CANDIDATES // max(len(texts), 1))):
            message = f"the document has {len(pages):,} pages, and with {len(texts):,} mentions the limit is {limit:,}"
            raise example.error(message, "Split the document, or lower the alias table's `most`.")
        titles = ["", *pages]
        columns = _link_columns(document, texts, titles, entries)
        about_pages = {
            name: column[:1].ravel() for name, column in columns.items() if name in ("linked", "page_is_title")
        }
        about_pages["usual_type"] = codes(self._offers.table.usual_type(title, held_out) for title in titles)
        about_pages["last_word"] = codes(aliases.key_of(title).rpartition(" ")[2] for title in titles)
        shape = len(texts), len(titles)
        flat = {name: np.broadcast_to(column, shape).ravel() for name, column in columns.items()}
        features = LinkFeatures(
            np.array(list(pages.values()), np.intp),
            has_gold,
            columns["offered"] > 0,
            hashed(flat, self._templates, BITS).reshape(*shape, len(self._templates)),
            hashed(about_pages, templates.PAGE, PAGE_BITS) * (np.arange(len(titles)) > 0)[:, None].astype(np.int32),
        )
        document.features = document.features | {self: features}
        return document

    def candidates(self, offer: CandidateContext) -> np.ndarray:
        return self._pairs(FeaturizedDocument.of(offer.example))

    def _pairs(self, document: FeaturizedDocument) -> np.ndarray:
        return document.with_each(document.features[self].places)

    def local_logits(self, document: FeaturizedDocument) -> tuple[np.ndarray, np.ndarray]:
        scores = self.weights.sums(document.features[self].indicators)[:, :, 0]
        return self._pairs(document), margins_by_row(scores)[:, 1:].reshape(-1, 1)


def _link_columns(
    document: FeaturizedDocument, texts: list[str], titles: list[str], entries: list[list[aliases.Entry]]
) -> Columns:
    """The columns that the link templates name. Each broadcasts to the shape (mentions, links)."""
    number_of, numbers = {title: number for number, title in enumerate(titles)}, np.arange(len(texts))[:, None]
    offered, share, link_rate, documents, similarity, is_own = np.zeros((6, len(texts), len(titles)), np.int64)
    for mention, offers in enumerate(entries):
        for rank, entry in enumerate(offers):
            at = mention, number_of[entry.title]
            offered[at], share[at], documents[at] = (
                1 + min(rank, 2),
                1 + int(3 * entry.share),
                bucket(np.array(entry.weight)),
            )
            similarity[at], is_own[at] = round(7 * entry.similarity), entry.is_own
            link_rate[at] = 1 if entry.link_rate is None else 2 + int(4 * entry.link_rate)
    keys, names = list(map(aliases.key_of, texts)), list(map(aliases.title_key, titles))
    is_title = codes(keys)[:, None] == codes(names)
    holding: dict[str, list[int]] = {}
    for number, name in enumerate(names):
        for word in set(name.split()):
            holding.setdefault(word, []).append(number)
    title_words = np.zeros_like(offered)
    for mention, (key, head) in enumerate(zip(keys, document.mentions.head, strict=True)):
        for word in key.split():
            title_words[mention, holding.get(word, [])] = 1
        title_words[mention, holding.get(document.mentions.document.lower[head], [])] = 2
    latest = np.maximum.accumulate(np.where(offered > 0, numbers, -1), axis=0)
    heads = np.unique(document.mentions.words["head_lemma"], return_inverse=True)[1]
    head_offered = np.zeros_like(offered)
    np.maximum.at(head_offered, heads, offered > 0)
    of_pages = {"page_share": share, "page_rate": link_rate, "page_is_title": is_title}
    of_pages |= {"page_similarity": similarity, "page_is_own": is_own}
    return {
        **{
            name: column[:, None] for name, column in mention_columns(document.mentions).items() if name in _OF_MENTIONS
        },
        **{name: column.max(axis=0, keepdims=True, initial=0) for name, column in of_pages.items()},
        "page_offers": bucket((offered > 0).sum(axis=0, keepdims=True)),
        "linked": np.arange(len(titles))[None] > 0,
        "offered": offered,
        "any_offered": offered.any(axis=1, keepdims=True),
        "share": share,
        "link_rate": link_rate,
        "documents": documents,
        "is_title": is_title,
        "similarity": similarity,
        "is_own": is_own,
        "is_known": ((documents > 0) | (similarity > 0)).any(axis=0, keepdims=True),
        "title_shape": codes(map(_shape_of_title, titles))[None],
        "title_words": title_words,
        "since_offered": np.where(latest < 0, 0, 1 + bucket(numbers - latest)),
        "head_offered": head_offered[heads],
    }


def _shape_of_title(title: str) -> str:
    """The case of its first four words."""
    return "".join("A" if word[:1].isupper() else "9" if word[:1].isdigit() else "a" for word in title.split("_")[:4])
