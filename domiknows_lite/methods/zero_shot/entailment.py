"""`entailment`: whether the text entails the statement, by a model of natural language inference (NLI)."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
import torch

from domiknows_lite.learning.base import Setup, Task
from domiknows_lite.learning.pretrained import Pretrained, positions_of
from domiknows_lite.methods.zero_shot.calibration import adapt
from domiknows_lite.methods.zero_shot.calls import CachedModel, Call, by_length
from domiknows_lite.methods.zero_shot.learner import ZeroShotLearner
from domiknows_lite.methods.zero_shot.skipping import Decision
from domiknows_lite.methods.zero_shot.wording import Subject
from domiknows_lite.util.errors import InputError, listing

_LONGEST = 512


def _origin(name: str, config: Any) -> dict[str, Any]:
    labels = {str(label).lower(): int(place) for place, label in (config.id2label or {}).items()}
    if (place := next((place for label, place in labels.items() if label.startswith("entail")), None)) is None:
        message = f"{name} is no NLI model: its classes are {listing(labels)}, and none is entailment"
        raise InputError(message, hint="Choose one such as facebook/bart-large-mnli.")
    return {"entailment": place}


class _Classifier(CachedModel):
    """A call is a premise and a hypothesis, and gives the logits of entailment and of the other classes together."""

    def __init__(self, setup: Setup, name: str) -> None:
        self._pretrained = Pretrained(setup, name, partial(_origin, name))
        super().__init__(name, ["entailment", self._pretrained.origin])

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        return self._pretrained.load("AutoModelForSequenceClassification")

    def _results(self, calls: Sequence[Call]) -> Iterator[tuple[Sequence[Call], np.ndarray]]:
        (model, tokenizer), place = self._loaded, self._pretrained.origin["entailment"]
        longest = min(tokenizer.model_max_length, positions_of(model) or _LONGEST, _LONGEST)
        for batch in by_length(calls):
            options = {"padding": True, "truncation": True, "max_length": longest, "split_special_tokens": True}
            inputs = tokenizer(*map(list, zip(*batch, strict=True)), return_tensors="pt", **options)
            with torch.inference_mode():
                logits = model.eval().to(self.device)(**inputs.to(self.device)).logits.log_softmax(1).cpu().numpy()
            others = np.logaddexp.reduce(np.delete(logits, place, axis=1), axis=1, initial=-np.inf)
            yield batch, np.stack([logits[:, place], others], axis=1).reshape(-1, 1)


class Entailment(ZeroShotLearner):
    adapter = staticmethod(adapt)

    def __init__(self, setup: Setup, task: Task, model: str, **options: Any) -> None:
        super().__init__(setup, task, **options)
        self.model = _Classifier(setup, model)

    def calls(self, subject: Subject, decision: Decision) -> list[Call]:
        statements = (self.wordings[place].statement(subject) for place in decision.places)
        return [
            (subject.context or subject.names[0], text[:1].upper() + text[1:] + "." * (not text.endswith("?")))
            for text in statements
        ]

    def scores(self, subject: Subject, decision: Decision, results: Sequence[np.ndarray]) -> Any:
        return [entails[0] - other[0] for entails, other in results]
