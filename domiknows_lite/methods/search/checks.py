"""Which methods of inference go with which objectives, among those for whole outputs."""

from __future__ import annotations

from typing import TYPE_CHECKING

from domiknows_lite.program.parameters import Role, Spec
from domiknows_lite.util.errors import InputError

if TYPE_CHECKING:
    from domiknows_lite.program.plan import Plan

_SEARCHES = ("beam", "greedy")
_TRAINS_THROUGH = {
    "hc_nets": (_SEARCHES, "learns from the states that a search passes through"),
    "search_hinge": (_SEARCHES, "finds its rival output by search"),
    "spen": (("gradient",), "finds its rival output by gradient steps"),
    "spen_e2e": (("gradient",), "differentiates through gradient steps"),
    "dvn": (("gradient",), "learns from the outputs that gradient steps pass through"),
    "infnet": (("amortised",), "trains an inference network"),
}


def networks_of_search(objective: Spec) -> list[str]:
    return [name for name in ("heuristic", "cost") if objective["search"].arguments.get(name)] or ["heuristic"]


def objective_fits(objective: Spec, plan: Plan) -> None:
    inference, (allowed, reason) = _inference_of(objective), _TRAINS_THROUGH[objective.name]
    if inference.name not in allowed:
        hint = (
            f"Write {objective.name}({allowed[0]}(...)). To answer with `{inference.name}`, add an `infer with` line."
        )
        raise InputError(
            f"`{objective.name}` {reason}, and cannot train through `{inference.name}`", objective.source, hint
        )
    if not _trained_by(objective):
        hint = f"Give `{inference.name}` a `heuristic`, such as label_set()."
        raise InputError(f"`{objective.name}` has no network to train", inference.source, hint)
    first = next(place for place, stage in enumerate(plan.stages) if stage["objective"] is objective)
    if all(map(_is_whole, plan.stages[:first])):
        message = f"`{objective.name}` builds on the learners' scores, and no earlier stage trains the learners"
        raise InputError(message, plan.stages[first].source, "Put a line such as `train with nll` before it.")
    if stage := next(
        (own for own in plan.stages if own["objective"] is objective and own["thresholds"] != "half"), None
    ):
        message = f"`thresholds` moves the learners' scores, which `{objective.name}` has learned to read as they are"
        raise InputError(message, stage.source, "Tune them in the stage before.")


def _is_whole(stage: Spec) -> bool:
    return stage["objective"].name in _TRAINS_THROUGH


def networks_are_trained(inference: Spec, plan: Plan) -> None:
    objectives = [stage["objective"] for stage in plan.stages if _is_whole(stage)]
    if objectives and not _is_whole(last := plan.stages[-1]):
        message = f"this stage changes the learners' scores, after `{objectives[-1].name}` has learned to read them"
        raise InputError(message, last.source, "Train the learners first.")
    trained = {network for objective in objectives for network in _trained_by(objective)}
    if inference.name == "amortised" and inference not in map(_inference_of, objectives):
        hint = "Name it with `let`, and train it: train with infnet(NAME)"
        raise InputError("no stage trains this inference network", inference.source, hint)
    for name, network in inference.arguments.items():
        if isinstance(network, Spec) and network.builtin.role is Role.SCORER and network not in trained:
            trainer = next(key for key, (allowed, _) in _TRAINS_THROUGH.items() if inference.name in allowed)
            hint = f"Name it with `let`, and train it, as in: train with {trainer}({inference.name}(NAME))"
            raise InputError(f"no stage trains the `{name}` of `{inference.name}`", network.source, hint)


def _inference_of(objective: Spec) -> Spec:
    return objective.arguments.get("search") or objective["inference"]


def _trained_by(objective: Spec) -> list[Spec]:
    names = ("heuristic", "energy", "cost") if objective.name == "hc_nets" else ("heuristic", "energy")
    return list(filter(None, map(_inference_of(objective).arguments.get, names)))
