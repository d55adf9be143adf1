"""Encoders, learners that score each decision apart, their objectives, and the ILP."""

from __future__ import annotations

from domiknows_lite.inference.ilp import DEFAULT_TIME_LIMIT
from domiknows_lite.inference.solvers.choice import SOLVERS
from domiknows_lite.program.builtins.entries import Parameter, entry
from domiknows_lite.program.parameters import (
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
    Builtin,
    Concepts,
    Role,
    number,
    one_of,
    whole,
)

LEARNER_OPTIONS: dict[str, Parameter] = {"candidates": (Role.CANDIDATES, Bare("all"))}

_ENCODER: Parameter = (Role.ENCODER, REQUIRED)
_LIKELIHOOD: dict[str, Parameter] = {
    "focal": (NOT_NEGATIVE, 0),
    "smoothing": (DROPOUT, 0),
    "weights": (Concepts(values=NOT_NEGATIVE), {}),
}
_JITTER = number("a number from 0 to 0.4", lambda value: 0 <= value <= 0.4)
_WARMUP: Parameter = (DROPOUT, 0.05)

# fmt: off
LEARNING: dict[str, Builtin] = {
    "features": entry(Role.ENCODER, "learning.encoders.features:Features", standardise=(SWITCH, True)),
    "embedding": entry(Role.ENCODER, "learning.encoders.embedding:Embedding", width=(WIDTH, 64), of=(TEXT, None),
                        dropout=(DROPOUT, 0.2)),
    "transformer": entry(Role.ENCODER, "learning.encoders.transformer:Transformer", model=(TEXT, REQUIRED),
                          frozen=(SWITCH, True), layer=(whole(1, 1000), None), lr=(POSITIVE, 3e-5)),
    "dense": entry(Role.ENCODER, "learning.encoders.layers:Dense", encoder=_ENCODER, width=(WIDTH, 256),
                    dropout=(DROPOUT, 0.2)),
    "bilstm": entry(Role.ENCODER, "learning.encoders.layers:BiLstm", encoder=_ENCODER, hidden=(WIDTH, 128),
                     dropout=(DROPOUT, 0.2)),
    "spans": entry(Role.ENCODER, "learning.encoders.layers:Spans", encoder=_ENCODER),
    "convolution": entry(Role.ENCODER, "learning.encoders.convolution:Convolution", encoder=(Role.ENCODER, Bare("features")),
                         width=(WIDTH, 16), levels=(whole(0, 8), 3), jitter=(_JITTER, 0.1)),

    "mlp": entry(Role.LEARNER, "learning.heads.mlp:Mlp", encoder=(Role.ENCODER, Bare("features")), hidden=(WIDTH, 128),
                  dropout=(DROPOUT, 0.1), given_parts=(SWITCH, True), **LEARNER_OPTIONS),
    "crossfit": entry(Role.LEARNER, "learning.heads.crossfit:Crossfit", learner=(Role.LEARNER, REQUIRED),
                      copies=(whole(2, 20), 5)),

    "all": entry(Role.CANDIDATES, "learning.candidates:all_tuples"),
    "listed": entry(Role.CANDIDATES, "learning.candidates:listed"),
    "near": entry(Role.CANDIDATES, "learning.candidates:near", distance=(COUNT, REQUIRED)),
    "likely": entry(Role.CANDIDATES, "learning.candidates:likely", most=(COUNT, REQUIRED)),

    "nll": entry(Role.OBJECTIVE, "learning.objectives.nll:Nll", **_LIKELIHOOD),
    "iml": entry(Role.OBJECTIVE, "learning.objectives.iml:Iml", trade_off=(SHARE, 0.6), **_LIKELIHOOD, start=(SHARE, None)),
    "perceptron": entry(Role.OBJECTIVE, "learning.objectives.margin:Hinge"),
    "hinge": entry(Role.OBJECTIVE, "learning.objectives.margin:Hinge", margin=(NOT_NEGATIVE, 1)),
    "primal_dual": entry(Role.OBJECTIVE, "learning.objectives.primal_dual:PrimalDual", rate=(POSITIVE, 0.1), **_LIKELIHOOD),
    "self_training": entry(Role.OBJECTIVE, "learning.objectives.self_training:SelfTraining", strength=(NOT_NEGATIVE, 1),
                            **_LIKELIHOOD),

    "adam": entry(Role.OPTIMIZER, "learning.training.optimizers:adam", lr=(POSITIVE, 0.002), weight_decay=(NOT_NEGATIVE, 0.01)),
    "sgd": entry(Role.OPTIMIZER, "learning.training.optimizers:sgd", lr=(POSITIVE, 0.05), momentum=(DROPOUT, 0.9),
                  weight_decay=(NOT_NEGATIVE, 0)),

    "linear": entry(Role.SCHEDULE, "learning.training.schedules:linear", warmup=_WARMUP),
    "cosine": entry(Role.SCHEDULE, "learning.training.schedules:cosine", warmup=_WARMUP),
    "constant": entry(Role.SCHEDULE, "learning.training.schedules:constant", warmup=(DROPOUT, 0)),
    "steps": entry(Role.SCHEDULE, "learning.training.schedules:steps", every=(COUNT, 10), factor=(SHARE, 0.1)),

    "ilp": entry(Role.INFERENCE, "inference.ilp:Ilp", solver=(one_of(*SOLVERS), "auto"),
                  time_limit=(POSITIVE, DEFAULT_TIME_LIMIT), train_time_limit=(POSITIVE, 0.5), presolve=(SWITCH, True)),
}
# fmt: on
