"""Refuses a program whose parts, each right in itself, make no sense together."""

from __future__ import annotations

from domiknows_lite.program import capabilities as can
from domiknows_lite.program.builtin import Capability, Spec
from domiknows_lite.program.implied_parts import implied_parts
from domiknows_lite.program.plan import Learning, Plan
from domiknows_lite.program.registry import Registry
from domiknows_lite.util.errors import Errors, InputError, InputWarning, Source


def check_plan(plan: Plan, registry: Registry, errors: Errors) -> None:
    """Adds to `errors`. Those that are there already may have left the ontology incomplete."""
    for independent in (_stages_have_data, _folds_fit, _exact_is_an_ilp):
        with errors.collecting():
            independent(plan)
    for spec in plan.specs():
        for need in spec.builtin.needs:
            with errors.collecting():
                _require(plan, need, f"`{spec.name}`", spec.source)
    if not errors:
        with errors.collecting():
            _check_in_turn(plan, registry)


def _check_in_turn(plan: Plan, registry: Registry) -> None:
    """Each of these relies on a whole ontology, and on the checks before it."""
    _ranked_parts_have_scores(plan)
    _thresholds_move_something(plan)
    _span_finder_fits(plan)
    for check in registry.checks:
        check(plan)
    _learners_are_trained(plan, registry)
    for stage in plan.stages if plan.learnings else ():
        if measured_by := registry.metrics[stage["metric"]]:
            _require(plan, measured_by, f"`metric = {stage['metric']}`", stage.source)


def _require(plan: Plan, need: Capability, subject: str, source: Source) -> None:
    if not plan.has(need):
        raise InputError(f"{subject} needs {need.description}", source, need.hint)


def _stages_have_data(plan: Plan) -> None:
    for stage in plan.stages:
        if stage["data"] is None and "train" not in plan.data:
            raise InputError("there is no data named `train`", stage.source, 'Add: data train = jsonl("train.jsonl")')
        tunes = stage["thresholds"] in ("tuned", "shared")
        for option, asked in (("patience", stage["patience"]), ("thresholds", tunes)):
            if asked and "dev" not in plan.data:
                message = f"`{option}` needs data named `dev`; it never looks at the test data"
                raise InputError(
                    message, stage.source, "Hold some training data out: data train, dev = split(..., 0.9)"
                )


def _folds_fit(plan: Plan) -> None:
    folds = plan.giving(can.FOLDS)
    if len(folds) > 1:
        raise InputError("a program can have one `folds`", folds[1].source)
    if folds and (folds[0]["first"] or 0) > folds[0]["count"]:
        raise InputError(f"`first` is more than the {folds[0]['count']} folds", folds[0].source)


def _ranked_parts_have_scores(plan: Plan) -> None:
    for learning in plan.learnings:
        candidates = learning.candidates
        if learning.arity and candidates and candidates.gives(can.RANKED_PARTS):
            parts = [axiom for relation in learning.concepts for axiom in plan.schema.graph.parts(relation)]
            scored = plan.learned | implied_parts(plan, learning)
            if not any(scored.issuperset(axiom.concepts) for axiom in parts):
                message = f"`{candidates.name}` ranks items by the concepts of the parts, and none has a learner"
                raise InputError(message, candidates.source)


def sole_learning(learner: Spec, plan: Plan) -> Learning:
    """Of a learner that a program may use once, and inside no other."""
    if not any(learning.learner is learner for learning in plan.learnings):
        raise InputError(f"`{learner.name}` cannot stand inside another learner", learner.source)
    learning, *others = (other for other in plan.learnings if other.learner.builtin is learner.builtin)
    if others:
        message = f"a program may use `{learner.name}` once, on concepts of one arity"
        raise InputError(message, others[0].learner.source)
    return learning


def _span_finder_fits(plan: Plan) -> None:
    for finder in plan.giving(can.FINDS_SPANS):
        learning = sole_learning(finder, plan)
        if learning.arity:
            raise InputError(f"`{finder.name}` learns concepts about one item, and no relation", finder.source)
        if set(learning.concepts) <= plan.schema.ontology.choice_of.keys():
            message = f"`{finder.name}` ranks spans by a yes/no concept, and a choice says only which member a span has"
            raise InputError(message, finder.source, "Let it learn the choice's concept too.")
    for learner in plan.giving(can.OWN_LOSS):
        for objective in plan.giving(can.GLOBALLY_NORMALISED):
            message = f"`{objective.name}` sums over all the decisions, and `{learner.name}` has a loss of its own"
            raise InputError(message, objective.source, "Train with `nll`.")


def _thresholds_move_something(plan: Plan) -> None:
    ontology = plan.schema.ontology
    for stage in (stage for stage in plan.stages if stage["thresholds"] != "half"):
        moved = {name for name in plan.learned if stage["thresholds"] == "tuned" or not ontology.arity(name)}
        if moved and moved <= ontology.choice_of.keys():
            message = "`thresholds` changes nothing here, since a choice has no threshold"
            plan.warnings.append(InputWarning("unused-thresholds", message, stage.source))


def _exact_is_an_ilp(plan: Plan) -> None:
    for spec in plan.specs():
        if (exact := spec.arguments.get("exact")) and not exact.gives(can.EXACT):
            raise InputError(f"`exact` takes an `ilp(...)`, and `{exact.name}` is not exact", exact.source)


def _learners_are_trained(plan: Plan, registry: Registry) -> None:
    """Each learner has a stage that trains it, and each stage that trains learners has one."""
    if not (plan.stages and plan.learnings):
        return
    learners = [learning.learner for learning in plan.learnings]
    for learner in (learner for learner in learners if not learner.gives(can.NEEDS_NO_TRAINING)):
        if not any(stage["objective"].builtin.trains in learner.builtin.gives for stage in plan.stages):
            trainers = (name for name, other in registry.builtins.items() if other.trains in learner.builtin.gives)
            if (trainer := next(trainers, None)) is None:
                hint = "Its built-in must give a capability that an objective `trains`, such as DIFFERENTIABLE."
                raise InputError(f"there is no objective that trains `{learner.name}`", learner.source, hint)
            message = f"`{plan.stages[0]['objective'].name}` does not train `{learner.name}`"
            raise InputError(message, learner.source, f"It is trained by `{trainer}`. Add: train with {trainer}")
    for stage in plan.stages:
        objective = stage["objective"]
        if objective.builtin.trains and not any(learner.gives(objective.builtin.trains) for learner in learners):
            raise InputError(f"`{objective.name}` has no learner here that it can train", stage.source)
