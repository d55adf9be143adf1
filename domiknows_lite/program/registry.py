"""Every call that a program can make: its role, its implementation, and its parameters in order. No torch here."""

from __future__ import annotations

from domiknows_lite.methods.coreference.builtins import COREFERENCE
from domiknows_lite.methods.coreference.multitask import MULTITASK
from domiknows_lite.methods.search.builtins import SEARCH
from domiknows_lite.program.builtins.data import DATA, READER_OPTIONS
from domiknows_lite.program.builtins.entries import Parameter, entry
from domiknows_lite.program.builtins.learning import LEARNER_OPTIONS, LEARNING
from domiknows_lite.program.parameters import (
    COUNT,
    POSITIVE,
    REQUIRED,
    SWITCH,
    TEXT,
    Bare,
    Builtin,
    Plain,
    Role,
    one_of,
)

BUILTINS: dict[str, Builtin] = DATA | LEARNING | SEARCH | COREFERENCE | MULTITASK

_WAYS = ("half", "tuned", "shared")
_THRESHOLDS = Plain(
    f"{', '.join(_WAYS)} or a number between 0 and 1",
    lambda value: value in _WAYS or (type(value) is float and 0 < value < 1),
    _WAYS,
)

# fmt: off
TRAIN = entry(
    Role.OBJECTIVE, "learning.training.trainer:Trainer", objective=(Role.OBJECTIVE, REQUIRED), epochs=(COUNT, 10), batch=(COUNT, 8),
    optimizer=(Role.OPTIMIZER, Bare("adam")), schedule=(Role.SCHEDULE, Bare("linear")), clip=(POSITIVE, 5),
    patience=(COUNT, None), thresholds=(_THRESHOLDS, "half"), data=(Role.DATA, None),
    least_steps=(COUNT, None), precision=(one_of("full", "mixed"), "full"),
    metric=(one_of("macro_f1", "example_f1", "item_accuracy", "iou", "conll_f1", "all_tasks"), "macro_f1"),
)
"""The options of a `train` statement."""
# fmt: on

PYTHON: dict[Role, dict[str, Parameter]] = {
    Role.DATA: {"path": (TEXT, None), **READER_OPTIONS},
    Role.ENCODER: {"encoder": (Role.ENCODER, None)},
    Role.LEARNER: {"encoder": (Role.ENCODER, Bare("features")), "given_parts": (SWITCH, True), **LEARNER_OPTIONS},
    Role.SCORER: {"encoder": (Role.ENCODER, Bare("features"))},
    Role.CANDIDATES: {},
    Role.OBJECTIVE: {},
}
"""Where `python("file.py:name", ...)` may stand, and the arguments that are not passed on to the user's code."""
