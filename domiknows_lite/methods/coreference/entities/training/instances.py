"""A labelled document, as the structured SVM learns from it: its features, and which choices are wrong."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from domiknows_lite.grounding.evidence import Evidence
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.grounding.gold import Gold
from domiknows_lite.grounding.schema import Schema
from domiknows_lite.methods.coreference.chains.members import gold_chains
from domiknows_lite.methods.coreference.entities.architectures.atoms import Atoms
from domiknows_lite.methods.coreference.entities.architectures.model import DocumentFeatures
from domiknows_lite.methods.coreference.entities.inference.agreement import TaskConcepts
from domiknows_lite.methods.coreference.entities.inference.potentials import BARRED, COREFERENCE, LABEL_TASKS
from domiknows_lite.methods.coreference.entities.learners.base import LABEL_WEIGHT

_COSTS = 1.0, LABEL_WEIGHT, LABEL_WEIGHT
_DROPOUT_GROUPS = 2**13


@dataclass(frozen=True)
class TrainingInstance:
    """Any antecedent in the gold chain is right, and an unlabelled choice is never wrong. Where the candidates miss
    the gold answer, starting a chain, or not linking, is right.
    """

    features: DocumentFeatures
    wrong: list[np.ndarray]
    """By task and choice."""

    @staticmethod
    def of(features: DocumentFeatures, schema: Schema, concepts: TaskConcepts) -> TrainingInstance:
        document, edges = features.document, features.pairs.edges
        tuples = [document.pairs(edges), *([document.with_each(features.links.places)] if features.links else [])]
        frame = Frame(schema, [document], [{2: np.concatenate(tuples)}])
        atoms, (surely, possibly) = Atoms(frame, 0, features, concepts), Gold(Evidence(frame)).bounds()
        chains = gold_chains(document, schema, concepts.chain)[document.places]
        together = chains[edges.later] == chains[edges.earlier]
        wrong = [atoms.ruled_out(COREFERENCE, together, ~together & ~possibly[atoms.by_task[COREFERENCE]])]
        for task in LABEL_TASKS:
            excluded = atoms.ruled_out(task, surely[atoms.by_task[task]], ~possibly[atoms.by_task[task]])
            wrong.append(excluded & ~excluded.all(axis=1, keepdims=True))
        return TrainingInstance(features, wrong)

    def costs(self, tasks: Collection[int]) -> list[np.ndarray]:
        """For each task, the cost of each wrong choice, for loss-augmented inference. It is 0 outside `tasks`."""
        return [wrong * (_COSTS[task] * (task in tasks)) for task, wrong in enumerate(self.wrong)]

    def only_gold(self, tasks: Collection[int]) -> list[np.ndarray]:
        """For each task, scores to add that forbid the wrong choices. They are 0 outside `tasks`."""
        return [wrong * (BARRED * (task in tasks)) for task, wrong in enumerate(self.wrong)]

    def labels(self, task: int) -> np.ndarray | None:
        """The gold types or links, or None unless every mention has exactly one."""
        return self.wrong[task].argmin(axis=1) if ((~self.wrong[task]).sum(axis=1) == 1).all() else None

    def with_edges(self, rows: np.ndarray) -> TrainingInstance:
        features, wrong = self.features.with_edges(rows), self.wrong[COREFERENCE][rows]
        loops = features.pairs.edges.loops
        wrong[loops] &= ~np.logical_and.reduceat(wrong, loops)
        return TrainingInstance(features, [wrong, *self.wrong[1:]])

    def with_dropout(self, dropout: float, random: np.random.Generator) -> TrainingInstance:
        """A copy without a random share of the type features, each dropped from the whole document as an unseen word
        is.
        """
        if (indicators := self.features.types) is None:
            return self
        kept = random.random(_DROPOUT_GROUPS) >= dropout
        return replace(self, features=replace(self.features, types=indicators * kept[indicators % _DROPOUT_GROUPS]))
