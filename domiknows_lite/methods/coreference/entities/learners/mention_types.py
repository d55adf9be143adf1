"""Gives each mention one type."""

from __future__ import annotations

import numpy as np
from torch import nn

from domiknows_lite.data.example import Example
from domiknows_lite.learning.base import Task
from domiknows_lite.methods.coreference.entities.learners import templates
from domiknows_lite.methods.coreference.entities.learners.antecedents import CONTEXT_BITS, mention_columns
from domiknows_lite.methods.coreference.entities.learners.base import (
    LABEL_WEIGHT,
    FeaturizedDocument,
    TaskLearner,
    Weights,
    copies,
)
from domiknows_lite.methods.coreference.features.document import codes
from domiknows_lite.methods.coreference.features.mentions import Mentions
from domiknows_lite.methods.coreference.features.pairs import hashed
from domiknows_lite.methods.coreference.margins import margins_by_row

BITS, PAGE_BITS = 17, 12
_WORDS_READ = 4


class MentionTypes(TaskLearner):
    """It also holds the weights between types and each other task, since they have a column per type."""

    def __init__(self, task: Task) -> None:
        super().__init__()
        self.concepts, count = task.concepts, len(task.concepts)
        self.weights = Weights(2**BITS, count, LABEL_WEIGHT)
        self.along, self.between = copies(2**CONTEXT_BITS, count + 1), copies(count + 1, count)
        self.of_pages = copies(2**PAGE_BITS, count)
        self.between_tasks = nn.ModuleList([*self.along, *self.between, *self.of_pages])

    def extend(self, example: Example, training: bool) -> Example:
        document = FeaturizedDocument.of(example)
        fixed = hashed(mention_columns(document.mentions), templates.TYPE, BITS)
        document.features[self] = np.hstack([fixed, *_word_indicators(document.mentions)])
        return document

    def local_logits(self, document: FeaturizedDocument) -> tuple[np.ndarray, np.ndarray]:
        return document.places[:, None], margins_by_row(self.weights.sums(document.features[self]))


def _word_indicators(mentions: Mentions) -> list[np.ndarray]:
    """The mention's first few words, and the runs of letters in its head, wherever each stands."""
    lemmas = mentions.document.lemmas
    heads = [f"<{lemmas[head]}>" for head in mentions.head]
    bags = {
        "word": ([[lemmas[place] for place in places] for places in mentions.content], _WORDS_READ),
        "letters": ([[head[at : at + 4] for at in range(len(head) - 3)] for head in heads], 2 * _WORDS_READ),
    }
    indicators = []
    for name, (texts, most) in bags.items():
        padded = codes(text for bag in texts for text in (bag + [""] * most)[:most])
        indicators.append((hashed({name: padded}, [name], BITS)[:, 0] * (padded != 0)).reshape(-1, most))
    return indicators
