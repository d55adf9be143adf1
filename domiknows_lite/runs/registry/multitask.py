"""Multi-task structured prediction."""

from __future__ import annotations

from domiknows_lite.runs.parameters import Builtin

MULTITASK: dict[str, Builtin] = {}
