"""Mention ranking: each mention takes one earlier mention as its antecedent, or none."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from math import log
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor, nn

from domiknows_lite.data.example import Example, Record
from domiknows_lite.grounding.schema import Schema
from domiknows_lite.grounding.scores import LARGEST_LOGIT
from domiknows_lite.grounding.tuples import shared_rows
from domiknows_lite.learning.base import (
    Batch,
    CandidateContext,
    Encoder,
    Setup,
    Task,
    spans_of,
    word_width_for,
    words_of,
)
from domiknows_lite.learning.found_spans import FoundSpans
from domiknows_lite.learning.metrics.measure import Measure
from domiknows_lite.learning.weights import trainable_copy
from domiknows_lite.methods.coreference.chains.learner import ChainLearner
from domiknows_lite.methods.coreference.chains.listing import chain_lines, listed_chains
from domiknows_lite.methods.coreference.chains.measure import ChainScores
from domiknows_lite.methods.coreference.chains.members import (
    by_position,
    gold_chains,
    judged_items,
    labelled_mentions,
    relatable_places,
)
from domiknows_lite.methods.coreference.neural.antecedent_scores import NO_ANTECEDENT, Antecedents, AntecedentScorer
from domiknows_lite.methods.coreference.neural.traits import Traits

REACH, _BLOCK = 1000, 500
"""A long text is scored in blocks of mentions, each with this many earlier ones, so that its time grows linearly."""
_CANDIDATES, _LEAST_LOGIT = 4, -2.0
_COARSE_WEIGHT = 0.3


class MentionRanking(ChainLearner):
    """A link's logit is its log-odds against having no antecedent, so under a rule that allows one link, the ILP's
    objective is the model's likelihood. Training maximises the total probability of each mention's gold antecedents.
    """

    has_threshold = False

    def __init__(
        self,
        setup: Setup,
        task: Task,
        encoder: Encoder,
        english: bool,
        most: int,
        hidden: int,
        dropout: float,
        copies: int,
    ) -> None:
        super().__init__()
        width = word_width_for("mention_ranking", encoder)
        self._schema, (self.chain_relation,), self._english = setup.schema, task.concepts, english
        self.encoder, self.scorer = encoder, AntecedentScorer(width, english, most, hidden, dropout)
        self.others = nn.ModuleList(AntecedentScorer(width, english, most, hidden, dropout) for _ in range(copies - 1))
        # Scorers that share a trained encoder make the same mistakes.
        self._encoders = [encoder, *(trainable_copy(encoder) for _ in self.others)]
        self.other_encoders = nn.ModuleList(self._encoders[1:])
        self._links: WeakKeyDictionary[Batch, list[tuple[np.ndarray, Tensor]]] = WeakKeyDictionary()

    def candidates(self, context: CandidateContext) -> np.ndarray:
        """Each likely mention's best few antecedents. Training needs none, as it has `own_loss`."""
        pairs, batch = [np.empty((0, 2), np.intp)], context.batch
        assert batch is not None
        if not self.training:
            places = self._in_text_order(context.example)
            places = places[context.part_scores().min(axis=0)[places] > log(0.5)]
            for window, first, copies in self._blocks(batch, context.example, context.first_item, places):
                mean = torch.stack([scores.fine for scores in copies]).mean(dim=0)
                logits, columns = mean.topk(min(_CANDIDATES, mean.shape[1]), dim=1)
                likely = logits > _LEAST_LOGIT
                later, earlier = likely.nonzero()[:, 0], copies[0].kept.gather(1, columns)[likely]
                pairs.append(window[torch.stack([later + first, earlier], dim=1).cpu().numpy()])
                self._links.setdefault(batch, []).append((pairs[-1] + context.first_item, logits[likely]))
        return np.concatenate(pairs)

    def forward(self, batch: Batch, members: np.ndarray) -> Tensor:
        logits = torch.full((len(members), 1), -LARGEST_LOGIT, device=batch.device)
        if links := self._links.get(batch):
            pairs, scores = zip(*links, strict=True)
            wanted, rows = shared_rows(members, np.concatenate(pairs), len(batch.items))
            logits[batch.tensor(wanted), 0] = torch.cat(scores)[batch.tensor(rows)]
        return logits

    def own_loss(self, batch: Batch) -> Tensor:
        loss = torch.zeros((), device=batch.device)
        for example, start in zip(batch.examples, batch.item_starts.tolist(), strict=False):
            about = example, self._schema, self.chain_relation
            places = labelled_mentions(*about) if isinstance(example, FoundSpans) else self._in_text_order(example)
            places, chains = places[judged_items(*about)[places]], gold_chains(*about)
            for window, first, copies in self._blocks(batch, example, start, places):
                same = batch.tensor(np.tril(chains[window[first:], None] == chains[window], first - 1))
                for scores in copies:
                    loss = loss + _marginal_nll(scores.fine, same.gather(1, scores.kept))
                    loss = loss + _COARSE_WEIGHT * _marginal_nll(scores.coarse, same)
        return loss

    def _in_text_order(self, example: Example) -> np.ndarray:
        places, spans = relatable_places(example, self._schema, self.chain_relation), spans_of(example)
        return by_position(spans, places[spans[places, 0] < spans[places, 1]])

    def _blocks(
        self, batch: Batch, example: Example, first_item: int, places: np.ndarray
    ) -> Iterator[tuple[np.ndarray, int, list[Antecedents]]]:
        """The places of some mentions, and each copy's scores of those from the number that comes with them."""
        vectors, *of_others = (batch.encode(encoder).words for encoder in self._encoders)
        spans, words = spans_of(example), words_of(example)
        for start in range(0, len(places) if len(places) > 1 else 0, _BLOCK):
            window, first = places[max(start - REACH, 0) : start + _BLOCK], min(start, REACH)
            inputs = batch.spans[first_item + window], Traits(words, spans[window], self._english), first
            scores = self.scorer(vectors, *inputs)
            kept = None if self.training else scores.kept  # to be averaged, the copies score the same antecedents
            others = (other(own, *inputs, kept) for other, own in zip(self.others, of_others, strict=True))
            yield window, first, [scores, *others]

    def finished(self, result: Record) -> Record:
        return result | {"chains": listed_chains(result, self._schema, self.chain_relation)}

    def writers(self, schema: Schema) -> dict[str, Callable[[Record, int], str]]:
        return super().writers(schema) | {"brief": chain_lines}

    def measures(self, final: bool) -> list[Measure]:
        return [ChainScores(self.chain_relation, "mention ranking")]


def _marginal_nll(logits: Tensor, is_gold: Tensor) -> Tensor:
    """A mention with no gold antecedent in its row should take none, whose logit is 0."""
    is_gold, logits = torch.cat([~is_gold.any(dim=1, keepdim=True), is_gold], dim=1), nn.functional.pad(logits, (1, 0))
    return (logits.logsumexp(dim=1) - logits.masked_fill(~is_gold, NO_ANTECEDENT).logsumexp(dim=1)).sum()
