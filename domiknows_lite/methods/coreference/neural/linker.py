"""Scores the pages that are offered to a mention, from its vector and the reasons for each offer."""

from __future__ import annotations

from dataclasses import dataclass
from math import log
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor, nn

from domiknows_lite.data.example import Example, Record
from domiknows_lite.grounding.tuples import shared_rows
from domiknows_lite.learning.base import Batch, CandidateContext, Encoder, Learner, Setup, Task
from domiknows_lite.learning.dropout import Dropout
from domiknows_lite.learning.found_spans import FoundSpans, as_listed, without_unused
from domiknows_lite.learning.metrics.measure import Measure
from domiknows_lite.methods.coreference.chains.members import span_places
from domiknows_lite.methods.coreference.chains.scores import chain_numbers
from domiknows_lite.methods.coreference.neural.link_scores import LinkScores
from domiknows_lite.methods.coreference.neural.reasons import REASONS, reasons_for
from domiknows_lite.methods.coreference.pages import aliases
from domiknows_lite.methods.coreference.pages.offers import PageOffers
from domiknows_lite.methods.coreference.pages.records import has_gold_links, page_concept, pages_of, with_pages
from domiknows_lite.util.errors import InputError

_FOLLOWING = -1e-3
"""The logit of a page that a mention is not offered. A pronoun says nothing for it or against, so its chain decides."""


@dataclass(frozen=True)
class _Offered:
    pairs: np.ndarray
    """The numbers of a mention and a page in the batch."""
    features: np.ndarray


class PageLinker(Learner):
    adds_labels, has_threshold = True, False

    def __init__(
        self,
        setup: Setup,
        task: Task,
        encoder: Encoder,
        file: str | None,
        most: int,
        titles: str | None,
        similar: int | None,
        guess: bool,
        threshold: float,
        hidden: int,
        dropout: float,
    ) -> None:
        super().__init__()
        (self._relation,), self._offers = task.concepts, PageOffers(setup, file, most, titles, similar, guess)
        if not setup.from_data(lambda examples: any(map(has_gold_links, examples))):
            hint = "Give each mention a `gold_link`, as `corefud(..., links = true)` does."
            raise InputError("`page_linker` learns from gold links, and the training data has none", hint=hint)
        self._page, self.encoder = page_concept(setup.schema, self._relation), encoder
        self.mention = nn.Sequential(Dropout(dropout), nn.Linear(encoder.width, hidden))
        self.reasons = nn.Sequential(nn.Linear(REASONS, hidden), nn.ReLU(), nn.Linear(hidden, 2 * hidden))
        self.output, self._threshold = nn.Linear(hidden, 1), log(threshold / (1 - threshold))
        self._offered: WeakKeyDictionary[Batch, _Offered] = WeakKeyDictionary()

    def with_candidate_items(self, batch: Batch) -> Batch:
        examples, pairs, features, first = [], [], [], 0
        for example in batch.examples:
            listed, texts = as_listed(example), aliases.mention_texts(example)
            held_out = aliases.count_documents([listed] if self.training or batch.trained_on else [])
            offers = self._offers.of(texts, held_out)
            titles = (entry.title for entries in offers for entry in entries)
            record = with_pages(example, titles, self._page, self._relation, has_gold_links(listed))
            examples.append(example := example.with_record(record | self._missed(example, record)))
            pages = pages_of(example)
            for place, entries in zip(span_places(example).tolist(), offers, strict=True):
                pairs += [(first + place, first + pages[entry.title]) for entry in entries]
            features += reasons_for(texts, offers)
            first += len(example.items)
        batch = batch.with_items_of(examples)
        arrays = np.array(pairs, np.intp).reshape(-1, 2), np.array(features, np.float32).reshape(-1, REASONS)
        self._offered[batch] = _Offered(*arrays)
        return batch

    def _missed(self, example: Example, record: Record) -> Record:
        """With the gold links of the mentions that were not found."""
        if not isinstance(example, FoundSpans):
            return {}
        lost = np.setdiff1d(np.arange(len(example.listed.items)), example.origins)
        count = sum(bool(example.listed.items[place].get(aliases.GOLD_FIELD)) for place in lost)
        return {"missed": [*(record.get("missed") or ()), *[self._relation] * count]}

    def candidates(self, context: CandidateContext) -> np.ndarray:
        """The offers. Outside training, a likely page is also open to each mention that may share a chain with it."""
        assert context.batch is not None
        pairs, count = self._offered[context.batch].pairs - context.first_item, len(context.example.items)
        pairs = pairs[(pairs[:, 0] >= 0) & (pairs[:, 0] < count)]
        if self.training:
            return pairs
        likely = pairs[self(context.batch, pairs + context.first_item)[:, 0].cpu().numpy() > 0]
        groups = chain_numbers(count, np.concatenate([np.empty((0, 2), np.intp), *context.earlier]))
        shared = [
            (mention, page)
            for group, page in set(zip(groups[likely[:, 0]].tolist(), likely[:, 1].tolist(), strict=True))
            for mention in np.flatnonzero(groups == group).tolist()
        ]
        return np.unique(np.concatenate([pairs, np.array(shared, np.intp).reshape(-1, 2)]), axis=0)

    def forward(self, batch: Batch, members: np.ndarray) -> Tensor:
        if batch not in self._offered:  # scored again, with the pages that an earlier call added
            self._offered[batch] = self._offered[self.with_candidate_items(batch)]
        offered = self._offered[batch]
        wanted, rows = shared_rows(members, offered.pairs, len(batch.items))
        mentions = self.mention(batch.encode(self.encoder).items.index_select(0, batch.tensor(members[wanted, 0])))
        added, factor = self.reasons(batch.tensor(offered.features[rows])).chunk(2, dim=1)
        logits = self.output((added + (1 + factor) * mentions).relu()).float() - self._threshold * (not self.training)
        return logits.new_full((len(members), 1), _FOLLOWING).index_copy(0, batch.tensor(wanted), logits)

    def start_at(self, prior_logits: Tensor) -> None:
        with torch.no_grad():
            self.output.bias.fill_(-1)

    def finished(self, result: Record) -> Record:
        """Each chain gets the page of all its mentions as its `link`. Pages that nothing links to are left out."""
        links = [entry for entry in result["tuples"] if self._relation in entry.get("labels", ())]
        titles = {item["id"]: item["title"] for item in result["items"] if item.get("kind") == self._page}
        page_of = {mention: titles.get(page) for mention, page in (entry["of"] for entry in links)}
        for chain in result.get("chains", ()):
            pages = {page_of.get(mention["id"]) for mention in chain["mentions"]}
            chain["link"] = pages.pop() if len(pages) == 1 else None
        return without_unused(result, titles.keys())

    def measures(self, final: bool) -> list[Measure]:
        return [LinkScores(self._relation)]
