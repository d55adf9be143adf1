"""Scores every span of a text, and makes the likeliest the items, as end-to-end coreference does (Lee et al., 2017)."""

from __future__ import annotations

from math import ceil

import numpy as np
import torch
from torch import Tensor, nn

from domiknows_lite.data.example import Example, Record
from domiknows_lite.grounding.scores import LARGEST_LOGIT
from domiknows_lite.learning.base import Batch, Encoded, Encoder, Learner, Setup, Task, sentences_of, word_width_for
from domiknows_lite.learning.dropout import Dropout
from domiknows_lite.learning.found_spans import FoundSpans, as_gold_spans, without_unused
from domiknows_lite.ontology.model import THING

_FIRST_LOGIT = -3.0
_MOST_TRUE_PER_WORD = 2
_TERMS = 5


class SpanFinder(Learner):
    """The hidden layer sums a term for a span's first word, its last, their product, its mean word and its length.

    Each word is projected once, so a span costs only sums. The loss sees the items alone, so it learns from the gold
    spans and the likeliest false ones.
    """

    def __init__(
        self, setup: Setup, task: Task, encoder: Encoder, longest: int, keep: float, hidden: int, dropout: float
    ) -> None:
        super().__init__()
        self._schema, self._longest, self._keep = setup.schema, longest, keep
        graph = setup.schema.graph
        self._kinds = {kind for name in task.concepts for kind in (*graph.ancestors(name), *graph.descendants(name))}
        self._kinds.discard(THING)
        self._is_decided = torch.tensor([name not in setup.schema.ontology.choice_of for name in task.concepts])
        self.terms = _Projection(encoder, _TERMS * hidden, dropout)
        self.length = nn.Parameter(0.1 * torch.randn(longest, hidden))
        self.output = nn.Linear(hidden, len(task.concepts))
        nn.init.constant_(self.output.bias, _FIRST_LOGIT)

    def extend(self, example: Example, training: bool) -> Example:
        example = as_gold_spans(example, self._schema, self._kinds)
        for item in example.items if training else ():
            if item.get("labels") and (length := item.get("end", 0) - item.get("start", 0)) > self._longest:
                message = f"a gold span has {length} words, and none is found of more than `longest`, {self._longest}"
                self._schema.warn_once("longest", f"{example.source}: {message}")
        return example

    def with_candidate_items(self, batch: Batch) -> Batch:
        # No encoder may see the listed items, which are the answer.
        texts = batch.with_items_of([e.with_record(e.record | {"items": [], "tuples": []}) for e in batch.examples])
        terms = texts.encode(self.terms).words
        assert terms is not None
        by_text = np.split(self._every_span(texts, terms.detach()), texts.word_starts[1:-1])
        found = [
            FoundSpans(e, self._best(logits), self.training) for e, logits in zip(batch.examples, by_text, strict=True)
        ]
        return texts.with_items_of(found)

    def forward(self, batch: Batch, members: np.ndarray) -> Tensor:
        terms, (start, end) = batch.encode(self.terms).words, batch.spans[members[:, 0]].T
        assert terms is not None
        spans = np.flatnonzero(start < end)
        logits = self._logits(self._tables(terms), batch.tensor(start[spans]), batch.tensor(end[spans]))
        wordless = logits.new_full((len(members), logits.shape[1]), -LARGEST_LOGIT)
        return wordless.index_copy(0, batch.tensor(spans), logits)

    def finished(self, result: Record) -> Record:
        return without_unused(
            result, [one["id"] for one in result["items"] if not (one.get("labels") or "known" in one)]
        )

    @torch.no_grad()
    def _every_span(self, texts: Batch, terms: Tensor) -> np.ndarray:
        """By first word and length, the span's highest logit, or minus infinity where it has no room."""
        tables, room = self._tables(terms), np.concatenate(list(map(self._room, texts.examples)))
        highest = np.full((len(terms), self._longest), -np.inf, np.float32)
        for length in range(1, min(self._longest, room.max(initial=0)) + 1):
            start = np.flatnonzero(room >= length)
            logits = self._logits(tables, texts.tensor(start), texts.tensor(start + length))
            highest[start, length - 1] = logits.float().cpu()[:, self._is_decided].amax(1).numpy()
        return highest

    def _room(self, example: Example) -> np.ndarray:
        """How long a span from each word may be. It stays in its sentence, but not in training, since a new text may
        list no sentences.
        """
        words = np.arange(len(example.record["tokens"]))
        ends = np.array([*(() if self.training else sentences_of(example) or ()), len(words)]).clip(max=len(words))
        return ends[ends.searchsorted(words, "right")] - words

    def _best(self, logits: np.ndarray) -> np.ndarray:
        flat, words = logits.ravel(), len(logits)
        count = max(ceil(self._keep * words), min(int((flat > 0).sum()), _MOST_TRUE_PER_WORD * words))
        best = np.argpartition(-flat, count)[:count] if count < len(flat) else np.arange(len(flat))
        start, extra = np.divmod(best[flat[best] != -np.inf], self._longest)
        return np.column_stack([start, start + extra + 1])

    def _tables(self, terms: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The terms of a span's first word and of its last, and the running sum of those of the words inside."""
        first, last, inside = terms.float().split(2 * self.length.shape[1], dim=1)
        return first.contiguous(), last.contiguous(), nn.functional.pad(inside.cumsum(0), (0, 0, 1, 0))

    def _logits(self, tables: tuple[Tensor, Tensor, Tensor], start: Tensor, end: Tensor) -> Tensor:
        firsts, lasts, running = tables
        first, first_factor = firsts.index_select(0, start).chunk(2, dim=1)
        last, last_factor = lasts.index_select(0, end - 1).chunk(2, dim=1)
        mean = (running.index_select(0, end) - running.index_select(0, start)) / (end - start)[:, None]
        length = self.length.index_select(0, (end - start).clamp(max=self._longest) - 1)
        return self.output(torch.addcmul(first + last + mean + length, first_factor, last_factor).relu())


class _Projection(Encoder):
    def __init__(self, encoder: Encoder, width: int, dropout: float) -> None:
        super().__init__()
        self.encoder, self.width, self.word_width = encoder, width, width
        self.layer = nn.Sequential(Dropout(dropout), nn.Linear(word_width_for("span_finder", encoder), width))

    def forward(self, batch: Batch) -> Encoded:
        return batch.on_items(self.layer(batch.encode(self.encoder).words))
