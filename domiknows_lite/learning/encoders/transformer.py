"""A pretrained Hugging Face encoder, frozen and cached, or fine-tuned."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from domiknows_lite.data.example import Example
from domiknows_lite.learning.base import Batch, Encoded, Encoder, EncoderUnavailable, Setup, spans_of, words_of
from domiknows_lite.learning.encoders.vector_cache import VectorCache
from domiknows_lite.learning.encoders.windows import WordVectors
from domiknows_lite.util.errors import InputError
from domiknows_lite.util.progress import progress_bar

_WORDS_AT_ONCE = 4000


class Transformer(Encoder):
    def __init__(self, setup: Setup, model: str, frozen: bool, layer: int | None, lr: float) -> None:
        super().__init__()
        self._name, self._layer, self.learning_rate = model, layer, lr
        self._folder = setup.locate(model)
        self._origin = setup.from_data(lambda _: self._identify())
        self.width = self.word_width = self._origin["width"]
        self._cache = VectorCache([self._origin, layer], self.width) if frozen else None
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

    def _identify(self) -> dict[str, Any]:
        """What pins the model: the hub's commit, or the contents of a folder."""
        with self._explaining():
            from transformers import AutoConfig
            from transformers.utils import cached_file

            if self._folder:
                folder, revision = self._folder, _digest(self._folder)
            else:
                folder = Path(_local_first(cached_file, self._name, "config.json")).parent
                revision = folder.name
            config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
        if config.is_encoder_decoder:
            raise InputError(f"{self._name} is an encoder-decoder model", hint="Choose an encoder such as BERT.")
        if self._layer is not None and self._layer > config.num_hidden_layers:
            raise InputError(f"{self._name} has {config.num_hidden_layers} layers, so it has no layer {self._layer}")
        return {"revision": revision, "width": config.hidden_size, "model": None if self._folder else self._name}

    def _load(self) -> WordVectors:
        with self._explaining():
            from transformers import AutoModel, AutoTokenizer, logging

            logging.set_verbosity_error()  # it would list every pretraining weight that an encoder has no use for
            logging.disable_progress_bar()
            where = self._folder or self._name
            pinned = {"trust_remote_code": False} | ({} if self._folder else {"revision": self._origin["revision"]})
            depth = {} if self._layer is None else {"num_hidden_layers": self._layer}
            # Loading draws random numbers, and whether it happens depends on the cache.
            with torch.random.fork_rng(devices=[]):
                model = _local_first(
                    AutoModel.from_pretrained, where, use_safetensors=True, dtype=torch.float32, **pinned, **depth
                )
            tokenizer = _local_first(AutoTokenizer.from_pretrained, where, **pinned)
            if len(tokenizer) <= len(tokenizer.all_special_ids):  # with no vocabulary at hand, it makes an empty one
                tokenizer = AutoTokenizer.from_pretrained(where, **pinned)
            if len(tokenizer) <= len(tokenizer.all_special_ids):
                raise OSError("its tokenizer has no vocabulary")
            return WordVectors(model, tokenizer)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except ImportError:
            hint = 'Install it with `pip install "transformers>=5"`, which is the extra `transformers`.'
            raise EncoderUnavailable("`transformer` needs the transformers package", hint=hint) from None
        except Exception as error:  # the hub's client, the network and the file system each have their own
            reason = (str(error).strip().splitlines() or [type(error).__name__])[0]
            raise EncoderUnavailable(f"cannot load the model {self._name}: {reason}") from None


def _local_first(load: Any, *arguments: Any, **options: Any) -> Any:
    """A model that is already on this machine needs no hub."""
    try:
        return load(*arguments, local_files_only=True, **options)
    except (OSError, ValueError):
        return load(*arguments, **options)


def _digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(path for path in folder.iterdir() if path.is_file()):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _chunks(texts: list[Sequence[str]]) -> Iterator[list[Sequence[str]]]:
    start = size = 0
    for end, words in enumerate(texts, start=1):
        size += len(words)
        if size >= _WORDS_AT_ONCE or end == len(texts):
            yield texts[start:end]
            start, size = end, 0
