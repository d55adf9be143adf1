"""Short ways to write an entry."""

from __future__ import annotations

from typing import Any

from domiknows_lite.program.parameters import Bare, Builtin, Kind, Role

Parameter = tuple[Kind, Any]

EXACT: Parameter = (Role.INFERENCE, Bare("ilp"))
"""As the parameter `exact` of any other method of inference: the ILP that it starts from, or rounds with."""


def entry(role: Role, target: str, gives: int = 1, /, **parameters: Parameter) -> Builtin:
    return Builtin(role, f"domiknows_lite.{target}", parameters, gives)
