"""`ask`: a generative model answers a question with yes or no, or a choice with a letter."""

from __future__ import annotations

from collections.abc import Sequence
from string import ascii_uppercase
from typing import Any

import numpy as np

from domiknows_lite.learning.base import Setup, Task
from domiknows_lite.methods.zero_shot.answers import Reply
from domiknows_lite.methods.zero_shot.calibration import adapt
from domiknows_lite.methods.zero_shot.calls import Call
from domiknows_lite.methods.zero_shot.learner import ZeroShotLearner
from domiknows_lite.methods.zero_shot.local_model import LocalModel
from domiknows_lite.methods.zero_shot.server import MOST_ALTERNATIVES, Server
from domiknows_lite.methods.zero_shot.skipping import Decision
from domiknows_lite.methods.zero_shot.wording import Subject, choice_question
from domiknows_lite.ontology.templates import filled


class Ask(ZeroShotLearner):
    adapter = staticmethod(adapt)

    def __init__(
        self,
        setup: Setup,
        task: Task,
        model: str,
        url: str | None,
        prompt: str,
        trust: float,
        parallel: int,
        **options: Any,
    ) -> None:
        super().__init__(setup, task, **options)
        self.model = Server(model, url, parallel) if url else LocalModel(setup, model)
        self._prompt, self._trust = prompt, trust
        self._unanswered: set[Call] = set()

    def calls(self, subject: Subject, decision: Decision) -> list[Call]:
        wordings = [self.wordings[place] for place in decision.places]
        if not decision.choice or len(wordings) > MOST_ALTERNATIVES:
            questions = (f"{wording.question(subject)} Answer yes or no." for wording in wordings)
            return [(self._prompted(subject, question), "yes", "no") for question in questions]
        letters = ascii_uppercase[: len(wordings)]
        options = [f"{letter}. {wording.option(subject)}" for letter, wording in zip(letters, wordings, strict=True)]
        lines = [choice_question(decision.choice, self.schema.ontology, subject), *options, "Answer with the letter."]
        return [(self._prompted(subject, "\n".join(lines)), *letters)]

    def shown(self, call: Call) -> str:
        return call[0]

    def _prompted(self, subject: Subject, question: str) -> str:
        given, parts = {"context": subject.context, "question": question}, self._parts
        given |= {} if parts else {"text": subject.names[0]}
        return filled(self._prompt, lambda n: given[n] if n in given else subject.field(parts, "`prompt`", n)).strip()

    @property
    def _parts(self) -> tuple[str, ...]:
        return self.schema.ontology.by_name[self.task.concepts[0]].parts

    def scores(self, subject: Subject, decision: Decision, results: Sequence[np.ndarray]) -> Any:
        is_lettered = bool(decision.choice) and len(decision.places) <= MOST_ALTERNATIVES
        logs = [self._logs(subject, decision, place, result[:, 0]) for place, result in enumerate(results)]
        if is_lettered:
            return logs[0] - np.logaddexp.reduce(logs[0]) if np.isfinite(logs[0][0]) else logs[0]
        return [yes - no for yes, no in logs]

    def _logs(self, subject: Subject, decision: Decision, place: int, result: np.ndarray) -> np.ndarray:
        reply, values = result[0], result[1:]
        if reply == Reply.WORD:
            message = f"gives no log-probabilities, so its answer scores `trust` ({self._trust:g}), and any other"
            self.schema.warn_once("no logprobs", f"{self.model.name} {message} {1 - self._trust:g}.")
            return np.log(np.where(values > 0, self._trust, 1 - self._trust))
        if reply == Reply.NO_ANSWER:
            self._unanswered.add(self.calls(subject, decision)[place])
            self.counts["unanswered"] = len(self._unanswered)
            message = (
                f"{self.model.name} refused a question on {subject.text.example.source}, or gave none of its answers."
                " Inference decides without it, and the table of model calls counts all such."
            )
            self.schema.warn_once("no answer", message)
            return np.full(len(values), np.nan)
        return values
