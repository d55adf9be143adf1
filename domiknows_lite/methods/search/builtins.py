"""Networks that score a whole output, and the ways to infer with them and to train them."""

from __future__ import annotations

from dataclasses import replace

from domiknows_lite.methods.search import checks as pairings
from domiknows_lite.program.builtins.entries import EXACT, Parameter, entry
from domiknows_lite.program.parameters import (
    COUNT,
    DROPOUT,
    NOT_NEGATIVE,
    POSITIVE,
    REQUIRED,
    SHARE,
    WIDTH,
    Builtin,
    Role,
    one_of,
    whole,
)

_OWN_ENCODER: Parameter = (Role.ENCODER, None)
_ENERGY: Parameter = (Role.SCORER, REQUIRED)
_INFERENCE: Parameter = (Role.INFERENCE, REQUIRED)
_REACH: Parameter = (whole(0, 16), 2)
_MARGIN: Parameter = (NOT_NEGATIVE, 1)
_GUIDES: dict[str, Parameter] = {"heuristic": (Role.SCORER, None), "cost": (Role.SCORER, None)}
_WALK: dict[str, Parameter] = {
    "depth": (whole(1, 100_000), 10),
    "flips": (whole(1, 32), 1),
    "branching": (COUNT, None),
    "start": (one_of("learned", "random"), "learned"),
    "restarts": (whole(0, 1000), 0),
    "stop": (one_of("auto", "optimum", "depth"), "auto"),
    "exact": EXACT,
}


def _patches(name: str, hidden: int, **reach: Parameter) -> Builtin:
    options = {"encoder": _OWN_ENCODER, "hidden": (WIDTH, hidden), "dropout": (DROPOUT, 0.1), **reach}
    return entry(Role.SCORER, f"methods.search.networks.patches:{name}", **options)


def _inference(target: str, **parameters: Parameter) -> Builtin:
    return replace(
        entry(Role.INFERENCE, f"methods.search.inference.{target}", **parameters), check=pairings.networks_are_trained
    )


def _objective(target: str, **parameters: Parameter) -> Builtin:
    return replace(
        entry(Role.OBJECTIVE, f"methods.search.objectives.{target}", **parameters), check=pairings.objective_fits
    )


# fmt: off
SEARCH: dict[str, Builtin] = {
    "label_set": _patches("label_set", 32),
    "sequence": _patches("sequence", 128, reach=_REACH),
    "image": _patches("image", 16, reach=_REACH),
    "nlstruct": entry(Role.SCORER, "methods.search.networks.nlstruct:NlStruct",
                      pairs=(one_of("labels", "neighbours", "pixels"), "labels"), hidden=(WIDTH, 32), rank=(WIDTH, 32)),

    "greedy": _inference("beam:Beam", **_GUIDES, **_WALK),
    "beam": _inference("beam:Beam", **_GUIDES, width=(whole(1, 100_000), 4), **_WALK),
    "gradient": _inference("relaxed:Gradient", energy=_ENERGY, steps=(whole(1, 1000), 5), rate=(POSITIVE, 0.5),
                           exact=EXACT),
    "amortised": _inference("relaxed:Amortised", energy=_ENERGY, encoder=_OWN_ENCODER, hidden=(WIDTH, 128),
                            exact=EXACT),

    "hc_nets": replace(_objective("hc_nets:HcNets", search=_INFERENCE,
                                  reduction=(one_of("ranking", "regression"), "ranking"), oracle=(SHARE, 0),
                                  noise=(NOT_NEGATIVE, 0)), phases=pairings.networks_of_search),
    "search_hinge": _objective("search_hinge:SearchHinge", search=_INFERENCE, margin=_MARGIN),
    "spen": _objective("spen:Spen", inference=_INFERENCE, margin=_MARGIN),
    "spen_e2e": _objective("spen:EndToEnd", inference=_INFERENCE),
    "dvn": _objective("dvn:Dvn", inference=_INFERENCE, adversarial=(SHARE, 0.5)),
    "infnet": replace(_objective("infnet:InfNet", inference=_INFERENCE, margin=_MARGIN, anchor=(NOT_NEGATIVE, 1)),
                      phases=lambda _: ("game", "retune")),
}
# fmt: on
