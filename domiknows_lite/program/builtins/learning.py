"""Encoders, learners that score each decision apart, their objectives, and the ILP."""

from __future__ import annotations

from domiknows_lite.data.spans import MAX_SPAN_WIDTH
from domiknows_lite.inference.ilp import DEFAULT_TIME_LIMIT
from domiknows_lite.inference.solvers.choice import SOLVERS
from domiknows_lite.program import capabilities as can
from domiknows_lite.program.builtin import Builtin, Capability
from domiknows_lite.program.registry import Extension
from domiknows_lite.program.values import (
    COUNT,
    DROPOUT,
    NOT_NEGATIVE,
    POSITIVE,
    REQUIRED,
    SHARE,
    SWITCH,
    TEXT,
    WIDTH,
    Bare,
    Concepts,
    Parameter,
    Plain,
    Role,
    number,
    one_of,
    whole,
)

EXACT_ILP: Parameter = (Role.INFERENCE, Bare("ilp"))
"""As the parameter `exact` of any other method of inference: the ILP that it starts from, or rounds with."""
CODE: Parameter = (TEXT, REQUIRED)
FEATURES: Parameter = (Role.ENCODER, Bare("features"))

_ENCODER: Parameter = (Role.ENCODER, REQUIRED)
_WARMUP: Parameter = (DROPOUT, 0.05)
_JITTER = number("a number from 0 to 0.4", lambda value: 0 <= value <= 0.4)
_LAYER = whole(1, 1000)
_LAYERS = Plain(
    f"{_LAYER.description}, or a list of them",
    lambda value: all(map(_LAYER.accepts, value if isinstance(value, list) and value else [value])),
)
_PER_WORD = number("a number above 0, up to 10", lambda value: 0 < value <= 10)
_OF_RELATIONS: dict[str, Parameter] = {
    "given_parts": (SWITCH, True),
    "candidates": (Role.CANDIDATES, Bare("all")),
    "implied_parts": (SWITCH, None),
}
_CROSS_ENTROPY: dict[str, Parameter] = {
    "focal": (NOT_NEGATIVE, 0),
    "smoothing": (DROPOUT, 0),
    "weights": (Concepts(values=NOT_NEGATIVE), {}),
}


def _builtin(role: Role, target: str, /, *gives: Capability, **parameters: Parameter) -> Builtin:
    trains = can.DIFFERENTIABLE if role is Role.OBJECTIVE else None
    return Builtin(role, f"domiknows_lite.learning.{target}", parameters, gives, trains=trains)


def _encoder(target: str, /, *gives: Capability, **parameters: Parameter) -> Builtin:
    return _builtin(Role.ENCODER, f"encoders.{target}", *gives, **parameters)


def _learner(target: str, /, *gives: Capability, **parameters: Parameter) -> Builtin:
    return _builtin(Role.LEARNER, f"heads.{target}", can.DIFFERENTIABLE, *gives, **parameters)


def _objective(target: str, /, *gives: Capability, **parameters: Parameter) -> Builtin:
    return _builtin(Role.OBJECTIVE, f"objectives.{target}", *gives, **parameters)


CONCATENATED = _encoder("layers:Concat")
"""`[a, b]`: their vectors side by side."""

# fmt: off
LEARNING = Extension(
    builtins={
        "features": _encoder("features:Features", can.READS_FEATURES, standardise=(SWITCH, True),
                             noise=(NOT_NEGATIVE, 0)),
        "embedding": _encoder("embedding:Embedding", width=(WIDTH, 64), of=(TEXT, None), dropout=(DROPOUT, 0.2)),
        "transformer": _encoder("transformer:Transformer", can.PRETRAINED, model=(TEXT, REQUIRED),
                                frozen=(SWITCH, True), layer=(_LAYERS, None), lr=(POSITIVE, 3e-5),
                                standardise=(SWITCH, False)),
        "dense": _encoder("layers:Dense", encoder=_ENCODER, width=(WIDTH, 256), dropout=(DROPOUT, 0.2),
                          batch_norm=(SWITCH, False)),
        "bilstm": _encoder("layers:BiLstm", encoder=_ENCODER, hidden=(WIDTH, 128), dropout=(DROPOUT, 0.2)),
        "spans": _encoder("layers:Spans", encoder=_ENCODER),
        "convolution": _encoder("convolution:Convolution", encoder=FEATURES, width=(WIDTH, 16),
                                levels=(whole(0, 8), 3), jitter=(_JITTER, 0.1)),
        "cnn": _encoder("cnn:Cnn", can.READS_FEATURES, width=(whole(1, 256), 16), jitter=(_JITTER, 0.12)),

        "mlp": _learner("mlp:Mlp", encoder=FEATURES, hidden=(WIDTH, 128), dropout=(DROPOUT, 0.1), **_OF_RELATIONS),
        "span_finder": _learner("span_finder:SpanFinder", can.FINDS_SPANS, encoder=_ENCODER,
                                longest=(whole(1, MAX_SPAN_WIDTH), 10), keep=(_PER_WORD, 0.5), hidden=(WIDTH, 128),
                                dropout=(DROPOUT, 0.1)),
        "crossfit": _learner("crossfit:Crossfit", learner=(Role.LEARNER, REQUIRED), copies=(whole(2, 20), 5)),

        "all": _builtin(Role.CANDIDATES, "candidates:all_tuples", can.ALL_TUPLES),
        "listed": _builtin(Role.CANDIDATES, "candidates:listed"),
        "near": _builtin(Role.CANDIDATES, "candidates:near", distance=(COUNT, REQUIRED)),
        "likely": _builtin(Role.CANDIDATES, "candidates:likely", can.RANKED_PARTS, most=(COUNT, REQUIRED)),

        "nll": _objective("nll:Nll", **_CROSS_ENTROPY),
        "iml": _objective("iml:Iml", trade_off=(SHARE, 0.6), **_CROSS_ENTROPY, start=(SHARE, None)),
        "likelihood": _objective("likelihood:Likelihood", can.VALUES_LOSS, can.COUNTS, can.GLOBALLY_NORMALISED),
        "semantic_loss": _objective("likelihood:SemanticLoss", can.UNLABELLED_LOSS, can.COUNTS,
                                    weight=(NOT_NEGATIVE, 0.1), **_CROSS_ENTROPY),
        "perceptron": _objective("margin:Hinge"),
        "hinge": _objective("margin:Hinge", margin=(NOT_NEGATIVE, 1)),
        "primal_dual": _objective("primal_dual:PrimalDual", can.UNLABELLED_LOSS, rate=(POSITIVE, 0.1),
                                  **_CROSS_ENTROPY),
        "self_training": _objective("self_training:SelfTraining", can.UNLABELLED_LOSS, strength=(NOT_NEGATIVE, 1),
                                    **_CROSS_ENTROPY, constrained=(SWITCH, True)),

        "adam": _builtin(Role.OPTIMIZER, "optimizers:adam", lr=(POSITIVE, 0.002),
                         weight_decay=(NOT_NEGATIVE, 0.01)),
        "sgd": _builtin(Role.OPTIMIZER, "optimizers:sgd", lr=(POSITIVE, 0.05), momentum=(DROPOUT, 0.9),
                        weight_decay=(NOT_NEGATIVE, 0)),
        "linear": _builtin(Role.SCHEDULE, "schedules:linear", warmup=_WARMUP),
        "cosine": _builtin(Role.SCHEDULE, "schedules:cosine", warmup=_WARMUP),
        "constant": _builtin(Role.SCHEDULE, "schedules:constant", warmup=(DROPOUT, 0)),
        "steps": _builtin(Role.SCHEDULE, "schedules:steps", every=(COUNT, 10), factor=(SHARE, 0.1)),

        "ilp": Builtin(Role.INFERENCE, "", gives=(can.EXACT,), parameters={
            "solver": (one_of(*SOLVERS), "auto"), "time_limit": (POSITIVE, DEFAULT_TIME_LIMIT),
            "train_time_limit": (POSITIVE, 0.5), "presolve": (SWITCH, True)}),
    },
    metrics={"macro_f1": None, "example_f1": can.ITEM_SCORES, "item_accuracy": can.ITEM_SCORES, "iou": can.ITEM_SCORES,
             "accuracy": can.CHOICES, "exact_match": None, "value_accuracy": can.VALUES,
             "auprc": can.ITEM_SCORES, "auprc_coherent": can.ITEM_SCORES},
    python=[
        _encoder("custom:CustomEncoder", can.USER_CODE, code=CODE, encoder=(Role.ENCODER, None)),
        _learner("custom:CustomLearner", can.USER_CODE, code=CODE, encoder=FEATURES, **_OF_RELATIONS),
        _builtin(Role.CANDIDATES, "candidates:where", can.USER_CODE, code=CODE),
        _objective("custom:CustomObjective", can.USER_CODE, can.UNLABELLED_LOSS, code=CODE),
    ],
)
# fmt: on
