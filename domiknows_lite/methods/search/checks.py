"""Which methods of inference go with which objectives, among those for whole outputs."""

from __future__ import annotations

from typing import NamedTuple

from domiknows_lite.program.builtin import Capability, Spec
from domiknows_lite.program.capabilities import DIFFERENTIABLE
from domiknows_lite.program.plan import Plan
from domiknows_lite.program.values import Role
from domiknows_lite.util.errors import InputError

SEARCH = Capability("a search")
GRADIENT_ASCENT = Capability("gradient steps on a relaxed output")
INFERENCE_NETWORK = Capability("an inference network")

THROUGH_SEARCH = Capability("learns from the outputs that a search finds")
THROUGH_ASCENT = Capability("learns from the outputs that gradient steps reach")
THROUGH_NETWORK = Capability("trains an inference network")
TRAINS_COST = Capability("trains a search's cost function as well as its heuristic")


class _Pairing(NamedTuple):
    """What an objective gives, what its inference must, and a built-in of each for the hints."""

    objective: Capability
    inference: Capability
    an_objective: str
    an_inference: str


_PAIRINGS = (
    _Pairing(THROUGH_SEARCH, SEARCH, "hc_nets", "beam"),
    _Pairing(THROUGH_ASCENT, GRADIENT_ASCENT, "spen", "gradient"),
    _Pairing(THROUGH_NETWORK, INFERENCE_NETWORK, "infnet", "amortised"),
)


def objectives_fit(plan: Plan) -> None:
    """An objective has the inference that it trains through, a network to train, and trained learners to build on."""
    for place, stage in enumerate(plan.stages):
        objective = stage["objective"]
        if not (pairing := _pairing_of(objective)):
            continue
        name, inference = objective.name, _inference_of(objective)
        if not inference.gives(pairing.inference):
            message = f"`{name}` {pairing.objective.description}, and cannot train through `{inference.name}`"
            hint = f"To answer with `{inference.name}`, add an `infer with` line."
            raise InputError(message, objective.source, f"Write {name}({pairing.an_inference}(...)). {hint}")
        if not _trained_by(objective):
            hint = f"Give `{inference.name}` a `heuristic`, such as label_set()."
            raise InputError(f"`{name}` has no network to train", inference.source, hint)
        if not any(earlier["objective"].builtin.trains is DIFFERENTIABLE for earlier in plan.stages[:place]):
            message = f"`{name}` builds on the learners' scores, and no earlier stage trains the learners"
            raise InputError(message, stage.source, "Put a line such as `train with nll` before it.")
        if stage["thresholds"] != "half":
            message = f"`thresholds` moves the learners' scores, which `{name}` has learned to read as they are"
            raise InputError(message, stage.source, "Tune them in the stage before.")


def networks_are_trained(plan: Plan) -> None:
    """Each network that an inference uses is trained, and the learners do not change afterwards."""
    objectives = [stage["objective"] for stage in plan.stages if _pairing_of(stage["objective"])]
    if objectives and not _pairing_of(plan.stages[-1]["objective"]):
        message = f"this stage changes the learners' scores, after `{objectives[-1].name}` has learned to read them"
        raise InputError(message, plan.stages[-1].source, "Train the learners first.")
    trained = {network for objective in objectives for network in _trained_by(objective)}
    for pairing in _PAIRINGS:
        for inference in plan.giving(pairing.inference):
            if inference.gives(INFERENCE_NETWORK) and inference not in map(_inference_of, objectives):
                hint = "Name it with `let`, and train it: train with infnet(NAME)"
                raise InputError("no stage trains this inference network", inference.source, hint)
            for name, network in inference.arguments.items():
                if isinstance(network, Spec) and network.builtin.role is Role.SCORER and network not in trained:
                    stage = f"train with {pairing.an_objective}({inference.name}(NAME))"
                    hint = f"Name it with `let`, and train it, as in: {stage}"
                    raise InputError(f"no stage trains the `{name}` of `{inference.name}`", network.source, hint)


def _pairing_of(objective: Spec) -> _Pairing | None:
    return next((pairing for pairing in _PAIRINGS if objective.gives(pairing.objective)), None)


def _inference_of(objective: Spec) -> Spec:
    return objective.arguments.get("search") or objective["inference"]


def _trained_by(objective: Spec) -> list[Spec]:
    names = ("heuristic", "energy", "cost") if objective.gives(TRAINS_COST) else ("heuristic", "energy")
    return list(filter(None, map(_inference_of(objective).arguments.get, names)))
