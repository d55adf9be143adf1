"""What a program asks for: its data, learners, stages and inference, with nothing loaded, imported or run."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import Any

from domiknows_lite.grounding.constraints import Constraints
from domiknows_lite.grounding.schema import Schema
from domiknows_lite.inference.ilp import Ilp
from domiknows_lite.inference.solvers.choice import Solver
from domiknows_lite.language.loading import LoadedFile
from domiknows_lite.program.builtin import Capability, Spec, calls_in
from domiknows_lite.program.capabilities import CHOICES, EXACT, ITEM_SCORES, NEEDS_NO_LABELS, NEEDS_NO_TRAINING, VALUES
from domiknows_lite.util.errors import InputError, InputWarning, Source

EVALUATED = ("test", "dev", "train")
"""The names of data that mean something. The first that a program has is the one that it is scored on."""


@dataclass(frozen=True)
class Learning:
    """A learner, and the concepts of one arity that it scores."""

    concepts: tuple[str, ...]
    arity: int
    learner: Spec

    @property
    def candidates(self) -> Spec | None:
        """The learner's choice of tuples."""
        return self.argument("candidates")

    def argument(self, name: str) -> Any:
        """An argument of the learner, or of the learner which it wraps. None if neither has it."""
        learner = self.learner
        while name not in learner.arguments and "learner" in learner.arguments:
            learner = learner["learner"]
        return learner.arguments.get(name)


@dataclass
class Plan:
    file: LoadedFile
    schema: Schema
    settings: dict[str, str]
    inference: Spec
    data: dict[str, Spec] = field(default_factory=dict)
    learnings: list[Learning] = field(default_factory=list)
    stages: list[Spec] = field(default_factory=list)
    let_of: dict[Spec, str] = field(default_factory=dict)
    warnings: list[InputWarning] = field(default_factory=list)

    def specs(self) -> list[Spec]:
        """Every call that the program makes, once each."""
        learners = [learning.learner for learning in self.learnings]
        return calls_in([*self.data.values(), *learners, *self.stages, self.inference])

    def giving(self, capability: Capability) -> list[Spec]:
        return [spec for spec in self.specs() if spec.gives(capability)]

    def has(self, capability: Capability) -> bool:
        if capability is ITEM_SCORES:  # any learner gives it, by the concepts that it is put on
            return any(not learning.arity for learning in self.learnings)
        if capability is CHOICES:
            return bool(self.schema.choices)
        if capability is VALUES:
            return bool(self.schema.ontology.values)
        return bool(self.giving(capability))

    @property
    def learned(self) -> set[str]:
        """The concepts that have a learner."""
        return {name for learning in self.learnings for name in learning.concepts}

    @property
    def trained(self) -> set[str]:
        """The concepts whose learner needs training."""
        learnings = (learning for learning in self.learnings if not learning.learner.gives(NEEDS_NO_TRAINING))
        return {name for learning in learnings for name in learning.concepts}

    @property
    def learns_from_labels(self) -> bool:
        """If not, the `test` data may be unlabelled."""
        return bool(self.stages) and not self.has(NEEDS_NO_LABELS)

    @property
    def metric(self) -> str:
        return self.stages[-1]["metric"] if self.stages else "macro_f1"

    @property
    def exact(self) -> Spec:
        """The ILP: the program's inference, or the one that its inference starts from or rounds with."""
        return self.inference if self.inference.gives(EXACT) else self.inference["exact"]

    def outline(self) -> str:
        """The program's meaning as text: the same for two programs that differ only in layout or in names of lets."""
        specs = [*(spec for spec in self.specs() if spec is not self.inference), self.inference]
        numbers = {spec: number for number, spec in enumerate(specs)}
        named = [self.data, [(learning.concepts, learning.learner) for learning in self.learnings], self.stages]
        return json.dumps(
            [named, [(spec.name, spec.changed_arguments()) for spec in specs]], default=numbers.__getitem__
        )

    def make_ilp(self, solver: str | None = None) -> Ilp:
        """`solver` overrides the program's."""
        options = self.exact
        return Ilp(
            Constraints(self.schema), Solver(solver or options["solver"]), options["time_limit"], options["presolve"]
        )

    def training_data(self, stage: Spec) -> Spec:
        return stage["data"] or self.data["train"]

    def require_runnable(self) -> None:
        here = Source(str(self.file.path))
        if not self.learnings:
            raise InputError("there is nothing to learn", here, "Add a line such as: learn * with mlp(features)")
        if not self.stages and self.trained:
            raise InputError(
                "there is no `train` statement", here, "Add a line such as: train with iml(0.6), epochs = 10"
            )
