"""The declaration of a built-in, and a call of one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from domiknows_lite.program.values import REQUIRED, Parameter, Role
from domiknows_lite.util.errors import Source


@dataclass(frozen=True, eq=False)
class Capability:
    """Something that a built-in gives and another may need. Code asks for these, and never for a built-in's name."""

    description: str
    """Completes the message "`x` needs ..."."""
    hint: str = ""
    """How to add it to a program."""


@dataclass(frozen=True, eq=False)
class Builtin:
    """A call that a program can make. `target`, as `module:name`, implements it, and is imported only by a run."""

    role: Role
    target: str
    parameters: dict[str, Parameter] = field(default_factory=dict)
    gives: tuple[Capability, ...] = ()
    needs: tuple[Capability, ...] = ()
    """What some call of the same program must give."""
    trains: Capability | None = None
    """Of an objective: it trains the learners that give this, and no others."""
    phases: Callable[[Spec], Sequence[str]] | None = None
    """Of an objective that trains in several stages: the `phase` that it is given in each."""
    sets: int = 1
    """Of data: how many sets of examples it makes."""


@dataclass(frozen=True, eq=False)
class Spec:
    """A call with its arguments checked and its defaults filled in. One `let` is one Spec, wherever it is used."""

    name: str
    builtin: Builtin
    arguments: dict[str, Any]
    source: Source

    def __getitem__(self, name: str) -> Any:
        return self.arguments[name]

    def gives(self, capability: Capability) -> bool:
        return capability in self.builtin.gives

    def changed_arguments(self) -> dict[str, Any]:
        """The arguments that are not at their defaults. A later release may add parameters without changing this."""
        defaults = {name: default for name, (_, default) in self.builtin.parameters.items()}
        return {name: value for name, value in sorted(self.arguments.items()) if defaults.get(name, REQUIRED) != value}


def calls_in(values: Sequence[object]) -> list[Spec]:
    """The calls among these values, and all those in their arguments, once each."""
    found: dict[Spec, None] = {}
    waiting = list(values)
    for value in waiting:
        if isinstance(value, Spec) and value not in found:
            found[value] = None
            for argument in value.arguments.values():
                waiting += argument if isinstance(argument, list) else [argument]
    return list(found)
