"""What `similarity`, `entailment` and `ask` share: what to put to the model, and the scale of its answers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from scipy.special import expit, softmax
from torch import Tensor

from domiknows_lite.data.example import Example
from domiknows_lite.learning.base import Batch, Learner, Setup, Task
from domiknows_lite.learning.metrics.measure import Figures, Measure
from domiknows_lite.methods.zero_shot.calls import CachedModel, Call
from domiknows_lite.methods.zero_shot.skipping import UNLIKELY, Decision, can_be_required, decisions_by_depth, is_open
from domiknows_lite.methods.zero_shot.wording import Subject, Text, Wording

_SKIPPED_LOGIT = -6.0


@dataclass
class Rehearsal:
    """While a learner has one, it only notes the calls that it needs. Unless `answers`, it gives no scores."""

    answers: bool
    calls: dict[Call, None] = field(default_factory=dict)
    scores: list[np.ndarray] = field(default_factory=list)


class ZeroShotLearner(Learner):
    """A logit is the model's score times `scale`, plus the concept's `bias`."""

    scale: Tensor
    bias: Tensor
    model: CachedModel
    has_zero = True
    """Whether a score of 0 means an even chance, even before calibration."""

    def __init__(self, setup: Setup, task: Task, skip: bool, calibrate: bool, given_parts: bool) -> None:
        super().__init__()
        self.schema, self.task = setup.schema, task
        self.skip, self.calibrates, self.given_parts = skip, calibrate, given_parts
        ontology = self.schema.ontology
        self.wordings = [Wording(ontology.by_name[name], ontology) for name in task.concepts]
        self.levels = decisions_by_depth(self.schema, task)
        self.can_be_required = can_be_required(self.schema, task)
        self.is_binary = np.array([name not in ontology.choice_of for name in task.concepts])
        self.register_buffer("scale", torch.ones(()))
        self.register_buffer("bias", torch.zeros(len(task.concepts)))
        self.rehearsal: Rehearsal | None = None
        self.bias_of: dict[Example, np.ndarray] = {}
        """In place of `bias`, while it is being chosen."""
        self.counts: Counter[str] = Counter()

    def calls(self, subject: Subject, decision: Decision) -> list[Call]:
        raise NotImplementedError

    def scores(self, subject: Subject, decision: Decision, results: Sequence[np.ndarray]) -> Any:
        """From the results of its `calls`, a number for each of the decision's concepts."""
        raise NotImplementedError

    def shown(self, call: Call) -> str:
        """What the model reads."""
        return " ".join(call)

    def forward(self, batch: Batch, members: np.ndarray) -> Tensor:
        return self.given_gates(batch, members, torch.zeros(len(members), len(self.task.concepts)))

    def given_gates(self, batch: Batch, members: np.ndarray, log_gates: Tensor) -> Tensor:
        self.model.device, owners = batch.device, batch.item_starts.searchsorted(members[:, 0], "right") - 1
        wanted = np.ones(log_gates.shape, bool)
        if self.skip:
            wanted = log_gates.detach().exp().cpu().numpy() >= np.where(self.can_be_required, UNLIKELY, 0.5)
            wanted &= is_open(self.schema, self.task, batch.examples, members)
        texts, rows = (
            [Text(example, self.schema) for example in batch.examples],
            np.flatnonzero(wanted.any(axis=1)).tolist(),
        )
        subjects = {
            row: Subject(texts[owners[row]], (members[row] - batch.item_starts[owners[row]]).tolist()) for row in rows
        }
        scores, bias = self._scores(subjects, wanted), self.bias.cpu().numpy()
        if self.rehearsal:
            self.rehearsal.scores.append(scores)
        if self.bias_of:
            bias = np.array([self.bias_of[example] for example in batch.examples])[owners]
        # An unanswered item must not bar its tuples, or their calls could not be counted beforehand.
        unanswered = _SKIPPED_LOGIT if self.task.arity else np.where(wanted, 0, _SKIPPED_LOGIT)
        logits = np.where(np.isnan(scores), unanswered, scores * self.scale.item() + bias)
        return batch.tensor(logits.astype(np.float32))

    def _scores(self, subjects: dict[int, Subject], wanted: np.ndarray) -> np.ndarray:
        """NaN where nothing was asked, or the model gave no answer."""
        scores, chances = np.full(wanted.shape, np.nan), np.ones(wanted.shape)
        for level in self.levels:
            asked = [
                (row, decision, self.calls(subjects[row], decision))
                for decision in level
                for row in self._rows(decision, wanted, chances)
            ]
            calls = list(dict.fromkeys(call for *_, own in asked for call in own))
            if self.rehearsal:
                self.rehearsal.calls |= dict.fromkeys(calls)
                if not self.rehearsal.answers:
                    continue
                if self.model.missing(calls):
                    break
            results = dict(zip(calls, self.model.results(calls), strict=True))
            for row, decision, own in asked:
                scores[row, decision.places] = self.scores(subjects[row], decision, [results[call] for call in own])
            for decision in level if level is not self.levels[-1] else ():
                found = scores[:, decision.places]
                given = softmax(found, axis=1) if decision.choice else expit(found)
                above = 1 if decision.parent is None else chances[:, [decision.parent]]
                chances[:, decision.places] = above * np.where(np.isnan(given), 1, given)
        return scores

    def _rows(self, decision: Decision, wanted: np.ndarray, chances: np.ndarray) -> list[int]:
        needed = wanted[:, decision.places].any(axis=1)
        if self.skip and decision.parent is not None:
            needed &= chances[:, decision.parent] >= UNLIKELY
        return np.flatnonzero(needed).tolist()

    @property
    def title(self) -> str:
        first, *others = map(self.schema.ontology.shown, self.task.concepts)
        return f"{first} and {len(others):,} more" if others else first

    def measures(self, final: bool) -> list[Measure]:
        return [CallCounts(self)] if final else []


class CallCounts(Measure):
    def __init__(self, learner: ZeroShotLearner) -> None:
        self._learner = learner

    def __call__(self, *_: object) -> None:
        pass

    def tables(self) -> dict[str, Figures]:
        learner = self._learner
        return {"Model calls": {learner.title: {**learner.counts, "made": learner.model.made}}}
