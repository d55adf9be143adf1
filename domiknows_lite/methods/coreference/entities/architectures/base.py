"""What every architecture does with the outputs that it finds: checks them, mends them, and proves them if asked."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from domiknows_lite.grounding.constraints import Constraints, Grounder
from domiknows_lite.inference.ilp import Assignment, Ilp, Status
from domiknows_lite.learning.metrics.measure import Measure
from domiknows_lite.learning.network import InferenceMethod, Scored
from domiknows_lite.methods.coreference.entities.architectures.atoms import Atoms
from domiknows_lite.methods.coreference.entities.architectures.measure import EntityScores, Findings
from domiknows_lite.methods.coreference.entities.architectures.model import Features, Model
from domiknows_lite.methods.coreference.entities.inference.agreement import Agreement, read_agreement
from domiknows_lite.methods.coreference.entities.inference.exact import prove
from domiknows_lite.methods.coreference.entities.inference.potentials import Potentials


class Found(NamedTuple):
    potentials: Potentials
    """With the rules and the evidence in them."""
    output: np.ndarray
    unruled: np.ndarray | None = None
    """What the tasks said before they were made to agree, if no rule had a part in that."""


class Architecture(InferenceMethod):
    def __init__(self, width: int, optimal: bool) -> None:
        super().__init__()
        self.width, self._optimal = width, optimal
        self._agreements: dict[Constraints, Agreement] = {}

    def agreement(self, constraints: Constraints, model: Model) -> Agreement:
        if constraints not in self._agreements:
            self._agreements[constraints] = read_agreement(constraints, model.vocabulary)
        return self._agreements[constraints]

    def find(self, model: Model, features: Features, agreement: Agreement, evidence: list[np.ndarray]) -> Found:
        raise NotImplementedError

    def measures(self, final: bool) -> list[Measure]:
        return [EntityScores(type(self).__name__.lower())]

    def decode(self, scored: Scored, ilp: Ilp, time_limit: float | None = None) -> Assignment:
        """A `time_limit` is given only in training, which never waits for a proof."""
        assert scored.network is not None
        frame, model, proving = scored.frame, Model(scored.network), self._optimal and time_limit is None
        agreement, count = self.agreement(ilp.constraints, model), len(frame.examples)
        answer = Findings(scored.gains > 0, np.full(count, Status.FEASIBLE, np.int8), np.full(count, np.nan))
        for number, example in enumerate(frame.examples):
            features = model.features(example)
            if not len(features):
                answer.status[number] = Status.OPTIMAL if proving else Status.FEASIBLE
                continue
            atoms = Atoms(frame, number, features, model.vocabulary)
            potentials, output, unruled = self.find(model, features, agreement, atoms.evidence(scored.gains))
            if unruled is not None:
                atoms.write(unruled, answer.row("without the rules"))
            if proving:
                atoms.write(output, answer.row("by search"))
                proof = prove(potentials, output, ilp.solver, ilp.time_limit)
                best = potentials.score(proof.output)
                answer.searches.append((best, best - potentials.score(output), proof.proven))
                output, answer.gap[number] = proof.output, proof.gap
                answer.status[number] = Status.OPTIMAL if proof.proven else Status.FEASIBLE
            atoms.write(output, answer.labels)
        answer.labels = frame.with_ancestors(answer.labels)
        _mend(answer, scored, ilp, time_limit)
        return answer


def _mend(answer: Assignment, scored: Scored, ilp: Ilp, time_limit: float | None) -> None:
    """Where the labels break anything that the search knew nothing of, the ILP changes as little as it can."""
    frame, gains, labels = scored.frame, scored.gains, answer.labels
    denied = np.flatnonzero(np.isinf(gains) & (labels != (gains > 0)))
    broken = np.union1d(Grounder(ilp.constraints, frame).violations(labels)[0], frame.examples_of(denied))
    if len(broken):
        # A change costs at least 1, and more where the task's own scores speak against it.
        costs = np.where(scored.learned, np.where(labels, gains.clip(min=1), gains.clip(max=-1)), 0)
        part, atoms = frame.part(broken.tolist())
        mended = ilp.decode(part, np.where(np.isinf(gains), gains, costs)[atoms], time_limit)
        labels[atoms], answer.solver_calls = mended.labels, mended.solver_calls
        answer.status[broken], answer.gap[broken] = np.maximum(mended.status, Status.FEASIBLE), np.nan
    answer.status[scored.evidence.contradictory_examples()] = Status.INFEASIBLE
