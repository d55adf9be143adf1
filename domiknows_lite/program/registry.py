"""Everything that a program can name, gathered from the core and from each method."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from domiknows_lite.program.builtin import Builtin, Capability
from domiknows_lite.program.capabilities import FILE
from domiknows_lite.program.plan import Plan
from domiknows_lite.program.values import COUNT, POSITIVE, REQUIRED, Bare, Plain, Role, one_of
from domiknows_lite.util.errors import InputError, did_you_mean, listing

_PYTHON = "python"
_TUNINGS = ("half", "tuned", "shared")
_THRESHOLDS = Plain(
    f"{', '.join(_TUNINGS)} or a number between 0 and 1",
    lambda value: value in _TUNINGS or (type(value) is float and 0 < value < 1),
    _TUNINGS,
)

Check = Callable[[Plan], None]
"""Raises InputError for a program whose parts, each right in itself, make no sense together."""


@dataclass(frozen=True)
class Extension:
    """What the core, or one method, adds to the language."""

    builtins: Mapping[str, Builtin]
    metrics: Mapping[str, Capability | None] = field(default_factory=dict)
    """The figures that `metric =` may name, each with what a program needs in order to measure it."""
    python: Sequence[Builtin] = ()
    """What `python("file.py:name", ...)` is, in each role where it may stand."""
    checks: Sequence[Check] = ()


class Registry:
    def __init__(self, extensions: Sequence[Extension]) -> None:
        self.builtins: dict[str, Builtin] = {}
        for extension in extensions:
            if taken := self.builtins.keys() & extension.builtins.keys():
                raise ValueError(f"two methods have a built-in named {listing(sorted(taken))}")
            self.builtins |= extension.builtins
        self.metrics = {name: need for extension in extensions for name, need in extension.metrics.items()}
        self.checks = [check for extension in extensions for check in extension.checks]
        self._python = {builtin.role: builtin for extension in extensions for builtin in extension.python}
        self.train = _train_statement(list(self.metrics))

    def find(self, name: str, role: Role) -> Builtin | None:
        builtin = self._python.get(role) if name == _PYTHON else self.builtins.get(name)
        return builtin if builtin and builtin.role is role else None

    def role_of(self, name: str) -> Role | None:
        """The role to check a call in when nothing uses it. None for `python`, whose role only its use tells."""
        if name == _PYTHON:
            return None
        return self.builtins[name].role if name in self.builtins else Role.LEARNER

    def names(self, role: Role) -> list[str]:
        return [name for name, builtin in self.builtins.items() if builtin.role is role]

    def named(self, role: Role | None) -> dict[str, Builtin]:
        """All that may be called in a role, `python` included, or with None every other built-in."""
        if role is None:
            return self.builtins
        return {name: builtin for name in (*self.builtins, _PYTHON) if (builtin := self.find(name, role))}

    def reader(self, name: str) -> Builtin:
        readers = {known: builtin for known, builtin in self.builtins.items() if FILE in builtin.gives}
        if name not in readers:
            hint = did_you_mean(name, readers, f"Choose from {listing(readers, len(readers))}.")
            raise InputError(f"there is no reader `{name}`", hint=hint)
        return readers[name]

    def first_name(self, builtin: Builtin) -> str:
        """The first name of a built-in that has several, as `csv` is of `tsv`."""
        return next((name for name, other in self.builtins.items() if other is builtin), _PYTHON)


def _train_statement(metrics: Sequence[str]) -> Builtin:
    """The options of a `train` statement, which are bound as a call's are."""
    parameters = {
        "objective": (Role.OBJECTIVE, REQUIRED),
        "epochs": (COUNT, 10),
        "batch": (COUNT, 8),
        "optimizer": (Role.OPTIMIZER, Bare("adam")),
        "schedule": (Role.SCHEDULE, Bare("linear")),
        "clip": (POSITIVE, 5),
        "patience": (COUNT, None),
        "thresholds": (_THRESHOLDS, "half"),
        "data": (Role.DATA, None),
        "least_steps": (COUNT, None),
        "precision": (one_of("full", "mixed"), "full"),
        "metric": (one_of(*metrics), "macro_f1"),
        "batch_items": (COUNT, None),
    }
    return Builtin(Role.OBJECTIVE, "", parameters)  # type: ignore[arg-type]
