"""`distillation`: the learners are trained on a teacher's probabilities under the constraints."""

from __future__ import annotations

import logging
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from torch import Tensor

from domiknows_lite.data.example import Example
from domiknows_lite.grounding.gold import Gold
from domiknows_lite.grounding.scores import LARGEST_LOGIT
from domiknows_lite.inference.counting.counter import Count, Counter
from domiknows_lite.inference.counting.query import SCORED, Query
from domiknows_lite.learning.base import Learner
from domiknows_lite.learning.metrics.evaluation import in_chunks, score
from domiknows_lite.learning.network import Head, Network, RunData, Scored
from domiknows_lite.learning.objectives.base import Objective, Step
from domiknows_lite.learning.objectives.cross_entropy import penalties
from domiknows_lite.util.errors import counted

log = logging.getLogger(__name__)

_NEGLIGIBLE = 1e-4


class _Targets(NamedTuple):
    """Those items or tuples of one example on which the teacher finds something, with a probability per concept."""

    members: np.ndarray
    chances: np.ndarray


class Distillation(Objective):
    """The teacher answers each example once, on the student's candidates, and is neither trained nor saved."""

    def __init__(self, network: Network, teacher: Callable[..., Learner], constrained: bool) -> None:
        super().__init__()
        heads = [
            Head(head.task, teacher(task=head.task), head.candidates, head.implied_parts)
            for head in network.each_head()
        ]
        device = network.each_head()[0].shift.device
        self._teachers, self._constrained = [Network(network.schema, heads).to(device)], constrained
        self._targets: dict[Example, dict[int, _Targets]] = {}

    def start(self, data: RunData) -> None:
        teacher, counter, invalid = self._teachers.pop(), Counter(data.ilp, thorough=False), list[Example]()
        teacher.adapt(data)
        for chunk in in_chunks(data.training):
            scored = score(teacher, chunk)
            frame, (chances, valid) = scored.frame, self._chances(scored, counter)
            invalid += [example for example, is_valid in zip(chunk, valid, strict=True) if not is_valid]
            for number in valid.nonzero()[0].tolist():
                targets = self._targets[chunk[number]] = {}
                for arity, table in frame.tables.items():
                    rows = np.arange(*table.starts[number : number + 2])
                    rows = rows[table.view(chances)[rows].max(axis=1) > _NEGLIGIBLE]
                    members = table.members[rows] - frame.items.starts[number]
                    targets[arity] = _Targets(members, table.view(chances)[rows].astype(np.float32))
        if invalid:
            count, first = counted(len(invalid), "example"), invalid[0].source
            log.warning(f"distillation leaves out {count} that no valid labelling fits, as at {first}")

    def _chances(self, scored: Scored, counter: Counter) -> tuple[np.ndarray, np.ndarray]:
        """By atom, the probability given any gold labels. By example, whether there is one."""
        gold = Gold(scored.evidence)
        if not self._constrained:
            chances = np.where(gold.counted, gold.labels, scored.probabilities().cpu().numpy())
            return chances * scored.learned, np.ones(len(scored.frame.examples), bool)
        query = Query.of(scored.evidence, scored.learned, scored.barred).with_answers(gold.labels, gold.counted)
        gains = scored.logits.cpu().numpy().astype(float).clip(-LARGEST_LOGIT, LARGEST_LOGIT) * (query.states == SCORED)
        counts = Count(counter, query).totals(gains)
        return counts.marginals.clip(0, 1), counts.valid

    def forward(self, step: Step) -> Tensor:
        frame, targets = step.frame, np.zeros(step.frame.size, np.float32)
        for example, start in zip(frame.examples, frame.items.starts, strict=False):
            for arity, (members, chances) in self._targets.get(example, {}).items():
                rows = frame.tables[arity].find(members + start)
                frame.tables[arity].view(targets)[rows[rows >= 0]] = chances[rows >= 0]
        is_taught = frame.spread(np.array([example in self._targets for example in frame.examples]))
        used = is_taught & step.scored.learned & np.isfinite(step.scored.gains)
        # A member's logit is its log-softmax, and the members' targets add up to the probability of their concept.
        of_choices = -step.logits @ step.tensor(targets * (used & frame.in_choice))
        return penalties(step.logits, step.tensor(targets)) @ step.tensor(used & ~frame.in_choice) + of_choices
