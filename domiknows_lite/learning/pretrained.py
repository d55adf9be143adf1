"""Finds, pins and loads a Hugging Face model. Only safetensors weights are read, and never remote code."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import torch

from domiknows_lite.learning.base import Setup
from domiknows_lite.util.errors import InputError


class Pretrained:
    """A model of the hub, or a folder beside the program. `origin` pins it, and is saved with the run.

    `origin_of` checks the model's configuration, and returns what else is to be saved of it. A failure to load is
    raised as `unavailable`.
    """

    def __init__(
        self,
        setup: Setup,
        name: str,
        origin_of: Callable[[Any], dict[str, Any]],
        unavailable: type[InputError] = InputError,
    ) -> None:
        self.name, self._folder, self._unavailable = name, setup.locate(name), unavailable
        self.origin: dict[str, Any] = setup.from_data(lambda _: self._identify(origin_of))

    def _identify(self, origin_of: Callable[[Any], dict[str, Any]]) -> dict[str, Any]:
        """By the hub's commit, or the contents of a folder."""
        with self.explaining():
            from transformers import AutoConfig
            from transformers.utils import cached_file

            if self._folder:
                folder, revision = self._folder, _digest(self._folder)
            elif self.name.startswith((".", "/")):
                raise OSError("there is no such folder")
            else:
                folder = Path(_local_first(cached_file, self.name, "config.json")).parent
                revision = folder.name
            config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
        return {"revision": revision, **origin_of(config), "model": None if self._folder else self.name}

    def load(self, auto_class: str) -> tuple[Any, Any]:
        return self.model(auto_class), self.tokenizer()

    def model(self, auto_class: str, complete: bool = True, **changes: Any) -> Any:
        """As that class of transformers loads it, with `changes` to its configuration.

        transformers fills the weights that the files lack with random numbers. If `complete`, that is refused.
        """
        with self.explaining():
            import transformers

            transformers.logging.set_verbosity_error()  # it would list every pretraining weight that is not used
            transformers.logging.disable_progress_bar()
            load = partial(getattr(transformers, auto_class).from_pretrained, use_safetensors=True, dtype=torch.float32)
            options = {"output_loading_info": True, "ignore_mismatched_sizes": True, **self._pinned(), **changes}
            # Loading draws random numbers, and whether it happens depends on the cache.
            with torch.random.fork_rng(devices=[]):
                model, report = _local_first(load, self._folder or self.name, **options)
        if complete:
            self._require_weights(model, report, needs_pooler=auto_class != "AutoModel")
        return model

    def _require_weights(self, model: Any, report: dict[str, Any], needs_pooler: bool) -> None:
        """A masked language model is published without a pooler, and the vectors of words do not pass through it."""
        faults = dict.fromkeys(report["missing_keys"], "is not in its files")
        for name, found, wanted in report["mismatched_keys"]:
            faults[name] = f"has the shape {list(found)}, where config.json asks for {list(wanted)}"
        if names := sorted(name for name in faults if needs_pooler or not name.startswith("pooler.")):
            message = (
                f"the weights of {self.name} do not fit a {type(model).__name__}, so {len(names):,} of them would be "
                f"random: `{names[0]}` {faults[names[0]]}"
            )
            raise self._unavailable(message, hint="Check that config.json and the weights are of the same model.")

    def tokenizer(self) -> Any:
        with self.explaining():
            from transformers import AutoTokenizer

            where = self._folder or self.name
            tokenizer = _local_first(AutoTokenizer.from_pretrained, where, **self._pinned())
            if not self._has_vocabulary(tokenizer):  # with none at hand, it makes an empty tokenizer
                tokenizer = AutoTokenizer.from_pretrained(where, **self._pinned())
            if not self._has_vocabulary(tokenizer):
                raise OSError("its tokenizer has no vocabulary")
            return tokenizer

    def _pinned(self) -> dict[str, Any]:
        return {"trust_remote_code": False} | ({} if self._folder else {"revision": self.origin["revision"]})

    def _has_vocabulary(self, tokenizer: Any) -> bool:
        from transformers.utils import cached_file

        pinned = {"revision": self.origin["revision"], "local_files_only": True}
        folder = self._folder or Path(str(cached_file(self.name, "config.json", **pinned))).parent
        files = list(tokenizer.vocab_files_names.values())  # a tokenizer of bytes needs none
        return not files or any((folder / file).exists() for file in ("tokenizer.json", *files))

    @contextmanager
    def explaining(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except ImportError:
            hint = 'Install it with `pip install "transformers>=5"`, which is the extra `transformers`.'
            raise self._unavailable("a pretrained model needs the transformers package", hint=hint) from None
        except Exception as error:  # the hub's client, the network and the file system each have their own
            reason = (str(error).strip().splitlines() or [type(error).__name__])[0]
            raise self._unavailable(f"cannot load the model {self.name}: {reason}") from None


def positions_of(model: Any) -> int | None:
    """How many pieces the model can read, or None if it states no limit. XLNet says that with -1."""
    positions = getattr(model.config, "max_position_embeddings", None) or 0
    return positions if positions > 0 else None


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
