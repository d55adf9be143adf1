"""Refuses a program whose parts, each right in itself, make no sense together."""

from __future__ import annotations

from typing import TYPE_CHECKING

from domiknows_lite.util.errors import InputError

if TYPE_CHECKING:
    from domiknows_lite.program.plan import Plan


def refuse_senseless(plan: Plan) -> None:
    for check in (_stages_have_data, _folds_fit, _likely_has_scores, _exact_is_an_ilp):
        check(plan)
    for spec in plan.specs():
        if spec.builtin.check:
            spec.builtin.check(spec, plan)


def _stages_have_data(plan: Plan) -> None:
    for stage in plan.stages:
        if stage["data"] is None and "train" not in plan.data:
            raise InputError("there is no data named `train`", stage.source, 'Add: data train = jsonl("train.jsonl")')
        for option, asked in (
            ("patience", stage["patience"]),
            ("thresholds", stage["thresholds"] in ("tuned", "shared")),
        ):
            if asked and "dev" not in plan.data:
                hint = "Hold some training data out: data train, dev = split(..., 0.9)"
                raise InputError(
                    f"`{option}` needs data named `dev`; it never looks at the test data", stage.source, hint
                )


def _folds_fit(plan: Plan) -> None:
    folds = [spec for spec in plan.specs() if spec.name == "folds"]
    if len(folds) > 1:
        raise InputError("a program can have one `folds`", folds[1].source)
    if folds and (folds[0]["first"] or 0) > folds[0]["count"]:
        raise InputError(f"`first` is more than the {folds[0]['count']} folds", folds[0].source)


def _likely_has_scores(plan: Plan) -> None:
    scored = {name for learning in plan.learnings for name in learning.concepts}
    for learning in plan.learnings:
        choice = learning.candidates
        if learning.arity and choice and choice.name == "likely":
            parts = [axiom for relation in learning.concepts for axiom in plan.schema.graph.parts(relation)]
            if not any(scored.issuperset(axiom.concepts) for axiom in parts):
                raise InputError(
                    "`likely` ranks items by the concepts of the parts, and none has a learner", choice.source
                )


def _exact_is_an_ilp(plan: Plan) -> None:
    for spec in plan.specs():
        if spec.name != "python" and (exact := spec.arguments.get("exact")) and exact.name != "ilp":
            raise InputError(f"`exact` takes an `ilp(...)`, and `{exact.name}` is not exact", exact.source)
