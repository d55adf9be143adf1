"""Chains of mentions, and Prune-and-Score."""

from __future__ import annotations

from domiknows_lite.runs.parameters import Builtin

COREFERENCE: dict[str, Builtin] = {}
