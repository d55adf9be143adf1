"""A program checked from end to end, with nothing loaded, imported or run."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from domiknows_lite.grounding.constraints import Constraints
from domiknows_lite.grounding.schema import Schema
from domiknows_lite.inference.ilp import Ilp
from domiknows_lite.inference.solvers.choice import Solver
from domiknows_lite.language import syntax
from domiknows_lite.language.loading import LoadedFile
from domiknows_lite.language.parsing import parse_value
from domiknows_lite.ontology.model import THING
from domiknows_lite.program.binding import Binder
from domiknows_lite.program.checks import refuse_senseless
from domiknows_lite.program.parameters import Role, Spec
from domiknows_lite.program.registry import BUILTINS, TRAIN
from domiknows_lite.util.errors import InputError, Source, did_you_mean, listing

EVALUATED = ("test", "dev", "train")
"""The names of data that mean something. The first that a program has is the one that it is scored on."""


@dataclass(frozen=True)
class Learning:
    concepts: tuple[str, ...]
    arity: int
    learner: Spec

    @property
    def candidates(self) -> Spec | None:
        """The learner's choice of tuples, or that of the learner which it wraps."""
        learner = self.learner
        while "candidates" not in learner.arguments and "learner" in learner.arguments:
            learner = learner["learner"]
        return learner.arguments.get("candidates")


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
    warnings: list[str] = field(default_factory=list)

    def specs(self) -> list[Spec]:
        """Every call that the program makes, once each."""
        return calls_in([*self.data.values(), *(own.learner for own in self.learnings), *self.stages, self.inference])

    @property
    def metric(self) -> str:
        return self.stages[-1]["metric"] if self.stages else "macro_f1"

    @property
    def exact(self) -> Spec:
        """The ILP: the program's inference, or the one that its inference starts from or rounds with."""
        return self.inference if self.inference.name == "ilp" else self.inference["exact"]

    def outline(self) -> str:
        """The program's meaning as text: the same for two programs that differ only in layout or in names of lets."""
        specs = [*(spec for spec in self.specs() if spec is not self.inference), self.inference]
        numbers = {spec: number for number, spec in enumerate(specs)}
        named = [self.data, [(learning.concepts, learning.learner) for learning in self.learnings], self.stages]
        return json.dumps([named, [(spec.name, spec.choices()) for spec in specs]], default=numbers.__getitem__)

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
        if not self.stages:
            raise InputError(
                "there is no `train` statement", here, "Add a line such as: train with iml(0.6), epochs = 10"
            )


def calls_in(values: Sequence[object]) -> list[Spec]:
    """The calls among these values, and all those in their arguments, once each."""
    found: dict[Spec, None] = {}
    waiting = list(values)
    for value in waiting:
        if isinstance(value, Spec) and value not in found:
            found[value] = None
            for argument in value.arguments.values():
                waiting += argument if isinstance(argument, list) else [argument]
    return list(found)


def make_plan(document: LoadedFile, settings: Mapping[str, str] | None = None) -> Plan:
    statements = document.program
    lets, data = _definitions(statements)
    binder = Binder(document.ontology, lets | _overrides(lets, settings or {}), data)
    plan = Plan(document, Schema(document.ontology), dict(settings or {}), _inference(statements, binder))
    for statement in statements:
        if isinstance(statement, syntax.Learn):
            plan.learnings += _learnings(statement, binder, plan)
        elif isinstance(statement, syntax.Train):
            plan.stages += _stages(statement, binder)
    if not any(isinstance(statement, syntax.Infer) for statement in statements):
        trained = calls_in([stage["objective"] for stage in reversed(plan.stages)])
        plan.inference = next((own for own in trained if own.builtin.role is Role.INFERENCE), plan.inference)
    for name in (name for name in EVALUATED if name in data):
        plan.data[name] = binder.bind(syntax.Name(name, data[name].source), Role.DATA, "`data`")
    for name, statement in data.items():
        if name not in binder.used:
            binder.bind(syntax.Name(name, statement.source), Role.DATA, "`data`")
            if len(statement.names) == 1:
                hint = did_you_mean(name, EVALUATED, "A run uses the data named train, dev and test.")
                plan.warnings.append(f"{statement.source}: the data `{name}` is not used. {hint}")
    for name in (name for name in lets if name not in binder.used):
        value = lets[name]
        if isinstance(value, syntax.Call) and value.name != "python":
            role = BUILTINS[value.name].role if value.name in BUILTINS else Role.LEARNER
            binder.bind(value, role, f"`{name}`")
        if name in plan.settings:
            plan.warnings.append(f"{value.source}: `{name}` is not used, so --set {name} changes nothing")
    plan.let_of = binder.let_of
    refuse_senseless(plan)
    return plan


def _definitions(
    statements: Sequence[syntax.ProgramStatement],
) -> tuple[dict[str, syntax.Value], dict[str, syntax.Data]]:
    lets, data = {}, {}
    first: dict[str, Source] = {}
    for statement in statements:
        names = (statement.name,) if isinstance(statement, syntax.Let) else getattr(statement, "names", ())
        for name in names:
            if name.text in first:
                raise InputError(f"`{name.text}` is already defined, on line {first[name.text].line}", name.source)
            if name.text in ("true", "false", "none"):
                raise InputError(f"`{name.text}` is a value, and cannot be defined", name.source)
            first[name.text] = name.source
            if isinstance(statement, syntax.Data):
                data[name.text] = statement
            else:
                lets[name.text] = statement.value
    return lets, data


def _overrides(lets: Mapping[str, syntax.Value], settings: Mapping[str, str]) -> dict[str, syntax.Value]:
    values: dict[str, syntax.Value] = {}
    for name, text in settings.items():
        place = f"--set {name}"
        if name not in lets:
            hint = did_you_mean(name, lets, f"It has {listing(lets, 14) or 'none'}. Only a `let` can be set.")
            raise InputError(f"the program has no `let {name}`", Source(place), hint)
        told = lets[name]
        # The shell has taken the quotes off, so where text is replaced, text is meant.
        if isinstance(told, syntax.Literal) and isinstance(told.value, str):
            values[name] = syntax.Literal(text, Source(place))
            with suppress(InputError):
                if text.startswith('"'):
                    values[name] = parse_value(text, place)
        else:
            values[name] = parse_value(text, place)
    return values


def _inference(statements: Sequence[syntax.ProgramStatement], binder: Binder) -> Spec:
    told = [statement for statement in statements if isinstance(statement, syntax.Infer)]
    if len(told) > 1:
        raise InputError(f"there is already an `infer` statement, on line {told[0].source.line}", told[1].source)
    return binder.bind(told[0].value, Role.INFERENCE, "`infer with`") if told else binder.default("ilp", Source(""))


def _stages(statement: syntax.Train, binder: Binder) -> list[Spec]:
    """None for `train with none`, and one per phase for an objective that has phases."""
    stage = binder.call(syntax.Call("train", (statement.value,), statement.options, statement.source), TRAIN)
    if (objective := stage["objective"]) is None:
        return []
    if objective.builtin.phases is None:
        return [stage]
    return [replace(stage, arguments=stage.arguments | {"phase": own}) for own in objective.builtin.phases(objective)]


def _learnings(statement: syntax.Learn, binder: Binder, plan: Plan) -> list[Learning]:
    """A learner per arity. `*` and `tag.*` leave alone what another statement names outright."""
    ontology = plan.schema.ontology
    outright = {
        ontology.resolve(target.name.text, target.name.source)
        for other in plan.file.program
        if isinstance(other, syntax.Learn)
        for target in other.targets
        if target.name and not target.below
    }
    taken = {name: learning for learning in plan.learnings for name in learning.concepts}
    concepts: dict[str, None] = {}
    for target in statement.targets:
        source = target.name.source if target.name else statement.source
        name = ontology.resolve(target.name.text, source) if target.name else None
        found = [concept.name for concept in ontology.concepts]
        if name:
            found = plan.schema.graph.descendants(name) if target.below else [name]
        found = [concept for concept in found if concept != THING and not (target.below and concept in outright)]
        if not found:
            raise InputError("there is no concept to learn here", source)
        if twice := next((concept for concept in found if concept in taken), None):
            raise InputError(f"`{twice}` already has a learner, from line {taken[twice].learner.source.line}", source)
        concepts |= dict.fromkeys(found)
    learner = binder.bind(statement.value, Role.LEARNER, "`learn ... with`")
    arities = sorted({ontology.arity(name) for name in concepts})
    learnings = [Learning(tuple(n for n in concepts if ontology.arity(n) == own), own, learner) for own in arities]
    if arities == [0] and (choice := learnings[0].candidates) and choice.name != "all":
        raise InputError("`candidates` chooses tuples, and these concepts are about one item", choice.source)
    return learnings
