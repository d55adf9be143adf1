"""Makes a run's model calls, one learner after another, and sets each learner's bias and scale."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from domiknows_lite.data.example import Example
from domiknows_lite.learning.metrics.evaluation import in_chunks, score
from domiknows_lite.learning.network import Network, RunData
from domiknows_lite.methods.zero_shot.bias import centre, match_expected_count
from domiknows_lite.methods.zero_shot.learner import Rehearsal, ZeroShotLearner
from domiknows_lite.methods.zero_shot.tuning import tune_through_inference
from domiknows_lite.util.errors import InputError, counted
from domiknows_lite.util.text import clipped

log = logging.getLogger(__name__)


def adapt(network: Network, data: RunData) -> None:
    """Items come first, because their scores say which tuples are worth asking about."""
    learners = [head.learner for head in network.each_head() if isinstance(head.learner, ZeroShotLearner)]
    learners.sort(key=lambda learner: learner.task.arity)
    examples = list(dict.fromkeys([*data.training, *data.dev, *data.scored]))
    _announce(network, learners, examples)
    for place, learner in enumerate(learners):
        with _rehearsing(learners[place + 1 :], answers=False):
            _make_calls(network, learner, examples)
            if learner.calibrates:
                _calibrate(network, learner, data, data.training or examples)


@contextmanager
def _rehearsing(learners: Sequence[ZeroShotLearner], answers: bool) -> Iterator[list[Rehearsal]]:
    rehearsals = [Rehearsal(answers) for _ in learners]
    for learner, rehearsal in zip(learners, rehearsals, strict=True):
        learner.rehearsal = rehearsal
    try:
        yield rehearsals
    finally:
        for learner in learners:
            learner.rehearsal = None


def _rehearse(
    network: Network, learners: Sequence[ZeroShotLearner], examples: Sequence[Example], answers: bool = True
) -> list[Rehearsal]:
    with _rehearsing(learners, answers) as rehearsals:
        for chunk in in_chunks(examples):
            score(network, chunk)
    return rehearsals


def _announce(network: Network, learners: Sequence[ZeroShotLearner], examples: Sequence[Example]) -> None:
    """Every prompt is worded here, so a faulty description is found before the first call."""
    settings = [(learner.skip, learner.given_parts) for learner in learners]
    for learner in learners:
        learner.skip = learner.given_parts = False
    rehearsals = _rehearse(network, learners, examples, answers=False)
    for learner, rehearsal, setting in zip(learners, rehearsals, settings, strict=True):
        learner.skip, learner.given_parts = setting
        learner.counts["possible"] = len(rehearsal.calls)
    if most := sum(learner.counts["possible"] for learner in learners):
        log.info(f"{counted(len(examples), 'example')} take at most {counted(most, 'model call')}")


def _make_calls(network: Network, learner: ZeroShotLearner, examples: Sequence[Example]) -> None:
    """A choice is asked after its concept, so each round may bring more."""
    while missing := learner.model.missing(calls := list(_rehearse(network, [learner], examples)[0].calls)):
        making, first = counted(len(missing), "call"), clipped(learner.shown(missing[0]), 400)
        log.info(f"{learner.title}: making {making} of {learner.model.name}, such as {first!r}")
        learner.model.make(missing)
    learner.counts["needed"] = len(calls)
    if calls and learner.counts["unanswered"] == len(calls):
        hint = (
            "Check the model and its `prompt`. Replies are cached, so to ask again set DOMIKNOWS_CACHE to a new folder."
        )
        raise InputError(f"{learner.model.name} answered none of its {counted(len(calls), 'question')}", hint=hint)
    if skipped := learner.counts["possible"] - len(calls):
        is_nested, may_be_forced = len(learner.levels) > 1, learner.task.arity and learner.can_be_required.any()
        is_exact = learner.skip and not (is_nested or may_be_forced)
        effect = "cannot change the best labels" if is_exact else "are unlikely to change the best labels"
        log.info(f"{learner.title}: the ontology skips {counted(skipped, 'call')}, which {effect}")


def _calibrate(network: Network, learner: ZeroShotLearner, data: RunData, unlabelled: Sequence[Example]) -> None:
    found = _rehearse(network, [learner], unlabelled)[0].scores
    scores = np.concatenate([np.empty((0, len(learner.task.concepts))), *found])
    learner.scale.fill_(1)
    centre(learner, scores)
    if learner.has_zero and learner.is_binary.any():
        shift = match_expected_count(network, learner, data.ilp, unlabelled)
        log.info(f"{learner.title}: without labels, the bias is {shift:g}")
    if data.dev:
        tune_through_inference(network, learner, data.ilp, data.dev)
