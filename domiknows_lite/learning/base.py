"""What encoders and learners are given, and what they return."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from domiknows_lite.data.example import Example, Record, brief, describe
from domiknows_lite.grounding.arrays import offsets, ranges
from domiknows_lite.grounding.schema import Schema
from domiknows_lite.util.errors import InputError

T = TypeVar("T")


class Setup(Protocol):
    """A module's view of its run, the same in training and when a saved run is loaded."""

    schema: Schema
    metric: str
    """What the last stage is judged by."""

    def from_data(self, measure: Callable[[Sequence[Example]], T]) -> T:
        """Measure the training data. The result must be JSON: it is saved, and given back when the run is loaded."""

    def locate(self, name: str) -> Path | None:
        """A file or folder named by the program, if there is one. The run folder keeps a copy."""


class Encoded(NamedTuple):
    items: Tensor
    words: Tensor | None = None
    """A vector per word, where the items lie in a text."""


class _OfWords(Encoded):
    """Each item is the mean of its words."""


class EncoderUnavailable(InputError):
    """A pretrained model cannot be loaded, and the built-in encoder could stand in."""


class Encoder(nn.Module):
    """Gives each item of a batch a vector of `width` numbers and, in a text, each word one of `word_width`."""

    width: int
    word_width: int | None = None

    def prepare(self, examples: Sequence[Example]) -> None:
        """Check the examples, and do any slow work on them once."""

    def forward(self, batch: Batch) -> Encoded:
        raise NotImplementedError


def word_width_for(name: str, encoder: Encoder) -> int:
    """The width of the encoder's words, which the built-in of this name needs."""
    if encoder.word_width is None:
        raise InputError(f"`{name}` needs an encoder of words, such as `embedding` or `transformer`")
    return encoder.word_width


@dataclass(frozen=True)
class Task:
    """The concepts that one learner scores, all of one arity."""

    concepts: tuple[str, ...]
    arity: int


@dataclass(frozen=True)
class CandidateContext:
    """What a choice of candidates is given about one example."""

    example: Example
    arity: int
    typed_tuples: Callable[[np.ndarray | None], np.ndarray]
    """The tuples of distinct items whose kinds fit the parts. A mask per part narrows the items further."""
    part_scores: Callable[[], np.ndarray]
    """By part and item, the log-probability that the item can be that part of one of the relations."""
    batch: Batch | None = None
    first_item: int = 0
    """The number of the example's first item in the batch."""
    earlier: Sequence[np.ndarray] = ()
    """The example's candidates of this arity from each learner that the program names before this one."""


class Learner(nn.Module):
    """Scores the concepts of one `Task`, on items or on tuples of them."""

    given_parts = False
    """Whether a relation's score is its probability given that its parts fit, and so is to be multiplied by theirs."""
    has_threshold = True
    """Whether `thresholds = tuned` may shift its logits."""
    adds_labels = False
    """Whether its gold labels come with the items that it proposes, and so are not in the records."""
    adapter: Callable[..., None] | None = None
    """Fits learners that no stage trains. It gets the network and the `RunData`, once for all that share it."""

    def candidates(self, context: CandidateContext) -> np.ndarray:
        """The tuples to decide on, for a learner that has no `candidates` argument."""
        return context.typed_tuples(None)

    def extend(self, example: Example, training: bool) -> Example:
        """The example, or a copy with items or tuples that the learner adds, such as entries of a knowledge base."""
        return example

    def with_candidate_items(self, batch: Batch) -> Batch:
        """The batch, or one with the items that the learner proposes by its present weights, such as spans."""
        return batch

    def finished(self, result: Record) -> Record:
        """A result of `predict`, with any fields that the learner adds to it."""
        return result

    def writers(self, schema: Schema) -> dict[str, Callable[[Record, int], str]]:
        """The output formats that it adds to `predict`, by name. Each turns a result and its number into text."""
        return {}

    def start_at(self, prior_logits: Tensor) -> None:
        """Make the untrained scores near the labels' frequencies. Random scores give the hardest ILPs there are."""

    def forward(self, batch: Batch, members: np.ndarray) -> Tensor:
        """A logit per concept for each row of item numbers."""
        raise NotImplementedError

    def own_loss(self, batch: Batch) -> Tensor | None:
        """Added to any objective, by a learner whose decisions depend on each other and so have no loss apart."""
        return None

    def given_gates(self, batch: Batch, members: np.ndarray, log_gates: Tensor) -> Tensor:
        """`forward`, for a learner that saves work by each tuple's log-probability of fitting each relation."""
        return self(batch, members)


def words_of(example: Example) -> list[str]:
    """The example's `tokens` or, without them, the `text` of each item."""
    tokens = example.record.get("tokens")
    if tokens is not None:
        if not isinstance(tokens, list) or not set(map(type, tokens)) <= {str}:
            raise example.error(f"`tokens` must be a list of words, not {brief(tokens)}")
        return tokens
    words: list[Any] = [item.get("text") for item in example.items]
    if not set(map(type, words)) <= {str}:
        item = next(item for item in example.items if type(item.get("text")) is not str)
        hint = "If `start` and `end` count words, give the example its `tokens`." * ("end" in item)
        raise example.error(f"{describe(item)} has no `text`, which the program's encoder reads", hint)
    return words


def sentences_of(example: Example) -> list[int] | None:
    """The first word of each sentence, if the example lists them."""
    starts = example.record.get("sentences")
    if starts is not None and not (
        isinstance(starts, list) and set(map(type, starts)) <= {int} and starts == sorted(starts)
    ):
        raise example.error(f"`sentences` must list each one's first token, in order, not {brief(starts)}")
    return starts


def spans_of(example: Example) -> np.ndarray:
    """Each item's first word, and the word after its last. An item with neither `start` nor `end` has no words."""
    if example.record.get("tokens") is None:
        return np.arange(len(example.items))[:, None] + [0, 1]
    spans, length = [(item.get("start", 0), item.get("end", 0)) for item in example.items], len(words_of(example))
    for item, (start, end) in zip(example.items, spans, strict=True):
        if type(start) is not int or type(end) is not int or not 0 <= start <= end <= length:
            raise example.error(f"{describe(item)}: `start` and `end` must mark a span of the {length} `tokens`")
    if spans and not any("end" in item for item in example.items):
        raise example.error("the example has `tokens`, so its items need `start` and `end`")
    return np.array(spans, np.intp).reshape(-1, 2)


class Batch:
    """Examples laid end to end. An encoder that several learners share runs once."""

    def __init__(self, examples: Sequence[Example], device: torch.device, trained_on: bool = False) -> None:
        self.examples, self.device = examples, device
        self.trained_on = trained_on
        """True when frozen learners score their own training examples for a later stage.

        `crossfit` then answers with the copy that never saw the example. Other learners can ignore it.
        """
        self.items: list[Record] = [item for example in examples for item in example.items]
        self.item_starts = offsets([len(example.items) for example in examples])
        self._encoded: dict[Encoder, Encoded] = {}
        self._word_vectors: dict[Encoder, Tensor] = {}

    def encode(self, encoder: Encoder) -> Encoded:
        if encoder not in self._encoded:
            words = self._word_vectors.get(encoder)
            self._encoded[encoder] = encoder(self) if words is None else self.on_items(words)
        return self._encoded[encoder]

    def with_items_of(self, examples: Sequence[Example]) -> Batch:
        """A batch of the same texts with other items. Their words are not encoded again."""
        batch = Batch(examples, self.device, self.trained_on)
        encoded = {encoder: one.words for encoder, one in self._encoded.items() if isinstance(one, _OfWords)}
        batch._word_vectors = self._word_vectors | {key: words for key, words in encoded.items() if words is not None}
        return batch

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(array)).to(self.device)

    @cached_property
    def words(self) -> list[list[str]]:
        return [words_of(example) for example in self.examples]

    @cached_property
    def word_starts(self) -> np.ndarray:
        return offsets([len(words) for words in self.words])

    @cached_property
    def spans(self) -> np.ndarray:
        """`spans_of` every item, with words numbered across the batch."""
        return np.concatenate([spans_of(e) + start for e, start in zip(self.examples, self.word_starts, strict=False)])

    def on_items(self, words: Tensor) -> Encoded:
        """Give each item the mean of its words."""
        if all(example.record.get("tokens") is None for example in self.examples):
            return _OfWords(words, words)
        return _OfWords(self.pooled(words, "mean"), words)

    def pooled(self, words: Tensor, mode: str) -> Tensor:
        lengths = self.spans[:, 1] - self.spans[:, 0]
        places, starts = self.tensor(ranges(self.spans[:, 0], lengths)[1]), self.tensor(offsets(lengths)[:-1])
        return nn.functional.embedding_bag(places, words.float(), starts, mode=mode)
