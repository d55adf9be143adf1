"""Multi-task structured prediction."""

from __future__ import annotations

from domiknows_lite.methods.coreference import checks as pairings
from domiknows_lite.methods.coreference.entities.inference.potentials import TASK_NAMES
from domiknows_lite.program.builtins.entries import EXACT, Parameter
from domiknows_lite.program.parameters import (
    DROPOUT,
    NOT_NEGATIVE,
    POSITIVE,
    SWITCH,
    TEXT,
    Bare,
    Builtin,
    Plain,
    Role,
    one_of,
    whole,
)

_ORDER = Plain(
    'a list of "coreference", "types" and "links", each once',
    lambda value: isinstance(value, list) and sorted(map(str, value)) == sorted(TASK_NAMES),
)
_SEARCH: dict[str, Parameter] = {"width": (whole(1, 100), 4), "optimal": (SWITCH, False), "exact": EXACT}


def _learner(target: str, **parameters: Parameter) -> Builtin:
    return Builtin(
        Role.LEARNER,
        f"domiknows_lite.methods.coreference.entities.learners.{target}",
        parameters,
        check=pairings.learner_fits,
    )


def _architecture(target: str, **parameters: Parameter) -> Builtin:
    target = f"domiknows_lite.methods.coreference.entities.architectures.{target}"
    return Builtin(Role.INFERENCE, target, parameters | _SEARCH, check=pairings.architecture_fits)


# fmt: off
MULTITASK: dict[str, Builtin] = {
    "antecedents": _learner("antecedents:Antecedents", most=(whole(1, 1000), 40)),
    "mention_types": _learner("mention_types:MentionTypes"),
    "alias_table": _learner("links:Links", file=(TEXT, None), most=(whole(1, 100), 3)),

    "single": _architecture("sequential:Single"),
    "pipeline": _architecture("sequential:Pipeline", order=(_ORDER, list(TASK_NAMES))),
    "cyclic": _architecture("sequential:Cyclic", order=(_ORDER, list(TASK_NAMES)), cycles=(whole(1, 100), 2)),
    "joint": _architecture("joint:Joint", start=(one_of("good", "random"), "good"),
                           pruning=(one_of("agnostic", "sensitive"), None), keep=(whole(1, 1000), 10)),

    "structured_svm": Builtin(
        Role.OBJECTIVE, "domiknows_lite.methods.coreference.entities.training.structured_svm:StructuredSvm",
        {"architecture": (Role.INFERENCE, Bare("joint")), "rate": (POSITIVE, 0.1), "penalty": (NOT_NEGATIVE, 1),
         "dropout": (DROPOUT, 0.2), "width": (whole(1, 100), 1)},
        phases=pairings.phases, check=pairings.objective_fits,
    ),
}
# fmt: on
