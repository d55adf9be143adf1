"""From a file's program statements to a `Plan`."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from domiknows_lite.grounding.schema import Schema
from domiknows_lite.language import syntax
from domiknows_lite.language.loading import LoadedFile
from domiknows_lite.language.parsing import parse_value
from domiknows_lite.language.rules import concepts_below
from domiknows_lite.ontology.model import THING
from domiknows_lite.ontology.taxonomy import Taxonomy
from domiknows_lite.program.binding import Binder
from domiknows_lite.program.builtin import Spec, calls_in
from domiknows_lite.program.capabilities import ALL_TUPLES
from domiknows_lite.program.plan import EVALUATED, Learning, Plan
from domiknows_lite.program.registry import Registry
from domiknows_lite.program.values import Role
from domiknows_lite.util.errors import Errors, InputError, InputWarning, Source, did_you_mean, listing, map_all

_FILE_NAME = re.compile(r"[\w ./~:\\-]+\.(?:txt|csv|tsv|tab)(?:\.gz)?", re.IGNORECASE)


def make_plan(
    file: LoadedFile,
    registry: Registry,
    settings: Mapping[str, str] | None = None,
    in_memory: Collection[str] = (),
    errors: Errors | None = None,
) -> Plan:
    """Binds every call. `settings` replace `let`s, and the data named in `in_memory` is passed to the run as records.

    All errors are raised together. With `errors`, they are added there, and the plan lacks the statements that failed.
    Whether the calls make sense together is left to `check_plan`, which a saved model does not go through again.
    """
    statements, found = file.program, Errors() if errors is None else errors
    lets, data = _definitions(statements, found)
    if clash := next((name for name in in_memory if name in lets), None):
        raise InputError(f"`{clash}` is a `let`, so records cannot be given that name", lets[clash].source)
    overrides = _overrides(lets, {name: text for name, text in (settings or {}).items() if name not in found.doubtful})
    binder = Binder(registry, file.ontology, lets | overrides, data, in_memory)
    plan = Plan(file, Schema(file.ontology), dict(settings or {}), _inference(statements, binder, found))
    taxonomy = Taxonomy(file.ontology)
    for statement in statements:
        with found.collecting():
            if isinstance(statement, syntax.Learn):
                plan.learnings += _learnings(statement, binder, plan, taxonomy, found)
            elif isinstance(statement, syntax.Train):
                plan.stages += _stages(statement, binder)
    if not any(isinstance(statement, syntax.Infer) for statement in statements):
        trained = calls_in([stage["objective"] for stage in reversed(plan.stages)])
        plan.inference = next((spec for spec in trained if spec.builtin.role is Role.INFERENCE), plan.inference)
    for name in (name for name in EVALUATED if name in data or name in in_memory):
        source = data[name].source if name in data else Source("")
        with found.collecting():
            if spec := binder.bind(syntax.Name(name, source), Role.DATA, "`data`", optional=name == "dev"):
                plan.data[name] = spec
    if not found and (unused := next((name for name in in_memory if name not in binder.used), None)):
        hint = did_you_mean(unused, {*EVALUATED, *data} - {unused}, "A run uses the data named train, dev and test.")
        raise InputError(f"the program does not use data named `{unused}`", hint=hint)
    for name in (name for name in in_memory if name in data):
        for other in {written.text for written in data[name].names} & binder.used - {*in_memory}:
            message = (
                f"the records replace only `{name}`. `{other}` still comes from this statement, "
                "and may hold the same examples"
            )
            hint = "Give records for both, or for a name that the statement divides."
            plan.warnings.append(InputWarning("shared-data", message, data[name].source, hint))
    _bind_unused(lets, data, binder, plan, found, warn=not in_memory)
    plan.let_of = binder.let_of
    if errors is None:
        found.raise_all()
    return plan


def _bind_unused(
    lets: Mapping[str, syntax.Value],
    data: Mapping[str, syntax.Data],
    binder: Binder,
    plan: Plan,
    errors: Errors,
    warn: bool,
) -> None:
    """A mistake in a definition is reported even if nothing uses it yet."""
    for name, statement in data.items():
        if name not in binder.used:
            with errors.collecting():
                binder.bind(syntax.Name(name, statement.source), Role.DATA, "`data`")
            if warn and len(statement.names) == 1:
                hint = did_you_mean(name, EVALUATED, "A run uses the data named train, dev and test.")
                plan.warnings.append(
                    InputWarning("unused-data", f"the data `{name}` is not used", statement.source, hint)
                )
    for name in (name for name in lets if name not in binder.used):
        value = lets[name]
        if isinstance(value, syntax.Call) and (role := binder.registry.role_of(value.name)):
            with errors.collecting():
                binder.bind(value, role, f"`{name}`")
        if name in plan.settings:
            message = f"`{name}` is not used, so --set {name} changes nothing"
            plan.warnings.append(InputWarning("unused-setting", message, value.source))


def _definitions(
    statements: Sequence[syntax.ProgramStatement], errors: Errors
) -> tuple[dict[str, syntax.Value], dict[str, syntax.Data]]:
    lets, data = {}, {}
    first: dict[str, Source] = {}
    for statement in statements:
        names = (statement.name,) if isinstance(statement, syntax.Let) else getattr(statement, "names", ())
        for name in names:
            if name.text in first:
                message = f"`{name.text}` is already defined, on line {first[name.text].line}"
                errors.add(InputError(message, name.source))
                continue
            if name.text in ("true", "false", "none"):
                errors.add(InputError(f"`{name.text}` is a value, and cannot be defined", name.source))
                continue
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
        written = lets[name]
        # The shell has taken the quotes off, so where text is replaced, text is meant.
        if isinstance(written, syntax.Literal) and isinstance(written.value, str):
            values[name] = syntax.Literal(text, Source(place))
            with suppress(InputError):
                if text.startswith('"'):
                    values[name] = parse_value(text, place)
        elif _FILE_NAME.fullmatch(text):  # which could not be parsed
            values[name] = syntax.Literal(text, Source(place))
        else:
            values[name] = parse_value(text, place)
    return values


def _inference(statements: Sequence[syntax.ProgramStatement], binder: Binder, errors: Errors) -> Spec:
    infers = [statement for statement in statements if isinstance(statement, syntax.Infer)]
    for extra in infers[1:]:
        errors.add(InputError(f"there is already an `infer` statement, on line {infers[0].source.line}", extra.source))
    with errors.collecting():
        if infers:
            return binder.bind(infers[0].value, Role.INFERENCE, "`infer with`")
    return binder.default("ilp", Source(""))


def _stages(statement: syntax.Train, binder: Binder) -> list[Spec]:
    """None for `train with none`, and one per phase for an objective that has phases."""
    call = syntax.Call("train", (statement.value,), statement.options, statement.source)
    stage = binder.call(call, binder.registry.train)
    if (objective := stage["objective"]) is None:
        return []
    if objective.builtin.phases is None:
        return [stage]
    phases = objective.builtin.phases(objective)
    return [replace(stage, arguments=stage.arguments | {"phase": phase}) for phase in phases]


def _learnings(
    statement: syntax.Learn, binder: Binder, plan: Plan, taxonomy: Taxonomy, errors: Errors
) -> list[Learning]:
    """A learner per arity."""
    ontology, concepts = plan.schema.ontology, []
    with errors.collecting():
        concepts = _learned(statement, plan, taxonomy)
    learner = binder.bind(statement.value, Role.LEARNER, "`learn ... with`")
    arities = sorted({ontology.arity(name) for name in concepts})
    learnings = [Learning(tuple(c for c in concepts if ontology.arity(c) == n), n, learner) for n in arities]
    is_about_items = arities == [0] and errors.doubtful.isdisjoint(concepts)
    if is_about_items and (candidates := learnings[0].candidates) and not candidates.gives(ALL_TUPLES):
        raise InputError("`candidates` chooses tuples, and these concepts are about one item", candidates.source)
    return learnings


def _learned(statement: syntax.Learn, plan: Plan, taxonomy: Taxonomy) -> list[str]:
    """The concepts that a statement learns. `*` and `tag.*` leave alone what another statement names outright."""
    ontology, outright = plan.schema.ontology, set[str]()
    by_target = map_all(lambda target: _concepts(target, taxonomy), statement.targets)
    for target in (
        target for other in plan.file.program if isinstance(other, syntax.Learn) for target in other.targets
    ):
        if (
            target.name
            and not target.below
            and (target.name.text in ontology.names or target.name.text in ontology.choice_named)
        ):
            outright.update(_concepts(target, taxonomy))
    taken = {name: learning for learning in plan.learnings for name in learning.concepts}
    concepts: dict[str, None] = {}
    for target, reached in zip(statement.targets, by_target, strict=True):
        source = target.name.source if target.name else statement.source
        named = [name for name in reached if name != THING and not (target.below and name in outright)]
        if not named:
            raise InputError("there is no concept to learn here", source)
        if twice := next((name for name in named if name in taken), None):
            raise InputError(f"`{twice}` already has a learner, from line {taken[twice].learner.source.line}", source)
        concepts |= dict.fromkeys(named)
    for choice in (choice for choice in ontology.choices if not concepts.keys().isdisjoint(choice.members)):
        if left_out := [member for member in choice.members if member not in concepts]:
            message = f"the members of `{choice.name}` share one softmax, and this leaves out `{left_out[0]}`"
            raise InputError(message, statement.source, f"Write: learn {choice.name} with ...")
    return list(concepts)


def _concepts(target: syntax.Target, taxonomy: Taxonomy) -> Sequence[str]:
    ontology = taxonomy.ontology
    if target.name is None:
        return [concept.name for concept in ontology.concepts]
    if target.below:
        return concepts_below(target.name, taxonomy)
    if choice := ontology.choice_named.get(target.name.text):
        return choice.members
    return [ontology.resolve(target.name.text, target.name.source)]
