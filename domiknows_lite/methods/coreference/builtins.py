"""Prune-and-Score, and the learners, the architectures and the objective of entity analysis."""

from __future__ import annotations

from domiknows_lite.methods.coreference import checks
from domiknows_lite.program import capabilities as can
from domiknows_lite.program.builtin import Builtin, Capability, Spec
from domiknows_lite.program.builtins.learning import EXACT_ILP
from domiknows_lite.program.registry import Extension
from domiknows_lite.program.values import (
    COUNT,
    DROPOUT,
    NOT_NEGATIVE,
    POSITIVE,
    REQUIRED,
    SWITCH,
    TEXT,
    Bare,
    Parameter,
    Plain,
    Role,
    number,
    one_of,
    whole,
)

TASK_NAMES = "coreference", "types", "links"

_POLICY, _ENTITIES = f"{__package__}.prune_and_score", f"{__package__}.entities"
_CHANCE = number("a number between 0 and 1", lambda value: 0 < value < 1)
_ORDER: Parameter = (
    Plain(
        'a list of "coreference", "types" and "links", each once',
        lambda value: isinstance(value, list) and sorted(map(str, value)) == sorted(TASK_NAMES),
    ),
    list(TASK_NAMES),
)


def _offers(similar: int | None, guess: bool) -> dict[str, Parameter]:
    aliases: dict[str, Parameter] = {"file": (TEXT, None), "most": (whole(1, 100), 3)}
    return aliases | {"titles": (TEXT, None), "similar": (whole(0, 100), similar), "guess": (SWITCH, guess)}


def _task_learner(target: str, *gives: Capability, **parameters: Parameter) -> Builtin:
    return Builtin(Role.LEARNER, f"{_ENTITIES}.learners.{target}", parameters, (checks.LINEAR_TASK, *gives))


def _architecture(target: str, *gives: Capability, **parameters: Parameter) -> Builtin:
    parameters |= {"width": (whole(1, 100), 4), "optimal": (SWITCH, False), "exact": EXACT_ILP}
    gives = (checks.ARCHITECTURE, *gives)
    return Builtin(Role.INFERENCE, f"{_ENTITIES}.architectures.{target}", parameters, gives, (checks.ANTECEDENTS,))


def _phases_of_svm(objective: Spec) -> list[str]:
    architecture = objective["architecture"]
    if architecture.gives(checks.ONE_TASK_AT_A_TIME):
        return architecture["order"]
    by_pruning = {"agnostic": ["pruner", "tasks"], "sensitive": ["tasks", "pruner"]}
    return by_pruning.get(architecture.arguments.get("pruning"), ["tasks"])


# fmt: off
EXTENSION = Extension(
    builtins={
        "prune_and_score": Builtin(
            Role.LEARNER, f"{_POLICY}.learner:PruneAndScore",
            {"keep": (COUNT, 5), "prune": (SWITCH, True), "ranker": (one_of("neural", "lambdamart"), "neural"),
             "pruner": (one_of("top_1", "top_b"), "top_1")},
            gives=(checks.POLICY, checks.CHAINS)),
        "left_to_right": Builtin(
            Role.INFERENCE, f"{_POLICY}.left_to_right:LeftToRight",
            {"retries": (whole(0, 1000), 3), "exact": EXACT_ILP},
            gives=(checks.FOLLOWS_POLICY,), needs=(checks.POLICY,)),
        "imitation": Builtin(
            Role.OBJECTIVE, f"{_POLICY}.imitation:Imitation",
            {"inference": (Role.INFERENCE, Bare("left_to_right")), "own_mistakes": (SWITCH, True),
             "hidden": (whole(1, 1024), 64), "trees": (whole(1, 10_000), 200)},
            needs=(checks.POLICY,), trains=checks.POLICY, phases=lambda _: ("all", "kept")),

        "mention_ranking": Builtin(
            Role.LEARNER, f"{__package__}.neural.mention_ranking:MentionRanking",
            {"encoder": (Role.ENCODER, REQUIRED), "english": (SWITCH, False), "most": (whole(1, 1000), 40),
             "hidden": (whole(1, 1024), 64), "dropout": (DROPOUT, 0.2), "copies": (whole(1, 20), 1)},
            gives=(can.DIFFERENTIABLE, can.READS_DOCUMENTS, can.OWN_LOSS, checks.RANKS_MENTIONS, checks.CHAINS)),
        "page_linker": Builtin(
            Role.LEARNER, f"{__package__}.neural.linker:PageLinker",
            {"encoder": (Role.ENCODER, REQUIRED), **_offers(similar=3, guess=False), "threshold": (_CHANCE, 0.5),
             "hidden": (whole(1, 1024), 64), "dropout": (DROPOUT, 0.2)},
            gives=(can.DIFFERENTIABLE, checks.RANKS_PAGES, checks.LINKS)),

        "antecedents": _task_learner("antecedents:Antecedents", checks.ANTECEDENTS, checks.CHAINS,
                                     most=(whole(1, 1000), 40)),
        "mention_types": _task_learner("mention_types:MentionTypes", checks.TYPES),
        "alias_table": _task_learner("links:Links", checks.LINKS, **_offers(similar=None, guess=False)),
        "single": _architecture("sequential:Single"),
        "pipeline": _architecture("sequential:Pipeline", checks.ONE_TASK_AT_A_TIME, order=_ORDER),
        "cyclic": _architecture("sequential:Cyclic", order=_ORDER, cycles=(whole(1, 100), 2)),
        "joint": _architecture("joint:Joint", start=(one_of("good", "random"), "good"),
                               pruning=(one_of("agnostic", "sensitive"), None), keep=(whole(1, 1000), 10)),
        "structured_svm": Builtin(
            Role.OBJECTIVE, f"{_ENTITIES}.training.structured_svm:StructuredSvm",
            {"architecture": (Role.INFERENCE, Bare("joint")), "rate": (POSITIVE, 0.1), "penalty": (NOT_NEGATIVE, 1),
             "dropout": (DROPOUT, 0.2), "width": (whole(1, 100), 1)},
            trains=checks.LINEAR_TASK, phases=_phases_of_svm),
    },
    metrics=checks.METRICS,
    checks=[checks.policy_fits, checks.task_learners_fit, checks.neural_learners_fit, checks.architectures_fit,
            checks.metrics_are_measured],
)
# fmt: on
