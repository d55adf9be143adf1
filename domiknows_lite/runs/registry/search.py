"""Networks that score a whole output, and the ways to search with them and to train them."""

from __future__ import annotations

from domiknows_lite.runs.parameters import Builtin

SEARCH: dict[str, Builtin] = {}
