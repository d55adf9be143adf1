"""The probabilities of a prompt's answers, from the first token of a Hugging Face model."""

from __future__ import annotations

import inspect
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from domiknows_lite.learning.base import Setup
from domiknows_lite.learning.pretrained import Pretrained, positions_of
from domiknows_lite.methods.zero_shot.answers import Reply
from domiknows_lite.methods.zero_shot.calls import CachedModel, Call, by_length
from domiknows_lite.util.errors import InputError
from domiknows_lite.util.text import clipped

_PLACE_OF_PROMPT = "\ue000"


class LocalModel(CachedModel):
    def __init__(self, setup: Setup, name: str) -> None:
        self._pretrained = Pretrained(setup, name, lambda config: _origin(name, config))
        super().__init__(name, ["ask", self._pretrained.origin])
        self._has_encoder, self._tokens = self._pretrained.origin["encoder_decoder"], dict[str, list[int]]()

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        return self._pretrained.load("AutoModelForSeq2SeqLM" if self._has_encoder else "AutoModelForCausalLM")

    def _results(self, calls: Sequence[Call]) -> Iterator[tuple[Sequence[Call], np.ndarray]]:
        for batch in by_length(calls):
            with torch.inference_mode():
                logs = self._first_token([self._pieces(prompt) for prompt, *_ in batch]).log_softmax(1).cpu().numpy()
            rows = [
                [Reply.LOG_PROBABILITIES, *(np.logaddexp.reduce(of_call[self._spellings(word)]) for word in answers)]
                for of_call, (_, *answers) in zip(logs, batch, strict=True)
            ]
            yield batch, np.concatenate(rows)[:, None]

    @cached_property
    def _chat_markup(self) -> list[list[int]] | None:
        """The tokens that the chat template puts before and after a user's message."""
        if self._has_encoder or not (tokenizer := self._loaded[1]).chat_template:
            return None
        message = [{"role": "user", "content": _PLACE_OF_PROMPT}]
        with self._pretrained.explaining():
            text = tokenizer.apply_chat_template(
                message, tokenize=False, add_generation_prompt=True, enable_thinking=False
            )
            before, after = text.split(_PLACE_OF_PROMPT)
        return tokenizer([before, after], add_special_tokens=False)["input_ids"]

    def _pieces(self, prompt: str) -> list[int]:
        """The prompt is tokenised apart from the template, so that a special token's name in it stays text."""
        model, tokenizer = self._loaded
        before, after = self._chat_markup or ([], [])
        text = prompt if self._has_encoder or self._chat_markup else f"{prompt}\nAnswer:"
        options = {"add_special_tokens": not self._chat_markup, "split_special_tokens": True, "verbose": False}
        pieces = [*before, *tokenizer(text, **options)["input_ids"], *after]
        if len(pieces) > (most := positions_of(model) or 4096):
            message = f"a prompt has {len(pieces):,} tokens, and {self.name} reads {most:,}: {clipped(prompt, 80)!r}"
            raise InputError(message, hint="Split the text, or shorten the descriptions.")
        return pieces

    def _first_token(self, prompts: list[list[int]]) -> Tensor:
        model, longest = self._loaded[0].eval().to(self.device), max(map(len, prompts))
        ids, mask = torch.zeros(2, len(prompts), longest, dtype=torch.long, device=self.device)
        for row, pieces in enumerate(prompts):
            # A decoder goes on from its last position, so its padding comes first.
            places = slice(len(pieces)) if self._has_encoder else slice(longest - len(pieces), None)
            ids[row, places], mask[row, places] = torch.tensor(pieces), 1
        if self._has_encoder:
            more = {"decoder_input_ids": ids.new_full((len(ids), 1), model.generation_config.decoder_start_token_id)}
        else:
            offered = {"position_ids": (mask.cumsum(1) - 1).clamp(min=0), "logits_to_keep": 1}
            more = {key: value for key, value in offered.items() if key in inspect.signature(model.forward).parameters}
        return model(input_ids=ids, attention_mask=mask, use_cache=False, **more).logits[:, -1].float()

    def _spellings(self, word: str) -> list[int]:
        """The tokens that are this word, with or without a capital and a space."""
        if word not in self._tokens:
            tokenizer = self._loaded[1]
            forms = [space + form for form in {word, word.capitalize()} for space in ("", " ")]
            found = tokenizer(forms, add_special_tokens=False)["input_ids"]
            tokens = {ids[0] for ids in found if len(ids) == 1} - {tokenizer.unk_token_id}
            if not tokens:
                raise InputError(f"{self.name} has no single token for the answer `{word}`")
            self._tokens[word] = sorted(tokens)
        return self._tokens[word]


def _origin(name: str, config: Any) -> dict[str, Any]:
    classes = getattr(config, "architectures", None) or ()
    if classes and not any(one.endswith(("CausalLM", "LMHeadModel", "ConditionalGeneration")) for one in classes):
        message = f"{name} is a {classes[0]}, which generates no text"
        raise InputError(message, hint="`similarity` takes an encoder, and `entailment` an NLI model.")
    return {"encoder_decoder": bool(config.is_encoder_decoder)}
