"""Every call that a program can make: its role, its implementation, and its parameters in order. No torch here."""

from __future__ import annotations

from typing import Any

from domiknows_lite.inference.ilp import DEFAULT_TIME_LIMIT
from domiknows_lite.inference.solvers.choice import SOLVERS
from domiknows_lite.runs.parameters import (
    ANYTHING,
    COUNT,
    DROPOUT,
    NAMES,
    NOT_NEGATIVE,
    POSITIVE,
    REQUIRED,
    SEED,
    SHARE,
    SIZE,
    SWITCH,
    TEXT,
    WIDTH,
    Bare,
    Builtin,
    Concepts,
    Kind,
    Role,
    one_of,
    whole,
)

Parameter = tuple[Kind, Any]

READER_OPTIONS: dict[str, Parameter] = {
    "rename": (Concepts(keys=TEXT), {}),
    "kind": (Concepts(), None),
    "sample": (TEXT, None),
}
LEARNER_OPTIONS: dict[str, Parameter] = {"candidates": (Role.CANDIDATES, Bare("all"))}

_DATA: Parameter = (Role.DATA, REQUIRED)
_ENCODER: Parameter = (Role.ENCODER, REQUIRED)
_SPANS: Parameter = (COUNT, None)
_COLUMN = whole(-1000, 1000)
_TABLE: dict[str, Parameter] = {
    "labels": (NAMES, None),
    "text": (TEXT, None),
    "features": (NAMES, None),
    "id": (TEXT, None),
    "group": (TEXT, None),
    "decimal": (TEXT, None),
}
_LIKELIHOOD: dict[str, Parameter] = {
    "focal": (NOT_NEGATIVE, 0),
    "smoothing": (DROPOUT, 0),
    "weights": (Concepts(values=NOT_NEGATIVE), {}),
}
_WARMUP: Parameter = (DROPOUT, 0.05)


def _entry(role: Role, target: str, gives: int = 1, /, **parameters: Parameter) -> Builtin:
    return Builtin(role, f"domiknows_lite.{target}", parameters, gives)


def _reader(target: str, /, **parameters: Parameter) -> Builtin:
    return _entry(Role.DATA, f"data.{target}", path=(TEXT, REQUIRED), **parameters, **READER_OPTIONS)


# fmt: off
BUILTINS: dict[str, Builtin] = {
    "jsonl": _reader("jsonl:read_jsonl"),
    "conll04": _reader("conll04:read_conll04"),
    "conll": _reader("conll:read_conll", word=(_COLUMN, 1), tag=(ANYTHING, -1), tags=(SWITCH, False), spans=_SPANS),
    "conllu": _reader("conllu:read_conllu", labels=(ANYTHING, "upos"), arcs=(SWITCH, False)),
    "spert": _reader("spert:read_spert", spans=_SPANS),
    "sprl": _reader("sprl:read_sprl"),
    "csv": _reader("csv_rows:read_csv", **_TABLE, separator=(TEXT, None)),
    "tsv": _reader("csv_rows:read_csv", **_TABLE, separator=(TEXT, None)),
    "arff": _reader("arff:read_arff", labels=(ANYTHING, None), text=(TEXT, None)),
    "text": _reader("text:read_text_examples", spans=_SPANS, whole=(SWITCH, False)),

    "split": _entry(Role.DATA, "data.splits:split", 2, examples=_DATA, size=(SIZE, 0.8), seed=(SEED, 0)),
    "folds": _entry(Role.DATA, "data.splits:fold", 2, examples=_DATA, count=(whole(2, 1000), 5), first=(COUNT, None),
                    seed=(SEED, 0)),
    "take": _entry(Role.DATA, "data.splits:take", examples=_DATA, size=(SIZE, REQUIRED), seed=(SEED, 0)),
    "unlabelled": _entry(Role.DATA, "data.splits:unlabelled", examples=_DATA),

    "features": _entry(Role.ENCODER, "learners.features:Features", standardise=(SWITCH, True)),
    "embedding": _entry(Role.ENCODER, "learners.embedding:Embedding", width=(WIDTH, 64), of=(TEXT, None),
                        dropout=(DROPOUT, 0.2)),
    "transformer": _entry(Role.ENCODER, "learners.transformer:Transformer", model=(TEXT, REQUIRED),
                          frozen=(SWITCH, True), layer=(whole(1, 1000), None), lr=(POSITIVE, 3e-5)),
    "dense": _entry(Role.ENCODER, "learners.layers:Dense", encoder=_ENCODER, width=(WIDTH, 256),
                    dropout=(DROPOUT, 0.2)),
    "bilstm": _entry(Role.ENCODER, "learners.layers:BiLstm", encoder=_ENCODER, hidden=(WIDTH, 128),
                     dropout=(DROPOUT, 0.2)),
    "spans": _entry(Role.ENCODER, "learners.layers:Spans", encoder=_ENCODER),

    "mlp": _entry(Role.LEARNER, "learners.mlp:Mlp", encoder=(Role.ENCODER, Bare("features")), hidden=(WIDTH, 128),
                  dropout=(DROPOUT, 0.1), given_parts=(SWITCH, True), **LEARNER_OPTIONS),

    "all": _entry(Role.CANDIDATES, "learners.candidates:all_tuples"),
    "listed": _entry(Role.CANDIDATES, "learners.candidates:listed"),
    "near": _entry(Role.CANDIDATES, "learners.candidates:near", distance=(COUNT, REQUIRED)),
    "likely": _entry(Role.CANDIDATES, "learners.candidates:likely", most=(COUNT, REQUIRED)),

    "nll": _entry(Role.OBJECTIVE, "objectives.nll:Nll", **_LIKELIHOOD),
    "iml": _entry(Role.OBJECTIVE, "objectives.iml:Iml", trade_off=(SHARE, 0.6), **_LIKELIHOOD, start=(SHARE, None)),
    "perceptron": _entry(Role.OBJECTIVE, "objectives.margin:Hinge"),
    "hinge": _entry(Role.OBJECTIVE, "objectives.margin:Hinge", margin=(NOT_NEGATIVE, 1)),
    "primal_dual": _entry(Role.OBJECTIVE, "objectives.primal_dual:PrimalDual", rate=(POSITIVE, 0.1), **_LIKELIHOOD),
    "self_training": _entry(Role.OBJECTIVE, "objectives.self_training:SelfTraining", strength=(NOT_NEGATIVE, 1),
                            **_LIKELIHOOD),

    "adam": _entry(Role.OPTIMIZER, "runs.optimizers:adam", lr=(POSITIVE, 0.002), weight_decay=(NOT_NEGATIVE, 0.01)),
    "sgd": _entry(Role.OPTIMIZER, "runs.optimizers:sgd", lr=(POSITIVE, 0.05), momentum=(DROPOUT, 0.9),
                  weight_decay=(NOT_NEGATIVE, 0)),

    "linear": _entry(Role.SCHEDULE, "runs.schedules:linear", warmup=_WARMUP),
    "cosine": _entry(Role.SCHEDULE, "runs.schedules:cosine", warmup=_WARMUP),
    "constant": _entry(Role.SCHEDULE, "runs.schedules:constant", warmup=(DROPOUT, 0)),
    "steps": _entry(Role.SCHEDULE, "runs.schedules:steps", every=(COUNT, 10), factor=(SHARE, 0.1)),

    "ilp": _entry(Role.INFERENCE, "inference.ilp:Ilp", solver=(one_of(*SOLVERS), "auto"),
                  time_limit=(POSITIVE, DEFAULT_TIME_LIMIT), train_time_limit=(POSITIVE, 0.5), presolve=(SWITCH, True)),
}

TRAIN = _entry(
    Role.OBJECTIVE, "runs.training:Trainer", objective=(Role.OBJECTIVE, REQUIRED), epochs=(COUNT, 10), batch=(COUNT, 8),
    optimizer=(Role.OPTIMIZER, Bare("adam")), schedule=(Role.SCHEDULE, Bare("linear")), clip=(POSITIVE, 5),
    patience=(COUNT, None), thresholds=(one_of("half", "tuned"), "half"), data=(Role.DATA, None),
    least_steps=(COUNT, None), precision=(one_of("full", "mixed"), "full"),
)
"""The options of a `train` statement."""
# fmt: on

PYTHON: dict[Role, dict[str, Parameter]] = {
    Role.DATA: {"path": (TEXT, None), **READER_OPTIONS},
    Role.ENCODER: {"encoder": (Role.ENCODER, None)},
    Role.LEARNER: {"encoder": (Role.ENCODER, Bare("features")), "given_parts": (SWITCH, True), **LEARNER_OPTIONS},
    Role.CANDIDATES: {},
    Role.OBJECTIVE: {},
}
"""Where `python("file.py:name", ...)` may stand, and the arguments that are not passed on to the user's code."""
