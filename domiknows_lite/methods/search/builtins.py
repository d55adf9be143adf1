"""Networks that score a whole output, and the ways to infer with them and to train them."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from domiknows_lite.methods.search import checks
from domiknows_lite.program.builtin import Builtin, Capability, Spec
from domiknows_lite.program.builtins.learning import CODE, EXACT_ILP, FEATURES
from domiknows_lite.program.capabilities import USER_CODE
from domiknows_lite.program.registry import Extension
from domiknows_lite.program.values import (
    COUNT,
    DROPOUT,
    NOT_NEGATIVE,
    POSITIVE,
    REQUIRED,
    SHARE,
    WIDTH,
    Parameter,
    Role,
    one_of,
    whole,
)

_ENCODER: Parameter = (Role.ENCODER, None)
_ENERGY: Parameter = (Role.SCORER, REQUIRED)
_INFERENCE: Parameter = (Role.INFERENCE, REQUIRED)
_REACH: Parameter = (whole(0, 16), 2)
_MARGIN: Parameter = (NOT_NEGATIVE, 1)
_GUIDES: dict[str, Parameter] = {"heuristic": (Role.SCORER, None), "cost": (Role.SCORER, None)}
_SEARCH_OPTIONS: dict[str, Parameter] = {
    "depth": (whole(1, 100_000), 10),
    "flips": (whole(1, 32), 1),
    "branching": (COUNT, None),
    "start": (one_of("learned", "random"), "learned"),
    "restarts": (whole(0, 1000), 0),
    "stop": (one_of("auto", "optimum", "depth"), "auto"),
}


def _network(target: str, *gives: Capability, **parameters: Parameter) -> Builtin:
    return Builtin(Role.SCORER, f"{__package__}.networks.{target}", parameters, gives)


def _patches(name: str, hidden: int, **reach: Parameter) -> Builtin:
    return _network(f"patches:{name}", encoder=_ENCODER, hidden=(WIDTH, hidden), dropout=(DROPOUT, 0.1), **reach)


def _inference(target: str, kind: Capability, **parameters: Parameter) -> Builtin:
    return Builtin(Role.INFERENCE, f"{__package__}.inference.{target}", parameters | {"exact": EXACT_ILP}, (kind,))


def _objective(
    target: str, *gives: Capability, phases: Callable[[Spec], Sequence[str]] | None = None, **parameters: Parameter
) -> Builtin:
    return Builtin(Role.OBJECTIVE, f"{__package__}.objectives.{target}", parameters, gives, phases=phases)


def _networks_of_search(objective: Spec) -> list[str]:
    return [name for name in _GUIDES if objective["search"].arguments.get(name)] or ["heuristic"]


# fmt: off
EXTENSION = Extension(
    builtins={
        "label_set": _patches("label_set", 32),
        "sequence": _patches("sequence", 128, reach=_REACH),
        "image": _patches("image", 16, reach=_REACH),
        "expected_f1": _network("expected_f1:ExpectedF1", most=(whole(1, 1000), 12), hidden=(WIDTH, 64),
                                dropout=(DROPOUT, 0.2)),
        "nlstruct": _network("nlstruct:NlStruct", pairs=(one_of("labels", "neighbours", "pixels"), "labels"),
                             hidden=(WIDTH, 32), rank=(WIDTH, 32)),

        "beam": _inference("beam:Beam", checks.SEARCH, **_GUIDES, width=(whole(1, 100_000), 4), **_SEARCH_OPTIONS),
        "greedy": _inference("beam:Beam", checks.SEARCH, **_GUIDES, **_SEARCH_OPTIONS),
        "gradient": _inference("relaxed:Gradient", checks.GRADIENT_ASCENT, energy=_ENERGY, steps=(whole(1, 1000), 5),
                               rate=(POSITIVE, 0.5)),
        "amortised": _inference("relaxed:Amortised", checks.INFERENCE_NETWORK, energy=_ENERGY, encoder=_ENCODER,
                                hidden=(WIDTH, 128)),

        "hc_nets": _objective("hc_nets:HcNets", checks.THROUGH_SEARCH, checks.TRAINS_COST, phases=_networks_of_search,
                              search=_INFERENCE, reduction=(one_of("ranking", "regression"), "ranking"),
                              oracle=(SHARE, 0), noise=(NOT_NEGATIVE, 0), joint=(NOT_NEGATIVE, 0)),
        "search_hinge": _objective("search_hinge:SearchHinge", checks.THROUGH_SEARCH, search=_INFERENCE,
                                   margin=_MARGIN),
        "spen": _objective("spen:Spen", checks.THROUGH_ASCENT, inference=_INFERENCE, margin=_MARGIN),
        "spen_e2e": _objective("spen:EndToEnd", checks.THROUGH_ASCENT, inference=_INFERENCE),
        "dvn": _objective("dvn:Dvn", checks.THROUGH_ASCENT, inference=_INFERENCE, adversarial=(SHARE, 0.5)),
        "infnet": _objective("infnet:InfNet", checks.THROUGH_NETWORK, phases=lambda _: ("game", "retune"),
                             inference=_INFERENCE, margin=_MARGIN, anchor=(NOT_NEGATIVE, 1)),
    },
    python=[_network("custom:CustomScorer", USER_CODE, code=CODE, encoder=FEATURES)],
    checks=[checks.objectives_fit, checks.networks_are_trained],
)
# fmt: on
