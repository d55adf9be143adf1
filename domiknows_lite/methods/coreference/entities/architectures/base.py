"""What every architecture does with the output of its search: proves it optimal if asked, checks it and repairs it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from domiknows_lite.grounding.constraints import Constraints
from domiknows_lite.grounding.grounder import Grounder
from domiknows_lite.inference.ilp import Assignment, Ilp, Status
from domiknows_lite.learning.metrics.measure import Measure
from domiknows_lite.learning.network import InferenceMethod, Scored
from domiknows_lite.methods.coreference.entities.architectures.atoms import Atoms
from domiknows_lite.methods.coreference.entities.architectures.measure import EntityAssignment, EntityScores
from domiknows_lite.methods.coreference.entities.architectures.model import DocumentFeatures, LinearModel
from domiknows_lite.methods.coreference.entities.inference.agreement import Agreement, read_agreement
from domiknows_lite.methods.coreference.entities.inference.exact import prove
from domiknows_lite.methods.coreference.entities.inference.potentials import Potentials


class ArchitectureOutput(NamedTuple):
    """The output that an architecture's search gives, and the potentials that it was searched under."""

    potentials: Potentials
    """With the rules and the evidence in them."""
    output: np.ndarray
    unconstrained: np.ndarray | None = None
    """What the tasks said before they were made to agree, if no rule had a part in that."""


class Architecture(InferenceMethod):
    """Inference for entity analysis. A subclass says in `find` how the three tasks are combined."""

    def __init__(self, width: int, optimal: bool) -> None:
        super().__init__()
        self.width, self._optimal = width, optimal
        self._agreements: dict[Constraints, Agreement] = {}

    def agreement(self, constraints: Constraints, model: LinearModel) -> Agreement:
        if constraints not in self._agreements:
            self._agreements[constraints] = read_agreement(constraints, model.concepts)
        return self._agreements[constraints]

    def find(
        self, model: LinearModel, features: DocumentFeatures, agreement: Agreement, evidence: list[np.ndarray]
    ) -> ArchitectureOutput:
        """Search one document. `evidence` has, for each task, the cost of each choice that `known` rules out."""
        raise NotImplementedError

    def measures(self, final: bool) -> list[Measure]:
        return [EntityScores(type(self).__name__.lower())]

    def decode(self, scored: Scored, ilp: Ilp, time_limit: float | None = None) -> Assignment:
        """A `time_limit` is given only in training, which never waits for a proof."""
        assert scored.network is not None
        frame, model, proving = scored.frame, LinearModel(scored.network), self._optimal and time_limit is None
        agreement, count = self.agreement(ilp.constraints, model), len(frame.examples)
        answer = EntityAssignment(scored.gains > 0, np.full(count, Status.FEASIBLE, np.int8), np.full(count, np.nan))
        for number, example in enumerate(frame.examples):
            features = model.features(example)
            if not len(features):
                answer.status[number] = Status.OPTIMAL if proving else Status.FEASIBLE
                continue
            atoms = Atoms(frame, number, features, model.concepts)
            potentials, output, unconstrained = self.find(model, features, agreement, atoms.evidence(scored.gains))
            if unconstrained is not None:
                atoms.write(unconstrained, answer.row("without the rules"))
            if proving:
                atoms.write(output, answer.row("by search"))
                proof = prove(potentials, output, ilp.solver, ilp.time_limit)
                best = potentials.score(proof.output)
                answer.searches.append((best, best - potentials.score(output), proof.proven))
                output, answer.gap[number] = proof.output, proof.gap
                answer.status[number] = Status.OPTIMAL if proof.proven else Status.FEASIBLE
            atoms.write(output, answer.labels)
        answer.labels = frame.with_ancestors(answer.labels)
        _repair(answer, scored, ilp, time_limit)
        return answer


def _repair(answer: Assignment, scored: Scored, ilp: Ilp, time_limit: float | None) -> None:
    """Where the labels break a constraint that the search does not model, the ILP changes as little as it can."""
    frame, gains, labels = scored.frame, scored.gains, answer.labels
    denied = np.flatnonzero(np.isinf(gains) & (labels != (gains > 0)))
    broken = np.union1d(Grounder(ilp.constraints, frame).violations(labels)[0], frame.examples_of(denied))
    if len(broken):
        # A change costs at least 1, and more where the task's own scores speak against it.
        costs = np.where(scored.learned, np.where(labels, gains.clip(min=1), gains.clip(max=-1)), 0)
        part, atoms = frame.part(broken.tolist())
        repaired = ilp.decode(part, np.where(np.isinf(gains), gains, costs)[atoms], time_limit)
        labels[atoms], answer.solver_calls = repaired.labels, repaired.solver_calls
        answer.status[broken], answer.gap[broken] = np.maximum(repaired.status, Status.FEASIBLE), np.nan
    answer.status[scored.evidence.contradictory_examples()] = Status.INFEASIBLE
