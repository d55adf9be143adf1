"""A pretrained Hugging Face encoder, frozen and cached, or fine-tuned."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import torch

from domiknows_lite.data.example import Example
from domiknows_lite.learning.base import Batch, Encoded, Encoder, EncoderUnavailable, Setup, spans_of, words_of
from domiknows_lite.learning.encoders.vector_cache import VectorCache
from domiknows_lite.learning.encoders.windows import WordVectors
from domiknows_lite.learning.pretrained import Pretrained
from domiknows_lite.util.errors import InputError
from domiknows_lite.util.progress import progress_bar

_WORDS_AT_ONCE = 4000


class Transformer(Encoder):
    def __init__(self, setup: Setup, model: str, frozen: bool, layer: int | None, lr: float) -> None:
        super().__init__()
        self._layer, self.learning_rate = layer, lr
        self._model = Pretrained(setup, model, partial(encoder_origin, model, layer), EncoderUnavailable)
        self.width = self.word_width = self._model.origin["width"]
        self._cache = VectorCache([self._model.origin, layer], self.width) if frozen else None
        self.tuned = None if frozen else self._load()
        self._frozen: list[WordVectors] = []  # in a list, so that its weights are neither trained nor saved
        self.register_buffer("_here", torch.empty(0), persistent=False)

    def prepare(self, examples: Sequence[Example]) -> None:
        texts = [words_of(example) for example in examples]
        for example in examples:
            spans_of(example)
        if self._cache is None or not (missing := self._cache.missing(texts)):
            return
        self._frozen = self._frozen or [self._load().eval()]
        encoder = self._frozen[0].to(self.get_buffer("_here").device)
        missing.sort(key=len)
        with progress_bar("encoding", sum(map(len, missing)), "word", delay=1) as bar:
            for chunk in _chunks(missing):
                with torch.inference_mode():
                    self._cache.store(chunk, encoder(chunk).cpu().numpy())
                bar.update(sum(map(len, chunk)))

    def forward(self, batch: Batch) -> Encoded:
        if self._cache is not None:
            return batch.on_items(batch.tensor(self._cache.load(batch.words)).float())
        assert self.tuned is not None
        return batch.on_items(self.tuned(batch.words))

    def _load(self) -> WordVectors:
        depth = {} if self._layer is None else {"num_hidden_layers": self._layer}
        with self._model.explaining():
            return WordVectors(*self._model.load("AutoModel", **depth))


def encoder_origin(name: str, layer: int | None, config: Any) -> dict[str, Any]:
    if config.is_encoder_decoder:
        raise InputError(f"{name} is an encoder-decoder model", hint="Choose an encoder such as BERT.")
    if layer is not None and layer > config.num_hidden_layers:
        raise InputError(f"{name} has {config.num_hidden_layers} layers, so it has no layer {layer}")
    return {"width": config.hidden_size}


def _chunks(texts: list[Sequence[str]]) -> Iterator[list[Sequence[str]]]:
    start = size = 0
    for end, words in enumerate(texts, start=1):
        size += len(words)
        if size >= _WORDS_AT_ONCE or end == len(texts):
            yield texts[start:end]
            start, size = end, 0
