"""Chains of mentions, and Prune-and-Score."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from domiknows_lite.methods.coreference.checks import refuse_unlike_parts, refuse_untrained
from domiknows_lite.program.builtins.data import READER_OPTIONS
from domiknows_lite.program.builtins.entries import EXACT, entry
from domiknows_lite.program.parameters import COUNT, REQUIRED, SWITCH, TEXT, Bare, Builtin, Role, Spec, one_of, whole
from domiknows_lite.util.errors import InputError

if TYPE_CHECKING:
    from domiknows_lite.program.plan import Plan


def _check_learner(spec: Spec, plan: Plan) -> None:
    learnings = [own for own in plan.learnings if own.learner.name == spec.name]
    if [(len(own.concepts), own.arity) for own in learnings] != [(1, 2)]:
        hint = "Write: concept corefers has-a later: mention, earlier: mention"
        raise InputError("`prune_and_score` learns one relation of two parts, once in a program", spec.source, hint)
    if plan.stages and not any(stage["objective"].name == "imitation" for stage in plan.stages):
        raise InputError("only `imitation` trains `prune_and_score`", spec.source, "Add: train with imitation")
    refuse_unlike_parts(spec, learnings[0].concepts[0], plan)


def _check_has_policy(spec: Spec, plan: Plan) -> None:
    if not any(own.learner.name == "prune_and_score" for own in plan.learnings):
        hint = "Add a line such as: learn corefers with prune_and_score"
        raise InputError(f"`{spec.name}` needs a relation that is learned with `prune_and_score`", spec.source, hint)


def _check_imitation(spec: Spec, plan: Plan) -> None:
    _check_has_policy(spec, plan)
    if spec["inference"].name != "left_to_right":
        raise InputError("`imitation` trains the policy that `left_to_right` follows", spec["inference"].source)
    refuse_untrained(plan, spec.name, ["prune_and_score"])
    for stage in plan.stages:
        if stage["objective"] is spec and stage["metric"] == "all_tasks":
            raise InputError("`all_tasks` is a metric of entity analysis", stage.source, "Write: metric = conll_f1")


# fmt: off
COREFERENCE: dict[str, Builtin] = {
    "corefud": entry(Role.DATA, "data.readers.corefud:read_corefud", path=(TEXT, REQUIRED), types=(SWITCH, False),
                     links=(SWITCH, False), **READER_OPTIONS),
    "conll2012": entry(Role.DATA, "data.readers.conll2012:read_conll2012", path=(TEXT, REQUIRED), split=(TEXT, None),
                       fold=(whole(0, 1000), 0), **READER_OPTIONS),

    "prune_and_score": replace(
        entry(Role.LEARNER, "methods.coreference.prune_and_score.learner:PruneAndScore", keep=(COUNT, 5), prune=(SWITCH, True),
              ranker=(one_of("neural", "lambdamart"), "neural")),
        check=_check_learner),
    "left_to_right": replace(
        entry(Role.INFERENCE, "methods.coreference.prune_and_score.left_to_right:LeftToRight", retries=(whole(0, 1000), 3), exact=EXACT),
        check=_check_has_policy),
    "imitation": replace(
        entry(Role.OBJECTIVE, "methods.coreference.prune_and_score.imitation:Imitation", inference=(Role.INFERENCE, Bare("left_to_right")),
              own_mistakes=(SWITCH, True), hidden=(whole(1, 1024), 64), trees=(whole(1, 10_000), 200)),
        phases=lambda spec: ("all", "kept"), check=_check_imitation),
}
# fmt: on
