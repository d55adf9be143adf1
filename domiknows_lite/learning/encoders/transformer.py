"""A pretrained Hugging Face encoder, frozen and cached, or fine-tuned."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import Any

import torch
from torch import Tensor

from domiknows_lite.data.example import Example
from domiknows_lite.learning.base import Batch, Encoded, Encoder, EncoderUnavailable, Setup, spans_of, words_of
from domiknows_lite.learning.encoders.hidden_states import model_output, reader_of_layer, reader_of_layers
from domiknows_lite.learning.encoders.vector_cache import VectorCache
from domiknows_lite.learning.encoders.windows import WordVectors
from domiknows_lite.learning.pretrained import Pretrained
from domiknows_lite.util.errors import InputError
from domiknows_lite.util.progress import progress_bar

_WORDS_AT_ONCE, _WORDS_FOR_MOMENTS = 4000, 20_000
_HIDDEN_STATES = "hidden_states"
"""In a run's origin. A run without it learned from the output of a model cut off at `layer`, and still gets that."""


class Transformer(Encoder):
    _moments: Tensor | None

    def __init__(
        self,
        setup: Setup,
        model: str,
        frozen: bool,
        layer: int | list[int] | None,
        lr: float,
        standardise: bool = False,
    ) -> None:
        super().__init__()
        self._layer, self._is_frozen, self.learning_rate = layer, frozen, lr

        def origin_of(config: Any) -> dict[str, Any]:
            return encoder_origin(model, max(layer) if isinstance(layer, list) else layer, config) | {
                _HIDDEN_STATES: True
            }

        self._model = Pretrained(setup, model, origin_of, EncoderUnavailable)
        self.width = self.word_width = self._model.origin["width"]
        self.tuned = None if frozen else self._load()
        self._frozen: list[WordVectors] = []  # in a list, so that its weights are neither trained nor saved
        self.register_buffer("_here", torch.empty(0), persistent=False)
        self.register_buffer("_moments", None, persistent=False)
        if standardise:
            self._moments = torch.tensor(setup.from_data(self._measure_moments))

    def _measure_moments(self, examples: Sequence[Example]) -> list[list[float]]:
        """Each dimension's mean and deviation, on an even sample of the examples."""
        sample = examples[:: sum(len(words_of(example)) for example in examples) // _WORDS_FOR_MOMENTS + 1]
        self.prepare(sample)
        mode = self.training
        with torch.no_grad():
            vectors = torch.cat([self.eval()._vectors([words_of(example)]) for example in sample])
        self.train(mode)
        return [vectors.mean(0).nan_to_num(0).tolist(), vectors.std(0).nan_to_num(1).clamp(min=1e-3).tolist()]

    @cached_property
    def _cache(self) -> VectorCache:
        """The plain key is for the output of a model cut off at `layer`. Other vectors of that layer are kept apart."""
        origin = {key: value for key, value in self._model.origin.items() if key != _HIDDEN_STATES}
        cache = VectorCache([origin, self._layer], self.width)
        is_plain = _HIDDEN_STATES not in self._model.origin or isinstance(self._layer, list)
        if is_plain or cache.checked(lambda: self._encoder().read is model_output):
            return cache
        return VectorCache([origin, self._layer, _HIDDEN_STATES], self.width)

    def prepare(self, examples: Sequence[Example]) -> None:
        texts = [words_of(example) for example in examples]
        for example in examples:
            spans_of(example)
        if not self._is_frozen or not (missing := self._cache.missing(texts)):
            return
        encoder = self._encoder().to(self.get_buffer("_here").device)
        missing.sort(key=len)
        with progress_bar("encoding", sum(map(len, missing)), "word", delay=1) as bar:
            for chunk in _chunks(missing):
                with torch.inference_mode():
                    self._cache.store(chunk, encoder(chunk).cpu().numpy())
                bar.update(sum(map(len, chunk)))

    def forward(self, batch: Batch) -> Encoded:
        vectors = self._vectors(batch.words)
        return batch.on_items(vectors if self._moments is None else (vectors - self._moments[0]) / self._moments[1])

    def _vectors(self, texts: Sequence[Sequence[str]]) -> Tensor:
        if self.tuned is None:
            return torch.from_numpy(self._cache.load(texts)).to(self.get_buffer("_here").device).float()
        return self.tuned(texts)

    def _encoder(self) -> WordVectors:
        self._frozen = self._frozen or [self._load().eval()]
        return self._frozen[0]

    def _load(self) -> WordVectors:
        load, layer = partial(self._model.model, "AutoModel"), self._layer
        with self._model.explaining():
            tokenizer = self._model.tokenizer()
            if _HIDDEN_STATES in self._model.origin:
                reader: Any = reader_of_layers if isinstance(layer, list) else reader_of_layer
                model, read = reader(load, layer, tokenizer("a b c d e f")["input_ids"])
                return WordVectors(model, tokenizer, read)
            depth = {} if layer is None else {"num_hidden_layers": layer}
            return WordVectors(load(complete=self._is_frozen, **depth), tokenizer)  # a tuned one's weights are saved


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
